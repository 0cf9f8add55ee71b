// The calls on memory that the source route's headers lack.
#include "cudart/toolkit.hpp"

namespace upsweep::sim::cudart {
namespace {

box_place place_in(const toolkit::cudaPitchedPtr& array, toolkit::cudaPos at = {}) {
  const std::size_t slice = array.pitch * array.ysize;
  return {static_cast<char*>(array.ptr) + at.x + at.y * array.pitch + at.z * slice, array.pitch, slice};
}

box_size size_of(toolkit::cudaExtent extent) { return {extent.width, extent.height, extent.depth}; }

cudaError_t submit_3d(const toolkit::cudaMemcpy3DParms* given, cudaStream_t stream, bool is_async) {
  const copy_3d copy = copy_from(*given);
  return submit_copy(copy.to, copy.from, copy.size, copy.kind, stream, is_async);
}

}  // namespace

copy_3d copy_from(const toolkit::cudaMemcpy3DParms& given) {
  return {place_in(given.dstPtr, given.dstPos), place_in(given.srcPtr, given.srcPos), size_of(given.extent),
          static_cast<cudaMemcpyKind>(given.kind)};
}

EXPORTED cudaError_t cudaMemcpy3D(const toolkit::cudaMemcpy3DParms* given) {
  return submit_3d(given, nullptr, false);
}
EXPORTED cudaError_t cudaMemcpy3DAsync(const toolkit::cudaMemcpy3DParms* given, cudaStream_t stream) {
  return submit_3d(given, stream, true);
}

EXPORTED cudaError_t cudaMemcpyPeerAsync(void* to, int /*to_device*/, const void* from, int /*from_device*/,
                                         std::size_t bytes, cudaStream_t stream) {
  return ::cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

// It comes after all work on both devices, and before all that follows.
EXPORTED cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                                    std::size_t bytes) {
  wait_for_device(to_device);
  wait_for_device(from_device);
  const cudaError_t error = ::cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
  wait_for_device(current_device());
  return error;
}

EXPORTED cudaError_t cudaMemset2D(void* to, std::size_t pitch, int byte, std::size_t width,
                                  std::size_t height) {
  return submit_fill({to, pitch}, {width, height}, byte, nullptr, false);
}
EXPORTED cudaError_t cudaMemset2DAsync(void* to, std::size_t pitch, int byte, std::size_t width,
                                       std::size_t height, cudaStream_t stream) {
  return submit_fill({to, pitch}, {width, height}, byte, stream, true);
}
EXPORTED cudaError_t cudaMemset3D(toolkit::cudaPitchedPtr to, int byte, toolkit::cudaExtent extent) {
  return submit_fill(place_in(to), size_of(extent), byte, nullptr, false);
}
EXPORTED cudaError_t cudaMemset3DAsync(toolkit::cudaPitchedPtr to, int byte, toolkit::cudaExtent extent,
                                       cudaStream_t stream) {
  return submit_fill(place_in(to), size_of(extent), byte, stream, true);
}

EXPORTED cudaError_t cudaMalloc3D(toolkit::cudaPitchedPtr* array, toolkit::cudaExtent extent) {
  *array = {nullptr, 0, extent.width, extent.height};
  return ::cudaMallocPitch(&array->ptr, &array->pitch, extent.width, extent.height * extent.depth);
}

EXPORTED cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host) {
  const auto lock = lock_device();
  return allocation_near(on_host) ? answer(on_device, on_host) : failure(cudaErrorInvalidValue);
}

// All pools are one.
EXPORTED cudaError_t cudaMemPoolCreate(void** pool) { return answer(pool, static_cast<void*>(pool)); }
EXPORTED cudaError_t cudaDeviceGetDefaultMemPool(void** pool) { return cudaMemPoolCreate(pool); }
EXPORTED cudaError_t cudaDeviceGetMemPool(void** pool) { return cudaMemPoolCreate(pool); }
EXPORTED cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t bytes, void* /*pool*/,
                                             cudaStream_t stream) {
  return ::cudaMallocAsync(pointer, bytes, stream);
}

}  // namespace upsweep::sim::cudart
