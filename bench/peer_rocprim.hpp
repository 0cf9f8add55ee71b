// rocPRIM, the peer on AMD's cards.
#pragma once

#include <rocprim/rocprim.hpp>
#include <upsweep/collectives.hpp>

#include "timing.hpp"

namespace bench::peer {

inline constexpr bool exists = true;

inline std::string name() {
  return "rocPRIM " + std::to_string(ROCPRIM_VERSION_MAJOR) + "." + std::to_string(ROCPRIM_VERSION_MINOR) +
         "." + std::to_string(ROCPRIM_VERSION_PATCH);
}

template <class T>
peer_time inclusive_sum(const T* in, T* out, int n) {
  return BENCH_TIME_PEER(rocprim::inclusive_scan, in, out, n, rocprim::plus<T>{});
}

template <class T>
peer_time exclusive_sum(const T* in, T* out, int n) {
  return BENCH_TIME_PEER(rocprim::exclusive_scan, in, out, T{}, n, rocprim::plus<T>{});
}

template <class T, class Op>
peer_time inclusive_scan(const T* in, T* out, int n, Op op) {
  return BENCH_TIME_PEER(rocprim::inclusive_scan, in, out, n, op);
}

template <class T>
peer_time sum(const T* in, T* out, int n) {
  return BENCH_TIME_PEER(rocprim::reduce, in, out, T{}, n, rocprim::plus<T>{});
}

template <class T>
peer_time inclusive_sum_by_key(const int* keys, const T* in, T* out, int n) {
  return BENCH_TIME_PEER(rocprim::inclusive_scan_by_key, keys, in, out, n, rocprim::plus<T>{});
}

template <class T, class Keep>
peer_time select(const T* in, T* out, int* count, int n, Keep keep) {
  return BENCH_TIME_PEER(rocprim::select, in, out, count, n, keep);
}

template <class T>
peer_time select_flagged(const T* in, const std::uint8_t* flags, T* out, int* count, int n) {
  return BENCH_TIME_PEER(rocprim::select, in, flags, out, count, n);
}

template <class T, class Keep>
peer_time partition(const T* in, T* out, int* count, int n, Keep keep) {
  return BENCH_TIME_PEER(rocprim::partition, in, out, count, n, keep);
}

template <class T>
peer_time unique(const T* in, T* out, int* count, int n) {
  return BENCH_TIME_PEER(rocprim::unique, in, out, count, n);
}

template <class T>
peer_time run_lengths(const T* in, T* values, int* lengths, int* count, int n) {
  return BENCH_TIME_PEER(rocprim::run_length_encode, in, n, values, lengths, count);
}

template <class T>
peer_time sum_by_key(const int* keys, const T* in, int* keys_out, T* out, int* count, int n) {
  return BENCH_TIME_PEER(rocprim::reduce_by_key, keys, in, n, keys_out, out, count, rocprim::plus<T>{});
}

template <class Key>
peer_time sort(const Key* in, Key* out, int n) {
  return BENCH_TIME_PEER(rocprim::radix_sort_keys, in, out, n);
}

template <class Key>
peer_time sort_pairs(const Key* keys, const int* values, Key* keys_out, int* out, int n, int end_bit) {
  return BENCH_TIME_PEER(rocprim::radix_sort_pairs, keys, keys_out, values, out, n, 0, end_bit);
}

template <class Key>
peer_time sort_segments_descending(const Key* keys, const int* values, Key* keys_out, int* out, int n,
                                   int segments, const int* offsets) {
  return BENCH_TIME_PEER(rocprim::segmented_radix_sort_pairs_desc, keys, keys_out, values, out, n, segments,
                         offsets, offsets + 1);
}

template <class T>
peer_time inclusive_sum_by_offsets(const T* in, T* out, std::int64_t segments, const int* offsets) {
  return BENCH_TIME_PEER(rocprim::segmented_inclusive_scan, in, out, segments, offsets, offsets + 1,
                         rocprim::plus<T>{});
}

template <class T>
peer_time sum_by_offsets(const T* in, T* out, std::int64_t segments, const int* offsets) {
  return BENCH_TIME_PEER(rocprim::segmented_reduce, in, out, segments, offsets, offsets + 1,
                         rocprim::plus<T>{}, T{});
}

// Not every release has these two.
template <class T>
peer_time repeatable_inclusive_sum(const T* /*in*/, T* /*out*/, int /*n*/) {
  return {};
}

template <int Length, int K>
peer_time top_k(const float* /*keys*/, float* /*keys_out*/, int* /*indices*/, int /*rows*/) {
  return {};
}

// Its scratch needs a barrier before its next use, which also hands a block's total to every thread.
template <int Threads, int Width, bool Scans, bool Rakes>
struct collective {
  template <class T, int K>
  __device__ up::items<T, K> operator()(up::items<T, K> x) const {
    if constexpr (Width == Threads && Scans) {
      using way = rocprim::block_scan_algorithm;
      using scan = rocprim::block_scan<T, Threads, Rakes ? way::reduce_then_scan : way::using_warp_scan>;
      __shared__ typename scan::storage_type scratch;
      scan().inclusive_scan(x.values, x.values, scratch);
      __syncthreads();
    } else if constexpr (Width == Threads) {
      using way = rocprim::block_reduce_algorithm;
      using reduce = rocprim::block_reduce<T, Threads, Rakes ? way::raking_reduce : way::using_warp_reduce>;
      __shared__ typename reduce::storage_type scratch;
      __shared__ T total;
      T sum{};
      reduce().reduce(x.values, sum, scratch);
      if (threadIdx.x == 0) total = sum;
      __syncthreads();
      x[0] = total;
    } else if constexpr (Scans) {
      __shared__ typename rocprim::warp_scan<T, Width>::storage_type scratch[Threads / Width];
      rocprim::warp_scan<T, Width>().inclusive_scan(x[0], x[0], scratch[threadIdx.x / Width]);
    } else {
      __shared__ typename rocprim::warp_reduce<T, Width>::storage_type scratch[Threads / Width];
      rocprim::warp_reduce<T, Width>().reduce(x[0], x[0], scratch[threadIdx.x / Width]);
    }
    return x;
  }
};

}  // namespace bench::peer
