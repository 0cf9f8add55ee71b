// A block's sample of a row, and the threshold that it gives.
#pragma once

#include <upsweep/device/top_k/radix_select.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// One entry in each thread, or more in shared memory, where each thread reads only its own.
template <int Threads, class Bits>
class drawn_sample {
 public:
  template <class Draw>
  UPSWEEP_DEVICE drawn_sample(word count, entry<Bits>* memory, const Draw& draw)
      : count_(count), memory_(memory) {
    UPSWEEP_KEEP_ROLLED
    for (word j = threadIdx.x; j < count; j += Threads) memory[j] = last_ = draw(j);
  }

  // It has from `rank` to `rank + slack` samples before it. `end` is the row's.
  UPSWEEP_DEVICE entry<Bits> threshold(int rank, int slack, const entry<Bits>& end, word* counters,
                                       threshold_search<Bits>& shared) const {
    if (count_ <= Threads) return vote(rank, rank + slack, end);
    const threshold_search<Bits> search{entry<Bits>::before_all(),       end,       static_cast<word>(rank),
                                        static_cast<word>(rank + slack), end.index, false};
    return find_threshold<Threads>(search, count_, [&](word j) { return memory_[j]; }, counters, shared);
  }

 private:
  // A barrier that counts votes settles one bit at a time. Most searches end in the first half of the key.
  UPSWEEP_DEVICE entry<Bits> vote(int fewest, int most, const entry<Bits>& end) const {
    Bits bits = 0;
    UPSWEEP_KEEP_ROLLED
    for (Bits bit = end.bits() - end.bits() / 2; bit != 0; bit /= 2) {
      const int count = backend::block_count(last_.bits() < (bits | bit));
      if (count <= most) bits |= bit;
      if (count <= most && count >= fewest) return entry<Bits>::of(bits, 0);
    }
    word index = 0;
    UPSWEEP_KEEP_ROLLED
    for (word bit = word{1} << highest_one(end.index); bit != 0; bit /= 2) {
      const int count = backend::block_count(last_ < entry<Bits>::of(bits, index | bit));
      if (count <= most) index |= bit;
      if (count <= most && count >= fewest) break;
    }
    return entry<Bits>::of(bits, smaller(index, end.index));
  }

  word count_;
  entry<Bits>* memory_;
  entry<Bits> last_ = entry<Bits>::after_all();
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
