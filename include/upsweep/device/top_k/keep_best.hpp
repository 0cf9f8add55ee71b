// A block keeps the best k of its part of a row, in their order. A radix select finds the threshold.
#pragma once

#include <upsweep/block/block_tree.hpp>
#include <upsweep/block/histogram.hpp>
#include <upsweep/core/sort_job.hpp>
#include <upsweep/device/tile/load_striped.hpp>
#include <upsweep/warp/scan.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// The k-th least of a block's bits, and how many of those that equal it are among the k.
template <class Bits>
struct threshold {
  Bits bits;
  int ties;
};

template <class Bits>
struct radix_select_storage {
  word counters[digit_values];
  threshold<Bits> found;
};

// A digit at a time from the top.
template <int Threads, class Bits, int Items>
UPSWEEP_DEVICE threshold<Bits> find_threshold(radix_select_storage<Bits>& shared,
                                              const striped_tile<Items>& mine, const items<Bits, Items>& bits,
                                              int k, int passes) {
  const block_histogram<Threads, counters_of::lanes, digit_values> digits{shared.counters};
  const bool owns_digit = threadIdx.x < digit_values;
  threshold<Bits> found{0, k};
  Bits known = 0;
  UPSWEEP_KEEP_ROLLED
  for (int shift = (passes - 1) * digit_bits; shift >= 0; shift -= digit_bits) {
    digits.clear();
    UPSWEEP_UNROLL
    for (int i = 0; i < Items; ++i)
      if (mine.has(i) && (bits[i] & known) == found.bits)
        digits.add(static_cast<word>(bits[i] >> shift) % digit_values);
    backend::sync_block();
    const int count = owns_digit ? static_cast<int>(digits.total(threadIdx.x)) : 0;
    const int before = upsweep::exclusive_scan(block<Threads>{}, count);
    if (before < found.ties && found.ties <= before + count)
      shared.found = {found.bits | Bits{threadIdx.x} << shift, found.ties - before};
    backend::sync_block();
    found = shared.found;
    known |= Bits{digit_values - 1} << shift;
  }
  return found;
}

struct narrowing {
  std::int64_t length;
  std::int64_t narrowed_length;
  unsigned parts;
  int k;
};

template <int Threads, int Items, int Resident, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads, Resident) keep_best(Job job, narrowing plan) {
  using bits_type = typename key_order<typename Job::key>::bits_type;
  constexpr int size = Threads * Items;
  __shared__ radix_select_storage<bits_type> storage;
  const device_access access;
  const full_warp warp{};
  const std::int64_t row = blockIdx.x / plan.parts;
  const std::int64_t part = blockIdx.x % plan.parts;
  const int count = static_cast<int>(smaller<std::int64_t>(plan.length - part * size, size));
  const striped_tile<Items> mine(row * plan.length + part * size, count);

  items<typename Job::key, Items> keys;
  mine.load(job.keys, blank<typename Job::key>(), keys);
  items<bits_type, Items> bits;
  UPSWEEP_UNROLL
  for (int i = 0; i < Items; ++i) bits[i] = job.order.bits_of(keys[i]);
  const threshold<bits_type> limit =
      find_threshold<Threads>(storage, mine, bits, smaller(plan.k, count), job.order.passes());

  // Items below the threshold are counted in the lower half of a word, and ties in the upper.
  const auto tally = [&](int i) -> word {
    return !mine.has(i) || bits[i] > limit.bits ? 0 : bits[i] < limit.bits ? 1 : 1 << 16;
  };
  word own = 0;
  UPSWEEP_UNROLL
  for (int i = 0; i < Items; ++i) own += tally(i);
  word earlier = warp.fetch(upsweep::exclusive_scan(block<Threads>{}, own), 0);
  UPSWEEP_UNROLL
  for (int i = 0; i < Items; ++i) {
    if (!any_member(warp, tally(i) != 0)) continue;
    const auto counted = upsweep::scan(upsweep::warp<>{}, tally(i), plus{}, earlier);
    earlier = counted.total;
    const auto ties = static_cast<int>(counted.exclusive >> 16);
    if (tally(i) == 0 || (tally(i) > 1 && ties >= limit.ties)) continue;
    const std::int64_t to =
        row * plan.narrowed_length + part * plan.k + (counted.exclusive & 0xffff) + smaller(ties, limit.ties);
    access.write(job.keys_out, to, access.read(job.keys, mine.position(i)));
    access.write(job.values_out, to, read_value(access, job.values, mine.position(i), row * plan.length));
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
