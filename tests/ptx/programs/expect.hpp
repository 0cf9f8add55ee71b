// What these programs share. Each compares its results with a plain loop, and runs on a GPU too.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

#define EXPECT(claim) expect((claim), #claim, __LINE__)

inline void expect(bool holds, const char* claim, int line) {
  if (holds) return;
  std::printf("line %d: not so that %s (%s)\n", line, claim, cudaGetErrorName(cudaGetLastError()));
  std::exit(1);
}

template <class T, class F>
T* array_of(int count, F item) {
  T* items = nullptr;
  EXPECT(cudaMallocManaged(&items, count * sizeof(T)) == cudaSuccess);
  for (int i = 0; i < count; ++i) items[i] = static_cast<T>(item(i));
  return items;
}

inline int* zeros(int count) {
  return array_of<int>(count, [](int) { return 0; });
}

template <class T, class F>
bool each_is(const T* items, int count, F expected) {
  if (cudaDeviceSynchronize() != cudaSuccess || cudaPeekAtLastError() != cudaSuccess) return false;
  for (int i = 0; i < count; ++i) {
    if (items[i] != static_cast<T>(expected(i))) return false;
  }
  return true;
}
