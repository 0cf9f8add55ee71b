// Sorts a batch of short segments in shared memory: by key, and then by segment. Only places move until the
// end.
#pragma once

#include <upsweep/block/radix_rank.hpp>
#include <upsweep/core/sort_job.hpp>
#include <upsweep/device/radix_sort/layout.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Job>
struct batch_memory {
  using bits_type = typename key_order<typename Job::key>::bits_type;
  using place = std::uint16_t;

  // The keys' bits, and later the items on their way out; each item's segment; and two orders of the places.
  static constexpr int item_bytes = larger(bytes_of<bits_type>, Job::value_bytes);
  static constexpr int bytes_each = item_bytes + 3 * bytes_of<place>;

  // `capacity` is a multiple of 32.
  UPSWEEP_DEVICE explicit batch_memory(int capacity)
      : items(backend::launch_shared_memory()),
        starts(reinterpret_cast<place*>(static_cast<char*>(items) + capacity * item_bytes)),
        order(starts + capacity),
        spare(order + capacity) {}

  void* items;
  place* starts;
  place* order;
  place* spare;
};

// Sorts `order` by digit_of(place). Places past `count` fill the last 32, and stay last.
template <int Threads, class Memory, class Digit>
UPSWEEP_DEVICE void sort_places(const digit_rank<Threads>& ranker, Memory& memory, int count,
                                const Digit& digit_of) {
  const int share = divide_up(count, Threads) * warp_width;
  const int first = static_cast<int>(threadIdx.x) / warp_width * share + full_warp{}.rank();
  const int end = smaller(first + share - full_warp{}.rank(), divide_up(count, warp_width) * warp_width);
  const auto digit_at = [&](int j) -> word {
    return j < count ? digit_of(memory.order[j]) : digit_values - 1;
  };
  ranker.clear();
  UPSWEEP_UNROLL_BY_4
  for (int j = first; j < end; j += warp_width) ranker.add(digit_at(j));
  ranker.start_ranking(ranker.finish_counting());
  UPSWEEP_UNROLL_TWICE
  for (int j = first; j < end; j += warp_width) {
    const word slot = ranker.slot_of(digit_at(j));
    if (j < count) memory.spare[slot] = memory.order[j];
  }
  auto* const sorted = memory.spare;
  memory.spare = memory.order;
  memory.order = sorted;
  backend::sync_block();
}

// All are read before any is written, so the output may be the input.
template <int Threads, class Memory, class In, class Out>
UPSWEEP_DEVICE void move_in_order([[maybe_unused]] const Memory& memory,
                                  [[maybe_unused]] const segment_batch& batch, [[maybe_unused]] const In& in,
                                  [[maybe_unused]] const Out& out) {
  [[maybe_unused]] const device_access access;
  if constexpr (!is_discard<Out> && are_places<In>) {
    for (int j = static_cast<int>(threadIdx.x); j < batch.count; j += Threads)
      write_converted(access, out, batch.first + j, memory.order[j] - memory.starts[j]);
  } else if constexpr (!is_discard<Out>) {
    auto* const unsorted = static_cast<item_t<In>*>(memory.items);
    UPSWEEP_UNROLL_BY_4
    for (int j = static_cast<int>(threadIdx.x); j < batch.count; j += Threads)
      request_item<sizeof(item_t<In>)>(unsorted[j], in, batch.first + j);
    backend::wait_for_copies();
    backend::sync_block();
    UPSWEEP_UNROLL_BY_4
    for (int j = static_cast<int>(threadIdx.x); j < batch.count; j += Threads)
      write_converted(access, out, batch.first + j, unsorted[memory.order[j]]);
    backend::sync_block();
  }
}

template <int Threads, int Resident, class Job, class Batches>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads, Resident)
    sort_batches(Job job, Batches batches, int capacity) {
  using bits_type = typename batch_memory<Job>::bits_type;
  __shared__ typename digit_rank<Threads>::storage counters;
  const digit_rank<Threads> ranker(counters);
  batch_memory<Job> memory(capacity);
  const segment_batch batch = batches.locate(blockIdx.x);
  if (batch.count <= 0) return;

  auto* const bits = static_cast<bits_type*>(memory.items);
  const bits_type first_bits = job.order.bits_of(device_access{}.read(job.keys, batch.first));
  bits_type differ = 0;
  UPSWEEP_UNROLL_BY_4
  for (int j = static_cast<int>(threadIdx.x); j < batch.count; j += Threads) {
    const bits_type mine = job.order.bits_of(device_access{}.read(job.keys, batch.first + j));
    differ |= mine ^ first_bits;
    bits[j] = mine;
    memory.starts[j] = static_cast<std::uint16_t>(batches.start_of(batch, j));
    memory.order[j] = static_cast<std::uint16_t>(j);
  }
  differ = upsweep::reduce(block<Threads>{}, differ, bit_or{});

  // One loop serves the keys' digits and then the segments', so that the pass is compiled once.
  const int last_segment = differ == 0 ? 0 : memory.starts[batch.count - 1] >> batch.start_bits;
  UPSWEEP_KEEP_ROLLED
  for (int shift = 0; shift < 8 * bytes_of<bits_type> + 16; shift += digit_bits) {
    const int segment_shift = shift - 8 * bytes_of<bits_type>;
    if (segment_shift < 0 ? (differ >> shift) % digit_values == 0 : last_segment >> segment_shift == 0)
      continue;
    sort_places(ranker, memory, batch.count, [&](int place) {
      return static_cast<word>(segment_shift < 0
                                   ? bits[place] >> shift
                                   : memory.starts[place] >> (batch.start_bits + segment_shift)) %
             digit_values;
    });
  }
  move_in_order<Threads>(memory, batch, job.keys, job.keys_out);
  move_in_order<Threads>(memory, batch, job.values, job.values_out);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
