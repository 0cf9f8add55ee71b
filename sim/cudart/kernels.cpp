// The calls that launch a kernel, or ask about one.
#include <upsweep_sim/launch.hpp>

#include <cstring>
#include <span>

#include "cudart/toolkit.hpp"

namespace upsweep::sim::cudart {
namespace {

// Between <<<>>> and the launch. The arguments may launch kernels of their own.
struct configuration {
  dim3 grid, block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};
thread_local std::vector<configuration>* configurations = nullptr;

template <class F>
cudaError_t with_kernel(const void* on_host, F use) {
  const auto lock = lock_device();
  const ptx::kernel_code* code = kernel_at(on_host).code;
  const cudaError_t error = code ? use(*code) : failure(cudaErrorInvalidDeviceFunction);
  // CUDA 13 no longer tells sizes that no GPU runs from other bad values.
  return error == cudaErrorInvalidConfiguration && UPSWEEP_TOOLKIT_MAJOR >= 13
             ? failure(cudaErrorInvalidValue)
             : error;
}

kernel_launch launch_of(const ptx::kernel_code& code, const toolkit::cudaLaunchConfig_t& given,
                        void** arguments) {
  kernel_launch launch = cudart::launch_of(code, size_of(given.gridDim), size_of(given.blockDim), arguments,
                                           given.dynamicSmemBytes);
  // The other attributes allow an overlap, or tune the caches.
  for (const toolkit::cudaLaunchAttribute& attribute : std::span(given.attrs, given.numAttrs)) {
    const auto& [x, y, z] = attribute.val.clusterDim;
    if (attribute.id == toolkit::cudaLaunchAttributeClusterDimension) launch.cluster = {x, y, z};
    if (attribute.id == toolkit::cudaLaunchAttributeCooperative)
      launch.is_cooperative = attribute.val.cooperative != 0;
  }
  return launch;
}

}  // namespace

kernel_launch launch_of(const ptx::kernel_code& code, dim3 grid, dim3 block, void** arguments,
                        std::size_t shared_bytes) {
  kernel_launch launch;
  launch.kernel = &code;
  launch.grid = grid;
  launch.block = block;
  launch.shared_bytes = shared_bytes;
  if (code.needs.cluster.x != 0) launch.cluster = code.needs.cluster;
  launch.arguments.resize(code.parameter_bytes);
  for (std::size_t i = 0; arguments && i < code.parameters.size(); ++i)
    std::memcpy(launch.arguments.data() + code.parameters[i].offset, arguments[i], code.parameters[i].bytes);
  return launch;
}

EXPORTED cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                      std::size_t shared_bytes, cudaStream_t stream) {
  return with_kernel(kernel, [&](const ptx::kernel_code& code) {
    return enqueue_launch(launch_of(code, grid, block, arguments, shared_bytes), stream, code.needs);
  });
}

EXPORTED cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                                 std::size_t shared_bytes, cudaStream_t stream) {
  return with_kernel(kernel, [&](const ptx::kernel_code& code) {
    kernel_launch launch = launch_of(code, grid, block, arguments, shared_bytes);
    launch.is_cooperative = true;
    return enqueue_launch(std::move(launch), stream, code.needs);
  });
}

EXPORTED cudaError_t cudaLaunchKernelExC(const toolkit::cudaLaunchConfig_t* given, const void* kernel,
                                         void** arguments) {
  return with_kernel(kernel, [&](const ptx::kernel_code& code) {
    return enqueue_launch(launch_of(code, *given, arguments), given->stream, code.needs);
  });
}

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
EXPORTED unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                              cudaStream_t stream) {
  if (!configurations) configurations = new std::vector<configuration>;
  configurations->push_back({grid, block, shared_bytes, stream});
  return 0;
}

EXPORTED cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                                                cudaStream_t* stream) {
  if (!configurations || configurations->empty()) return failure(cudaErrorInvalidConfiguration);
  const configuration& last = configurations->back();
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(last.grid, last.block, last.shared_bytes, last.stream);
  configurations->pop_back();
  return cudaSuccess;
}

// A kernel's handle is its address on the host.
EXPORTED cudaError_t __cudaGetKernel(const void** handle, const void* kernel) {
  return answer(handle, kernel);
}
EXPORTED [[gnu::alias("__cudaGetKernel")]] cudaError_t cudaGetKernel(const void**, const void*);
EXPORTED [[gnu::alias("cudaLaunchKernel")]] cudaError_t __cudaLaunchKernel(const void*, dim3, dim3, void**,
                                                                           std::size_t, cudaStream_t);
// NOLINTEND(bugprone-reserved-identifier)

EXPORTED cudaError_t cudaFuncGetAttributes(toolkit::cudaFuncAttributes* attributes, const void* kernel) {
  return with_kernel(kernel, [&](const ptx::kernel_code& code) {
    toolkit::cudaFuncAttributes known{};
    known.sharedSizeBytes = code.needs.static_shared_bytes;
    known.localSizeBytes = code.entry->local_bytes;
    known.maxThreadsPerBlock = static_cast<int>(code.needs.most_threads);
    // As many as let a multiprocessor be full.
    known.numRegs = 32;
    known.ptxVersion = kernel_at(kernel).chip;
    known.binaryVersion = 90;
    known.maxDynamicSharedSizeBytes = static_cast<int>(most_dynamic_shared_bytes(&code, code.needs));
    known.preferredShmemCarveout = -1;
    return answer(attributes, known);
  });
}

EXPORTED cudaError_t cudaFuncSetAttribute(const void* kernel, toolkit::cudaFuncAttribute attribute,
                                          int value) {
  return with_kernel(kernel, [&](const ptx::kernel_code& code) {
    if (attribute == toolkit::cudaFuncAttributeNonPortableClusterSizeAllowed)
      permissions_of(&code).large_clusters = value != 0;
    if (attribute != toolkit::cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
    return allow_shared_bytes(&code, value, code.needs.static_shared_bytes);
  });
}

EXPORTED cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                                   int threads, std::size_t shared_bytes) {
  return with_kernel(kernel, [&](const ptx::kernel_code& code) {
    const bool is_allowed = shared_bytes <= most_dynamic_shared_bytes(&code, code.needs);
    return answer(blocks, is_allowed ? blocks_per_multiprocessor(code.needs, threads, shared_bytes) : 0);
  });
}
EXPORTED [[gnu::alias("cudaOccupancyMaxActiveBlocksPerMultiprocessor")]] cudaError_t
cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int*, const void*, int, std::size_t);

EXPORTED cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* kernel) {
  return with_kernel(kernel, [&](const ptx::kernel_code& code) {
    return answer(blocks, permissions_of(&code).large_clusters ? 16 : 8);
  });
}

EXPORTED cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel,
                                                    const toolkit::cudaLaunchConfig_t* given) {
  return with_kernel(kernel, [&](const ptx::kernel_code& code) {
    const kernel_launch launch = launch_of(code, *given, nullptr);
    return answer(clusters,
                  std::max<std::uint64_t>(1, resident_blocks(launch, code.needs) /
                                                 std::max<std::uint64_t>(1, volume(launch.cluster))));
  });
}

}  // namespace upsweep::sim::cudart
