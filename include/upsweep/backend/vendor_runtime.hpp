// Where CUDA's runtime and HIP's differ by more than their prefix.
#pragma once

#include <upsweep/backend/compiler.hpp>

#if UPSWEEP_HAS_DEVICE
#if defined(__HIP__)
#define UPSWEEP_RUNTIME(name) hip##name
#else
#include <cuda_runtime.h>
#define UPSWEEP_RUNTIME(name) cuda##name
#endif

#include <cstddef>
#include <cstdint>

namespace upsweep {
inline namespace UPSWEEP_BACKEND {
namespace backend {

using stream = UPSWEEP_RUNTIME(Stream_t);
using status = UPSWEEP_RUNTIME(Error_t);
using graph = UPSWEEP_RUNTIME(Graph_t);

inline constexpr status success = UPSWEEP_RUNTIME(Success);

#if defined(__HIP__)
inline constexpr auto multiprocessor_count = hipDeviceAttributeMultiprocessorCount;
// A block can have all of it. The figure for a multiprocessor is not dependable across releases.
inline constexpr auto shared_bytes_of_each = hipDeviceAttributeMaxSharedMemoryPerBlock;
inline constexpr auto memory_bus_width = hipDeviceAttributeMemoryBusWidth;
inline constexpr auto memory_pools = hipDeviceAttributeMemoryPoolsSupported;
inline constexpr auto pageable_memory_access = hipDeviceAttributePageableMemoryAccess;

inline status allocate_pinned(void** memory, std::size_t bytes) {
  return hipHostMalloc(memory, bytes, hipHostMallocCoherent);
}
inline status free_pinned(void* memory) { return hipHostFree(memory); }

// HIP maps all that it knows of, so it cannot tell of another device's memory.
using pointer_attributes = hipPointerAttribute_t;
inline bool is_device_memory(const pointer_attributes& /*found*/) { return false; }

inline status capture_info(stream queue, hipStreamCaptureStatus& state, unsigned long long& id, graph& into) {
  // The default stream is never captured, and some releases of HIP 5 fail when asked about it.
  if (HIP_VERSION_MAJOR < 6 && queue == nullptr) return success;
  return hipStreamGetCaptureInfo_v2(queue, &state, &id, &into, nullptr, nullptr);
}
#else
inline constexpr auto multiprocessor_count = cudaDevAttrMultiProcessorCount;
inline constexpr auto shared_bytes_of_each = cudaDevAttrMaxSharedMemoryPerMultiprocessor;
inline constexpr auto memory_bus_width = cudaDevAttrGlobalMemoryBusWidth;
inline constexpr auto memory_pools = cudaDevAttrMemoryPoolsSupported;
inline constexpr auto pageable_memory_access = cudaDevAttrPageableMemoryAccess;

inline status allocate_pinned(void** memory, std::size_t bytes) { return cudaMallocHost(memory, bytes); }
inline status free_pinned(void* memory) { return cudaFreeHost(memory); }

using pointer_attributes = cudaPointerAttributes;
inline bool is_device_memory(const pointer_attributes& found) { return found.type == cudaMemoryTypeDevice; }

inline status capture_info(stream queue, cudaStreamCaptureStatus& state, unsigned long long& id,
                           graph& into) {
  return cudaStreamGetCaptureInfo(queue, &state, &id, &into);
}
#endif

#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || defined(HIP_API_PER_THREAD_DEFAULT_STREAM)
inline constexpr bool default_is_per_thread = true;
#else
inline constexpr bool default_is_per_thread = false;
#endif

// ---- What ties a thread to a device ----

#if defined(__HIP__) || defined(UPSWEEP_SIMULATOR)
using binding = int;

inline status current_binding(binding& found) { return UPSWEEP_RUNTIME(GetDevice)(&found); }
inline status bind(binding wanted) { return UPSWEEP_RUNTIME(SetDevice)(wanted); }
inline std::uint64_t incarnation(binding /*device*/) { return 1; }
#else
// The driver's context, which the runtime follows. A new thread has none, and to put it back on device 0 with
// cudaSetDevice would start up that device.
using binding = struct CUctx_st*;

// Through the runtime, so that users need not link the driver.
template <class... Arguments>
status (*driver_function(const char* name))(Arguments...) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  static_cast<void>(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault));
#else
  static_cast<void>(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault));
#endif
  if (address == nullptr) return [](Arguments...) { return cudaErrorInsufficientDriver; };
  return reinterpret_cast<status (*)(Arguments...)>(address);
}

// NOLINTBEGIN(bugprone-dynamic-static-initializers): only the host runs these, where statics are thread-safe
inline status current_binding(binding& found) {
  static const auto call = driver_function<binding*>("cuCtxGetCurrent");
  return call(&found);
}

inline status bind(binding wanted) {
  static const auto call = driver_function<binding>("cuCtxSetCurrent");
  return call(wanted);
}

// Changes when the device is reset, which ends its memory and leaves its events' handles dangling.
inline std::uint64_t incarnation(binding device) {
  static const auto call = driver_function<binding, unsigned long long*>("cuCtxGetId");
  unsigned long long id = 0;
  return call(device, &id) == success ? id + 1 : 0;
}
// NOLINTEND(bugprone-dynamic-static-initializers)
#endif

// ---- Objects that live as long as a graph ----

// Has the runtime call dropped(object) once the last copy of `owner` has ended and finished running. That is
// on a thread of the runtime's, which must not call the runtime. The result says whether it will.
#if !defined(__HIP__) || HIP_VERSION >= 50300000
inline bool call_when_dropped(graph owner, void (*dropped)(void*), void* object) {
  UPSWEEP_RUNTIME(UserObject_t) handle{};
  const auto flags = UPSWEEP_RUNTIME(UserObjectNoDestructorSync);
  if (UPSWEEP_RUNTIME(UserObjectCreate)(&handle, object, dropped, 1, flags) != success) return false;
  return UPSWEEP_RUNTIME(GraphRetainUserObject)(owner, handle, 1, UPSWEEP_RUNTIME(GraphUserObjectMove)) ==
         success;
}
#else
inline bool call_when_dropped(graph /*owner*/, void (* /*dropped*/)(void*), void* /*object*/) {
  return false;
}
#endif

}  // namespace backend
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep
#endif
