// From a key to its place among all keys, as a 32-bit fraction whose first bits are its bucket. A later key
// never has an earlier place, so any map gives the stable sort. A good one fills the buckets evenly.
#pragma once

#include <upsweep/backend/arithmetic.hpp>
#include <upsweep/backend/backend.hpp>
#include <upsweep/core/items.hpp>
#include <upsweep/core/sort_order.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

UPSWEEP_DEVICE word times_fraction(word x, word fraction) {
  return static_cast<word>(std::uint64_t{x} * fraction >> 32);
}

// Spreads [low, high] evenly over the places.
template <class Bits>
struct key_line {
  Bits low;
  Bits high;
  int shift;
  word stretch;  // the slope, less one

  static UPSWEEP_DEVICE key_line between(Bits low, Bits high) {
    key_line line{low, high, 8 * bytes_of<Bits> - bit_width((high - low) | 1), 0};
    const float slope = 0x1.fffep31F / static_cast<float>(line.leading_bits(high) | 1U << 31);
    line.stretch = static_cast<word>(larger(slope - 1, 0.0F) * 0x1p32F);
    return line;
  }

  UPSWEEP_DEVICE word place_of_inner(Bits bits) const {
    return leading_bits(bits) + times_fraction(leading_bits(bits), stretch);
  }
  UPSWEEP_DEVICE word place_of(Bits bits) const { return place_of_inner(clamp(bits, low, high)); }

 private:
  UPSWEEP_DEVICE word leading_bits(Bits bits) const {
    return static_cast<word>((bits - low) << shift >> (8 * sizeof(Bits) - 32));
  }
};

// Gives each of its equal cells a width by how many samples fell there.
struct equalizer {
  static constexpr int cell_bits = 9;
  static constexpr int cells = 1 << cell_bits;

  word start_and_width[cells];  // 16 bits each

  static UPSWEEP_DEVICE word cell_of(word place) { return place >> (32 - cell_bits); }

  UPSWEEP_DEVICE word operator()(word place) const {
    const word cell = start_and_width[cell_of(place)];
    return (cell & 0xffff0000) + times_fraction(place << cell_bits, cell << 16);
  }
};

// The first finds where the keys are, as in a few exponents of all that a double has. The second evens them
// out.
struct equalizers {
  equalizer coarse;
  equalizer fine;

  UPSWEEP_DEVICE word operator()(word place) const { return fine(coarse(place)); }

  // Called by the whole block. Ends with a barrier.
  template <int Threads>
  UPSWEEP_DEVICE void copy_from(const equalizers& other) {
    UPSWEEP_UNROLL_TWICE
    for (int cell = static_cast<int>(threadIdx.x); cell < equalizer::cells; cell += Threads) {
      coarse.start_and_width[cell] = other.coarse.start_and_width[cell];
      fine.start_and_width[cell] = other.fine.start_and_width[cell];
    }
    backend::sync_block();
  }
};

template <class Bits>
struct bucket_map {
  key_line<Bits> line;
  bool is_uneven;  // otherwise the line is enough, and the curves are not set
  equalizers curves;

  UPSWEEP_DEVICE word place_of(Bits bits) const {
    return is_uneven ? curves(line.place_of(bits)) : line.place_of(bits);
  }
};

// A block's copy, in registers and shared memory.
template <class Bits>
struct near_map {
  key_line<Bits> line;
  bool is_uneven;
  const equalizers& curves;

  // Called by the whole block.
  template <int Threads>
  static UPSWEEP_DEVICE near_map of(const bucket_map<Bits>& map, equalizers& shared) {
    const near_map near{map.line, map.is_uneven, shared};
    if (near.is_uneven) shared.copy_from<Threads>(map.curves);
    return near;
  }

  // Several at a time, so that one branch skips their curves.
  template <int K>
  UPSWEEP_DEVICE void bend(items<word, K>& places) const {
    if (!is_uneven) return;
    UPSWEEP_UNROLL
    for (word& place : places) place = curves(place);
  }
};

// A bucket's number has one digit for each spreading pass.
UPSWEEP_DEVICE word bucket_at(word place, int passes) { return place >> (32 - passes * digit_bits); }

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
