// One bit for each item of a warp tile, in the order of the scan: heads of segments, or items to keep.
#pragma once

#include <upsweep/warp/scan.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Trades bit k of lane j for bit j of lane k.
UPSWEEP_DEVICE word transpose_bits(word bits) {
  const full_warp warp{};
  UPSWEEP_UNROLL
  for (int span = 16; span > 0; span /= 2) {
    const word lower_halves = ~word{0} / ((word{1} << span) + 1);
    const word other = warp.fetch_by<lane_move::across>(bits, warp.rank() ^ span, span);
    bits = (warp.rank() & span) == 0 ? (bits & lower_halves) | (other << span & ~lower_halves)
                                     : (bits & ~lower_halves) | (other >> span & lower_halves);
  }
  return bits;
}

// One of a warp tile's bits.
struct marked_place {
  bool is_set;
  int j;
  int rank;      // how many are set before it
  int previous;  // the last of those
};

template <class TileShape>
struct tile_flags {
  alignas(16) word words[TileShape::items];

  // Sets bit j to test(j) in [begin, warp_tile.count), and to 0 elsewhere. `begin` is 0 or 1. The caller
  // synchronizes. A user's predicate may have effects, so only a plain read `MayRepeat`.
  template <bool MayRepeat = false, class WarpTile, class Test>
  UPSWEEP_DEVICE void mark(const WarpTile& warp_tile, int begin, const Test& test) {
    constexpr int batch = smaller(int{TileShape::items}, warp_width);
    const int lane = full_warp{}.rank();
    UPSWEEP_KEEP_ROLLED
    for (int first = 0; first < TileShape::items; first += batch) {
      const int j = first * warp_width + lane;
      word mine = 0;
      if (warp_tile.is_full && begin == 0) {
        UPSWEEP_UNROLL
        for (int k = 0; k < batch; ++k)
          if (test(j + k * warp_width)) mine |= word{1} << k;
      } else if (MayRepeat && warp_tile.count > begin) {
        // The whole call waits for its first and last warp tile. With a real item in place of each missing
        // one, their reads need no guards and go in batches.
        UPSWEEP_UNROLL_BY_8
        for (int k = 0; k < batch; ++k) {
          const int at = j + k * warp_width;
          const bool exists = at >= begin && at < warp_tile.count;
          const bool passes = static_cast<bool>(test(exists ? at : begin));
          mine |= word{passes && exists} << k;
        }
      } else if (!MayRepeat) {
        UPSWEEP_UNROLL_TWICE
        for (int k = j < begin; k < batch; ++k)
          if (j + k * warp_width < warp_tile.count && test(j + k * warp_width)) mine |= word{1} << k;
      }
      mine = transpose_bits(mine);
      if (lane < batch) words[first + lane] = mine;
    }
  }

  UPSWEEP_DEVICE void clear() {
    for (int w = full_warp{}.rank(); w < TileShape::items; w += warp_width) words[w] = 0;
  }

  // Flips the first `count`, between two barriers.
  UPSWEEP_DEVICE void flip(int count) {
    full_warp{}.sync();
    for (int w = full_warp{}.rank(); w < TileShape::items; w += warp_width)
      words[w] ^= low_bits<word>(larger(count - w * warp_width, 0));
    full_warp{}.sync();
  }

  // In every lane.
  UPSWEEP_DEVICE int count() const { return balanced_total(full_warp{}, count_in_lane(), plus{}); }

  // The last set bit, or -1, in every lane.
  UPSWEEP_DEVICE int last() const { return balanced_total(full_warp{}, last_in_lane(), maximum{}); }

  // Whether walking `count` set bits is quicker than looking at every bit.
  static UPSWEEP_DEVICE bool are_few(int count) {
    return TileShape::uses_shared && TileShape::items >= warp_width && count <= 2 * TileShape::items;
  }

  // Calls put(rank, fetch(j)) for each set bit. The caller synchronizes. It fetches every j, and before any
  // put of a rank that high, so it can pack items in place.
  template <class Fetch, class Put>
  UPSWEEP_DEVICE void pack(const Fetch& fetch, const Put& put) const {
    using item = decltype(fetch(0));
    constexpr int batch = smaller(int{TileShape::items}, power_of_two_down(16 / words_of<item>));
    const int lane = full_warp{}.rank();
    const word mine = word{1} << lane;
    int before = 0;
    UPSWEEP_KEEP_ROLLED
    for (int first = 0; first < TileShape::items; first += batch) {
      items<item, batch> fetched;
      items<word, batch> bits;
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k) {
        bits[k] = words[first + k];
        fetched[k] = fetch((first + k) * warp_width + lane);
      }
      full_warp{}.sync();
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int rank = before + count_ones(bits[k] & (mine - 1));
        if ((bits[k] & mine) != 0) put(rank, fetched[k]);
        before += count_ones(bits[k]);
      }
    }
  }

  // Calls use(place, fetch(is_set, j)) for each set bit, and perhaps for other j. `count` is that of
  // the set bits. Neighbouring ranks go to neighbouring lanes, and a batch of fetches is in flight at once.
  // Where the shape uses no shared tile, lane j % 32 gets bit j.
  template <bool NeedsPrevious = false, class Fetch, class Use>
  UPSWEEP_DEVICE void for_each(int count, const Fetch& fetch, const Use& use) const {
    if (count == 0) return;
    if (are_few(count)) return for_each_of_few<NeedsPrevious>(fetch, use);
    using item = decltype(fetch(true, 0));
    constexpr int batch = smaller(int{TileShape::items}, power_of_two_down(16 / words_of<item>));
    const int lane = full_warp{}.rank();
    const word mine = word{1} << lane;
    int before = 0;
    int last = -1;
    UPSWEEP_KEEP_ROLLED
    for (int first = 0; first < TileShape::items; first += batch) {
      auto fetched = blank<items<item, batch>>();
      items<word, batch> bits;
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k) {
        bits[k] = words[first + k];
        fetched[k] = fetch((bits[k] & mine) != 0, (first + k) * warp_width + lane);
      }
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int start = (first + k) * warp_width;
        const word below = bits[k] & (mine - 1);
        const int previous = NeedsPrevious && below != 0 ? start + highest_one(below) : last;
        use(marked_place{(bits[k] & mine) != 0, start + lane, before + count_ones(below), previous},
            fetched[k]);
        if (NeedsPrevious && bits[k] != 0) last = start + highest_one(bits[k]);
        before += count_ones(bits[k]);
      }
    }
  }

  // The bits from j to the end of its word.
  UPSWEEP_DEVICE word from(unsigned j) const { return words[j / warp_width] >> j % warp_width; }

 private:
  static constexpr int lane_words = divide_up(int{TileShape::items}, warp_width);

  UPSWEEP_DEVICE int count_in_lane() const {
    int count = 0;
    for (int k = 0; k < lane_words; ++k)
      if (const int w = full_warp{}.rank() * lane_words + k; w < TileShape::items)
        count += count_ones(words[w]);
    return count;
  }

  UPSWEEP_DEVICE int last_in_lane() const {
    int found = -1;
    for (int k = 0; k < lane_words; ++k)
      if (const int w = full_warp{}.rank() * lane_words + k; w < TileShape::items && words[w] != 0)
        found = w * warp_width + highest_one(words[w]);
    return found;
  }

  // Each lane walks the set bits of its own words.
  template <bool NeedsPrevious, class Fetch, class Use>
  UPSWEEP_DEVICE void for_each_of_few(const Fetch& fetch, const Use& use) const {
    int rank = upsweep::exclusive_scan(warp<>{}, count_in_lane());
    int previous = NeedsPrevious ? upsweep::exclusive_scan(warp<>{}, last_in_lane(), maximum{}) : -1;
    UPSWEEP_KEEP_ROLLED
    for (int w = full_warp{}.rank() * lane_words, end = w + lane_words; w < end; ++w) {
      UPSWEEP_KEEP_ROLLED
      for (word bits = words[w]; bits != 0; bits &= bits - 1) {
        const int j = w * warp_width + lowest_one(bits);
        use(marked_place{true, j, rank++, previous}, fetch(true, j));
        previous = j;
      }
    }
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
