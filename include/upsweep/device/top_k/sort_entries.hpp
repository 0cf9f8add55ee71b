// Orders entries in a block's shared memory. A counting sort spreads them over as many bins as there are
// entries, by their place between the least and the greatest key. Within a bin they count each other.
//
// A crowded bin would take the square of its size, so there they count only a few pivots, and that is their
// bin in another round. A bin's new bins are its own slots, so rounds need no more memory.
#pragma once

#include <upsweep/block/block_tree.hpp>
#include <upsweep/device/top_k/entry.hpp>
#include <upsweep/warp/scan.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Beside each entry lie its place in the order, its bin, and a bin's counter.
inline constexpr int entry_spare_bytes = 6;

template <int Threads, class Bits>
class entry_sorter {
 public:
  using entry_type = entry<Bits>;
  using place = std::uint16_t;

  struct storage {
    Bits least[Threads / warp_width];
    Bits greatest[Threads / warp_width];
    int ties[Threads / warp_width];
  };

  // `memory` has room for a multiple of 32 entries.
  UPSWEEP_DEVICE entry_sorter(storage& shared, void* memory, int room)
      : entries(static_cast<entry_type*>(memory)),
        spare(reinterpret_cast<word*>(entries + room)),
        shared_(shared),
        order_(reinterpret_cast<place*>(spare + room / 2)),
        bins_(order_ + room) {}

  template <class EntryAt>
  UPSWEEP_DEVICE void load(word count, const EntryAt& entry_at) const {
    in_batches<Threads, 8>(static_cast<int>(count), entry_at,
                           [&](int i, const entry_type& one) { entries[i] = one; });
  }

  // Calls emit(rank, entry) for the first `wanted` of `count` entries. They are all before `end`, their
  // indices are below `indices`, and they were written before a barrier.
  template <class Emit>
  UPSWEEP_DEVICE void sort(int count, int wanted, const entry_type& end, word indices,
                           const Emit& emit) const {
    interpolate(count, end, indices);
    for (bool is_crowded = true; is_crowded;) {
      is_crowded = spread(count, wanted);
      UPSWEEP_KEEP_ROLLED
      for (int slot = static_cast<int>(threadIdx.x); slot < count; slot += Threads) {
        const int own = order_[slot];
        const entry_type mine = entries[own];
        const int first = start_of(bins_[own]);
        if (first >= wanted && !is_crowded) break;
        const int rank = first < wanted ? rank_in_bin(mine, first, start_of(bins_[own] + 1)) : first;
        if (is_crowded) {
          bins_[own] = static_cast<place>(rank);
        } else if (rank < wanted) {
          emit(rank, mine);
        }
      }
      if (is_crowded) count_again(count);
    }
  }

  entry_type* const entries;
  word* const spare;  // free between sorts

 private:
  static constexpr word most_compared = 96;
  static constexpr int pivots = 16;

  template <class Use>
  UPSWEEP_DEVICE void for_each_entry(int count, const Use& use) const {
    in_batches<Threads, 4>(count, [&](int i) { return entries[i]; }, use);
  }

  UPSWEEP_DEVICE void clear_counters(int count) const {
    UPSWEEP_KEEP_ROLLED
    for (int w = static_cast<int>(threadIdx.x); 2 * w < count; w += Threads) spare[w] = 0;
  }

  // Gives each entry its bin, and counts it there.
  //
  // The index is a fraction of a key, so that equal keys spread where the keys are few. Those that tie with
  // the threshold are often most of the entries and far from the rest, so they get bins of their own.
  UPSWEEP_DEVICE void interpolate(int count, const entry_type& end, word indices) const {
    const full_warp warp{};
    Bits least = end.bits();
    Bits greatest = 0;
    int ties = 0;
    clear_counters(count);
    for_each_entry(count, [&](int /*i*/, const entry_type& one) {
      const Bits bits = one.bits();
      least = smaller(least, bits);
      greatest = bits == end.bits() ? greatest : larger(greatest, bits);
      ties += bits == end.bits();
    });
    const auto total_up = [&] {
      least = balanced_total(warp, least, minimum{});
      greatest = balanced_total(warp, greatest, maximum{});
      ties = balanced_total(warp, ties, plus{});
    };
    total_up();
    if (warp.rank() == 0) {
      shared_.least[threadIdx.x / warp_width] = least;
      shared_.greatest[threadIdx.x / warp_width] = greatest;
      shared_.ties[threadIdx.x / warp_width] = ties;
    }
    backend::sync_block();
    const int other = warp.rank() % (Threads / warp_width);
    least = shared_.least[other];
    greatest = shared_.greatest[other];
    ties = other == warp.rank() ? shared_.ties[other] : 0;
    total_up();

    const int others = count - ties;
    const float scale = static_cast<float>(others) / (static_cast<float>(greatest - least) + 1);
    const float fraction = 0.99F / static_cast<float>(indices);
    const float tie_scale = static_cast<float>(ties) / static_cast<float>(end.index + 1);
    for_each_entry(count, [&](int i, const entry_type& one) {
      const auto index = static_cast<float>(one.index);
      const bool is_tie = one.bits() == end.bits();
      const float offset =
          is_tie ? index * tie_scale : (static_cast<float>(one.bits() - least) + index * fraction) * scale;
      const int bin = (is_tie ? others : 0) + smaller(static_cast<int>(offset), (is_tie ? ties : others) - 1);
      bins_[i] = static_cast<place>(bin);
      add_to(bin);
    });
  }

  UPSWEEP_DEVICE void count_again(int count) const {
    backend::sync_block();
    clear_counters(count);
    backend::sync_block();
    in_batches<Threads, 4>(count, [&](int i) { return bins_[i]; }, [&](int /*i*/, int bin) { add_to(bin); });
  }

  // Two bins' counters share a word.
  UPSWEEP_DEVICE int add_to(int bin) const {
    return static_cast<place>(backend::add(&spare[bin >> 1], word{1} << (bin & 1) * 16) >> (bin & 1) * 16);
  }

  // After spread, which leaves each bin's counter at its end.
  UPSWEEP_DEVICE int start_of(int bin) const {
    return bin == 0 ? 0 : static_cast<place>(spare[(bin - 1) >> 1] >> (~bin & 1) * 16);
  }

  // Lists the entries by bin. Says whether a bin with wanted entries is crowded.
  UPSWEEP_DEVICE bool spread(int count, word wanted) const {
    const int words = (count + 1) >> 1;
    backend::sync_block();
    const int each = (words + Threads - 1) / Threads | 1;  // odd, to keep threads on different banks
    const int first = static_cast<int>(threadIdx.x) * each;
    const int end = smaller(first + each, words);
    word pairs = 0;
    UPSWEEP_KEEP_ROLLED
    for (int w = first; w < end; ++w) pairs += spare[w];
    word before = upsweep::exclusive_scan(block<Threads>{}, (pairs & 0xffff) + (pairs >> 16));
    bool is_crowded = false;
    UPSWEEP_KEEP_ROLLED
    for (int w = first; w < end; ++w) {
      const word even = spare[w] & 0xffff;
      const word odd = spare[w] >> 16;
      is_crowded |=
          (before < wanted && even > most_compared) || (before + even < wanted && odd > most_compared);
      spare[w] = before | (before + even) << 16;
      before += even + odd;
    }
    is_crowded = backend::block_any(is_crowded);
    UPSWEEP_KEEP_ROLLED
    for (int i = static_cast<int>(threadIdx.x); i < count; i += 2 * Threads) {
      const bool has_two = i + Threads < count;
      const int second_bin = bins_[has_two ? i + Threads : i];
      const int slot = add_to(bins_[i]);
      if (has_two) order_[add_to(second_bin)] = static_cast<place>(i + Threads);
      order_[slot] = static_cast<place>(i);
    }
    backend::sync_block();
    return is_crowded;
  }

  // Or in a crowded bin, a slot of it that is the same between two pivots.
  UPSWEEP_DEVICE int rank_in_bin(const entry_type& mine, int first, int end) const {
    const int step = static_cast<word>(end - first) <= most_compared ? 1 : (end - first) / pivots;
    int rank = first;
    UPSWEEP_KEEP_ROLLED
    for (int next = first; next < end; next += 4 * step) {
      UPSWEEP_UNROLL
      for (int other = 0; other < 4; ++other)
        rank += (entries[order_[smaller(next + other * step, end - 1)]] < mine) & (next + other * step < end);
    }
    return rank;
  }

  storage& shared_;
  place* order_;  // the entries by bin
  place* bins_;   // of each entry
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
