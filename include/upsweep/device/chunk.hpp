// The promised order over the neighbouring items that one thread scans, which it reads twice, a run at a
// time.
//
// enter(run) gives a run's values. `count` says how many items there are, and the operator meets no others
// unless `TakesPadding`.
#pragma once

#include <upsweep/core/fast_path.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class T, int Run, int Runs, bool TakesPadding>
struct chunk_scan {
  using run_values = items<T, Run>;

  // The balanced tree of a full chunk. It measures the chunk on the way.
  template <class Enter, class Count, class Op>
  static UPSWEEP_DEVICE T total(const Enter& enter, Count count, const Op& op, reach_test<T>& range) {
    auto totals = blank<items<T, Runs>>();
    UPSWEEP_UNROLL
    for (int run = 0; run < Runs; ++run) {
      run_values x = enter(run);
      range.add(x);
      up_sweep(x, real(count - run * Run), range.fast(op));
      totals[run] = x[Run - 1];
    }
    up_sweep(totals, real(count) / Run, range.fast(op));
    if constexpr (has_fast_path<T>) {
      if (!range.passes()) return total_out_of_reach(enter, count, op);
    }
    return totals[Runs - 1];
  }

  template <class Enter>
  static UPSWEEP_DEVICE reach_test<T> measure(const Enter& enter, int count) {
    reach_test<T> range;
    UPSWEEP_KEEP_ROLLED
    for (int run = 0; has_fast_path<T> && run * Run < count; ++run) range.add(enter(run));
    return range;
  }

  // Calls finish(run, the result before it, its results, its values). `after` is the last result, where that
  // comes from above.
  template <class Enter, class Count, bool Certain, class Op, class Finish>
  static UPSWEEP_DEVICE void scan(const Enter& enter, Count count, const prefix<T, Certain>& before,
                                  const prefix<T, false>& after, const Op& op, const reach_test<T>& range,
                                  const Finish& finish) {
    if (range.passes()) {
      scan_in_reach(enter, count, range.in_band(before), after, range.fast(op), finish);
    } else if constexpr (has_fast_path<T>) {
      scan_out_of_reach(enter, count, before, after, op, finish);
    }
  }

 private:
  static constexpr int levels = log2_up(Runs);

  // Before run 6 (binary 110), level 2 holds the total of runs 0 to 3, and level 1 that of runs 4 and 5.
  using open_subtrees = items<T, levels + 1>;

  template <class Count>
  static UPSWEEP_DEVICE auto real(Count count) {
    return count_if_it_matters<!TakesPadding>(count);
  }

  // Both sweeps in one walk, so that nothing of the first reading is held while the tile waits.
  template <class Enter, class Count, bool Certain, class Op, class Finish>
  static UPSWEEP_DEVICE void scan_in_reach(const Enter& enter, Count count, const prefix<T, Certain>& before,
                                           const prefix<T, false>& after, const Op& op,
                                           const Finish& finish) {
    auto subtrees = blank<items<T, Runs>>();
    auto results = subtrees;
    UPSWEEP_UNROLL
    for (int run = 0; run < Runs; ++run) {
      if (!(run * Run < count)) break;
      const auto left = real(count - run * Run);
      const run_values entered = enter(run);
      auto x = entered;
      up_sweep(x, left, op);
      if (Run <= left) {
        subtrees[run] = x[Run - 1];
        UPSWEEP_UNROLL
        for (int span = 1; span < Runs; span *= 2)
          if ((run + 1) % (2 * span) == 0) subtrees[run] = op(subtrees[run - span], subtrees[run]);
        const int start = run & (run + 1);
        results[run] = start == 0 ? before.then(op, subtrees[run]) : op(results[start - 1], subtrees[run]);
        if (run == Runs - 1 && after.present) results[run] = after.value;
      }
      const auto previous = run == 0 ? before : prefix<T, Certain>{results[larger(run - 1, 0)], true};
      down_sweep(x, left, bounds<T, Certain>{previous, results[run]}, op);
      finish(run, previous.value, x, entered);
    }
  }

  // ---- Short loops for a chunk whose product may leave the range. Its runs' products seldom do. ----

  template <class Op>
  static UPSWEEP_DEVICE void push(open_subtrees& open, int run, T total, const Op& op) {
    const int closed = lowest_one(~run);
    UPSWEEP_UNROLL
    for (int level = 0; level <= levels; ++level) {
      if (level < levels && level < closed) total = op(open[level], total);
      if (level == closed) open[level] = total;
    }
  }

  template <class Enter, class Count, class Op>
  static UPSWEEP_DEVICE T total_out_of_reach(const Enter& enter, Count count, const Op& op) {
    auto open = blank<open_subtrees>();
    UPSWEEP_KEEP_ROLLED
    for (int run = 0; run < Runs && (run + 1) * Run <= count; ++run) {
      run_values x = enter(run);
      with_operator_for(x, op,
                        [&](const auto& own, const auto& /*test*/) { up_sweep(x, every_item{}, own); });
      push(open, run, x[Run - 1], op);
    }
    return open[levels];
  }

  template <class Enter, class Count, bool Certain, class Op, class Finish>
  static UPSWEEP_DEVICE void scan_out_of_reach(const Enter& enter, Count count,
                                               const prefix<T, Certain>& start, const prefix<T, false>& after,
                                               const Op& op, const Finish& finish) {
    auto open = blank<open_subtrees>();
    auto before = start;
    UPSWEEP_KEEP_ROLLED
    for (int run = 0; run < Runs && run * Run < count; ++run) {
      const auto left = real(count - run * Run);
      const run_values entered = enter(run);
      auto x = entered;
      with_operator_for(entered, op, [&](const auto& own, const auto& test) {
        up_sweep(x, left, own);
        down_sweep(x, left, bounds<T, Certain>{test.in_band(before), x[Run - 1]}, own);
      });
      const T previous = before.value;
      if (Run <= left) {
        push(open, run, x[Run - 1], op);
        before = start;
        UPSWEEP_UNROLL
        for (int level = levels; level >= 0; --level)
          if (((run + 1) >> level & 1) != 0) before.append(op, open[level]);
        x[Run - 1] = run == Runs - 1 && after.present ? after.value : before.value;
      }
      finish(run, previous, x, entered);
    }
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
