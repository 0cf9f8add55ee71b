// The simulated device, as an sm_90 chip, and the few calls of the driver that a header may reach.
#include <atomic>
#include <cstring>

#include "runtime/lasting.hpp"
// Its macros come last.
#include "cudart/toolkit.hpp"

namespace upsweep::sim::cudart {
namespace {

// Where the simulator's own device says nothing, or says otherwise. Any other attribute is zero.
constexpr std::pair<toolkit::cudaDeviceAttr, int> attributes[] = {
    {toolkit::cudaDevAttrComputeCapabilityMajor, 9},
    {toolkit::cudaDevAttrPageableMemoryAccess, 0},
    {toolkit::cudaDevAttrCooperativeLaunch, 1},
    {toolkit::cudaDevAttrClusterLaunch, 1},
    {toolkit::cudaDevAttrGpuOverlap, 1},
    {toolkit::cudaDevAttrAsyncEngineCount, 2},
    {toolkit::cudaDevAttrConcurrentKernels, 1},
    {toolkit::cudaDevAttrConcurrentManagedAccess, 1},
    {toolkit::cudaDevAttrCanMapHostMemory, 1},
    {toolkit::cudaDevAttrUnifiedAddressing, 1},
    {toolkit::cudaDevAttrHostRegisterSupported, 1},
    {toolkit::cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
    {toolkit::cudaDevAttrStreamPrioritiesSupported, 1},
    {toolkit::cudaDevAttrComputePreemptionSupported, 1},
    {toolkit::cudaDevAttrMaxRegistersPerMultiprocessor, 65536},
    {toolkit::cudaDevAttrReservedSharedMemoryPerBlock, 1024},
    {toolkit::cudaDevAttrMaxPersistingL2CacheSize, 2 << 20},
    {toolkit::cudaDevAttrMaxAccessPolicyWindowSize, 128 << 20},
    {toolkit::cudaDevAttrMaxPitch, INT_MAX},
    {toolkit::cudaDevAttrTextureAlignment, 512},
    {toolkit::cudaDevAttrTexturePitchAlignment, 32}};

// The driver gives a device a new id at each reset.
struct context {
  int device;
  std::atomic<unsigned long long> resets{0};
};

context& context_of(int device) {
  const auto lock = lock_device();
  return lasting<std::map<int, context>>().try_emplace(device, device).first->second;
}

std::size_t& limit_of(toolkit::cudaLimit which) {
  const std::size_t usual = which == toolkit::cudaLimitStackSize ? 1024 : 8 << 20;
  return lasting<std::map<toolkit::cudaLimit, std::size_t>>().try_emplace(which, usual).first->second;
}

}  // namespace

EXPORTED cudaError_t cudaDeviceGetAttribute(int* value, toolkit::cudaDeviceAttr attribute, int device) {
  ::cudaDeviceProp own;
  if (const cudaError_t error = ::cudaGetDeviceProperties(&own, device)) return error;
  if (attribute <= 0 || attribute >= toolkit::cudaDevAttrMax) return failure(cudaErrorInvalidValue);
  if (attribute == toolkit::cudaDevAttrMaxBlocksPerMultiprocessor)
    return answer(value, own.maxBlocksPerMultiProcessor);
  const auto* known =
      std::ranges::find(attributes, attribute, &std::pair<toolkit::cudaDeviceAttr, int>::first);
  return answer(value,
                known != std::end(attributes) ? known->second : attribute_of(own, attribute).value_or(0));
}

EXPORTED cudaError_t cudaGetDeviceProperties(toolkit::cudaDeviceProp* properties, int device) {
  ::cudaDeviceProp own;
  if (const cudaError_t error = ::cudaGetDeviceProperties(&own, device)) return error;
  toolkit::cudaDeviceProp p{};
  std::memcpy(p.name, own.name, sizeof p.name);
  std::memcpy(p.maxThreadsDim, own.maxThreadsDim, sizeof p.maxThreadsDim);
  std::memcpy(p.maxGridSize, own.maxGridSize, sizeof p.maxGridSize);
  p.totalGlobalMem = own.totalGlobalMem;
#define TAKE(field, attribute) \
  if (int value = 0; !cudaDeviceGetAttribute(&value, toolkit::cudaDevAttr##attribute, device)) p.field = value
  TAKE(major, ComputeCapabilityMajor);
  TAKE(warpSize, WarpSize);
  TAKE(multiProcessorCount, MultiProcessorCount);
  TAKE(maxThreadsPerBlock, MaxThreadsPerBlock);
  TAKE(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
  TAKE(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor);
  TAKE(regsPerBlock, MaxRegistersPerBlock);
  TAKE(regsPerMultiprocessor, MaxRegistersPerMultiprocessor);
  TAKE(sharedMemPerBlock, MaxSharedMemoryPerBlock);
  TAKE(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin);
  TAKE(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor);
  TAKE(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock);
  TAKE(totalConstMem, TotalConstantMemory);
  TAKE(l2CacheSize, L2CacheSize);
  TAKE(persistingL2CacheMaxSize, MaxPersistingL2CacheSize);
  TAKE(accessPolicyMaxWindowSize, MaxAccessPolicyWindowSize);
  TAKE(memoryBusWidth, GlobalMemoryBusWidth);
  TAKE(memPitch, MaxPitch);
  TAKE(textureAlignment, TextureAlignment);
  TAKE(texturePitchAlignment, TexturePitchAlignment);
  TAKE(asyncEngineCount, AsyncEngineCount);
  TAKE(concurrentKernels, ConcurrentKernels);
  TAKE(managedMemory, ManagedMemory);
  TAKE(concurrentManagedAccess, ConcurrentManagedAccess);
  TAKE(canMapHostMemory, CanMapHostMemory);
  TAKE(unifiedAddressing, UnifiedAddressing);
  TAKE(hostRegisterSupported, HostRegisterSupported);
  TAKE(canUseHostPointerForRegisteredMem, CanUseHostPointerForRegisteredMem);
  TAKE(streamPrioritiesSupported, StreamPrioritiesSupported);
  TAKE(computePreemptionSupported, ComputePreemptionSupported);
  TAKE(memoryPoolsSupported, MemoryPoolsSupported);
  TAKE(cooperativeLaunch, CooperativeLaunch);
  TAKE(clusterLaunch, ClusterLaunch);
#undef TAKE
  return answer(properties, p);
}

EXPORTED cudaError_t cudaRuntimeGetVersion(int* version) {
  return answer(version, UPSWEEP_TOOLKIT_MAJOR * 1000 + UPSWEEP_TOOLKIT_MINOR * 10);
}
EXPORTED cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }
EXPORTED cudaError_t cudaGetDeviceFlags(unsigned* flags) { return answer(flags, cudaDeviceMapHost); }
EXPORTED cudaError_t cudaChooseDevice(int* device) { return answer(device, 0); }

EXPORTED cudaError_t cudaDeviceReset() {
  ++context_of(current_device()).resets;
  return ::cudaDeviceReset();
}

EXPORTED cudaError_t cudaDeviceGetLimit(std::size_t* value, toolkit::cudaLimit which) {
  const auto lock = lock_device();
  return answer(value, limit_of(which));
}

EXPORTED cudaError_t cudaDeviceSetLimit(toolkit::cudaLimit which, std::size_t value) {
  const auto lock = lock_device();
  return answer(&limit_of(which), value);
}

EXPORTED cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = 0;
  if (greatest) *greatest = -5;
  return cudaSuccess;
}

EXPORTED cudaError_t cudaDeviceCanAccessPeer(int* can) { return answer(can, 0); }
EXPORTED cudaError_t cudaDeviceEnablePeerAccess() { return failure(cudaErrorPeerAccessUnsupported); }
EXPORTED cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return answer(device, device_of(stream));
}

EXPORTED cudaError_t cudaGetDriverEntryPoint(const char* name, void** address, unsigned long long /*flags*/,
                                             int* status) {
  const std::string_view wanted = name;
  void* found = nullptr;
  if (wanted == "cuCtxGetCurrent")
    found = reinterpret_cast<void*>(
        +[](context** bound) { return answer(bound, &context_of(current_device())); });
  if (wanted == "cuCtxSetCurrent")
    found = reinterpret_cast<void*>(+[](context* to) { return ::cudaSetDevice(to ? to->device : 0); });
  if (wanted == "cuCtxGetId") {
    found = reinterpret_cast<void*>(
        +[](context* of, unsigned long long* id) { return answer(id, of->resets << 8 | of->device); });
  }
  if (!found) refuse("the driver's " + std::string(wanted));
  if (status) *status = 0;
  return answer(address, found);
}

EXPORTED cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** address, unsigned /*version*/,
                                                      unsigned long long flags, int* status) {
  return cudaGetDriverEntryPoint(name, address, flags, status);
}

}  // namespace upsweep::sim::cudart
