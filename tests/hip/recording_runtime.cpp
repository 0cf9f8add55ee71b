// A HIP runtime that runs nothing. It prints each launch's kernel, threads and dynamic shared memory.
#include <hip/hip_runtime_api.h>
#include <sys/mman.h>

#include <cstdio>
#include <map>

namespace {

std::map<const void*, const char*>& kernel_names() {
  static std::map<const void*, const char*> names;
  return names;
}

// Addresses that no other array has. They are never freed, and cost nothing until they are touched.
hipError_t reserve(void** memory, std::size_t bytes) {
  *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return *memory == MAP_FAILED ? hipErrorOutOfMemory : hipSuccess;
}

}  // namespace

extern "C" {

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler's start-up code calls these
void** __hipRegisterFatBinary(const void* /*code*/) { return nullptr; }
void __hipUnregisterFatBinary(void** /*handle*/) {}
void __hipRegisterVar() {}
void __hipRegisterFunction(void** /*handle*/, const void* kernel, const char* name) {
  kernel_names()[kernel] = name;
}
// NOLINTEND(bugprone-reserved-identifier)

hipError_t hipLaunchKernel(const void* kernel, dim3 /*blocks*/, dim3 threads, void** /*arguments*/,
                           std::size_t shared_bytes, hipStream_t /*stream*/) {
  std::printf("%s %u %zu\n", kernel_names().at(kernel), threads.x, shared_bytes);
  return hipSuccess;
}

hipError_t hipGetDevice(int* device) {
  *device = 0;
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int /*device*/) {
  *value = attribute == hipDeviceAttributeMaxSharedMemoryPerBlock ? 64 << 10 : 104;
  return hipSuccess;
}

hipError_t hipStreamGetCaptureInfo_v2(hipStream_t /*stream*/, hipStreamCaptureStatus* status,
                                      unsigned long long* /*id*/, hipGraph_t* /*graph*/,
                                      const hipGraphNode_t** /*nodes*/, std::size_t* /*count*/) {
  *status = hipStreamCaptureStatusNone;
  return hipSuccess;
}

hipError_t hipMalloc(void** memory, std::size_t bytes) { return reserve(memory, bytes); }
hipError_t hipMallocAsync(void** memory, std::size_t bytes, hipStream_t) { return reserve(memory, bytes); }
hipError_t hipHostMalloc(void** memory, std::size_t bytes, unsigned) { return reserve(memory, bytes); }
hipError_t hipFree(void*) { return hipSuccess; }
hipError_t hipFreeAsync(void*, hipStream_t) { return hipSuccess; }
hipError_t hipHostFree(void*) { return hipSuccess; }
hipError_t hipMemsetAsync(void*, int, std::size_t, hipStream_t) { return hipSuccess; }
hipError_t hipMemcpyAsync(void*, const void*, std::size_t, hipMemcpyKind, hipStream_t) { return hipSuccess; }
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode*) { return hipSuccess; }
hipError_t hipEventCreateWithFlags(hipEvent_t*, unsigned) { return hipSuccess; }
hipError_t hipEventRecord(hipEvent_t, hipStream_t) { return hipSuccess; }
hipError_t hipEventSynchronize(hipEvent_t) { return hipSuccess; }
hipError_t hipEventDestroy(hipEvent_t) { return hipSuccess; }
}
