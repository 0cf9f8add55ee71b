// Takes a launch from the host to the scheduler, and its outcome back.
#pragma once

#include <optional>
#include <string>

#include "host/graphs.hpp"

namespace upsweep::sim::detail {

// What a kernel's code asks of its launches. The source route does not know.
struct kernel_needs {
  std::size_t static_shared_bytes = 0;
  std::uint64_t most_threads = 1024;
  dim3 block{0, 0, 0};    // if it must be just this
  dim3 cluster{0, 0, 0};  // the same
};

// What cudaFuncSetAttribute has allowed, on the current device.
struct kernel_permissions {
  std::optional<std::size_t> dynamic_shared_bytes;
  bool large_clusters = false;
};
kernel_permissions& permissions_of(const void* kernel);
std::size_t most_dynamic_shared_bytes(const void* kernel, const kernel_needs& needs);

int blocks_per_multiprocessor(const kernel_needs& needs, std::uint64_t threads,
                              std::size_t dynamic_shared_bytes);
// On the whole device at once.
std::uint64_t resident_blocks(const kernel_launch& launch, const kernel_needs& needs);
std::string exceeds_bounds(const kernel_launch& launch, std::uint64_t most_threads);

// Gives the error with which a GPU would refuse the launch, or else its action.
cudaError_t prepare_launch(kernel_launch launch, const kernel_needs& needs, action& prepared);
cudaError_t enqueue_launch(kernel_launch launch, cudaStream_t stream, const kernel_needs& needs = {});

}  // namespace upsweep::sim::detail
