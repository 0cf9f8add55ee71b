// The least and the greatest of a block's unsigned numbers.
#pragma once

#include <upsweep/block/block_tree.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Of numbers made of unsigned words, of which the last counts most. Word by word, since a warp may find the
// least word in one instruction.
template <class Number>
UPSWEEP_DEVICE Number least_in_warp(const Number& x) {
  auto words = to_words(x);
  bool ties = true;
  UPSWEEP_UNROLL
  for (int w = words_of<Number> - 1; w >= 0; --w) {
    const word own = words.at[w];
    words.at[w] = balanced_total(full_warp{}, ties ? own : ~word{0}, minimum{});
    ties &= words.at[w] == own;
  }
  return from_bytes<Number>(words);
}

template <int Threads, class Bits>
struct block_range {
  static constexpr int warps = Threads / warp_width;
  using storage = Bits[warps][2];

  Bits least = ~Bits{0};
  Bits greatest = 0;

  UPSWEEP_DEVICE void add(Bits bits) {
    least = smaller(least, bits);
    greatest = larger(greatest, bits);
  }

  // Called by the whole block, whose range each thread then has. It passes one barrier.
  UPSWEEP_DEVICE void join(storage& shared) {
    const int lane = full_warp{}.rank();
    least = least_in_warp(least);
    greatest = ~least_in_warp(~greatest);
    if (lane < 2) shared[threadIdx.x / warp_width][lane] = lane == 0 ? least : greatest;
    backend::sync_block();
    least = least_in_warp(shared[lane % warps][0]);
    greatest = ~least_in_warp(~shared[lane % warps][1]);
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
