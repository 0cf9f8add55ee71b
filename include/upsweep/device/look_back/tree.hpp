// The decoupled look-back that keeps the promised order: a tree whose level k holds the totals of radix^k
// tiles.
//
// Each tile publishes its own total. A tile that is the last of `radix` publishes the total of those instead,
// and so on upwards. A tile reads at most radix - 1 states a level, and no chain of waits is longer than the
// tree is high.
//
// With a radix of 4, tile 27 is 123 in base 4. Each digit counts the groups that come before it at one level:
//
//   level  digit  it reads the states of tiles  which hold the totals of
//   0      3      24, 25, 26                    one tile each
//   1      2      19, 23                        tiles 16 to 19, and 20 to 23
//   2      1      15                            tiles 0 to 15
//
// It ends a group at level 0, so it reads that level first, and publishes the total of tiles 24 to 27.
#pragma once

#include <upsweep/block/block_tree.hpp>
#include <upsweep/device/look_back/tile_state.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// A tile's place in its row's tree, and what it has to do in this pass.
template <int RadixBits>
struct look_back_plan {
  static constexpr int radix = 1 << RadixBits;
  static constexpr int most_subtrees = (30 / RadixBits + 1) * RadixBits;  // one for each bit of an index

  unsigned index;
  bool is_full;
  int completed_levels;  // at which the tile ends a group: 1 for tile 27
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

  // Whether the prefix needs this level, which is not among the completed ones.
  UPSWEEP_DEVICE bool reads(int level) const {
    return looks_back && (level == completed_levels || groups_before(level) != 0);
  }

  // The groups at a level that the tile has totals for: the earlier ones, and its own if it ends that.
  UPSWEEP_DEVICE int known_groups(int level) const {
    return digit(level) + (is_full && level <= completed_levels);
  }

  // The tile that ends, and so publishes, one of those groups. For tile 27 at level 1, they are 19 and 23.
  UPSWEEP_DEVICE unsigned publisher(int level, int sibling) const {
    const unsigned group = groups_before(level) - digit(level) + sibling;
    return ((group + 1) << level * RadixBits) - 1;
  }

  // The results before and after the tile. subtrees[b] is the total of 2^b tiles, noted while the levels were
  // read.
  //
  // Tile 13 (binary 1101) follows three subtrees, of 8, 4 and 1 tiles, and the result before it folds their
  // totals, largest first. The result after it is that before tile 14 (1110): the same 8 and 4, and then
  // tiles 12 and 13 as one.
  template <class T, bool Certain, class Op>
  UPSWEEP_DEVICE bounds<T, Certain> fold(const as_words<T>* subtrees, const prefix<T, Certain>& start,
                                         const Op& op) const {
    const unsigned next = index + is_full;
    auto before = start;
    auto after = start;
    UPSWEEP_KEEP_ROLLED
    for (int first = highest_one(next | 1) / RadixBits * RadixBits; first >= 0; first -= RadixBits) {
      UPSWEEP_UNROLL
      for (int bit = RadixBits - 1; bit >= 0; --bit) {
        const auto has_subtree = [&](unsigned tiles) { return (tiles >> first >> bit & 1) != 0; };
        if (!has_subtree(index | next)) continue;
        const prefix<T, Certain> result{before.then(op, from_words(subtrees[first + bit])), true};
        if (has_subtree(index)) before = result;
        if (has_subtree(next)) after = result;
      }
    }
    return {before, after.value};
  }
};

// The look-back of a tile with one total, by its whole team. A warp reads a level, with a lane for each
// group.
template <class Team, class T, int RadixBits>
struct tree_look_back {
  using storage = as_words<T>[look_back_plan<RadixBits>::most_subtrees];

  const Team& team;
  storage& subtrees;
  const tile_states& states;
  unsigned first_state;  // of the row
  const look_back_plan<RadixBits>& plan;

  // Later tiles wait for this, so it waits only for the levels that it completes. Takes the tile's total in
  // the first warp, and there returns that of the largest group which the tile ends.
  template <class Op>
  UPSWEEP_DEVICE T publish(T total, const Op& op) const {
    if (team.warp_index() != 0) return total;
    UPSWEEP_KEEP_ROLLED
    for (int level = 0; level < plan.completed_levels; ++level)
      total = team.warp().fetch(read_level(level, total, op), plan.radix - 1);
    if (plan.publishes && team.rank() == 0) states.publish(first_state + plan.index, total);
    return total;
  }

  // The warps share out the other levels, so that all their reads are in flight together. The first gets the
  // bounds.
  template <bool Certain, class Op>
  UPSWEEP_DEVICE bounds<T, Certain> wait_for_prefix(const T& published, const prefix<T, Certain>& start,
                                                    const Op& op) const {
    UPSWEEP_KEEP_ROLLED
    for (int level = plan.completed_levels + team.warp_index(); plan.reads(level); level += Team::whole_warps)
      read_level(level, published, op);
    team.sync();
    if (team.warp_index() != 0) return {start, published};
    return plan.fold(subtrees, start, op);
  }

  // Waits for the earlier groups, and notes their subtrees. Returns the subtree that ends at the calling
  // lane.
  template <class Op>
  UPSWEEP_DEVICE T read_level(int level, const T& own, const Op& op) const {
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
      for (int bit = 0; bit < RadixBits; ++bit)
        subtrees[level * RadixBits + bit] = to_words(tree.earlier(bit));
    }
    return tree.subtree();
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
