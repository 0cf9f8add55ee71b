// Streams and events, which give work its order, or record it in a graph.
#pragma once

#include "host/graphs.hpp"
#include "host/host_state.hpp"

namespace upsweep::sim::detail {

// Runs the work now, or records it if the stream is being captured.
cudaError_t submit(cudaStream_t stream, action work);
bool is_capturing(cudaStream_t stream);
int device_of(cudaStream_t stream);

action record_of(cudaEvent_t event);
action wait_for(cudaEvent_t event);
action call_of(cudaHostFn_t function, void* data);

// Fails, and spoils the capture, where CUDA forbids calls such as cudaMalloc during one.
cudaError_t require_no_strict_capture();
// The host waits for all that the device has been given.
void wait_for_device(int device);

template <class T>
cudaError_t destroy(T* handle) {
  if (!handle) return failure(cudaErrorInvalidResourceHandle);
  delete handle;
  return cudaSuccess;
}

}  // namespace upsweep::sim::detail
