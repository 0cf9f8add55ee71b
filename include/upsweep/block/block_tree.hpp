// The promised order across a block: a lane tree in each warp, and one over the warps' totals in the first.
#pragma once

#include <upsweep/block/rake.hpp>
#include <upsweep/warp/lane_tree.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {

// The tree over whole warps. A short last warp is no subtree: it only takes a prefix from it.
template <class Team, class T>
class warp_tree {
 public:
  // `total` is that of the warp's last lane, and `count` the warps that are full of real values.
  template <class Count, class Op>
  UPSWEEP_DEVICE void up_sweep(const Team& team, const T& total, Count count, const Op& op) {
    const int lane = team.warp().rank();
    const T totals = relay(team, 0, total, lane == warp_width - 1 ? team.warp_index() : -1,
                           items<int, 1>{smaller(lane, warps - 1)})[0];
    if (team.warp_index() == 0) tree_.up_sweep(team.warp(), totals, at_most(warps, count), op);
  }

  // The balanced tree of the block, for its first warp.
  UPSWEEP_DEVICE T total(const Team& team) const { return team.warp().fetch(tree_.subtree(), warps - 1); }

  // `outer`, a prefix or bounds, is read in the first warp alone.
  template <template <class, bool> class Outer, bool Certain, class Count, class Op>
  UPSWEEP_DEVICE bounds_and_total<T, Certain> down_sweep(const Team& team, const Outer<T, Certain>& outer,
                                                         Count count, const Op& op) const {
    const int warp = team.warp_index();
    const int lane = team.warp().rank();
    const T after = warp == 0 ? tree_.down_sweep(outer, at_most(warps, count), op).after : tree_.subtree();
    const auto results = relay(team, 1, after, warp == 0 && lane < warps ? lane : -1,
                               items<int, 3>{larger(warp - 1, 0), smaller(warp, warps - 1), warps - 1});
    team.release();
    // Named, because nvcc 13.0 crashes on this conditional inside the braces below.
    const auto before = warp == 0 ? start_of(outer) : prefix<T, Certain>{results[0], true};
    return {{before, results[1]}, results[2]};
  }

 private:
  static constexpr int warps = Team::whole_warps;

  template <bool Certain>
  static UPSWEEP_DEVICE prefix<T, Certain> start_of(const prefix<T, Certain>& outer) {
    return outer;
  }
  template <bool Certain>
  static UPSWEEP_DEVICE prefix<T, Certain> start_of(const bounds<T, Certain>& outer) {
    return outer.before;
  }

  template <int Wanted>
  static UPSWEEP_DEVICE items<T, Wanted> relay(const Team& team, int half, const T& x, int to,
                                               const items<int, Wanted>& from) {
    return exchange<warps>(team, team.template relay_area<Team::template relay_words<T>>(half),
                           items<T, 1>{{x}}, items<int, 1>{to}, from);
  }

  lane_tree<T, warps> tree_;
};

// The tree over one value a thread, of which the first `count` are real. A device scan looks back between
// the two sweeps. If it `SavesRegisters` meanwhile, each warp sweeps up twice.
template <class Team, class T, bool SavesRegisters = false>
class block_tree {
 public:
  template <class Count, class Op>
  UPSWEEP_DEVICE void up_sweep(const Team& team, const T& x, Count count, const Op& op) {
    own_ = x;
    lanes_.up_sweep(team.warp(), x, count - team.warp_index() * warp_width, op);
    warps_.up_sweep(team, lanes_.subtree(), count / warp_width, op);
  }

  UPSWEEP_DEVICE T total(const Team& team) const { return warps_.total(team); }

  template <template <class, bool> class Outer, bool Certain, class Count, class Op>
  UPSWEEP_DEVICE auto down_sweep(const Team& team, const Outer<T, Certain>& outer, Count count,
                                 const Op& op) const {
    auto lanes = lanes_;
    if constexpr (SavesRegisters)
      lanes.up_sweep(team.warp(), own_, count - team.warp_index() * warp_width, op);
    const auto warp = warps_.down_sweep(team, outer, count / warp_width, op);
    const auto ends = lanes.down_sweep(warp, count - team.warp_index() * warp_width, op);
    if constexpr (Team::has_whole_warps) {
      return bounds_and_total<T, Certain>{ends, warp.total};
    } else {
      return ends;
    }
  }

 private:
  T own_ = blank<T>();
  lane_tree<T, warp_width> lanes_;
  warp_tree<Team, T> warps_;
};

// ---- What the verbs need of a team ----

template <class Team>
using if_block = std::enable_if_t<Team::is_block, int>;

template <class Team, class T, if_block<Team> = 0>
UPSWEEP_DEVICE T value_of_rank(const Team& team, const T& x, int source) {
  return rearrange<1>(team, items<T, 1>{{x}}, items<int, 1>{team.rank() == source ? 0 : -1},
                      items<int, 1>{0})[0];
}

template <class Team, class T, class Count, bool Certain, class Op, if_block<Team> = 0>
UPSWEEP_DEVICE auto scan_members(const Team& team, const T& x, Count count, const prefix<T, Certain>& start,
                                 const Op& op) {
  if constexpr (Team::max_size <= warp_width) {
    return scan_members(team.warp(), x, count, start, op);
  } else if constexpr (Team::template rakes<T>) {
    return rake<Team, T>(team, x).scan(count, start, op);
  } else {
    block_tree<Team, T> tree;
    tree.up_sweep(team, x, count, op);
    return tree.down_sweep(team, start, count, op);
  }
}

template <class Team, class T, bool Certain, class Op, if_block<Team> = 0>
UPSWEEP_DEVICE T reduce_members(const Team& team, const T& x, const prefix<T, Certain>& start, const Op& op) {
  if constexpr (Team::max_size <= warp_width) {
    return reduce_members(team.warp(), x, start, op);
  } else if constexpr (Team::template rakes<T>) {
    return rake<Team, T>(team, x).reduce(start, op);
  } else if constexpr (Team::has_whole_warps) {
    warp_tree<Team, T> tree;
    tree.up_sweep(team, balanced_total(team.warp(), x, op), every_item{}, op);
    return tree.down_sweep(team, start, every_item{}, op).total;
  } else {
    return value_of_rank(team, scan_members(team, x, every_item{}, start, op).after, team.size() - 1);
  }
}

template <class Team, if_block<Team> = 0>
UPSWEEP_DEVICE bool any_member(const Team& team, bool vote) {
  if constexpr (Team::uses_hardware) {
    return backend::block_any(vote);
  } else {
    return reduce_members(team, vote, prefix<bool, true>{false}, bit_or{});
  }
}

template <class Team, class T, int K, if_block<Team> = 0>
UPSWEEP_DEVICE items<T, K> flip_first(const Team& team, const items<T, K>& x, int count) {
  auto sources = slots_from<K>(count - 1 - team.rank() * K, -1);
  UPSWEEP_UNROLL
  for (int k = 0; k < K; ++k) sources[k] = larger(sources[k], 0);
  return rearrange<Team::max_size * K>(team, x, slots_from<K>(team.rank() * K, 1), sources);
}

}  // namespace upsweep::detail
#endif
