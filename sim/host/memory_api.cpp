// The runtime's calls that allocate and free memory.
#include <upsweep_sim/runtime_api.hpp>
#include <upsweep_sim/settings.hpp>

#include "host/streams.hpp"
#include "runtime/allocations.hpp"
#include "runtime/places.hpp"
#include "runtime/route.hpp"

using namespace upsweep::sim::detail;

namespace {

cudaError_t allocate_into(void** pointer, std::size_t bytes, cudaMemoryType type, int device,
                          bool is_of_graph = false) {
  if (!pointer) return failure(cudaErrorInvalidValue);
  const auto lock = lock_device();
  allocation* made = bytes == 0 ? nullptr : allocate(bytes, type, device);
  if (made) made->is_of_graph = is_of_graph;
  *pointer = made ? made->start : nullptr;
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

// It waits for every device that may be using the memory.
cudaError_t wait_and_free(void* pointer) {
  const auto lock = lock_device();
  const allocation* owner = allocation_near(pointer);
  for (int device = 0; owner && device < upsweep::sim::current_settings().devices; ++device) {
    if (owner->is_reached_by(device)) wait_for_device(device);
  }
  return free_now(pointer);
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
  return allocate_into(pointer, bytes, cudaMemoryTypeDevice, device_of(stream), is_capturing(stream));
}

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  if (!pitch) return failure(cudaErrorInvalidValue);
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(pointer, *pitch * height);
}

cudaError_t cudaFree(void* pointer) {
  if (const cudaError_t error = require_no_strict_capture()) return error;
  return wait_and_free(pointer);
}
cudaError_t cudaFreeHost(void* pointer) { return cudaFree(pointer); }
cudaError_t cudaHostUnregister(void* pointer) { return wait_and_free(pointer); }

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  if (!upsweep::sim::current_settings().pools) return failure(cudaErrorNotSupported);
  if (is_capturing(stream)) return cudaSuccess;
  return submit(stream, [&](past& before) {
    const allocation* owner = allocation_near(pointer);
    // The pool may hand the memory out again at once.
    if (owner && owner->start == pointer && !owner->freed && is_checked()) {
      past freeing = before;
      perform(freeing, [&](operation& done) {
        done = {"cudaFreeAsync", nullptr, host_calls(), {{true, false, {}, {}}}};
        done.touched[0].bytes.add_range(pointer, owner->bytes);
      });
      forget_operations_on(*owner);
    }
    return free_now(pointer);
  });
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
  } else if (route::part_of_image(pointer) != image_part::none) {
    // Any variable at file scope may be a `__device__` one.
    *attributes = {cudaMemoryTypeManaged, current_device(), address, address};
  } else {
    *attributes = {cudaMemoryTypeUnregistered, 0, nullptr, address};
  }
  return cudaSuccess;
}
