// One stable pass of a radix sort inside a block: from each item's digit to its slot.
//
// Each warp holds neighbouring items, 32 at a time. It counts their digits first, so that the block's counts
// are known before the slower ranking starts.
#pragma once

#include <upsweep/block/block_tree.hpp>
#include <upsweep/core/sort_order.hpp>
#include <upsweep/warp/scan.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Lives in shared memory. Thread d looks after digit d.
template <int Threads>
struct radix_rank {
  static_assert(Threads >= digit_values && Threads % warp_width == 0);
  static constexpr int warps = Threads / warp_width;

  word next_slot[warps][digit_values];

  static UPSWEEP_DEVICE bool owns_digit() { return Threads == digit_values || threadIdx.x < digit_values; }

  UPSWEEP_DEVICE void clear() {
    UPSWEEP_UNROLL
    for (int digit = 0; digit < digit_values; digit += warp_width) mine()[digit + full_warp{}.rank()] = 0;
    full_warp{}.sync();
  }

  UPSWEEP_DEVICE void count(word digit) { backend::add(&mine()[digit], 1); }

  // Called by the whole block. Returns the count of the thread's digit.
  UPSWEEP_DEVICE word total() const {
    backend::sync_block();
    word sum = 0;
    if (!owns_digit()) return sum;
    UPSWEEP_UNROLL
    for (int w = 0; w < warps; ++w) sum += next_slot[w][threadIdx.x];
    return sum;
  }

  // Called by the whole block, with what total() gave. Returns the first slot of the thread's digit.
  UPSWEEP_DEVICE word start_ranking(word digit_total) {
    const word first = upsweep::exclusive_scan(block<Threads>{}, digit_total);
    if (owns_digit()) {
      word slot = first;
      UPSWEEP_UNROLL
      for (int w = 0; w < warps; ++w) {
        const word counted = next_slot[w][threadIdx.x];
        next_slot[w][threadIdx.x] = slot;
        slot += counted;
      }
    }
    backend::sync_block();
    return first;
  }

  // Called by the whole warp, for its next 32 items.
  UPSWEEP_DEVICE word take_slot(word digit) {
    const full_warp warp{};
    const auto peers = static_cast<word>(warp.lanes.by_rank(backend::match_byte(warp.lanes.mask(), digit)));
    const word slot = mine()[digit] + count_ones(peers & ((word{1} << warp.rank()) - 1));
    warp.sync();
    const bool is_last_peer = peers >> warp.rank() == 1;
    if (is_last_peer) mine()[digit] = slot + 1;
    warp.sync();
    return slot;
  }

  // Just past a digit's slots, once the whole block has taken its own.
  UPSWEEP_DEVICE int end_slot(int digit) const { return static_cast<int>(next_slot[warps - 1][digit]); }

  // Called by the whole block after the ranking, which it leaves as it is. Returns how many of `size` other
  // items have the thread's digit.
  template <class DigitAt>
  UPSWEEP_DEVICE word count_again(int size, const DigitAt& digit_at) {
    if (owns_digit()) next_slot[0][threadIdx.x] = 0;
    backend::sync_block();
    UPSWEEP_KEEP_ROLLED
    for (int i = static_cast<int>(threadIdx.x); i < size; i += Threads)
      backend::add(&next_slot[0][digit_at(i)], 1);
    backend::sync_block();
    return owns_digit() ? next_slot[0][threadIdx.x] : 0;
  }

 private:
  UPSWEEP_DEVICE word* mine() { return next_slot[threadIdx.x / warp_width]; }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
