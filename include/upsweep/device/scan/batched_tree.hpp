// The promised order along one column of a batched tile: over its chunks, and across the tiles of its line.
#pragma once

#include <upsweep/device/look_back/tree.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// The tree over the totals of a line's chunks, which lie `spacing` apart in shared memory.
template <class T>
struct chunk_tree {
  as_words<T>* totals;
  int spacing;
  int index;

  UPSWEEP_DEVICE T subtree_ending_at(int chunk) const { return from_words(totals[chunk * spacing]); }

  template <class Op>
  UPSWEEP_DEVICE void up_sweep(T total, bool is_full, int chunks, const Op& op) const {
    totals[index * spacing] = to_words(total);
    backend::sync_block();
    UPSWEEP_KEEP_ROLLED
    for (int span = 1; 2 * span <= chunks; span *= 2) {
      if (is_full && ((index + 1) & (2 * span - 1)) == 0) {
        total = op(subtree_ending_at(index - span), total);
        totals[index * spacing] = to_words(total);
      }
      backend::sync_block();
    }
  }

  // The result after the first `chunks`.
  template <bool Certain, class Op>
  UPSWEEP_DEVICE prefix<T, Certain> fold(prefix<T, Certain> result, int chunks, const Op& op) const {
    UPSWEEP_KEEP_ROLLED
    for (int done = 0; done < chunks;) {
      done += 1 << highest_one(chunks - done);
      result.append(op, subtree_ending_at(done - 1));
    }
    return result;
  }
};

// As tree_look_back, but each column has only a few threads. One thread reads a level, and never votes.
template <class Column, class T, int RadixBits>
struct column_look_back {
  using storage = as_words<T>[look_back_plan<RadixBits>::most_subtrees];
  static constexpr int radix = 1 << RadixBits;

  const Column& column;
  storage& subtrees;
  const tile_states& states;
  const look_back_plan<RadixBits>& plan;

  // Called by the column's first `threads`, with its total. The first goes through the completed levels and
  // publishes, and all share out the other levels. They are lanes of the same warps, which two loops would
  // take in turn.
  template <class Op>
  UPSWEEP_DEVICE void read_levels(int threads, T total, const Op& op) const {
    const int completed = plan.completed_levels;
    int level = column.rank == 0 ? 0 : completed + column.rank;
    UPSWEEP_KEEP_ROLLED
    while (true) {
      if (level == completed && plan.publishes) states.publish(column.state_at(plan.index), total);
      if (level >= completed && !plan.reads(level)) return;
      total = read_level(level, total, op);
      level += level < completed ? 1 : threads;
    }
  }

  // Called by the whole block. Each thread that `takes_part` gets its column's bounds.
  template <bool Certain, class Op>
  UPSWEEP_DEVICE bounds<T, Certain> share_prefix(bool takes_part, const prefix<T, Certain>& start,
                                                 const Op& op) const {
    backend::sync_block();
    if (takes_part && column.rank == 0) {
      const auto ends = plan.fold(subtrees, start, op);
      subtrees[0] = to_words(ends.before.value);
      subtrees[1] = to_words(ends.after);
    }
    backend::sync_block();
    if (!takes_part) return {start, blank<T>()};
    return {{from_words(subtrees[0]), Certain || plan.index > 0}, from_words(subtrees[1])};
  }

  // Waits for the earlier groups, and notes their subtrees. Returns the level's total, if `own` completes it.
  template <class Op>
  UPSWEEP_DEVICE T read_level(int level, const T& own, const Op& op) const {
    const int digit = plan.digit(level);
    items<as_words<T>, radix> pieces;
    for (as_words<T>& one : pieces) one = to_words(own);
    const std::uint64_t first_state = column.state_at(plan.publisher(level, 0));
    const std::uint64_t step = column.state_at(plan.publisher(level, digit > 1)) - first_state;
    for (bool complete = digit == 0; !complete;) {
      complete = true;
      // Spare turns read the last state again, since reads under a condition would wait for each other.
      UPSWEEP_UNROLL
      for (int sibling = 0; sibling < radix - 1; ++sibling)
        complete &= states.try_read(first_state + smaller(sibling, digit - 1) * step, pieces[sibling]);
    }

    auto totals = blank<items<T, radix>>();
    UPSWEEP_UNROLL
    for (int sibling = 0; sibling < radix; ++sibling)
      totals[sibling] = sibling < digit ? from_words(pieces[sibling]) : own;
    up_sweep(totals, plan.known_groups(level), op);
    // The up-sweep leaves each subtree at its last place. Group 6 (binary 110) follows groups 0 to 3 and
    // groups 4 and 5, which are the first halves of the aligned 8 and the aligned 4 around it, and so finds
    // them at 3 and 5.
    UPSWEEP_UNROLL
    for (int bit = 0; bit < RadixBits; ++bit)
      subtrees[level * RadixBits + bit] =
          to_words(pick(totals, source_of(lane_move::end_of_first_half, digit, 1 << bit)));
    return totals[radix - 1];
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
