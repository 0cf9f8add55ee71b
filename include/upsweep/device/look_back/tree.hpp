// The promised order across tiles: a tree whose level k holds the totals of radix^k tiles.
//
// Each tile publishes one tile state, the total of the largest such group that it ends. It reads up to radix
// - 1 tile states a level. No chain of waits is longer than the tree is high.
#pragma once

#include <upsweep/device/look_back/tile_state.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

struct do_nothing {
  UPSWEEP_DEVICE void operator()() const {}
};

// A tile's place in its row's tree, and what it has to do in this pass.
template <int RadixBits>
struct look_back_plan {
  static constexpr int radix_bits = RadixBits;
  static constexpr int radix = 1 << RadixBits;
  // The tiles before any one form a subtree for each set bit of its index.
  static constexpr int most_subtrees = (30 / RadixBits + 1) * RadixBits;

  unsigned index;
  bool is_full;
  int completed_levels;
  bool publishes;
  bool looks_back;

  UPSWEEP_DEVICE look_back_plan(int pass, int tile, int last_tile, bool full, bool needs_prefix)
      : index(tile),
        is_full(full),
        completed_levels(full ? static_cast<int>(static_cast<unsigned>(lowest_one(~tile)) / RadixBits) : 0),
        publishes(tile < last_tile && (pass == tile_states::only_pass || pass == completed_levels)),
        looks_back(tile <= last_tile && needs_prefix && pass < 0) {}

  UPSWEEP_DEVICE bool is_idle() const { return !publishes && !looks_back; }
  UPSWEEP_DEVICE unsigned groups_before(int level) const { return index >> smaller(level * RadixBits, 31); }
  UPSWEEP_DEVICE int digit(int level) const { return static_cast<int>(groups_before(level) % radix); }

  // The groups at a level that the tile has totals for: the earlier ones, and its own if it ends that.
  UPSWEEP_DEVICE int known_groups(int level) const {
    return digit(level) + (is_full && level <= completed_levels);
  }

  // The tile that ends, and so publishes, this tile's `sibling`-th group at that level.
  UPSWEEP_DEVICE unsigned publisher(int level, int sibling) const {
    return ((groups_before(level) - digit(level) + sibling + 1) << level * RadixBits) - 1;
  }

  // Worker 0 climbs the levels that the tile completes, and publishes before it waits for anything else. The
  // workers share out the other levels, so that all their reads are in flight together.
  // gather(level, own) notes a level's subtrees, and returns its total, given that of the level below.
  // Each worker calls meanwhile() once, when no other tile is kept waiting by that.
  template <class T, class Gather, class Publish, class Meanwhile = do_nothing>
  UPSWEEP_DEVICE void climb(int worker, int workers, T own, const Gather& gather, const Publish& publish,
                            const Meanwhile& meanwhile = {}) const {
    UPSWEEP_KEEP_ROLLED
    for (int level = worker == 0 ? 0 : completed_levels + worker;;
         level += level < completed_levels ? 1 : workers) {
      if (level == completed_levels && publishes) publish(own);
      if (level == completed_levels + worker) meanwhile();
      if (level >= completed_levels &&
          !(looks_back && (level == completed_levels || groups_before(level) != 0)))
        break;
      own = gather(level, own);
    }
  }

  // The definition of the order, applied to the subtrees that were noted: subtree(b) has 2^b tiles.
  template <class T, class Subtrees, bool Certain, class Op>
  UPSWEEP_DEVICE bounds<T, Certain> fold(const Subtrees& subtree, const prefix<T, Certain>& start,
                                         const Op& op) const {
    const unsigned next = index + is_full;
    auto before = start;
    auto after = start;
    UPSWEEP_KEEP_ROLLED
    for (int first = highest_one(next | 1) / RadixBits * RadixBits; first >= 0; first -= RadixBits) {
      UPSWEEP_UNROLL
      for (int bit = RadixBits - 1; bit >= 0; --bit) {
        if (((index | next) >> first >> bit & 1) == 0) continue;
        // The two agree down to the lowest bit of `next`, which has no more bits below that.
        const prefix<T, Certain> result{before.then(op, subtree(first + bit)), true};
        if ((index >> first >> bit & 1) != 0) before = result;
        if ((next >> first >> bit & 1) != 0) after = result;
      }
    }
    return {before, after.value};
  }
};

// A warp waits for one level's earlier groups, a lane for each.
template <int RadixBits, class T, class Op>
UPSWEEP_DEVICE T gather_level(const tile_states& states, unsigned first_state,
                              const look_back_plan<RadixBits>& plan, int level, const T& own,
                              as_words<T>* subtrees, const Op& op) {
  const full_warp warp{};
  const int lane = warp.rank();
  const int digit = plan.digit(level);

  auto pieces = to_words(own);
  bool missing = lane < digit;
  // Every lane votes on every turn, so the warp leaves the loop as one.
  do {
    if (missing) missing = !states.try_read(first_state + plan.publisher(level, lane), pieces);
  } while (any_member(warp, missing));
  if (states.orders_memory) {
    backend::fence();
    warp.sync();
  }

  lane_tree<T, 1 << RadixBits> tree;
  tree.up_sweep(warp, from_bytes<T>(pieces), plan.known_groups(level), op);
  if (lane == digit) {
    UPSWEEP_UNROLL
    for (int bit = 0; bit < RadixBits; ++bit) subtrees[level * RadixBits + bit] = to_words(tree.earlier(bit));
  }
  return level < plan.completed_levels ? warp.fetch(tree.subtree(), digit) : own;
}

// The same by one thread, which keeps all its reads in flight and never votes.
template <class StateOf, int RadixBits, class T, class Op>
UPSWEEP_DEVICE T gather_alone(const tile_states& states, const StateOf& state_of,
                              const look_back_plan<RadixBits>& plan, int level, const T& own,
                              as_words<T>* subtrees, const Op& op) {
  constexpr int radix = 1 << RadixBits;
  const int digit = plan.digit(level);
  items<as_words<T>, radix> pieces;
  for (as_words<T>& one : pieces) one = to_words(own);
  const auto first_state = state_of(plan.publisher(level, 0));
  const auto state_step = state_of(plan.publisher(level, 1)) - first_state;
  for (bool complete = digit == 0; !complete;) {
    complete = true;
    // Spare turns read the last tile state again, since reads under a condition would wait for each other.
    UPSWEEP_UNROLL
    for (int sibling = 0; sibling < radix - 1; ++sibling)
      complete &= states.try_read(first_state + smaller(sibling, digit - 1) * state_step, pieces[sibling]);
  }

  auto totals = blank<items<T, radix>>();
  UPSWEEP_UNROLL
  for (int sibling = 0; sibling < radix; ++sibling)
    totals[sibling] = sibling < digit ? from_bytes<T>(pieces[sibling]) : own;
  up_sweep(totals, plan.known_groups(level), op);
  UPSWEEP_UNROLL
  for (int bit = 0; bit < RadixBits; ++bit)
    subtrees[level * RadixBits + bit] =
        to_words(pick(totals, (digit >> bit >> 1 << bit << 1) + (1 << bit) - 1));
  return totals[radix - 1];
}

// Called by the whole block, with the tile's total in its first warp, which gets the bounds. The row's
// tile states start at `first_state`.
template <class Team, int RadixBits, class T, bool Certain, class Op, class Meanwhile = do_nothing>
UPSWEEP_DEVICE bounds<T, Certain> look_back(const Team& block, const tile_states& states,
                                            unsigned first_state, const look_back_plan<RadixBits>& plan,
                                            const T& total, const prefix<T, Certain>& start, const Op& op,
                                            const Meanwhile& meanwhile = {}) {
  __shared__ as_words<T> subtrees[look_back_plan<RadixBits>::most_subtrees];
  plan.climb(
      block.warp_index(), Team::whole_warps, total,
      [&](int level, const T& own) {
        return gather_level(states, first_state, plan, level, own, subtrees, op);
      },
      [&](const T& own) {
        if (block.rank() == 0) states.publish(first_state + plan.index, own);
      },
      meanwhile);

  if (plan.looks_back) block.sync();
  if (!plan.looks_back || block.warp_index() != 0) return {start, total};
  return plan.fold([&](int b) { return from_bytes<T>(subtrees[b]); }, start, op);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
