// What the host-side calls share: one lock, the last error, and streams that run or record work.
#pragma once

#include <upsweep_sim/runtime_types.hpp>

#include <functional>
#include <mutex>

namespace upsweep::sim::detail {

// The device does one thing at a time, whichever host thread asks.
std::unique_lock<std::recursive_mutex> lock_device();

// The calling thread's.
int current_device();

// Keeps a failure for cudaGetLastError, and returns it.
cudaError_t failure(cudaError_t error);

// Whether the program was built with the checks, and has not turned them off.
bool is_checked();

// Runs the work now, or records it if the stream is being captured.
cudaError_t submit(cudaStream_t stream, std::function<void()> work);
bool is_capturing(cudaStream_t stream);
int device_of(cudaStream_t stream);
// Fails, and spoils the capture, where CUDA forbids calls such as cudaMalloc during one.
cudaError_t require_no_strict_capture();
// The same for a wait for the whole device, which no mode allows.
cudaError_t require_no_capture();

}  // namespace upsweep::sim::detail
