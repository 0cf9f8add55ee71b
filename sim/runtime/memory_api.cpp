// The runtime's calls that allocate, free, fill and copy memory.
#include <upsweep_sim/runtime_api.hpp>
#include <upsweep_sim/settings.hpp>

#include <fmt/core.h>

#include <cstring>

#include "check/shadow.hpp"
#include "check/variables.hpp"
#include "runtime/allocations.hpp"
#include "runtime/host_state.hpp"
#include "runtime/report.hpp"

using namespace upsweep::sim::detail;

namespace {

cudaError_t allocate_into(void** pointer, std::size_t bytes, cudaMemoryType type, int device) {
  if (!pointer) return failure(cudaErrorInvalidValue);
  const auto lock = lock_device();
  *pointer = bytes == 0 ? nullptr : allocate(bytes, type, device);
  return *pointer || bytes == 0 ? cudaSuccess : failure(cudaErrorMemoryAllocation);
}

cudaError_t allocate_outside_capture(void** pointer, std::size_t bytes, cudaMemoryType type) {
  if (const cudaError_t error = require_no_strict_capture()) return error;
  return allocate_into(pointer, bytes, type, current_device());
}

cudaError_t free_now(void* pointer) {
  const auto lock = lock_device();
  return !pointer || release(pointer) ? cudaSuccess : failure(cudaErrorInvalidValue);
}

// A checked program is stopped at a bad range. Any other gets an error, as from CUDA.
bool is_usable(const void* first, std::size_t bytes, const char* verb) {
  const allocation* owner = allocation_near(first);
  if (!owner) return first != nullptr;
  if (owner->holds(first, bytes)) return true;
  if (!is_checked()) return false;
  finding found;
  found.kind = fault::out_of_bounds;
  found.message = fmt::format("this call {} {} bytes at {}", verb, bytes, describe_global(first));
  found.help = owner->freed ? "free the memory only after its last use"
                            : "sizes count bytes: compare this one with the allocation's";
  report({found}, {{}, {}, {}, 0, host_calls()});
}

// Null where nobody keeps track.
std::uint8_t* written_flags(const void* first) {
  const allocation* owner = is_checked() ? allocation_near(first) : nullptr;
  return owner && owner->written ? owner->written + (static_cast<const char*>(first) - owner->start)
                                 : nullptr;
}

void fill(void* to, int byte, std::size_t bytes) {
  std::memset(to, byte, bytes);
  if (std::uint8_t* flags = written_flags(to)) std::memset(flags, 1, bytes);
}

void copy(void* to, const void* from, std::size_t bytes) {
  std::memmove(to, from, bytes);
  std::uint8_t* flags = written_flags(to);
  if (!flags) return;
  const std::uint8_t* source_flags = written_flags(from);
  source_flags ? std::memmove(flags, source_flags, bytes) : std::memset(flags, 1, bytes);
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return allocate_outside_capture(pointer, bytes, cudaMemoryTypeDevice);
}
cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return allocate_outside_capture(pointer, bytes, cudaMemoryTypeManaged);
}
cudaError_t cudaMallocHost(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return allocate_outside_capture(pointer, bytes, cudaMemoryTypeHost);
}
cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t stream) {
  if (!upsweep::sim::current_settings().pools) return failure(cudaErrorNotSupported);
  return allocate_into(pointer, bytes, cudaMemoryTypeDevice, device_of(stream));
}

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  if (!pitch) return failure(cudaErrorInvalidValue);
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(pointer, *pitch * height);
}

cudaError_t cudaFree(void* pointer) {
  if (const cudaError_t error = require_no_strict_capture()) return error;
  return free_now(pointer);
}
cudaError_t cudaFreeHost(void* pointer) { return cudaFree(pointer); }
cudaError_t cudaHostUnregister(void* pointer) { return free_now(pointer); }

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  if (!upsweep::sim::current_settings().pools) return failure(cudaErrorNotSupported);
  // A graph's own memory has the same address in every replay, so it is kept.
  return is_capturing(stream) ? cudaSuccess : free_now(pointer);
}

cudaError_t cudaHostRegister(void* pointer, std::size_t bytes, unsigned /*flags*/) {
  const auto lock = lock_device();
  if (!pointer || allocation_near(pointer)) return failure(cudaErrorInvalidValue);
  register_host_memory(pointer, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  if (!free || !total) return failure(cudaErrorInvalidValue);
  const auto lock = lock_device();
  *total = cudaDeviceProp{}.totalGlobalMem;
  *free = *total - bytes_in_use();
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  if (!attributes) return failure(cudaErrorInvalidValue);
  const auto lock = lock_device();
  const allocation* owner = allocation_near(pointer);
  void* address = const_cast<void*>(pointer);
  if (owner && owner->holds(pointer, 1)) {
    *attributes = {owner->type, owner->device, owner->is_reached_by(current_device()) ? address : nullptr,
                   owner->type == cudaMemoryTypeDevice ? nullptr : address};
  } else if (part_of_image(pointer) != image_part::none) {
    // Any variable at file scope may be a `__device__` one.
    *attributes = {cudaMemoryTypeManaged, current_device(), address, address};
  } else {
    *attributes = {cudaMemoryTypeUnregistered, 0, nullptr, address};
  }
  return cudaSuccess;
}

cudaError_t cudaMemset(void* to, int byte, std::size_t bytes) { return cudaMemsetAsync(to, byte, bytes); }

cudaError_t cudaMemsetAsync(void* to, int byte, std::size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  const auto lock = lock_device();
  if (!is_usable(to, bytes, "writes")) return failure(cudaErrorInvalidValue);
  return submit(stream, [=] { fill(to, byte, bytes); });
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(to, from, bytes, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  const auto lock = lock_device();
  if (!is_usable(to, bytes, "writes") || !is_usable(from, bytes, "reads"))
    return failure(cudaErrorInvalidValue);
  return submit(stream, [=] { copy(to, from, bytes); });
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind);
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  if (width > to_pitch || width > from_pitch) return failure(cudaErrorInvalidValue);
  for (std::size_t row = 0; row < height; ++row) {
    const cudaError_t error =
        cudaMemcpyAsync(static_cast<char*>(to) + row * to_pitch,
                        static_cast<const char*>(from) + row * from_pitch, width, kind, stream);
    if (error != cudaSuccess) return error;
  }
  return cudaSuccess;
}
