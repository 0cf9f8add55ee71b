// What the host-side calls share: one lock, the current device and the last error.
#pragma once

#include <upsweep_sim/runtime_types.hpp>

#include <mutex>
#include <optional>

namespace upsweep::sim::detail {

// The device does one thing at a time, whichever host thread asks.
std::unique_lock<std::recursive_mutex> lock_device();

// The calling thread's.
int current_device();

std::optional<int> attribute_of(const cudaDeviceProp& device, int attribute);

// Keeps a failure for cudaGetLastError, and returns it.
cudaError_t failure(cudaError_t error);

template <class T, class Value>
cudaError_t answer(T* into, const Value& value) {
  if (!into) return failure(cudaErrorInvalidValue);
  *into = static_cast<T>(value);
  return cudaSuccess;
}

void enable_checks();
// Whether the program was built with the checks, and has not turned them off.
bool is_checked();

}  // namespace upsweep::sim::detail
