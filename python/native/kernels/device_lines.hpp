// Strided lines on a GPU. A thread takes a short line whole, and blocks reduce longer ones in stages.
#pragma once

#include "strided_lines.hpp"

#if UPSWEEP_HAS_DEVICE
namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

// Zeros follow the first `count`. All the loads are in flight before the first is converted.
template <int K, class Job>
UPSWEEP_DEVICE auto load_series(const Job& job, const char* from, index step_bytes, int count) {
  items<typename Job::item, K> x;
  visit_type(typename Job::read_types{}, job.in.type, [&](auto tag) {
    using stored = type_in<decltype(tag)>;
    auto held = blank<items<held_as<stored>, K>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < K; ++k)
      if (k < count) held[k] = *reinterpret_cast<const held_as<stored>*>(from + k * step_bytes);
    UPSWEEP_UNROLL
    for (int k = 0; k < K; ++k) x[k] = from_held<typename Job::item, stored>(held[k]);
  });
  return x;
}

template <class Job, int K>
UPSWEEP_DEVICE void store_line(const Job& job, index line, const items<typename Job::item, K>& x, int count) {
  char* const to = job.out.address(line, 0);
  visit_type(typename Job::written_types{}, job.out.type, [&](auto tag) {
    using stored = type_in<decltype(tag)>;
    UPSWEEP_UNROLL
    for (int k = 0; k < K; ++k)
      if (k < count) *reinterpret_cast<stored*>(to + k * job.out.step_bytes()) = convert<stored>(x[k]);
  });
}

template <class Job>
UPSWEEP_DEVICE void store_total(const Job& job, index line, const typename Job::value& last) {
  using item = typename Job::item;
  store_line(job, line, items<item, 1>{job.rule.template total<item>(last)}, 1);
}

template <class Job, int K>
UPSWEEP_DEVICE auto values_of(const Job& job, const items<typename Job::item, K>& given) {
  items<typename Job::value, K> x;
  UPSWEEP_UNROLL
  for (int k = 0; k < K; ++k) x[k] = job.value_of(given[k]);
  return x;
}

// ---- Short lines ----

template <class Job, bool IsReduction>
struct short_line {
  static constexpr int longest = 8;
  using item = typename Job::item;

  Job job;

  UPSWEEP_DEVICE void operator()(index line) const {
    const auto count = static_cast<int>(job.length);
    const auto own =
        values_of(job, load_series<longest>(job, job.in.address(line, 0), job.in.step_bytes(), count));
    with_operator_for(own, job.rule.op, [&](const auto& op, const auto& test) {
      auto x = own;
      up_sweep(x, count, op);
      auto result = test.in_band(job.rule.start());
      if constexpr (IsReduction) {
        UPSWEEP_UNROLL
        for (int k = 0; k < longest; ++k)
          if (ends_subtree_of(k + 1, count)) result.append(op, x[k]);
        store_total(job, line, result.value);
      } else {
        const auto last = count == longest ? result.then(op, x[longest - 1]) : x[0];
        down_sweep(x, count, bounds_from(result, last), op);
        auto outputs = blank<items<item, longest>>();
        UPSWEEP_UNROLL
        for (int k = 0; k < longest; ++k)
          if (k < count)
            outputs[k] = job.rule.template to_output<item>(k == 0 ? result.value : x[larger(k - 1, 0)], x[k],
                                                           own[k], k == 0);
        store_line(job, line, outputs, count);
      }
    });
  }

  template <class Value, bool Certain>
  static UPSWEEP_DEVICE bounds<Value, Certain> bounds_from(const prefix<Value, Certain>& before,
                                                           const Value& after) {
    return {before, after};
  }

  // The total of `count` items joins one subtree for each of that number's bits.
  static UPSWEEP_DEVICE bool ends_subtree_of(int end, int count) { return (count & -(end & -end)) == end; }
};

// ---- Reductions of longer lines ----

// A block reduces a chunk of some lines, and each thread an aligned part of that. The totals of whole chunks
// are the next stage's items. A last, short chunk leaves one subtree for each bit of its length, and the last
// stage joins all.
template <class Value>
struct fold_stage {
  static constexpr int most_threads = 256;

  index length;
  int level;  // each item stands for 2^level of the line's own
  int across;
  int down_bits;
  bool is_along_rows;  // whether neighbouring threads take the same line
  bool is_last;
  unsigned tiles_across;
  const Value* given;
  Value* totals;
  Value* subtrees;
};

template <class Job, bool IsFirst>
class fold_agent {
  using item = typename Job::item;
  using value = typename Job::value;
  using stage = fold_stage<value>;

 public:
  // Any order gives the same integers. So threads swap no items, and a short chunk counts as whole.
  static constexpr bool is_exact = std::is_integral_v<value>;
  static constexpr int part_bits = !IsFirst || sizeof(item) > 8 || sizeof(value) > 16 ? 3
                                   : sizeof(value) > 4                                ? 4
                                                                                      : 5;
  static constexpr int part = 1 << part_bits;
  static constexpr int resident = is_exact ? 5 : sizeof(value) <= 8 ? 4 : 3;

  struct storage {
    slot<item> staged[IsFirst && !is_exact ? stage::most_threads * (part + 1) : 1];
    slot<value> totals[stage::most_threads];
  };

  UPSWEEP_DEVICE fold_agent(const Job& job, const stage& plan, storage& shared)
      : job_(job), plan_(plan), shared_(shared), chunk_(blockIdx.x / plan.tiles_across) {
    const auto thread = static_cast<int>(threadIdx.x);
    const int column = plan.is_along_rows ? thread >> plan.down_bits : thread % plan.across;
    row_ = plan.is_along_rows ? thread & (down() - 1) : thread / plan.across;
    line_ = index{blockIdx.x % plan.tiles_across} * plan.across + column;
    first_ = chunk_ << (plan.down_bits + part_bits);
    const bool has_line = line_ < job.count && column < plan.across && row_ < down();
    count_ = has_line ? static_cast<int>(smaller<index>(plan.length - first_, down() * part)) : 0;
  }

  UPSWEEP_DEVICE void run() const {
    const items<value, part> x = load();
    if constexpr (is_exact) {
      auto sum = neutral<value>(job_.rule.op);
      UPSWEEP_UNROLL
      for (int k = 0; k < part; ++k)
        if (k < own_count()) sum = k == 0 ? x[0] : job_.rule.op(sum, x[k]);
      total(row_) = sum;
    } else if (count_ > row_ * part) {
      reduce_part(x, count_ - row_ * part);
    }
    const int whole = is_exact ? down() : count_ >> part_bits;
    for (int span = 1; span < down(); span *= 2) {
      __syncthreads();
      if (((row_ + 1) & (2 * span - 1)) == 0 && row_ < whole)
        total(row_) = job_.rule.op(total(row_ - span), total(row_));
    }
    __syncthreads();
    if (row_ == 0 && count_ > 0) finish(whole);
  }

 private:
  UPSWEEP_DEVICE int down() const { return 1 << plan_.down_bits; }

  UPSWEEP_DEVICE value& total(int row) const {
    return shared_.totals[threadIdx.x + (row - row_) * (plan_.is_along_rows ? 1 : plan_.across)].value;
  }

  // A line's are kept in the order in which they join.
  UPSWEEP_DEVICE value& subtree(int bit) const {
    const auto length = static_cast<std::uint64_t>(job_.length);
    return plan_.subtrees[line_ * count_ones(length) + count_ones(length >> (plan_.level + bit) >> 1)];
  }

  // The items that this thread loads.
  UPSWEEP_DEVICE int own_first() const { return plan_.is_along_rows ? row_ : row_ * part; }
  UPSWEEP_DEVICE int apart_bits() const { return plan_.is_along_rows ? plan_.down_bits : 0; }
  UPSWEEP_DEVICE int own_count() const {
    return (count_ - own_first() + (1 << apart_bits()) - 1) >> apart_bits();
  }

  UPSWEEP_DEVICE items<value, part> load() const {
    if constexpr (IsFirst) {
      const char* const from = own_count() > 0 ? job_.in.address(line_, first_ + own_first()) : nullptr;
      auto given = load_series<part>(job_, from, job_.in.step_bytes() * (1 << apart_bits()), own_count());
      if constexpr (!is_exact) {
        if (plan_.is_along_rows) gather_part(given);
      }
      return values_of(job_, given);
    } else {
      auto x = blank<items<value, part>>();
      UPSWEEP_UNROLL
      for (int k = 0; k < part; ++k)
        if (row_ * part + k < count_) x[k] = plan_.given[(first_ + row_ * part + k) * job_.count + line_];
      return x;
    }
  }

  // From items that are `down` apart to neighbours.
  UPSWEEP_DEVICE void gather_part(items<item, part>& x) const {
    slot<item>* const own = shared_.staged + threadIdx.x * (part + 1);
    slot<item>* const spread = own - row_ * part + row_ / part;
    UPSWEEP_UNROLL
    for (int k = 0; k < part; ++k) spread[k * (down() + down() / part)].value = x[k];
    __syncthreads();
    UPSWEEP_UNROLL
    for (int k = 0; k < part; ++k) x[k] = own[k].value;
  }

  UPSWEEP_DEVICE void reduce_part(const items<value, part>& given, int count) const {
    const auto reduce = [&](const auto& op, const auto& /*test*/) {
      auto x = given;
      up_sweep(x, every_item{}, op);
      total(row_) = x[part - 1];
      if (count >= part) return;
      UPSWEEP_UNROLL
      for (int bit = 0; bit < part_bits; ++bit) {
        value last = x[(1 << bit) - 1];
        UPSWEEP_UNROLL
        for (int end = 3 << bit; end < part; end += 2 << bit) last = count >= end ? x[end - 1] : last;
        if ((count >> bit & 1) != 0) subtree(bit) = last;
      }
    };
    if constexpr (IsFirst) {
      with_operator_for(given, job_.rule.op, reduce);
    } else {
      reduce(job_.rule.op, 0);
    }
  }

  UPSWEEP_DEVICE void finish(int whole) const {
    if (!plan_.is_last && whole == down()) {
      plan_.totals[chunk_ * job_.count + line_] = total(whole - 1);
      return;
    }
    auto result = job_.rule.start();
    int joined = 0;
    for (int bit = plan_.down_bits; bit >= 0; --bit) {
      if ((whole >> bit & 1) == 0) continue;
      const value next = total((whole >> bit << bit) - 1);
      if (!plan_.is_last) subtree(part_bits + bit) = next;
      if (plan_.is_last) result.append(job_.rule.op, next);
      ++joined;
    }
    if (!plan_.is_last) return;
    const int subtrees = is_exact ? 0 : count_ones(static_cast<std::uint64_t>(job_.length));
    UPSWEEP_KEEP_ROLLED
    for (; joined < subtrees; ++joined)
      result.append(job_.rule.op, plan_.subtrees[line_ * subtrees + joined]);
    store_total(job_, line_, result.value);
  }

  const Job& job_;
  const stage& plan_;
  storage& shared_;
  index chunk_;
  index line_;
  index first_;
  int row_;
  int count_;  // of the chunk's items
};

template <class Job, bool IsFirst>
__global__ void UPSWEEP_LAUNCH_BOUNDS(256, fold_agent<Job, IsFirst>::resident)
    fold_lines(Job job, fold_stage<typename Job::value> plan) {
  __shared__ typename fold_agent<Job, IsFirst>::storage shared;
  fold_agent<Job, IsFirst>(job, plan, shared).run();
}

// Rows from this length on give a warp or more to each.
inline constexpr index least_folded_row = 1024;

// Runs the stages from `plan.level` on. `plan.totals` has room for all that they leave.
template <class Job>
void fold_from(const call& c, const Job& job, fold_stage<typename Job::value> plan) {
  const bool is_first = plan.level == 0;
  const int part_bits = is_first ? fold_agent<Job, true>::part_bits : fold_agent<Job, false>::part_bits;
  const index step = std::abs(job.in.step);
  plan.is_along_rows =
      is_first && step <= 4 && job.length >= least_folded_row && (step > 0 || job.in.starts.step() > 1);
  // A later stage has few items, and one more launch would cost more than its scattered loads.
  const index least_across = clamp<index>(!is_first ? 1 : plan.is_along_rows ? step : 32, 1, job.count);
  const auto chunk = [&] { return index{1} << (plan.down_bits + part_bits); };
  for (plan.down_bits = 0; 2 * least_across << plan.down_bits <= plan.most_threads && chunk() < plan.length;)
    ++plan.down_bits;
  plan.across = static_cast<int>(smaller<index>(plan.most_threads >> plan.down_bits, job.count));
  plan.tiles_across = static_cast<unsigned>(divide_up<index>(job.count, plan.across));
  plan.is_last = plan.length <= chunk();
  launch_blocks(c.who, c.verb, divide_up(plan.length, chunk()) * plan.tiles_across,
                {divide_up(plan.across << plan.down_bits, 32) * 32},
                is_first ? fold_lines<Job, true> : fold_lines<Job, false>, job, plan);
  if (plan.is_last) return;
  plan.level += plan.down_bits + part_bits;
  plan.length = fold_agent<Job, true>::is_exact ? divide_up(plan.length, chunk()) : plan.length / chunk();
  plan.given = std::exchange(plan.totals, plan.totals + job.count * plan.length);
  fold_from(c, job, plan);
}

template <class Job>
void fold(const call& c, const Job& job) {
  using value = typename Job::value;
  const index subtrees = fold_agent<Job, true>::is_exact ? 0 : job.count * count_ones(job.length);
  // The first stage leaves at most one total for 8 parts, rounded up, and the later ones far fewer.
  const index totals = job.length / (3 * fold_agent<Job, true>::part);
  const auto memory = temporary<value>(c.who, c.verb, subtrees + job.count * totals);
  fold_stage<value> plan{};
  plan.length = job.length;
  plan.subtrees = memory.template as<value>();
  plan.totals = plan.subtrees + subtrees;
  fold_from(c, job, plan);
}

// ---- The choice ----

template <class Rule>
inline constexpr bool has_strided_kernels = true;

// Whether they beat the library's tiles. They take every reduction of columns.
template <bool IsReduction, class Value>
bool suits_strided_kernels(const lines& shape, const view& in) {
  if (!IsReduction) return shape.length <= 8 && shape.inner >= 8;
  if (shape.inner > 1) return true;
  // The library moves packed rows in vectors, but takes a tile at a time.
  const bool are_few_tiles = std::is_integral_v<Value> && in.item_bytes() >= 4 && shape.length <= 8192;
  return shape.length >= least_folded_row && shape.size() >= 1 << 20 && (are_few_tiles || !in.is_packed());
}

template <bool IsReduction, class Job>
bool run_strided_job(const call& c, const Job& job) {
  if constexpr (IsReduction) {
    if (job.length > short_line<Job, true>::longest) return fold(c, job), true;
  }
  c.for_each(job.count, short_line<Job, IsReduction>{job});
  return true;
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
#endif
