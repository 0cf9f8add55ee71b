// Recurrences down many columns on a GPU, as in a layer over [batch, time, features]. A block walks down a
// strip that is a warp of words wide. Its threads hold their rows in registers, and load the next ones
// meanwhile.
#pragma once

#include "strided_lines.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

// `Form` says how many inputs and outputs there are, and makes the rule's items of them. Its first input and
// its first output may lie a row back, where the row before the first is the last.
template <class T, class Form>
struct strip_views {
  view in[Form::inputs];
  view out[Form::outputs];  // one with no data is not wanted
};

#if UPSWEEP_HAS_DEVICE
template <class T, class Form, class Rule>
struct strip_job {
  Rule rule;
  items<strided_lines, Form::inputs> in;
  items<strided_lines, Form::outputs> out;
  bool skips_first_output;
  index count;
  int length;
};

template <class T, class Form, class Rule>
class strip_walker {
  using map = affine<float>;
  using value = typename Rule::value;
  using word = std::uint32_t;

 public:
  static constexpr int lanes = 32;
  static constexpr int ranks = 8;
  static constexpr int columns = bytes_of<word> / bytes_of<T>;  // of a thread
  static constexpr int rows = Form::inputs == 2 ? 16 : 8;

  struct storage {
    slot<map> totals[columns][ranks][lanes];
    float states[columns][ranks + 1][lanes];
  };

  UPSWEEP_DEVICE strip_walker(const strip_job<T, Form, Rule>& job, storage& shared)
      : job_(job),
        shared_(shared),
        lane_(static_cast<int>(threadIdx.x) % lanes),
        rank_(static_cast<int>(threadIdx.x) / lanes),
        // A lane past the last column repeats that one, and stores nothing.
        line_(smaller((index{blockIdx.x} * lanes + lane_) * columns, job.count - columns)),
        stores_((index{blockIdx.x} * lanes + lane_) * columns < job.count) {
    UPSWEEP_UNROLL
    for (int a = 0; a < Form::inputs; ++a) from_[a] = job.in[a].address(line_, shift_of(a));
    UPSWEEP_UNROLL
    for (int a = 0; a < Form::outputs; ++a) to_[a] = job.out[a].address(line_, shift_of(a));
  }

  UPSWEEP_DEVICE void run() const {
    carries earlier;
    words next = load(rank_ * rows);
    UPSWEEP_KEEP_ROLLED
    for (int chunk = 0; chunk * (ranks * rows) < job_.length; ++chunk) {
      const int first = (chunk * ranks + rank_) * rows;
      const words given = next;
      next = load(first + ranks * rows);
      UPSWEEP_UNROLL
      for (int column = 0; column < columns; ++column)
        with_swept(given, first, column, [&](const auto& /*own*/, const auto& x, const auto& /*op*/) {
          shared_.totals[column][rank_][lane_].value = x[rows - 1];
        });
      __syncthreads();
      if (rank_ < columns) join_ranks(earlier, chunk);
      __syncthreads();
      finish(given, first);
    }
  }

 private:
  using words = items<items<word, rows>, Form::inputs>;

  // Level l holds the latest subtree of 2^l chunks, and the state at its end.
  struct carries {
    slot<map> subtrees[32];
    float states[32];
  };

  static UPSWEEP_DEVICE int shift_of(int array) { return Form::is_shifted && array == 0 ? -1 : 0; }

  UPSWEEP_DEVICE index row_of(int array, int first, int k) const {
    return shift_of(array) != 0 && k == 0 && first == 0 ? job_.length : first + k;
  }

  UPSWEEP_DEVICE words load(int first) const {
    auto x = blank<words>();
    UPSWEEP_UNROLL
    for (int a = 0; a < Form::inputs; ++a) {
      const index step = job_.in[a].step * bytes_of<T>;
      UPSWEEP_UNROLL
      for (int k = 0; k < rows; ++k)
        if (k < job_.length - first)
          x[a][k] = *reinterpret_cast<const word*>(from_[a] + row_of(a, first, k) * step);
    }
    return x;
  }

  // Doing this twice costs less than holding its results in registers.
  template <class Use>
  UPSWEEP_DEVICE void with_swept(const words& given, int first, int column, const Use& use) const {
    items<value, rows> own;
    UPSWEEP_UNROLL
    for (int k = 0; k < rows; ++k) {
      items<float, Form::inputs> item;
      UPSWEEP_UNROLL
      for (int a = 0; a < Form::inputs; ++a)
        item[a] = convert<float>(from_bytes<items<T, columns>>(given[a][k])[column]);
      own[k] = job_.rule.to_accumulator(Form::item_of(item), {k == 0 && first == 0, line_ + column}, 0);
    }
    with_operator_for(own, job_.rule.op, [&](const auto& op, const auto& /*test*/) {
      auto x = own;
      up_sweep(x, every_item{}, op);
      use(own, x, op);
    });
  }

  // The first ranks take a column of each lane.
  UPSWEEP_DEVICE void join_ranks(carries& earlier, int chunk) const {
    const auto state_after = [&](int chunks) {
      return prefix<map, false>{map::from(0, chunks == 0 ? 0 : earlier.states[lowest_one(chunks)]),
                                chunks != 0};
    };
    const compose_affine op;
    items<map, ranks> x;
    UPSWEEP_UNROLL
    for (int r = 0; r < ranks; ++r) x[r] = shared_.totals[rank_][r][lane_].value;
    up_sweep(x, every_item{}, op);

    const int level = lowest_one(chunk + 1);
    map subtree = x[ranks - 1];
    UPSWEEP_KEEP_ROLLED
    for (int l = 0; l < level; ++l) subtree = op(earlier.subtrees[l].value, subtree);
    const bounds<map, false> ends{state_after(chunk), state_after(chunk & (chunk + 1)).then(op, subtree)};
    earlier.subtrees[level].value = subtree;
    earlier.states[level] = ends.after.b;

    down_sweep(x, every_item{}, ends, op);
    shared_.states[rank_][0][lane_] = ends.before.value.b;
    UPSWEEP_UNROLL
    for (int r = 0; r < ranks; ++r) shared_.states[rank_][r + 1][lane_] = x[r].b;
  }

  UPSWEEP_DEVICE void finish(const words& given, int first) const {
    items<items<items<T, columns>, rows>, Form::outputs> results;
    UPSWEEP_UNROLL
    for (int column = 0; column < columns; ++column) {
      const auto state = [&](int rank) { return value::from(0, shared_.states[column][rank][lane_]); };
      const bounds<value, false> ends{{state(rank_), first != 0}, state(rank_ + 1)};
      with_swept(given, first, column, [&](const auto& own, auto& x, const auto& op) {
        down_sweep(x, every_item{}, ends, op);
        UPSWEEP_UNROLL
        for (int k = 0; k < rows; ++k) {
          const auto outputs = Form::outputs_of(job_.rule.template to_output<typename Form::output>(
              k == 0 ? ends.before.value : x[larger(k - 1, 0)], x[k], own[k], k == 0 && first == 0));
          UPSWEEP_UNROLL
          for (int a = 0; a < Form::outputs; ++a) results[a][k][column] = convert<T>(outputs[a]);
        }
      });
    }
    UPSWEEP_UNROLL
    for (int a = 0; a < Form::outputs; ++a) {
      const index step = job_.out[a].step * bytes_of<T>;
      const int count = stores_ && (a != 0 || !job_.skips_first_output) ? job_.length - first : 0;
      UPSWEEP_UNROLL
      for (int k = 0; k < rows; ++k)
        if (k < count)
          *reinterpret_cast<word*>(to_[a] + row_of(a, first, k) * step) = from_bytes<word>(results[a][k]);
    }
  }

  const strip_job<T, Form, Rule>& job_;
  storage& shared_;
  int lane_;
  int rank_;
  index line_;
  bool stores_;
  items<const char*, Form::inputs> from_;
  items<char*, Form::outputs> to_;
};

template <class T, class Form, class Rule>
__global__ void UPSWEEP_LAUNCH_BOUNDS(256, 2) walk_strips(strip_job<T, Form, Rule> job) {
  __shared__ typename strip_walker<T, Form, Rule>::storage shared;
  strip_walker<T, Form, Rule>(job, shared).run();
}
#endif

// Whether it has done the scan. Fewer columns would leave multiprocessors idle, and take the library's
// look-back.
template <class T, class Form, class Rule>
bool try_strips([[maybe_unused]] const call& c, [[maybe_unused]] const lines& shape,
                [[maybe_unused]] const Rule& rule, [[maybe_unused]] const strip_views<T, Form>& views) {
#if UPSWEEP_HAS_DEVICE
  if constexpr (std::is_same_v<promoted_t<T>, float>) {
    using walker = strip_walker<T, Form, Rule>;
    const index blocks = divide_up<index>(shape.count(), walker::lanes * walker::columns);
    if (shape.offsets != nullptr || shape.inner % walker::columns != 0 || shape.inner < 8 * walker::columns ||
        shape.length < walker::ranks * walker::rows / 2 || shape.length > 1 << 30 ||
        4 * blocks < 3 * multiprocessors_of(c.who))
      return false;
    const auto takes = [&](const view& x, strided_lines& into) {
      const auto found = strided_lines::of(x, shape, shape.length);
      if (found) into = *found;
      return found && x.type == dtype_of<T> && std::abs(found->starts.step()) <= 1 &&
             x.as_widest_bits(walker::columns).item_bytes() == 4;
    };
    strip_job<T, Form, Rule> job{
        rule, {}, {}, views.out[0].data == nullptr, shape.count(), static_cast<int>(shape.length)};
    for (int a = 0; a < Form::inputs; ++a)
      if (!takes(views.in[a], job.in[a])) return false;
    for (int a = 0; a < Form::outputs; ++a)
      if (!takes(views.out[a].data != nullptr ? views.out[a] : views.out[Form::outputs - 1], job.out[a]))
        return false;
    launch_blocks(c.who, c.verb, blocks, {walker::lanes * walker::ranks}, walk_strips<T, Form, Rule>, job);
    return true;
  }
#endif
  return false;
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
