// Strided lines on the CPU. Each step is a plain loop over a few KiB of values, which becomes vector
// instructions: across a strip of neighbouring lines, or along one line, a level of its tree at a time.
#pragma once

#include <atomic>
#include <cfenv>
#include <numeric>
#include <vector>

#include "strided_lines.hpp"

#if !UPSWEEP_HAS_DEVICE
namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

// A rule whose results count only if no step overflowed or lost digits near zero.
struct needs_range {};

// Rows `first` on of `lanes` neighbouring lines. The arrays have an entry for each of those.
template <class Value>
struct line_piece {
  index line;
  int lanes;
  index first;
  index count;
  const Value* before;
  const Value* after;  // where the piece completes a larger subtree than itself
  Value* total;        // if not null, the piece is a subtree, and only this is wanted
};

template <class Job>
class line_walker {
  using item = typename Job::item;
  using value = typename Job::value;
  using piece = line_piece<value>;

 public:
  static constexpr int block = power_of_two_down(4096 / bytes_of<value>);

  line_walker(const Job& job, int lanes, index rows)
      : job_(job),
        lanes_(lanes),
        pitch_(divide_up(lanes, 16) * 16),
        levels_(64 - __builtin_clzll(rows)),
        memory_(new value[larger(5 * block, (2 * levels_ + 1) * pitch_)]) {}

  template <bool IsReduction>
  void walk(const piece& part) {
    if (IsReduction || part.total != nullptr) return lanes_ == 1 ? reduce_line(part) : reduce_strip(part);
    if constexpr (!IsReduction) lanes_ == 1 ? scan_line(part) : scan_strip(part);
  }

 private:
  static value op(const value& earlier, const value& later) {
    return vector_operator<decltype(Job::rule.op)>{}(earlier, later);
  }

  // ---- The loops ----

  // Calls move(stored item, k).
  template <class Stored, class Move>
  static void for_series(char* address, index step, int count, const Move& move) {
    auto* const first = reinterpret_cast<Stored*>(address);
    if (step == 1) {
#pragma omp simd
      for (int k = 0; k < count; ++k) move(first[k], k);
    } else {
#pragma GCC unroll 4
      for (int k = 0; k < count; ++k) move(first[k * step], k);
    }
  }

  [[gnu::flatten]] [[gnu::noinline]] void read(char* from, index step, int count, value* to) const {
    const auto rule = job_.rule;  // which no store can reach
    visit_type(typename Job::read_types{}, job_.in.type, [&](auto tag) {
      using stored = type_in<decltype(tag)>;
      for_series<held_as<stored>>(from, step, step == 0 ? 1 : count, [&](const held_as<stored>& x, int k) {
        to[k] = rule.to_accumulator(from_held<item, stored>(x), item_place{}, 0);
      });
    });
    if (step == 0) std::fill_n(to + 1, count - 1, value{to[0]});
  }

  [[gnu::flatten]] [[gnu::noinline]] void store(char* to, index step, int count, const item* outputs) const {
    visit_type(typename Job::written_types{}, job_.out.type, [&](auto tag) {
      using stored = type_in<decltype(tag)>;
      // Compilers move no class in vectors.
      using bits = std::conditional_t<sizeof(stored) == 2, std::uint16_t, stored>;
      for_series<bits>(to, step, count,
                       [&](bits& x, int k) { x = from_bytes<bits>(convert<stored>(outputs[k])); });
    });
  }

  // `results` are those before each item in an exclusive scan, and otherwise those after.
  [[gnu::flatten]] [[gnu::noinline]] void write(char* to, index step, int count, const value* results,
                                                const value* own, bool starts_row) const {
    item held[block];
    const bool is_direct = step == 1 && job_.out.type == dtype_of<item>;
    item* const outputs = is_direct ? reinterpret_cast<item*>(to) : held;
    const auto rule = job_.rule;
    const auto fill = [&](auto starts) {
#pragma omp simd
      for (int k = 0; k < count; ++k)
        outputs[k] = rule.template to_output<item>(results[k], results[k], own[k], starts);
    };
    starts_row ? fill(std::true_type{}) : fill(std::false_type{});
    if (!is_direct) store(to, step, count, held);
  }

  void write_total(const piece& part, const value& last) const {
    const auto total = job_.rule.template total<item>(last);
    store(job_.out.address(part.line, 0), 1, 1, &total);
  }

  [[gnu::flatten]] [[gnu::noinline]] static void combine(const value* earlier, const value* later, int count,
                                                         value* to) {
#pragma omp simd
    for (int k = 0; k < count; ++k) to[k] = op(earlier[k], later[k]);
  }

  // ---- A strip. Level l holds the latest subtree of 2^l rows, and the result at its end. ----

  value* subtree(int level) { return memory_.get() + (2 * level + 1) * pitch_; }
  value* result(int level) { return subtree(level) + pitch_; }

  // Returns the row's own values.
  const value* push_row(const piece& part, index row) {
    const int level = __builtin_ctzll(row + 1);
    value* const own = level == 0 ? subtree(0) : memory_.get();
    read(job_.in.address(part.line, part.first + row), job_.in.starts.step(), part.lanes, own);
    for (int l = 0; l < level; ++l)
      combine(subtree(l), l == 0 ? own : subtree(level), part.lanes, subtree(level));
    return own;
  }

  void reduce_strip(const piece& part) {
    for (index row = 0; row < part.count; ++row) push_row(part, row);
    if (part.total != nullptr)
      return void(std::copy_n(subtree(__builtin_ctzll(part.count)), part.lanes, part.total));
    const value* last = part.before;
    for (int level = levels_; level-- > 0;) {
      if ((part.count >> level & 1) == 0) continue;
      combine(last, subtree(level), part.lanes, result(0));
      last = result(0);
    }
    write(job_.out.address(part.line, 0), job_.out.starts.step(), part.lanes, last, last, false);
  }

  void scan_strip(const piece& part) {
    const auto result_of = [&](index rows) {
      return rows == 0 ? part.before : result(__builtin_ctzll(rows));
    };
    for (index row = 0; row < part.count; ++row) {
      const value* const own = push_row(part, row);
      const int level = __builtin_ctzll(row + 1);
      combine(result_of(row & (row + 1)), subtree(level), part.lanes, result(level));
      const value* const after = row + 1 == part.count && part.after != nullptr ? part.after : result(level);
      write(job_.out.address(part.line, part.first + row), job_.out.starts.step(), part.lanes,
            job_.is_exclusive ? result_of(row) : after, own, part.first + row == 0);
    }
  }

  // ---- One line, a block at a time. Level l holds its subtrees of 2^l items. ----

  value* level_of(int level) { return memory_.get() + 2 * block - (2 * block >> level); }

  // Wider vectors take longer to split into evens and odds than a cheap operator takes.
  static constexpr int paired_lanes =
      larger((std::is_base_of_v<costly, decltype(Job::rule.op)> ? 32 : 16) / bytes_of<value>, 1);

  // Returns the highest level.
  [[gnu::flatten]] [[gnu::noinline]] int sweep_up(int count) {
    int level = 0;
    for (; (count /= 2) > 0; ++level) {
      const value* const from = level_of(level);
      value* const to = level_of(level + 1);
#pragma omp simd simdlen(paired_lanes)
      for (index k = 0; k < count; ++k) to[k] = op(from[2 * k], from[2 * k + 1]);
    }
    return level;
  }

  // From the results on either side of the highest subtree. Returns those before and after each item.
  [[gnu::flatten]] [[gnu::noinline]] const value* sweep_down(int count, int top, value before, value after) {
    value* upper = memory_.get() + 2 * block;
    value* lower = upper + 3 * block / 2;
    upper[0] = before;
    upper[1] = after;
    for (int level = top; level-- > 0; std::swap(upper, lower)) {
      const value* const subtrees = level_of(level);
      const int size = count >> level;
      lower[size] = upper[size / 2];
      const index pairs = (size + 1) / 2;
#pragma omp simd
      for (index k = 0; k < pairs; ++k) {
        lower[2 * k] = upper[k];
        lower[2 * k + 1] = op(upper[k], subtrees[2 * k]);
      }
    }
    return upper;
  }

  int read_block(const piece& part, index done) {
    const auto count = static_cast<int>(smaller<index>(block, part.count - done));
    read(job_.in.address(part.line, part.first + done), job_.in.step, count, level_of(0));
    return count;
  }

  void reduce_line(const piece& part) {
    if constexpr (std::is_integral_v<value>) {
      // Any order gives the same integers, and this one moves nothing between lanes.
      value* const sums = level_of(1);
      int width = 0;
      for (index done = 0; done < part.count; done += block) {
        const int count = read_block(part, done);
        done == 0 ? void(std::copy_n(level_of(0), width = count, sums))
                  : combine(sums, level_of(0), count, sums);
      }
      for (; width > 1; width -= width / 2) combine(sums, sums + width - width / 2, width / 2, sums);
      if (part.total != nullptr) return void(*part.total = *sums);
      const value last = width == 0 ? *part.before : op(*part.before, *sums);
      write_total(part, last);
    } else {
      open_subtrees<value, true> blocks({*part.before});
      value last = *part.before;
      for (index done = 0; done < part.count; done += block) {
        const int count = read_block(part, done);
        const int top = sweep_up(count);
        if (count == block) last = blocks.push(*level_of(top), op).after;
        for (int level = top; level >= 0 && count < block; --level)
          if ((count >> level & 1) != 0) last = op(last, level_of(level)[(count >> level) - 1]);
      }
      part.total != nullptr ? void(*part.total = blocks.total()) : write_total(part, last);
    }
  }

  void scan_line(const piece& part) {
    open_subtrees<value, true> blocks({*part.before});
    for (index done = 0; done < part.count; done += block) {
      const int count = read_block(part, done);
      const int top = sweep_up(count);
      const value before = blocks.result().value;
      value after = count == block ? blocks.push(*level_of(top), op).after : op(before, *level_of(top));
      if (part.after != nullptr && done + block == part.count) after = *part.after;
      const value* const results = sweep_down(count, top, before, after) + !job_.is_exclusive;
      char* const to = job_.out.address(part.line, part.first + done);
      write(to, job_.out.step, count, results, level_of(0), false);
      if (part.first + done == 0) write(to, job_.out.step, 1, results, level_of(0), true);
    }
  }

  const Job& job_;
  int lanes_;
  int pitch_;
  int levels_;
  std::unique_ptr<value[]> memory_;
};

// Shares out strips or lines. If there are too few for the threads, it cuts them into aligned chunks.
template <class Job, bool IsReduction>
class line_tasks {
  using value = typename Job::value;
  using walker = line_walker<Job>;
  static constexpr index task_items = 1 << 16;

 public:
  explicit line_tasks(const Job& job)
      : job_(job), period_(std::gcd(job.in.side_by_side, job.out.side_by_side)) {
    const index apart = std::abs(job.in.starts.step());
    const bool are_columns = apart < std::abs(job.in.step) || job.in.step == 0;
    if (period_ < 8 ||
        !(are_columns ? apart <= 1 || job.in.step != 0 : job.length <= (IsReduction ? 48 : 24))) {
      period_ = 1;
    } else {
      const bool is_scattered = larger(apart, std::abs(job.out.starts.step())) > 1;
      const index for_threads = smaller(divide_up<index>(host_threads(), job.count / period_), period_ / 128);
      strips_ =
          larger(divide_up<index>(period_, is_scattered ? walker::block / 4 : walker::block), for_threads);
    }
    lanes_ = static_cast<int>(divide_up(period_, strips_));
    strips_ = divide_up<index>(period_, lanes_);
    groups_ = job.count / period_ * strips_;
    starts_.assign(lanes_, job.rule.start().value);
  }

  // Whether the results count.
  bool run() {
    index chunk = 1;
    while (chunk * lanes_ < task_items || chunk < 32) chunk *= 2;
    // A scan in chunks reads its items twice.
    const bool has_enough = groups_ >= 8 * host_threads() || groups_ % host_threads() == 0 ||
                            (!IsReduction && 4 * groups_ >= 3 * host_threads());
    has_enough || job_.length < 2 * chunk ? run_whole() : run_in_chunks(chunk);
    return is_in_range_;
  }

 private:
  line_piece<value> piece_of(index group, index first, index count) const {
    const index column = group % strips_ * lanes_;
    return {group / strips_ * period_ + column,
            static_cast<int>(smaller<index>(lanes_, period_ - column)),
            first,
            count,
            starts_.data(),
            nullptr,
            nullptr};
  }

  // Calls work(walker, i) for each i below `count`, where each has `rows` rows.
  template <class Work>
  void share_out(index count, index rows, const Work& work) {
    constexpr bool is_watched = std::is_base_of_v<needs_range, decltype(Job::rule)>;
    const index each =
        larger(task_items / (rows * lanes_), count / (8 * host_threads()) + (count < 8 * host_threads()));
    for_each_task(divide_up(count, each), [&](index task) {
      if (!is_in_range_) return;
      if (is_watched) std::feclearexcept(FE_OVERFLOW | FE_UNDERFLOW);
      walker own(job_, lanes_, rows);
      for (index i = task * each; i < smaller(count, (task + 1) * each); ++i) work(own, i);
      if (is_watched && std::fetestexcept(FE_OVERFLOW | FE_UNDERFLOW) != 0) is_in_range_ = false;
    });
  }

  void run_whole() {
    share_out(groups_, job_.length, [&](walker& own, index group) {
      own.template walk<IsReduction>(piece_of(group, 0, job_.length));
    });
  }

  void run_in_chunks(index chunk) {
    const index whole = job_.length / chunk;
    // For each group, the results before its first chunk and after each whole one.
    const std::unique_ptr<value[]> ends(new value[groups_ * (whole + 1) * lanes_]);
    const auto end_of = [&](index group, index chunks) {
      return ends.get() + (group * (whole + 1) + chunks) * lanes_;
    };
    share_out(groups_ * whole, chunk, [&](walker& own, index i) {
      auto part = piece_of(i % groups_, i / groups_ * chunk, chunk);
      part.total = end_of(i % groups_, i / groups_ + 1);
      own.template walk<IsReduction>(part);
    });
    const auto finish = [&](walker& own, index group, index number) {
      auto part = piece_of(group, number * chunk, smaller(chunk, job_.length - number * chunk));
      part.before = end_of(group, number);
      part.after = number < whole ? end_of(group, number + 1) : nullptr;
      own.template walk<IsReduction>(part);
    };
    share_out(groups_, chunk, [&](walker& own, index group) {
      for (int lane = 0; lane < piece_of(group, 0, 0).lanes; ++lane) {
        open_subtrees<value, true> chunks({end_of(group, 0)[lane] = starts_[lane]});
        for (index number = 1; number <= whole; ++number)
          end_of(group, number)[lane] = chunks.push(end_of(group, number)[lane], job_.rule.op).after;
      }
      if (IsReduction) finish(own, group, whole);
    });
    if (!IsReduction)
      share_out(groups_ * (whole + 1), chunk,
                [&](walker& own, index i) { finish(own, i % groups_, i / groups_); });
  }

  const Job& job_;
  index period_;  // lines that lie side by side in both arrays
  index strips_ = 1;
  int lanes_;
  index groups_;
  std::vector<value> starts_;
  std::atomic<bool> is_in_range_{true};
};

// Values with an exponent of their own gain nothing from vectors.
template <class Rule>
inline constexpr bool has_strided_kernels =
    std::is_same_v<decltype(std::declval<Rule>().start()), prefix<typename Rule::value, true>> &&
    !has_fast_path<typename Rule::value>;

template <bool IsReduction, class Value>
bool suits_strided_kernels(const lines& /*shape*/, const view& /*in*/) {
  return true;
}

template <bool IsReduction, class Job>
bool run_strided_job(const call& /*c*/, const Job& job) {
  return line_tasks<Job, IsReduction>(job).run();
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
#endif
