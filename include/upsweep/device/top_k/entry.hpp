// A key's bits with its index. No two of a row are equal, so a threshold can fall between equal keys, and the
// best k are the k least entries.
#pragma once

#include <upsweep/block/block_range.hpp>
#include <upsweep/core/sort_order.hpp>
#include <upsweep/device/tile/access.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Bits>
struct alignas(sizeof(Bits) == 4 ? 8 : 4) entry {
  word index;
  as_words<Bits> key;  // in words, so that an entry of a 64-bit key takes 12 bytes

  static UPSWEEP_DEVICE entry of(Bits bits, word index) { return {index, to_words(bits)}; }
  static UPSWEEP_DEVICE entry before_all() { return of(0, 0); }
  static UPSWEEP_DEVICE entry after_all() { return of(~Bits{0}, ~word{0}); }

  UPSWEEP_DEVICE Bits bits() const { return from_bytes<Bits>(key); }

  UPSWEEP_DEVICE bool operator<(const entry& other) const {
    if constexpr (sizeof(Bits) == 4) {
      return (std::uint64_t{bits()} << 32 | index) < (std::uint64_t{other.bits()} << 32 | other.index);
    } else {
      return bits() < other.bits() || (bits() == other.bits() && index < other.index);
    }
  }
};

// The least entry of each `width` neighbouring lanes, in all of them. Called by the whole warp.
template <class Bits>
UPSWEEP_DEVICE entry<Bits> least_of_lanes(entry<Bits> x, int width = warp_width) {
  const full_warp warp{};
  if (backend::reduces_words && width == warp_width) return least_in_warp(x);
  UPSWEEP_KEEP_ROLLED
  for (int span = 1; span < width; span *= 2) x = smaller(x, warp.fetch(x, warp.rank() ^ span));
  return x;
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
