// The calls of CUDA's runtime that name a kernel or a device variable, and the hints that change nothing
// here.
#pragma once

#include <upsweep_sim/launch.hpp>

#include <utility>

template <class T>
cudaError_t cudaGetSymbolAddress(void** address, const T& symbol) {
  *address = const_cast<void*>(static_cast<const volatile void*>(&symbol));
  return cudaSuccess;
}

template <class T>
cudaError_t cudaGetSymbolSize(std::size_t* bytes, const T& /*symbol*/) {
  *bytes = sizeof(T);
  return cudaSuccess;
}

namespace upsweep::sim::detail {

// Null, which a copy refuses, for bytes that do not lie within the variable.
template <class T>
char* within_symbol(const T& symbol, std::size_t offset, std::size_t bytes) {
  void* start = nullptr;
  cudaGetSymbolAddress(&start, symbol);
  return offset <= sizeof(T) && bytes <= sizeof(T) - offset ? static_cast<char*>(start) + offset : nullptr;
}

template <class... P, std::size_t... I>
cudaError_t launch_unpacked(void (*kernel)(P...), dim3 grid, dim3 block, [[maybe_unused]] void** arguments,
                            std::size_t shared_bytes, cudaStream_t stream,
                            std::index_sequence<I...> /*places*/) {
  return launch(kernel, grid, block, shared_bytes, stream, *static_cast<P*>(arguments[I])...);
}

}  // namespace upsweep::sim::detail

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, std::size_t bytes,
                                    std::size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                    cudaStream_t stream = nullptr) {
  return cudaMemcpyAsync(upsweep::sim::detail::within_symbol(symbol, offset, bytes), from, bytes, kind,
                         stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, std::size_t bytes, std::size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                      cudaStream_t stream = nullptr) {
  return cudaMemcpyAsync(to, upsweep::sim::detail::within_symbol(symbol, offset, bytes), bytes, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, std::size_t bytes, std::size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpy(upsweep::sim::detail::within_symbol(symbol, offset, bytes), from, bytes, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, std::size_t bytes, std::size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpy(to, upsweep::sim::detail::within_symbol(symbol, offset, bytes), bytes, kind);
}

template <class... P>
cudaError_t cudaLaunchKernel(void (*kernel)(P...), dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
  return upsweep::sim::detail::launch_unpacked(kernel, grid, block, arguments, shared_bytes, stream,
                                               std::index_sequence_for<P...>{});
}
inline cudaError_t cudaLaunchKernel(const void* /*kernel*/, dim3 /*grid*/, dim3 /*block*/,
                                    void** /*arguments*/, std::size_t /*shared_bytes*/ = 0,
                                    cudaStream_t /*stream*/ = nullptr) {
  upsweep::sim::detail::refuse("cudaLaunchKernel of a kernel cast to void*");
}
template <class... Arguments>
cudaError_t cudaLaunchCooperativeKernel(const Arguments&... /*launch*/) {
  upsweep::sim::detail::refuse("a cooperative launch");
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel /*kernel*/, int /*threads*/,
                                                          std::size_t /*shared_bytes*/) {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  *blocks = device.maxBlocksPerMultiProcessor;
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Kernel /*kernel*/,
                                               std::size_t /*shared_bytes*/ = 0, int most_threads = 0) {
  *threads = most_threads > 0 && most_threads < 256 ? most_threads : 256;
  return cudaDeviceGetAttribute(blocks, cudaDevAttrMultiProcessorCount, 0);
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value) {
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
  return upsweep::sim::detail::allow_shared_bytes(reinterpret_cast<const void*>(kernel), value);
}
template <class Kernel>
cudaError_t cudaFuncSetCacheConfig(Kernel /*kernel*/, cudaFuncCache /*preference*/) {
  return cudaSuccess;
}
inline cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache /*preference*/) { return cudaSuccess; }
inline cudaError_t cudaDeviceSetLimit(cudaLimit /*limit*/, std::size_t /*value*/) { return cudaSuccess; }
inline cudaError_t cudaSetDeviceFlags(unsigned /*flags*/) { return cudaSuccess; }
inline cudaError_t cudaMemPrefetchAsync(const void* /*memory*/, std::size_t /*bytes*/, int /*device*/,
                                        cudaStream_t /*stream*/ = nullptr) {
  return cudaSuccess;
}
inline cudaError_t cudaProfilerStart() { return cudaSuccess; }
inline cudaError_t cudaProfilerStop() { return cudaSuccess; }
inline cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
