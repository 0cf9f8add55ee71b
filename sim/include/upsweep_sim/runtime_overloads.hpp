// The C++ overloads of the runtime's calls.
#pragma once

#include <upsweep_sim/runtime_api.hpp>

namespace upsweep::sim::detail {

template <class T>
void** untyped(T** pointer) {
  return (void**)pointer;  // `T` may be const or volatile
}

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
inline const bool has_per_thread_streams = use_per_thread_streams();
#endif

}  // namespace upsweep::sim::detail

template <class T>
cudaError_t cudaMalloc(T** pointer, std::size_t bytes) {
  return cudaMalloc(upsweep::sim::detail::untyped(pointer), bytes);
}
template <class T>
cudaError_t cudaMallocAsync(T** pointer, std::size_t bytes, cudaStream_t stream) {
  return cudaMallocAsync(upsweep::sim::detail::untyped(pointer), bytes, stream);
}
template <class T>
cudaError_t cudaMallocManaged(T** pointer, std::size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged(upsweep::sim::detail::untyped(pointer), bytes, flags);
}
template <class T>
cudaError_t cudaMallocHost(T** pointer, std::size_t bytes, unsigned flags = 0) {
  return cudaMallocHost(upsweep::sim::detail::untyped(pointer), bytes, flags);
}
template <class T>
cudaError_t cudaHostAlloc(T** pointer, std::size_t bytes, unsigned flags) {
  return cudaMallocHost(pointer, bytes, flags);
}
template <class T>
cudaError_t cudaMallocPitch(T** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  return cudaMallocPitch(upsweep::sim::detail::untyped(pointer), pitch, width, height);
}
template <class T>
cudaError_t cudaHostGetDevicePointer(T** on_device, void* on_host, unsigned /*flags*/) {
  *on_device = static_cast<T*>(on_host);
  return cudaSuccess;
}
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* runnable, cudaGraph_t graph,
                                        cudaGraphNode_t* /*bad_node*/, char* /*log*/,
                                        std::size_t /*log_bytes*/) {
  return cudaGraphInstantiate(runnable, graph);
}
