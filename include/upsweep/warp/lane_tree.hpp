// The promised order across the lanes of a team, in one shuffle a level.
#pragma once

#include <upsweep/core/tree.hpp>
#include <upsweep/warp/lane_team.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {

// A user's operator, callable on the device alone, so that a host-only one is an error and not a warning.
template <class Op>
struct device_operator {
  mutable Op op;

  template <class T>
  UPSWEEP_DEVICE T operator()(const T& earlier, const T& later) const {
    if constexpr (sizeof(T) > 64) {
      return out_of_line(earlier, later);
    } else {
      return static_cast<T>(op(earlier, later));
    }
  }

  // Large items do not fit in registers anyway, and dozens of inlined calls would take minutes to compile.
  template <class T>
  UPSWEEP_DEVICE_CALL T out_of_line(const T& earlier, const T& later) const {
    return static_cast<T>(op(earlier, later));
  }
};

template <class Op>
UPSWEEP_DEVICE auto on_this_device(const Op& op) {
  if constexpr (has_identity<Op>) {
    return op;
  } else {
    return device_operator<Op>{op};
  }
}

template <class Op>
UPSWEEP_DEVICE auto on_this_device(const segmented_operator<Op>& lifted) {
  return segmented_operator<decltype(on_this_device(lifted.op))>{on_this_device(lifted.op)};
}

// The tree over the first `Size` lanes, of which the first `count` hold real values. After the up-sweep a
// lane knows every subtree that its results are folded from, so the down-sweep needs no shuffle.
template <class T, int Size>
class lane_tree {
 public:
  static constexpr int levels = log2_up(Size);

  template <class Team, class Count, class Op>
  UPSWEEP_DEVICE void up_sweep(const Team& team, const T& x, Count count, const Op& op) {
    constexpr bool is_complete = Team::has_fixed_size && is_power_of_two(Team::max_size);
    rank_ = team.rank();
    subtree_ = x;
    UPSWEEP_UNROLL
    for (int level = 0; level != levels; ++level) {
      const int span = 1 << level;
      const int both_halves = 2 * span - 1;
      const int source = (rank_ & ~both_halves) | (span - 1);
      if constexpr (is_complete) {
        earlier_[level] = team.template fetch_by<lane_move::end_of_first_half>(subtree_, source, span);
      } else {
        earlier_[level] = team.fetch(subtree_, smaller(source, rank_));
      }
      if constexpr (is_exact<Op, T>) {
        if ((rank_ & span) != 0) subtree_ = op(earlier_[level], subtree_);
      } else if (allows_padding<Op, T> || ((rank_ & both_halves) == both_halves && rank_ < count)) {
        subtree_ = op(earlier_[level], subtree_);
      }
    }
  }

  // The balanced tree of all the lanes, in the last, where `Size` is a power of two.
  UPSWEEP_DEVICE const T& subtree() const { return subtree_; }

  // Of the two subtrees of 2^level lanes that make up this lane's next larger one, the first.
  UPSWEEP_DEVICE const T& earlier(int level) const { return earlier_[level]; }

  // At the top of the tree. The first lane past `count` still gets its `before`.
  template <bool Certain, class Count, class Op>
  UPSWEEP_DEVICE bounds<T, Certain> down_sweep(const prefix<T, Certain>& start, Count count,
                                               const Op& op) const {
    bounds<T, Certain> ends{start, subtree_};
    if (rank_ <= count) ends.before = fold<levels - 1>(start, rank_, op);
    if (rank_ < count)
      ends.after = is_exact<Op, T> ? start.then(op, subtree_) : fold<levels>(start, rank_ + 1, op).value;
    return ends;
  }

  // Below another level, which knows the last lane's result.
  template <bool Certain, class Count, class Op>
  UPSWEEP_DEVICE bounds<T, Certain> down_sweep(const bounds<T, Certain>& outer, Count count,
                                               const Op& op) const {
    auto ends = down_sweep(outer.before, count, op);
    if (rank_ == Size - 1) ends.after = outer.after;
    return ends;
  }

 private:
  template <int Top, bool Certain, class Op>
  UPSWEEP_DEVICE prefix<T, Certain> fold(prefix<T, Certain> result, int subtrees, const Op& op) const {
    UPSWEEP_UNROLL
    for (int level = Top; level >= 0; --level)
      if ((subtrees >> level & 1) != 0) result.append(op, level == levels ? subtree_ : earlier_[level]);
    return result;
  }

  using siblings = items<T, larger(int{levels}, 1)>;
  siblings earlier_ = blank<siblings>();
  T subtree_ = blank<T>();
  int rank_ = 0;
};

// The inclusive result over a full warp with no init, in the fewest instructions. `Op` allows padding, so
// lanes may add what nobody will read.
template <class Team, class T, class Op>
UPSWEEP_DEVICE T scan_from_nothing(const Team& team, T subtree, const Op& op) {
  const int rank = team.rank();
  items<T, 4> earlier{};
  UPSWEEP_UNROLL
  for (int level = 0; level < 4; ++level) {
    const int source = (rank & -(2 << level)) | ((1 << level) - 1);
    earlier[level] = team.template fetch_by<lane_move::end_of_first_half>(subtree, source, 1 << level);
    if (level < 3) subtree = op(earlier[level], subtree);
  }
  // The last lane folds its own half where others fold a quarter, as its two halves need no brackets.
  if (rank % 16 == 15) earlier[3] = op(earlier[3], subtree);
  const T first_half = team.fetch(earlier[3], 15);
  const int subtrees = rank == 31 ? 24 : rank + 1;
  T result = subtrees >= 16 ? first_half : neutral<T>(op);
  UPSWEEP_UNROLL
  for (int level = 3; level >= 0; --level)
    if ((subtrees >> level & 1) != 0) result = op(result, earlier[level]);
  return result;
}

// The balanced tree over a whole team whose size is a power of two, in every lane.
template <class Team, class T, class Op>
UPSWEEP_DEVICE T balanced_total(const Team& team, T x, const Op& op) {
  constexpr bool in_one_instruction = backend::reduces_words && Team::uses_hardware &&
                                      Team::max_size == warp_width &&
                                      (std::is_same_v<T, std::int32_t> || std::is_same_v<T, std::uint32_t>);
  if constexpr (in_one_instruction && std::is_same_v<Op, plus>) {
    return backend::lanes_sum(team.lanes.mask(), x);
  } else if constexpr (in_one_instruction && std::is_same_v<Op, minimum>) {
    return backend::lanes_minimum(team.lanes.mask(), x);
  } else if constexpr (in_one_instruction && std::is_same_v<Op, maximum>) {
    return backend::lanes_maximum(team.lanes.mask(), x);
  } else {
    UPSWEEP_UNROLL
    for (int span = 1; span < Team::max_size; span *= 2) {
      const T other = team.template fetch_by<lane_move::across>(x, team.rank() ^ span, span);
      const bool other_is_earlier = !commutes<Op, T> && (team.rank() & span) != 0;
      x = op(other_is_earlier ? other : x, other_is_earlier ? x : other);
    }
    return x;
  }
}

template <class Team, class = void>
inline constexpr bool is_plain_warp = false;
template <class Team>
inline constexpr bool is_plain_warp<Team, std::enable_if_t<Team::has_fixed_size>> =
    Team::max_size == warp_width;

// ---- What the verbs need of a team. The block layer has the same functions for blocks. ----

template <class Team>
using if_lanes = std::enable_if_t<!Team::is_block, bool>;

template <class Team, class T, if_lanes<Team> = true>
UPSWEEP_DEVICE T value_of_rank(const Team& team, const T& x, int source) {
  return team.fetch(x, source);
}

template <class Team, if_lanes<Team> = true>
UPSWEEP_DEVICE bool any_member(const Team& team, bool vote) {
  return team.votes(vote) != 0;
}

template <class Team, class T, class Count, bool Certain, class Op, if_lanes<Team> = true>
UPSWEEP_DEVICE bounds<T, Certain> scan_members(const Team& team, const T& x, Count count,
                                               const prefix<T, Certain>& start, const Op& op) {
  if constexpr (std::is_same_v<Op, plus> && is_integer<T> && is_plain_warp<Team> &&
                !backend::has_lane_moves) {
    // A sum of integers may take any order and be undone, which needs fewer registers than the tree.
    T sum = x;
    UPSWEEP_UNROLL
    for (int span = 1; span < warp_width; span *= 2) {
      const T earlier = team.fetch(sum, (team.rank() - span) & (warp_width - 1));
      if (team.rank() >= span) sum = op(earlier, sum);
    }
    sum = start.then(op, sum);
    return {{static_cast<T>(static_cast<wrapping_t<T>>(sum) - static_cast<wrapping_t<T>>(x)), true}, sum};
  } else {
    lane_tree<T, Team::max_size> tree;
    tree.up_sweep(team, x, count, op);
    return tree.down_sweep(start, count, op);
  }
}

template <class Team, class T, bool Certain, class Op, if_lanes<Team> = true>
UPSWEEP_DEVICE T reduce_members(const Team& team, const T& x, const prefix<T, Certain>& start, const Op& op) {
  if constexpr (Team::has_fixed_size && is_power_of_two(Team::max_size)) {
    return start.then(op, balanced_total(team, x, op));
  } else {
    return team.fetch(scan_members(team, x, every_item{}, start, op).after, team.size() - 1);
  }
}

// Reverses the first `count` of the team's items.
template <class Team, class T, int K, if_lanes<Team> = true>
UPSWEEP_DEVICE items<T, K> flip_first(const Team& team, const items<T, K>& x, int count) {
  auto result = x;
  UPSWEEP_UNROLL
  for (int k = 0; k < K; ++k) {
    // Every lane's k-th item comes from the same place within some other lane.
    const int source = count - 1 - (team.rank() * K + k);
    result[k] = team.fetch(pick(x, (count - 1 - k) & (K - 1)), larger(source, 0) / K);
  }
  return result;
}

}  // namespace upsweep::detail
#endif
