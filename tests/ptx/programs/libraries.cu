// CUB and Thrust.
#include <thrust/device_vector.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <algorithm>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <numeric>

#include "expect.hpp"

template <class Call>
void with_scratch(Call call) {
  std::size_t bytes = 0;
  void* scratch = nullptr;
  call(scratch, bytes);
  cudaMalloc(&scratch, bytes);
  EXPECT(call(scratch, bytes) == cudaSuccess);
  cudaFree(scratch);
}

struct is_odd {
  __device__ bool operator()(int x) const { return x % 2 != 0; }
};

int main() try {
  constexpr int n = 40'001;
  const auto item = [](int i) { return i * 7919 % 1000; };
  const int* in = array_of<int>(n, item);
  int* out = nullptr;
  cudaMallocManaged(&out, n * sizeof(int));
  int* count = zeros(10);
  std::vector<int> plain(in, in + n);

  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, in, out, count, n, is_odd{});
  });
  EXPECT(*count == n / 2 && each_is(out, *count, [&](int i) { return item(2 * i + 1); }));

  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, n);
  });
  int sum = 0;
  EXPECT(each_is(out, n, [&](int i) { return sum += item(i); }));

  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, in, count, n);
  });
  EXPECT(*count == sum);

  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, in, count, 11, 0, 1000, n);
  });
  EXPECT(each_is(count, 10,
                 [&](int bin) { return std::count_if(in, in + n, [&](int x) { return x / 100 == bin; }); }));

  thrust::device_vector<int> keys(plain.begin(), plain.end());
  thrust::sort(keys.begin(), keys.end());
  std::sort(plain.begin(), plain.end());
  std::vector<int> sorted(n);
  thrust::copy(keys.begin(), keys.end(), sorted.begin());
  EXPECT(sorted == plain);
  thrust::device_vector<int> common(n);
  const auto end = thrust::unique(keys.begin(), keys.end());
  EXPECT(thrust::set_intersection(keys.begin(), end, keys.begin() + 300, end, common.begin()) ==
         common.begin() + 700);
  std::puts("all is well");
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
