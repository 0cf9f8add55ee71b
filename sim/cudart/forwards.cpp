// The calls that are the simulator's own under another linkage, and those that it may ignore.
#include <upsweep_sim/runtime_api.hpp>

// A jump leaves the arguments where they are, whatever their types.
#define FORWARD_AS(name, target) \
  extern "C" [[gnu::visibility("default"), gnu::naked]] void name() { asm("jmp %P0" : : "X"(::target)); }
#define FORWARD(name) FORWARD_AS(name, name)
#define SUCCEED(name) \
  extern "C" [[gnu::visibility("default")]] int name() { return 0; }

namespace upsweep::sim::cudart {

FORWARD(cudaGetLastError)
FORWARD(cudaPeekAtLastError)
FORWARD(cudaGetErrorString)
FORWARD(cudaGetErrorName)
FORWARD(cudaGetDevice)
FORWARD(cudaSetDevice)
FORWARD(cudaGetDeviceCount)
FORWARD(cudaDeviceSynchronize)
FORWARD(cudaMalloc)
FORWARD(cudaMallocAsync)
FORWARD(cudaMallocManaged)
FORWARD(cudaMallocHost)
FORWARD(cudaMallocPitch)
FORWARD(cudaFree)
FORWARD(cudaFreeAsync)
FORWARD(cudaFreeHost)
FORWARD(cudaHostRegister)
FORWARD(cudaHostUnregister)
FORWARD(cudaMemGetInfo)
FORWARD(cudaPointerGetAttributes)
FORWARD(cudaMemset)
FORWARD(cudaMemsetAsync)
FORWARD(cudaMemcpy)
FORWARD(cudaMemcpyAsync)
FORWARD(cudaMemcpy2D)
FORWARD(cudaMemcpy2DAsync)
FORWARD(cudaStreamCreate)
FORWARD(cudaStreamCreateWithFlags)
FORWARD(cudaStreamCreateWithPriority)
FORWARD(cudaStreamGetFlags)
FORWARD(cudaStreamGetPriority)
FORWARD(cudaStreamDestroy)
FORWARD(cudaStreamSynchronize)
FORWARD(cudaStreamQuery)
FORWARD(cudaStreamWaitEvent)
FORWARD(cudaLaunchHostFunc)
FORWARD(cudaEventCreate)
FORWARD(cudaEventCreateWithFlags)
FORWARD(cudaEventDestroy)
FORWARD(cudaEventRecord)
FORWARD(cudaEventSynchronize)
FORWARD(cudaEventQuery)
FORWARD(cudaEventElapsedTime)
FORWARD(cudaStreamBeginCapture)
FORWARD(cudaStreamEndCapture)
FORWARD(cudaStreamIsCapturing)
FORWARD(cudaThreadExchangeStreamCaptureMode)
FORWARD(cudaGraphInstantiate)
FORWARD(cudaGraphLaunch)
FORWARD(cudaGraphClone)
FORWARD(cudaGraphDestroy)
FORWARD(cudaGraphExecDestroy)
FORWARD(cudaUserObjectCreate)
FORWARD(cudaUserObjectRelease)
FORWARD(cudaGraphRetainUserObject)
FORWARD_AS(cudaHostAlloc, cudaMallocHost)
FORWARD_AS(cudaEventRecordWithFlags, cudaEventRecord)
FORWARD_AS(cudaGraphInstantiateWithFlags, cudaGraphInstantiate)

// These change only how fast a GPU is.
SUCCEED(cudaCtxResetPersistingL2Cache)
SUCCEED(cudaDeviceGraphMemTrim)
SUCCEED(cudaDeviceSetCacheConfig)
SUCCEED(cudaDeviceSetSharedMemConfig)
SUCCEED(cudaFuncSetCacheConfig)
SUCCEED(cudaFuncSetSharedMemConfig)
SUCCEED(cudaGraphKernelNodeSetAttribute)
SUCCEED(cudaGraphUpload)
SUCCEED(cudaInitDevice)
SUCCEED(cudaMemAdvise)
SUCCEED(cudaMemPoolDestroy)
SUCCEED(cudaMemPoolSetAttribute)
SUCCEED(cudaMemPoolTrimTo)
SUCCEED(cudaMemPrefetchAsync)
SUCCEED(cudaProfilerStart)
SUCCEED(cudaProfilerStop)
SUCCEED(cudaSetDeviceFlags)
SUCCEED(cudaStreamAttachMemAsync)
SUCCEED(cudaStreamSetAttribute)

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
SUCCEED(__cudaRegisterFatBinaryEnd)
SUCCEED(__cudaUnregisterFatBinary)
SUCCEED(__cudaRegisterHostVar)
// NOLINTEND(bugprone-reserved-identifier)

// Many programs make a handle of cuBLAS, and call it only on some paths.
extern "C" [[gnu::visibility("default")]] int cublasCreate_v2(void** handle) {
  *handle = static_cast<void*>(handle);
  return 0;
}
extern "C" [[gnu::visibility("default")]] int cublasLtCreate(void** handle) {
  *handle = static_cast<void*>(handle);
  return 0;
}
SUCCEED(cublasDestroy_v2)
SUCCEED(cublasLtDestroy)
SUCCEED(cublasSetAtomicsMode)
SUCCEED(cublasSetMathMode)
SUCCEED(cublasSetPointerMode_v2)
SUCCEED(cublasSetStream_v2)
SUCCEED(cublasSetWorkspace_v2)

}  // namespace upsweep::sim::cudart
