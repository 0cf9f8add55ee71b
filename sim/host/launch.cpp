#include "host/launch.hpp"

#include <upsweep_sim/launch.hpp>

#include <fmt/core.h>

#include <map>
#include <utility>

#include "check/checked_launch.hpp"
#include "host/repeats.hpp"
#include "host/streams.hpp"
#include "runtime/allocations.hpp"
#include "runtime/fail.hpp"
#include "runtime/lasting.hpp"
#include "runtime/places.hpp"
#include "runtime/records.hpp"
#include "runtime/report.hpp"
#include "runtime/selection.hpp"

namespace upsweep::sim {
namespace detail {
namespace {

// The driver keeps this much of a multiprocessor's shared memory for each block.
constexpr std::size_t reserved_shared_bytes = 1024;

bool needs_opt_in = true;

cudaDeviceProp simulated_device() {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  return device;
}

std::string text_of(dim3 size) { return fmt::format("({}, {}, {})", size.x, size.y, size.z); }
bool differ(dim3 a, dim3 b) { return a.x != b.x || a.y != b.y || a.z != b.z; }

bool fits(dim3 size, const int (&limits)[3]) {
  const auto within = [](unsigned length, int limit) {
    return length >= 1 && length <= static_cast<unsigned>(limit);
  };
  return within(size.x, limits[0]) && within(size.y, limits[1]) && within(size.z, limits[2]);
}

struct refusal {
  cudaError_t error = cudaSuccess;
  std::string why;
};

refusal refusal_of(const kernel_launch& launch, const kernel_needs& needs) {
  const cudaDeviceProp device = simulated_device();
  const auto& [grid, block, cluster] = std::tie(launch.grid, launch.block, launch.cluster);
  if (!fits(grid, device.maxGridSize) || !fits(block, device.maxThreadsDim) ||
      volume(block) > static_cast<unsigned>(device.maxThreadsPerBlock)) {
    return {cudaErrorInvalidConfiguration,
            fmt::format("no GPU runs {} blocks of {} threads", text_of(grid), text_of(block))};
  }
  if (volume(block) > needs.most_threads)
    return {cudaErrorInvalidValue, exceeds_bounds(launch, needs.most_threads)};
  if (needs.block.x != 0 && differ(block, needs.block))
    return {cudaErrorInvalidValue, fmt::format("it needs blocks of {} threads", text_of(needs.block))};
  if (launch.shared_bytes > device.sharedMemPerBlockOptin) {
    return {cudaErrorInvalidValue,
            fmt::format("{} bytes of shared memory are more than a block can have", launch.shared_bytes)};
  }
  if (const std::size_t most = most_dynamic_shared_bytes(launch.kernel, needs); launch.shared_bytes > most) {
    return {cudaErrorInvalidValue,
            fmt::format("it may have {} bytes of dynamic shared memory, and not {}: raise "
                        "cudaFuncAttributeMaxDynamicSharedMemorySize with cudaFuncSetAttribute",
                        most, launch.shared_bytes)};
  }
  if (volume(cluster) == 0 || volume(cluster) > (permissions_of(launch.kernel).large_clusters ? 16 : 8) ||
      grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0 ||
      (needs.cluster.x != 0 && differ(cluster, needs.cluster))) {
    return {cudaErrorInvalidClusterSize,
            fmt::format("{} blocks cannot run in clusters of {}", text_of(grid), text_of(cluster))};
  }
  const std::uint64_t room = resident_blocks(launch, needs);
  if (launch.is_cooperative && volume(grid) > room) {
    return {cudaErrorCooperativeLaunchTooLarge,
            fmt::format("the device holds {} of its {} blocks at once; --resident makes room for more", room,
                        volume(grid))};
  }
  return {};
}

// Launches differ from each other, yet a test that sets a seed gets the same schedules wherever it runs.
std::uint64_t next_schedule(std::uint64_t seed) {
  static std::uint64_t last_seed = 0;
  static std::uint64_t launches = 0;
  if (seed != last_seed) launches = 0;
  last_seed = seed;
  return seed + (launches++ << 32);
}

// What a launch would have written if it had not been stopped is no news either.
void excuse_unseen_writes(const outcome& result, bool was_checked) {
  if (!result.is_complete) {
    for (allocation* live : live_allocations()) mark_written(*live, 0, live->bytes);
  } else if (!was_checked && result.used) {
    for (const allocation_use& use : *result.used) use.of->has_unchecked_writes |= use.is_written;
  } else if (!was_checked && is_checked()) {
    for (allocation* live : live_allocations()) live->has_unchecked_writes = true;
  }
}

cudaError_t execute(const kernel_launch& launch, operation& done) {
  settings chosen = current_settings();
  chosen.lanes = lanes();
  sites().forget_if_crowded();
  const std::uint64_t seed = next_schedule(chosen.seed);
  const bool checks = is_checked() && selects_launch(launch.kernel);
  if (checks) done = {"kernel " + short_kernel_name(launch.kernel), launch.kernel, launch.host_calls, {}};
  // upsweep-check may have to end the program in the middle of a launch.
  if (is_under_upsweep_check()) std::fflush(stdout);
  outcome result =
      checks ? run_checked(launch, chosen, seed, done.touched) : run_unchecked(launch, chosen, seed);
  if (!result.refusal.empty()) {
    report_refused_launch(launch, result.refusal);
    return cudaErrorInvalidValue;
  }
  std::fwrite(result.printed.data(), 1, result.printed.size(), stdout);
  if (!result.is_out_of_time) record_launch(launch, checks, result.counted);
  result.findings.insert(result.findings.begin(), result.passed.begin(), result.passed.end());
  if (!result.findings.empty()) report(result.findings, launch);
  if (result.is_out_of_time) end_program(out_of_time);
  if (!result.failure.empty()) fail(program_failed, result.failure);
  excuse_unseen_writes(result, checks);
  if (checks && !checks_every_launch()) remember_checked(launch, result);
  for (void* start : result.freed) release(start);
  lasting<cost>() = std::move(result.counted);
  return cudaSuccess;
}

}  // namespace

bool allow_all_shared_memory() { return needs_opt_in = false; }

kernel_permissions& permissions_of(const void* kernel) {
  return lasting<std::map<std::pair<const void*, int>, kernel_permissions>>()[{kernel, current_device()}];
}

std::size_t most_dynamic_shared_bytes(const void* kernel, const kernel_needs& needs) {
  const cudaDeviceProp device = simulated_device();
  const std::size_t usual = needs_opt_in ? device.sharedMemPerBlock : device.sharedMemPerBlockOptin;
  return permissions_of(kernel).dynamic_shared_bytes.value_or(usual -
                                                              std::min(usual, needs.static_shared_bytes));
}

cudaError_t allow_shared_bytes(const void* kernel, int bytes, std::size_t static_bytes) {
  const auto lock = lock_device();
  if (bytes < 0 || bytes + static_bytes > simulated_device().sharedMemPerBlockOptin)
    return failure(cudaErrorInvalidValue);
  permissions_of(kernel).dynamic_shared_bytes = bytes;
  return cudaSuccess;
}

int blocks_per_multiprocessor(const kernel_needs& needs, std::uint64_t threads,
                              std::size_t dynamic_shared_bytes) {
  const cudaDeviceProp device = simulated_device();
  if (threads == 0 || threads > needs.most_threads) return 0;
  const std::uint64_t warps = (threads + device.warpSize - 1) / device.warpSize;
  return static_cast<int>(std::min<std::uint64_t>(
      {static_cast<std::uint64_t>(device.maxBlocksPerMultiProcessor),
       device.maxThreadsPerMultiProcessor / device.warpSize / warps,
       device.sharedMemPerMultiprocessor /
           (needs.static_shared_bytes + dynamic_shared_bytes + reserved_shared_bytes)}));
}

std::uint64_t resident_blocks(const kernel_launch& launch, const kernel_needs& needs) {
  return static_cast<std::uint64_t>(simulated_device().multiProcessorCount) *
         blocks_per_multiprocessor(needs, volume(launch.block), launch.shared_bytes);
}

std::string exceeds_bounds(const kernel_launch& launch, std::uint64_t most_threads) {
  return fmt::format("its __launch_bounds__ allow {} threads in a block, and not {}", most_threads,
                     volume(launch.block));
}

cudaError_t prepare_launch(kernel_launch launch, const kernel_needs& needs, action& prepared) {
  const auto lock = lock_device();
  launch.host_calls = host_calls();
  launch.device = current_device();
  if (const refusal refused = refusal_of(launch, needs); refused.error != cudaSuccess) {
    report_refused_launch(launch, refused.why);
    return failure(refused.error);
  }
  prepared = [launch = std::move(launch)](past& before) {
    cudaError_t error = cudaSuccess;
    perform(before, [&](operation& done) { error = execute(launch, done); });
    return error;
  };
  return cudaSuccess;
}

cudaError_t enqueue_launch(kernel_launch launch, cudaStream_t stream, const kernel_needs& needs) {
  const auto lock = lock_device();
  const auto refuse = [kernel = launch.kernel](cudaError_t error, const std::string& why) {
    kernel_launch call = host_call();
    call.kernel = kernel;
    report_refused_launch(call, why);
    return failure(error);
  };
  if (device_of(stream) != current_device()) {
    return refuse(cudaErrorInvalidResourceHandle,
                  fmt::format("the stream is of device {}, but the thread is on device {}", device_of(stream),
                              current_device()));
  }
  action prepared;
  if (const cudaError_t error = prepare_launch(std::move(launch), needs, prepared)) return error;
  const cudaError_t error = submit(stream, std::move(prepared));
  if (error != cudaErrorStreamCaptureImplicit) return error;
  return refuse(error, "the legacy stream cannot be used while a blocking stream is being captured");
}

}  // namespace detail

cost last_launch_cost() {
  const auto lock = detail::lock_device();
  return detail::lasting<cost>();
}

}  // namespace upsweep::sim
