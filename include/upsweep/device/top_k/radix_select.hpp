// An exact radix select over entries. Each step counts the digits of a range, and keeps the one digit in
// which the wanted rank falls: first of the keys, and then of the indices of one key.
#pragma once

#include <upsweep/block/block_tree.hpp>
#include <upsweep/block/histogram.hpp>
#include <upsweep/device/top_k/entry.hpp>
#include <upsweep/warp/scan.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// The search for a threshold that has from `fewest` to `most` of the entries in [low, end) before it. There
// are at least `fewest`. When it is done, the threshold is `end`.
template <class Bits>
struct threshold_search {
  entry<Bits> low;
  entry<Bits> end;
  word fewest;
  word most;
  word indices;  // the length of the row
  bool is_done;
};

template <int Threads, class Bits>
class radix_select {
 public:
  using search_type = threshold_search<Bits>;
  static constexpr int thread_bins = 4;
  static constexpr int bins = thread_bins * Threads;
  static constexpr int bin_bits = log2_up(bins);

  UPSWEEP_DEVICE explicit radix_select(const search_type& search)
      : search_(search),
        is_by_key_(search.low.bits() != search.end.bits()),
        span_(is_by_key_ ? search.end.bits() - search.low.bits() : search.end.index - 1 - search.low.index),
        shift_(larger(bit_width(span_) - bin_bits, 0)) {}

  // Counts the digits of entry_at(i), for each i in [begin, end). Ends with a barrier.
  template <class EntryAt>
  UPSWEEP_DEVICE void count(word* counters, word begin, word end, const EntryAt& entry_at) const {
    const block_histogram<Threads, counters_of::lanes, bins> digits{counters};
    digits.clear();
    UPSWEEP_UNROLL_BY_4
    for (word i = begin + threadIdx.x; i < end; i += Threads) {
      const entry<Bits> one = entry_at(i);
      const Bits offset = is_by_key_ ? one.bits() - search_.low.bits() : one.index - search_.low.index;
      if (!(one < search_.low) && one < search_.end) digits.add(static_cast<word>(offset >> shift_));
    }
    backend::sync_block();
  }

  // From the counts of all entries. The one thread that has the digit writes the next step's search.
  UPSWEEP_DEVICE void narrow(const word* counters, search_type& next) const {
    items<word, thread_bins> counts;
    UPSWEEP_UNROLL
    for (int j = 0; j < thread_bins; ++j) counts[j] = counters[threadIdx.x * thread_bins + j];
    word before = upsweep::exclusive_scan(block<Threads>{}, counts[0] + counts[1] + counts[2] + counts[3]);
    int found = 0;
    UPSWEEP_UNROLL
    for (int j = 0; j + 1 < thread_bins; ++j) {
      if (found < j || before + counts[j] >= search_.fewest) continue;
      before += counts[j];
      ++found;
    }
    const word through = before + pick(counts, found);
    if (before >= search_.fewest || through < search_.fewest) return;

    const Bits first = Bits{threadIdx.x * thread_bins + found} << shift_;
    const Bits last = smaller(first | ((Bits{1} << shift_) - 1), span_);
    const entry<Bits> low = search_.low;
    const entry<Bits> from = is_by_key_ ? entry<Bits>::of(low.bits() + first, 0)
                                        : entry<Bits>::of(low.bits(), low.index + static_cast<word>(first));
    const entry<Bits> to = is_by_key_ ? entry<Bits>::of(low.bits() + last, search_.indices)
                                      : entry<Bits>::of(low.bits(), low.index + static_cast<word>(last) + 1);
    next = {larger(low, from),     smaller(search_.end, to), search_.fewest - before,
            search_.most - before, search_.indices,          through <= search_.most};
  }

 private:
  search_type search_;
  bool is_by_key_;
  Bits span_;
  int shift_;
};

// The whole search by one block, over `count` entries. `counters` and `shared` are in shared memory.
template <int Threads, class Bits, class EntryAt>
UPSWEEP_DEVICE entry<Bits> find_threshold(threshold_search<Bits> search, word count, const EntryAt& entry_at,
                                          word* counters, threshold_search<Bits>& shared) {
  UPSWEEP_KEEP_ROLLED
  while (!search.is_done) {
    const radix_select<Threads, Bits> step(search);
    step.count(counters, 0, count, entry_at);
    step.narrow(counters, shared);
    backend::sync_block();
    search = shared;
  }
  return search.end;
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
