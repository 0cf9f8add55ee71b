// Times CUB's radix sort of the benchmark's keys, for comparison on an NVIDIA card.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cub/device/device_radix_sort.cuh>
#include <random>
#include <stdexcept>
#include <vector>

namespace {

constexpr int n = 1 << 24;
constexpr std::size_t bytes = n * sizeof(std::uint32_t);

void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
T* allocate(std::size_t size) {
  T* memory = nullptr;
  require(cudaMalloc(&memory, size));
  return memory;
}

// `sort(scratch, scratch_bytes)` is one of CUB's calls.
template <class Sort>
bool measure(const char* name, const std::uint32_t* sorted, const Sort& sort) {
  std::size_t scratch_bytes = 0;
  require(sort(nullptr, scratch_bytes));
  auto* scratch = allocate<char>(scratch_bytes);
  std::vector<cudaEvent_t> events(16);
  for (cudaEvent_t& event : events) require(cudaEventCreate(&event));
  for (cudaEvent_t event : events) {
    require(sort(scratch, scratch_bytes));
    require(cudaEventRecord(event));
  }
  std::vector<std::uint32_t> keys(n);
  require(cudaMemcpy(keys.data(), sorted, bytes, cudaMemcpyDeviceToHost));
  std::vector<float> times(events.size() - 1);
  for (std::size_t i = 0; i < times.size(); ++i)
    require(cudaEventElapsedTime(&times[i], events[i], events[i + 1]));
  std::sort(times.begin(), times.end());
  const double micros = 1000 * times[times.size() / 2];
  const bool is_right = std::is_sorted(keys.begin(), keys.end()) && keys.front() < keys.back();
  std::printf("%-22s %10d %-9s %9.1f %9.1f %20s%s\n", name, n, "", micros, n / micros / 1000, "",
              is_right ? "right" : "WRONG");
  return is_right;
}

}  // namespace

int main() try {
  std::vector<std::uint32_t> items(n);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat
  std::generate(items.begin(), items.end(), std::mt19937(3));
  auto* keys = allocate<std::uint32_t>(bytes);
  auto* values = allocate<std::uint32_t>(bytes);
  auto* keys_out = allocate<std::uint32_t>(bytes);
  auto* values_out = allocate<std::uint32_t>(bytes);
  for (auto* input : {keys, values}) require(cudaMemcpy(input, items.data(), bytes, cudaMemcpyHostToDevice));

  const bool sorts_keys = measure("CUB sort u32", keys_out, [&](void* scratch, std::size_t& size) {
    return cub::DeviceRadixSort::SortKeys(scratch, size, keys, keys_out, n);
  });
  const bool sorts_pairs = measure("CUB sort_pairs u32", values_out, [&](void* scratch, std::size_t& size) {
    return cub::DeviceRadixSort::SortPairs(scratch, size, keys, keys_out, values, values_out, n);
  });

  std::vector<float> depths(n);
  std::transform(items.begin(), items.end(), depths.begin(),
                 [](std::uint32_t key) { return static_cast<float>(key >> 8) / (1 << 24); });
  auto* floats = allocate<float>(bytes);
  require(cudaMemcpy(floats, depths.data(), bytes, cudaMemcpyHostToDevice));
  // The bits of floats that are not negative ascend with them.
  const bool sorts_floats =
      measure("CUB sort f32 in [0, 1)", keys_out, [&](void* scratch, std::size_t& size) {
        return cub::DeviceRadixSort::SortKeys(scratch, size, floats, reinterpret_cast<float*>(keys_out), n);
      });
  return sorts_keys && sorts_pairs && sorts_floats ? 0 : 1;
} catch (const std::exception& fault) {
  std::fprintf(stderr, "cub_sort: %s\n", fault.what());
  return 1;
}
