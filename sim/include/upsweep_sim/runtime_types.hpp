// The types and constants of CUDA's runtime. Values are those of the CUDA runtime API reference.
#pragma once

#include <cstddef>

#define CUDART_VERSION 12000
#define CUDA_VERSION CUDART_VERSION
#define CUDART_CB

// NOLINTBEGIN(performance-enum-size): CUDA's enumerations are ints.
#define UPSWEEP_SIM_ERRORS(X)                                                                      \
  X(Success, 0, "no error")                                                                        \
  X(ErrorInvalidValue, 1, "invalid argument")                                                      \
  X(ErrorMemoryAllocation, 2, "out of memory")                                                     \
  X(ErrorInitializationError, 3, "initialization error")                                           \
  X(ErrorInvalidConfiguration, 9, "invalid configuration argument")                                \
  X(ErrorInvalidSymbol, 13, "invalid device symbol")                                               \
  X(ErrorInvalidDevicePointer, 17, "invalid device pointer")                                       \
  X(ErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                          \
  X(ErrorInsufficientDriver, 35, "the driver is too old")                                          \
  X(ErrorInvalidDeviceFunction, 98, "invalid device function")                                     \
  X(ErrorNoDevice, 100, "no device is detected")                                                   \
  X(ErrorInvalidDevice, 101, "invalid device ordinal")                                             \
  X(ErrorPeerAccessUnsupported, 217, "the two devices are not peers")                              \
  X(ErrorInvalidResourceHandle, 400, "invalid resource handle")                                    \
  X(ErrorIllegalState, 401, "the operation is not allowed in the present state")                   \
  X(ErrorNotReady, 600, "device not ready")                                                        \
  X(ErrorIllegalAddress, 700, "an illegal memory access was encountered")                          \
  X(ErrorLaunchOutOfResources, 701, "too many resources requested for launch")                     \
  X(ErrorAssert, 710, "device-side assert triggered")                                              \
  X(ErrorLaunchFailure, 719, "unspecified launch failure")                                         \
  X(ErrorCooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch")                  \
  X(ErrorNotSupported, 801, "operation not supported")                                             \
  X(ErrorStreamCaptureUnsupported, 900, "operation not permitted when stream is capturing")        \
  X(ErrorStreamCaptureInvalidated, 901, "operation failed due to a previous error during capture") \
  X(ErrorStreamCaptureUnjoined, 904, "the capture has work that does not lead back to its stream") \
  X(ErrorStreamCaptureImplicit, 906,                                                               \
    "the legacy stream would have to wait for a stream that is being captured")                    \
  X(ErrorGraphExecUpdateFailure, 910, "the graph differs too much for an update")                  \
  X(ErrorInvalidClusterSize, 912, "invalid cluster size")                                          \
  X(ErrorUnknown, 999, "unknown error")

enum cudaError {
#define UPSWEEP_SIM_ERROR(name, code, text) cuda##name = (code),
  UPSWEEP_SIM_ERRORS(UPSWEEP_SIM_ERROR)
#undef UPSWEEP_SIM_ERROR
};
using cudaError_t = cudaError;

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault,
};
enum cudaMemoryType {
  cudaMemoryTypeUnregistered,
  cudaMemoryTypeHost,
  cudaMemoryTypeDevice,
  cudaMemoryTypeManaged
};
enum cudaStreamCaptureMode {
  cudaStreamCaptureModeGlobal,
  cudaStreamCaptureModeThreadLocal,
  cudaStreamCaptureModeRelaxed,
};
enum cudaStreamCaptureStatus {
  cudaStreamCaptureStatusNone,
  cudaStreamCaptureStatusActive,
  cudaStreamCaptureStatusInvalidated,
};
enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
  cudaFuncAttributePreferredSharedMemoryCarveout = 9,
};
enum cudaFuncCache {
  cudaFuncCachePreferNone,
  cudaFuncCachePreferShared,
  cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual
};
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaDeviceAttr {
  cudaDevAttrMaxThreadsPerBlock = 1,
  cudaDevAttrMaxBlockDimX = 2,
  cudaDevAttrMaxBlockDimY = 3,
  cudaDevAttrMaxBlockDimZ = 4,
  cudaDevAttrMaxGridDimX = 5,
  cudaDevAttrMaxGridDimY = 6,
  cudaDevAttrMaxGridDimZ = 7,
  cudaDevAttrMaxSharedMemoryPerBlock = 8,
  cudaDevAttrTotalConstantMemory = 9,
  cudaDevAttrWarpSize = 10,
  cudaDevAttrMaxRegistersPerBlock = 12,
  cudaDevAttrClockRate = 13,
  cudaDevAttrMultiProcessorCount = 16,
  cudaDevAttrMemoryClockRate = 36,
  cudaDevAttrGlobalMemoryBusWidth = 37,
  cudaDevAttrL2CacheSize = 38,
  cudaDevAttrMaxThreadsPerMultiProcessor = 39,
  cudaDevAttrComputeCapabilityMajor = 75,
  cudaDevAttrComputeCapabilityMinor = 76,
  cudaDevAttrMaxSharedMemoryPerMultiprocessor = 81,
  cudaDevAttrManagedMemory = 83,
  cudaDevAttrPageableMemoryAccess = 88,
  cudaDevAttrCooperativeLaunch = 95,
  cudaDevAttrMaxSharedMemoryPerBlockOptin = 97,
  cudaDevAttrMemoryPoolsSupported = 115,
};
// NOLINTEND(performance-enum-size)

inline constexpr unsigned cudaStreamDefault = 0, cudaStreamNonBlocking = 1;
inline constexpr unsigned cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2;
inline constexpr unsigned cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2,
                          cudaHostAllocWriteCombined = 4;
inline constexpr unsigned cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1,
                          cudaHostRegisterMapped = 2;
inline constexpr unsigned cudaMemAttachGlobal = 1, cudaMemAttachHost = 2;
inline constexpr unsigned cudaDeviceScheduleAuto = 0, cudaDeviceScheduleBlockingSync = 4,
                          cudaDeviceMapHost = 8;
inline constexpr unsigned cudaUserObjectNoDestructorSync = 1, cudaGraphUserObjectMove = 1;
inline constexpr int cudaCpuDeviceId = -1;

using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
using cudaGraph_t = struct CUgraph_st*;
using cudaGraphExec_t = struct CUgraphExec_st*;
using cudaGraphNode_t = struct CUgraphNode_st*;
using cudaUserObject_t = struct CUuserObject_st*;
using cudaHostFn_t = void (*)(void*);
// NOLINTBEGIN(performance-no-int-to-ptr): these handles are numbers in CUDA too.
inline const cudaStream_t cudaStreamLegacy = reinterpret_cast<cudaStream_t>(1);
inline const cudaStream_t cudaStreamPerThread = reinterpret_cast<cudaStream_t>(2);
// NOLINTEND(performance-no-int-to-ptr)

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
  void* devicePointer;
  void* hostPointer;
};

// The defaults are the simulated device.
struct cudaDeviceProp {
  char name[256] = "Upsweep simulator";
  char gcnArchName[256] = "simulator";
  std::size_t totalGlobalMem = std::size_t{16} << 30;
  std::size_t totalConstMem = std::size_t{64} << 10;
  std::size_t sharedMemPerBlock = std::size_t{48} << 10;
  std::size_t sharedMemPerBlockOptin = std::size_t{227} << 10;
  std::size_t sharedMemPerMultiprocessor = std::size_t{228} << 10;
  int major = 8, minor = 0;
  int warpSize = 32;
  int multiProcessorCount = 4;
  int maxThreadsPerBlock = 1024;
  int maxThreadsPerMultiProcessor = 2048;
  int maxBlocksPerMultiProcessor = 16;
  int maxThreadsDim[3] = {1024, 1024, 64};
  int maxGridSize[3] = {2147483647, 65535, 65535};
  int regsPerBlock = 65536, regsPerMultiprocessor = 65536;
  int l2CacheSize = 4 << 20;
  int clockRate = 1000000, memoryClockRate = 1000000, memoryBusWidth = 64;
  int managedMemory = 1, unifiedAddressing = 1, canMapHostMemory = 1;
  int pageableMemoryAccess = 0, memoryPoolsSupported = 1;
  int concurrentKernels = 0, concurrentManagedAccess = 0, asyncEngineCount = 0, cooperativeLaunch = 0;
  int integrated = 0, ECCEnabled = 0, computeMode = 0, pciBusID = 0, pciDeviceID = 0, pciDomainID = 0;
};
