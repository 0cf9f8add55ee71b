// Launches one kernel of the corpus, on either route.
#pragma once

#include <cstdio>
#include <numeric>

#include "corpus.hpp"

inline std::vector<int> output_of(const specimen& subject, bool mended) {
  const auto allocate = [](const std::vector<int>& items = {}) {
    int* array = nullptr;
    cudaMalloc(&array, array_items * sizeof(int));
    cudaMemcpy(array, items.data(), items.size() * sizeof(int), cudaMemcpyHostToDevice);
    return array;
  };
  std::vector<int> items(array_items);
  const std::vector<int> zeros = items;
  std::iota(items.begin(), items.end(), 50);
  arrays given{allocate(items), allocate(zeros), allocate(zeros), allocate(zeros),
               allocate(),      allocate(items), items.data(),    mended};
  cudaFree(given.freed);
  void* arguments[] = {&given};
  const device_setup& setup = subject.setup;
  cudaLaunchKernel(subject.kernel, setup.blocks, setup.threads, arguments, setup.shared_bytes);
  cudaMemcpy(items.data(), given.out, array_items * sizeof(int), cudaMemcpyDeviceToHost);
  return items;
}

inline bool is_right(const specimen& subject, const std::vector<int>& out) {
  for (int i = 0; i < subject.outputs; ++i) {
    if (out[i] == subject.expected(i)) continue;
    std::fprintf(stderr, "out[%d] is %d, not %d\n", i, out[i], subject.expected(i));
    return false;
  }
  return true;
}
