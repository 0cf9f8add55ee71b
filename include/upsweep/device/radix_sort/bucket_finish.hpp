// Once the keys lie in buckets, blocks sort batches of whole buckets on chip. A bucket that is too large for
// that claims tiles of the plain passes.
#pragma once

#include <upsweep/device/radix_sort/block_sorter.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

struct bucket_span {
  std::int64_t start;
  std::int64_t end;
};

// Batch j runs from the bucket that holds key j * stride up to that of batch j + 1.
template <class Job>
struct bucket_batches {
  using key = typename Job::key;

  const key* keys;
  const typename Job::value* values;
  length n;
  int stride;
  std::int64_t count;
  bucket_span* first_buckets;  // of each batch, and one more
  sort_control* control;
};

// Finds one batch's first bucket. Only that one can be too large, since the others end within the stride.
template <class Job>
struct cut_batches {
  bucket_batches<Job> batches;
  key_order<typename Job::key> order;
  const bucket_map<typename key_order<typename Job::key>::bits_type>* map;
  int capacity;
  tile_claims claims;

  UPSWEEP_DEVICE void operator()(std::int64_t j) const {
    const int spreads = static_cast<int>(batches.control->spreads);
    if (spreads == 0) return;
    const std::int64_t n = batches.n.get();
    const std::int64_t position = j * batches.stride;
    bucket_span found{n, n};
    if (position < n) {
      const auto bucket_of = [&](std::int64_t i) {
        return bucket_at(map->place_of(order.unshifted_bits(batches.keys[i])), spreads);
      };
      const word bucket = bucket_of(position);
      // How many neighbours on one side share the bucket, out of `most`.
      const auto reach = [&](int side, std::int64_t most) {
        std::int64_t low = 0;
        if (most > capacity)
          (bucket_of(position + std::int64_t{side} * capacity) == bucket ? low : most) = capacity;
        while (low < most) {
          const std::int64_t middle = (low + most + 1) / 2;
          const bool shares = bucket_of(position + side * middle) == bucket;
          low = shares ? middle : low;
          most = shares ? most : middle - 1;
        }
        return low;
      };
      found.start = position - reach(-1, position);
      // The end matters only where the batch may not fit.
      if (position + batches.stride - found.start <= capacity &&
          bucket_of(smaller(found.start + capacity, n - 1)) != bucket) {
        found.end = found.start;
      } else {
        found.end = position + reach(1, n - 1 - position) + 1;
      }
      if (found.end - found.start > capacity && position - found.start < batches.stride)
        claims.claim(found.start, found.end - found.start);
    }
    batches.first_buckets[j] = found;
  }
};

template <int Threads, int Items, class Job>
using bucket_sorter =
    block_sorter<Threads, Items, Job, array<const typename Job::key>,
                 std::conditional_t<Job::has_values, array<const typename Job::value>, no_values>>;

// Blocks take many batches each, so that few have to start where the keys were not spread.
template <int Threads, int Items, int Resident, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads, Resident)
    finish_buckets(Job job, bucket_batches<Job> batches) {
  using sorter = bucket_sorter<Threads, Items, Job>;
  __shared__ typename sorter::storage storage;
  if (!batches.control->takes_buckets()) return;
  const array<const typename Job::key> keys{batches.keys, unknown_size};
  std::conditional_t<Job::has_values, array<const typename Job::value>, no_values> values{};
  if constexpr (Job::has_values) values = {batches.values, unknown_size};
  const auto span_of = [&](std::int64_t j) {
    return j < batches.count ? bucket_span{batches.first_buckets[j].start, batches.first_buckets[j + 1].start}
                             : bucket_span{};
  };
  bucket_span next = span_of(blockIdx.x);
  UPSWEEP_KEEP_ROLLED
  for (std::int64_t j = blockIdx.x; j < batches.count; j += gridDim.x) {
    bucket_span rest = next;
    next = span_of(j + gridDim.x);
    UPSWEEP_KEEP_ROLLED
    for (std::int64_t end = 0; rest.start < rest.end; rest.start = end) {
      end = rest.end - rest.start <= sorter::capacity ? rest.end : batches.first_buckets[j].end;
      if (end - rest.start > sorter::capacity) continue;
      sorter(storage, sorter::capacity, job, rest.start, static_cast<int>(end - rest.start))
          .sort(keys, values, [&] {
            if (threadIdx.x != 0 || end != rest.end) return;
            const auto ahead =
                static_cast<int>(smaller<std::int64_t>(next.end - next.start, sorter::capacity));
            prefetch_items(keys, next.start, ahead);
            if constexpr (Job::has_values) prefetch_items(values, next.start, ahead);
          });
      backend::sync_block();
    }
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
