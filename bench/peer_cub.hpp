// CUB, the peer on NVIDIA's cards.
#pragma once

#include <cub/cub.cuh>
#include <cub/device/device_batched_topk.cuh>
#include <cub/device/device_segmented_scan.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/execution>
#include <cuda/iterator>
#include <cuda/memory_resource>
#include <cuda/std/functional>
#include <upsweep/collectives.hpp>

#include "timing.hpp"

static_assert(CUB_VERSION >= 300600, "the peer is CUB 3.6 or later, which scripts/install-cub.sh installs");

namespace bench::peer {

inline constexpr bool exists = true;

inline std::string name() {
  return "CUB " + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION) + "." +
         std::to_string(CUB_SUBMINOR_VERSION);
}

template <class T>
peer_time inclusive_sum(const T* in, T* out, int n) {
  return BENCH_TIME_PEER(cub::DeviceScan::InclusiveSum, in, out, n);
}

// Some of CUB's calls take their scratch only from a memory resource. This one hands out what is there
// already.
struct ready_scratch {
  void* memory;
  std::size_t capacity;

  void* allocate_sync(std::size_t bytes, std::size_t /*alignment*/ = 1) const {
    if (bytes > capacity) throw std::bad_alloc();
    return memory;
  }
  void* allocate(cuda::stream_ref /*stream*/, std::size_t bytes, std::size_t /*alignment*/ = 1) const {
    return allocate_sync(bytes);
  }
  void deallocate_sync(void* /*memory*/, std::size_t /*bytes*/,
                       std::size_t /*alignment*/ = 1) const noexcept {}
  void deallocate(cuda::stream_ref /*stream*/, void* /*memory*/, std::size_t /*bytes*/,
                  std::size_t /*alignment*/ = 1) const noexcept {}
  bool operator==(const ready_scratch& other) const { return memory == other.memory; }
  bool operator!=(const ready_scratch& other) const { return memory != other.memory; }
};

// Its float sums then repeat from run to run, though only on one kind of card.
template <class T>
peer_time repeatable_inclusive_sum(const T* in, T* out, int n) {
  namespace execution = cuda::execution;
  up::buffer<char> scratch(up::context{}, 64 << 20);
  const cuda::std::execution::env settings{
      execution::require(execution::determinism::run_to_run),
      cuda::std::execution::prop{cuda::mr::get_memory_resource, ready_scratch{scratch.data(), 64 << 20}}};
  return micros([&] { require(cub::DeviceScan::InclusiveSum(in, out, n, settings)); });
}

template <class T>
peer_time inclusive_sum_by_offsets(const T* in, T* out, std::int64_t segments, const int* offsets) {
  return BENCH_TIME_PEER(cub::DeviceSegmentedScan::InclusiveSegmentedSum, in, out, offsets, offsets + 1,
                         segments);
}

template <class T>
peer_time sum_by_offsets(const T* in, T* out, std::int64_t segments, const int* offsets) {
  return BENCH_TIME_PEER(cub::DeviceSegmentedReduce::Sum, in, out, segments, offsets, offsets + 1);
}

template <class T>
peer_time exclusive_sum(const T* in, T* out, int n) {
  return BENCH_TIME_PEER(cub::DeviceScan::ExclusiveSum, in, out, n);
}

template <class T, class Op>
peer_time inclusive_scan(const T* in, T* out, int n, Op op) {
  return BENCH_TIME_PEER(cub::DeviceScan::InclusiveScan, in, out, op, n);
}

template <class T>
peer_time sum(const T* in, T* out, int n) {
  return BENCH_TIME_PEER(cub::DeviceReduce::Sum, in, out, n);
}

template <class T>
peer_time inclusive_sum_by_key(const int* keys, const T* in, T* out, int n) {
  return BENCH_TIME_PEER(cub::DeviceScan::InclusiveSumByKey, keys, in, out, n);
}

template <class T, class Keep>
peer_time select(const T* in, T* out, int* count, int n, Keep keep) {
  return BENCH_TIME_PEER(cub::DeviceSelect::If, in, out, count, n, keep);
}

template <class T>
peer_time select_flagged(const T* in, const std::uint8_t* flags, T* out, int* count, int n) {
  return BENCH_TIME_PEER(cub::DeviceSelect::Flagged, in, flags, out, count, n);
}

template <class T, class Keep>
peer_time partition(const T* in, T* out, int* count, int n, Keep keep) {
  return BENCH_TIME_PEER(cub::DevicePartition::If, in, out, count, n, keep);
}

template <class T>
peer_time unique(const T* in, T* out, int* count, int n) {
  return BENCH_TIME_PEER(cub::DeviceSelect::Unique, in, out, count, n);
}

template <class T>
peer_time run_lengths(const T* in, T* values, int* lengths, int* count, int n) {
  return BENCH_TIME_PEER(cub::DeviceRunLengthEncode::Encode, in, values, lengths, count, n);
}

template <class T>
peer_time sum_by_key(const int* keys, const T* in, int* keys_out, T* out, int* count, int n) {
  return BENCH_TIME_PEER(cub::DeviceReduce::ReduceByKey, keys, keys_out, in, out, count, cuda::std::plus<>{},
                         n);
}

template <class Key>
peer_time sort(const Key* in, Key* out, int n) {
  return BENCH_TIME_PEER(cub::DeviceRadixSort::SortKeys, in, out, n);
}

template <class Key>
peer_time sort_pairs(const Key* keys, const int* values, Key* keys_out, int* out, int n, int end_bit) {
  return BENCH_TIME_PEER(cub::DeviceRadixSort::SortPairs, keys, keys_out, values, out, n, 0, end_bit);
}

// The faster of its two segmented sorts counts.
template <class Key>
peer_time sort_segments_descending(const Key* keys, const int* values, Key* keys_out, int* out, int n,
                                   int segments, const int* offsets) {
  return std::min(BENCH_TIME_PEER(cub::DeviceSegmentedSort::StableSortPairsDescending, keys, keys_out, values,
                                  out, n, segments, offsets, offsets + 1),
                  BENCH_TIME_PEER(cub::DeviceSegmentedRadixSort::SortPairsDescending, keys, keys_out, values,
                                  out, n, segments, offsets, offsets + 1));
}

// In its fastest form, whose results are not sorted and may differ from run to run. It needs the sizes as
// constants.
template <int Length, int K>
peer_time top_k(const float* keys, float* keys_out, int* indices, int rows) {
  namespace execution = cuda::execution;
  const auto places = cuda::make_counting_iterator(0);
  if constexpr (Length > 1 << 21) {
    const auto settings =
        execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
    return BENCH_TIME_PEER(cub::DeviceTopK::MaxPairs, keys, keys_out, places, indices, Length, K,
                           cuda::std::execution::env{settings});
  } else {
    const auto settings =
        execution::require(execution::determinism::not_guaranteed, execution::tie_break::unspecified,
                           execution::output_ordering::unsorted);
    const auto rows_of = [](auto* first, int stride) {
      return cuda::make_strided_iterator(cuda::make_counting_iterator(first), stride);
    };
    return BENCH_TIME_PEER(cub::DeviceBatchedTopK::MaxPairs, rows_of(keys, Length), rows_of(keys_out, K),
                           cuda::make_constant_iterator(places), rows_of(indices, K),
                           cuda::args::constant<Length>{}, cuda::args::constant<K>{},
                           cuda::args::immediate{std::int64_t{rows}}, cuda::std::execution::env{settings});
  }
}

// CUB's scratch needs a barrier before its next use, which also hands a block's total to every thread. Its
// warp reduction answers in the first lane alone.
template <int Threads, int Width, bool Scans, bool Rakes>
struct collective {
  template <class T, int K>
  __device__ up::items<T, K> operator()(up::items<T, K> x) const {
    if constexpr (Width == Threads && Scans) {
      using scan =
          cub::BlockScan<T, Threads, Rakes ? cub::BLOCK_SCAN_RAKING_MEMOIZE : cub::BLOCK_SCAN_WARP_SCANS>;
      __shared__ typename scan::TempStorage scratch;
      scan(scratch).InclusiveSum(x.values, x.values);
      __syncthreads();
    } else if constexpr (Width == Threads) {
      using reduce =
          cub::BlockReduce<T, Threads, Rakes ? cub::BLOCK_REDUCE_RAKING : cub::BLOCK_REDUCE_WARP_REDUCTIONS>;
      __shared__ typename reduce::TempStorage scratch;
      __shared__ T total;
      const T sum = reduce(scratch).Sum(x.values);
      if (threadIdx.x == 0) total = sum;
      __syncthreads();
      x[0] = total;
    } else if constexpr (Scans) {
      __shared__ typename cub::WarpScan<T>::TempStorage scratch[Threads / 32];
      cub::WarpScan<T>(scratch[threadIdx.x / 32]).InclusiveSum(x[0], x[0]);
    } else {
      __shared__ typename cub::WarpReduce<T>::TempStorage scratch[Threads / 32];
      x[0] = cub::WarpReduce<T>(scratch[threadIdx.x / 32]).Sum(x[0]);
    }
    return x;
  }
};

}  // namespace bench::peer
