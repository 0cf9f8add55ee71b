// The runtime's errors and device queries.
#include <upsweep_sim/runtime_api.hpp>
#include <upsweep_sim/settings.hpp>

#include <algorithm>
#include <utility>

#include "host/streams.hpp"

namespace upsweep::sim::detail {
namespace {

thread_local cudaError_t last_error = cudaSuccess;
thread_local int thread_device = 0;
bool built_with_checks = false;

bool exists(int device) { return device >= 0 && device < current_settings().devices; }

}  // namespace

std::unique_lock<std::recursive_mutex> lock_device() {
  static std::recursive_mutex device;
  return std::unique_lock(device);
}

int current_device() { return thread_device; }

cudaError_t failure(cudaError_t error) { return last_error = error; }

void enable_checks() { built_with_checks = true; }
bool is_checked() { return built_with_checks && !current_settings().unchecked; }

}  // namespace upsweep::sim::detail

using namespace upsweep::sim::detail;

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }

const char* cudaGetErrorString(cudaError_t error) {
#define UPSWEEP_SIM_ERROR(name, code, text) \
  if (error == (code)) return text;
  UPSWEEP_SIM_ERRORS(UPSWEEP_SIM_ERROR)
#undef UPSWEEP_SIM_ERROR
  return "unrecognized error code";
}

const char* cudaGetErrorName(cudaError_t error) {
#define UPSWEEP_SIM_ERROR(name, code, text) \
  if (error == (code)) return "cuda" #name;
  UPSWEEP_SIM_ERRORS(UPSWEEP_SIM_ERROR)
#undef UPSWEEP_SIM_ERROR
  return "unrecognized error code";
}

cudaError_t cudaSetDevice(int device) {
  if (!exists(device)) return failure(cudaErrorInvalidDevice);
  thread_device = device;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) { return answer(device, thread_device); }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, upsweep::sim::current_settings().devices); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaDeviceReset() {
  wait_for_device(thread_device);
  return last_error = cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (!exists(device)) return failure(cudaErrorInvalidDevice);
  cudaDeviceProp simulated;
  simulated.warpSize = upsweep::sim::lanes();
  simulated.memoryPoolsSupported = upsweep::sim::current_settings().pools;
  // Only the checks keep a kernel from the host's memory.
  simulated.pageableMemoryAccess = !is_checked();
  const std::size_t shared_bytes = std::size_t{1024} * upsweep::sim::current_settings().shared_kb;
  for (std::size_t* limit : {&simulated.sharedMemPerMultiprocessor, &simulated.sharedMemPerBlockOptin,
                             &simulated.sharedMemPerBlock})
    *limit = std::min(*limit, shared_bytes);
  // A grid sized from these two must fit on the device.
  if (const int resident = upsweep::sim::current_settings().resident; resident > 0) {
    simulated.multiProcessorCount = resident;
    simulated.maxBlocksPerMultiProcessor = 1;
  }
  return answer(properties, simulated);
}

std::optional<int> upsweep::sim::detail::attribute_of(const cudaDeviceProp& p, int attribute) {
  const std::pair<cudaDeviceAttr, std::size_t> attributes[] = {
      {cudaDevAttrMaxThreadsPerBlock, p.maxThreadsPerBlock},
      {cudaDevAttrMaxBlockDimX, p.maxThreadsDim[0]},
      {cudaDevAttrMaxBlockDimY, p.maxThreadsDim[1]},
      {cudaDevAttrMaxBlockDimZ, p.maxThreadsDim[2]},
      {cudaDevAttrMaxGridDimX, p.maxGridSize[0]},
      {cudaDevAttrMaxGridDimY, p.maxGridSize[1]},
      {cudaDevAttrMaxGridDimZ, p.maxGridSize[2]},
      {cudaDevAttrMaxSharedMemoryPerBlock, p.sharedMemPerBlock},
      {cudaDevAttrTotalConstantMemory, p.totalConstMem},
      {cudaDevAttrWarpSize, p.warpSize},
      {cudaDevAttrMaxRegistersPerBlock, p.regsPerBlock},
      {cudaDevAttrClockRate, p.clockRate},
      {cudaDevAttrMultiProcessorCount, p.multiProcessorCount},
      {cudaDevAttrMemoryClockRate, p.memoryClockRate},
      {cudaDevAttrGlobalMemoryBusWidth, p.memoryBusWidth},
      {cudaDevAttrL2CacheSize, p.l2CacheSize},
      {cudaDevAttrMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor},
      {cudaDevAttrComputeCapabilityMajor, p.major},
      {cudaDevAttrComputeCapabilityMinor, p.minor},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, p.sharedMemPerMultiprocessor},
      {cudaDevAttrManagedMemory, p.managedMemory},
      {cudaDevAttrPageableMemoryAccess, p.pageableMemoryAccess},
      {cudaDevAttrMemoryPoolsSupported, p.memoryPoolsSupported},
      {cudaDevAttrCooperativeLaunch, p.cooperativeLaunch},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, p.sharedMemPerBlockOptin},
  };
  for (const auto& [name, amount] : attributes) {
    if (name == attribute) return static_cast<int>(amount);
  }
  return {};
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  cudaDeviceProp properties;
  if (const cudaError_t error = cudaGetDeviceProperties(&properties, device)) return error;
  const std::optional<int> known = attribute_of(properties, attribute);
  return known ? answer(value, *known) : failure(cudaErrorInvalidValue);
}
