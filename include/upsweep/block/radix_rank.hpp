// One stable pass of a radix sort inside a block: from each item's bin to its slot.
//
// Each warp holds neighbouring items, 32 at a time. It counts them first, so that the block's counts are
// known before the slower ranking starts. Each counter then becomes the next slot of its warp and bin.
#pragma once

#include <upsweep/block/block_tree.hpp>
#include <upsweep/block/histogram.hpp>
#include <upsweep/core/sort_order.hpp>
#include <upsweep/warp/scan.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <int Threads, int Bins = 0>
struct radix_rank : block_histogram<Threads, counters_of::warps, Bins> {
  static_assert(Threads % warp_width == 0);
  static constexpr int warps = Threads / warp_width;

  UPSWEEP_DEVICE radix_rank(word* shared, int bin_count)
      : block_histogram<Threads, counters_of::warps, Bins>{shared, bin_count} {}

  // Called for each bin between two barriers, with its first slot. Returns the slot after its last.
  UPSWEEP_DEVICE word start_bin(word bin, word slot) const {
    UPSWEEP_UNROLL
    for (int warp = 0; warp < warps; ++warp) {
      const word counted = this->counter(bin, warp);
      this->counter(bin, warp) = slot;
      slot += counted;
    }
    return slot;
  }

  // Called by the whole warp, for its next 32 items. `same_bin` has the lanes whose bin is the caller's.
  UPSWEEP_DEVICE word take_slot(word bin, backend::mask_word same_bin) const {
    const full_warp warp{};
    const auto peers = static_cast<word>(warp.lanes.by_rank(same_bin));
    const word slot = this->mine(bin) + count_ones(peers & ((word{1} << warp.rank()) - 1));
    warp.sync();
    const bool is_last_peer = peers >> warp.rank() == 1;
    if (is_last_peer) this->mine(bin) = slot + 1;
    warp.sync();
    return slot;
  }
};

// The bins are the values of one digit, and thread d looks after digit d.
template <int Threads>
struct digit_rank : radix_rank<Threads, digit_values> {
  static_assert(Threads >= digit_values);
  using storage = word[radix_rank<Threads, digit_values>::warps * digit_values];

  UPSWEEP_DEVICE explicit digit_rank(storage& shared)
      : radix_rank<Threads, digit_values>(shared, digit_values) {}

  static UPSWEEP_DEVICE bool owns_digit() { return Threads == digit_values || threadIdx.x < digit_values; }

  // Called by the whole block. Returns the count of the thread's digit.
  UPSWEEP_DEVICE word finish_counting() const {
    backend::sync_block();
    return owns_digit() ? this->total(threadIdx.x) : 0;
  }

  // Called by the whole block, with that count. Returns the first slot of the thread's digit.
  UPSWEEP_DEVICE word start_ranking(word digit_total) const {
    const word first = upsweep::exclusive_scan(block<Threads>{}, digit_total);
    if (owns_digit()) this->start_bin(threadIdx.x, first);
    backend::sync_block();
    return first;
  }

  UPSWEEP_DEVICE word slot_of(word digit) const {
    return this->take_slot(digit, backend::match_byte(full_warp{}.lanes.mask(), digit));
  }

  // Just past a digit's slots, once the whole block has taken its own. No other counter is needed by then.
  UPSWEEP_DEVICE int end_slot(int digit) const {
    return static_cast<int>(this->counter(digit, this->warps - 1));
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
