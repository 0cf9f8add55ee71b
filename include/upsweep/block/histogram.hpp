// A block's counts of small numbers, in shared memory. Each bin has several counters, so that threads seldom
// meet.
#pragma once

#include <upsweep/warp/lane_team.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Warps have a row of counters each, or a bin's counters lie side by side, on different banks, for different
// lanes.
enum class counters_of : std::uint8_t { warps, lanes };

// `Bins` is 0 where only the run knows it.
template <int Threads, counters_of Owners, int Bins = 0>
struct block_histogram {
  static constexpr bool is_by_warp = Owners == counters_of::warps;

  word* counters;  // bins * copies of them
  int bins = Bins;
  int copies = is_by_warp ? Threads / warp_width : 1;  // a power of two, for lanes

  UPSWEEP_DEVICE word& counter(word bin, unsigned copy) const {
    // From a flat index, nvcc adds the row again for every item.
    if constexpr (is_by_warp && Bins != 0) {
      return reinterpret_cast<word(*)[Bins]>(counters)[copy][bin];
    } else {
      return counters[is_by_warp ? copy * bins + bin : bin * copies + copy];
    }
  }

  UPSWEEP_DEVICE word& mine(word bin) const {
    return counter(bin, is_by_warp ? threadIdx.x / warp_width : threadIdx.x & (copies - 1));
  }

  // Called by the whole block, after which it may add.
  UPSWEEP_DEVICE void clear() const {
    if constexpr (is_by_warp) {
      const int lane = full_warp{}.rank();
      for (int first = 0; first < bins; first += warp_width)
        if (first + warp_width <= bins || first + lane < bins) mine(first + lane) = 0;
      full_warp{}.sync();
    } else {
      for (int k = static_cast<int>(threadIdx.x); k < bins * copies; k += Threads) counters[k] = 0;
      backend::sync_block();
    }
  }

  UPSWEEP_DEVICE void add(word bin) const { backend::add(&mine(bin), 1); }

  // After a barrier. Neighbouring lanes start at different copies, to keep off each other's banks.
  UPSWEEP_DEVICE word total(word bin) const {
    word sum = 0;
    for (int copy = 0; copy < copies; ++copy)
      sum += counter(bin, is_by_warp ? copy : (copy + threadIdx.x) & (copies - 1));
    return sum;
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
