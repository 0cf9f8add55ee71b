// Takes a launch from the host to the scheduler, and its outcome back.
#include <upsweep_sim/launch.hpp>

#include <fmt/core.h>

#include <utility>

#include "check/checked_launch.hpp"
#include "runtime/fail.hpp"
#include "runtime/host_state.hpp"
#include "runtime/report.hpp"
#include "runtime/scheduler.hpp"

namespace upsweep::sim {
namespace detail {
namespace {

bool built_with_checks = false;

cost& latest_cost() {
  static auto& latest = *new cost;
  return latest;
}

// A closure with its own copy of the bytes.
struct kept_closure {
  kept_closure() = default;
  explicit kept_closure(const closure& from)
      : body(from),
        bytes(static_cast<const char*>(from.bytes), static_cast<const char*>(from.bytes) + from.size) {}
  [[nodiscard]] closure get() const {
    return {body.run, bytes.data(), body.size, body.kernel, body.is_entered};
  }

  closure body{};
  std::vector<char> bytes;
};

thread_local kept_closure held;

bool fits(dim3 size, const int (&limits)[3]) {
  const auto within = [](unsigned length, int limit) {
    return length >= 1 && length <= static_cast<unsigned>(limit);
  };
  return within(size.x, limits[0]) && within(size.y, limits[1]) && within(size.z, limits[2]);
}

// Launches differ from each other, yet a test that sets a seed gets the same schedules wherever it runs.
std::uint64_t next_schedule(std::uint64_t seed) {
  static std::uint64_t last_seed = 0;
  static std::uint64_t launches = 0;
  if (seed != last_seed) launches = 0;
  last_seed = seed;
  return seed + (launches++ << 32);
}

void execute(const kernel_launch& launch) {
  settings chosen = current_settings();
  chosen.lanes = lanes();
  sites().forget_if_crowded();
  const std::uint64_t seed = next_schedule(chosen.seed);
  outcome result =
      is_checked() ? run_checked(launch, chosen, seed) : run_launch(launch, chosen, seed, nullptr);
  std::fwrite(result.printed.data(), 1, result.printed.size(), stdout);
  if (!result.findings.empty()) report(result.findings, launch);
  if (!result.failure.empty()) fail(program_failed, result.failure);
  report_launch(launch, result.counted);
  latest_cost() = std::move(result.counted);
}

}  // namespace

// Called before main by each file that is built with the checks.
extern "C" void upsweep_sim_enable_checks() { built_with_checks = true; }

bool is_checked() { return built_with_checks && !current_settings().unchecked; }
bool starts_thread() { return running && !std::exchange(running->has_entered, true); }

cudaError_t enqueue_kernel(const closure& body, dim3 grid, dim3 block, std::size_t shared_bytes,
                           cudaStream_t stream) {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  if (running) refuse_at(__builtin_return_address(0), "a launch from a kernel");
  const auto lock = lock_device();
  kernel_launch launch{body, grid, block, shared_bytes, host_calls(), current_device()};
  if (device_of(stream) != launch.device) {
    report_refused_launch(launch, fmt::format("the stream is of device {}, but the thread is on device {}",
                                              device_of(stream), launch.device));
    return failure(cudaErrorInvalidResourceHandle);
  }
  if (!fits(grid, device.maxGridSize) || !fits(block, device.maxThreadsDim) ||
      block.x * block.y * block.z > static_cast<unsigned>(device.maxThreadsPerBlock)) {
    report_refused_launch(launch, fmt::format("no GPU runs ({}, {}, {}) blocks of ({}, {}, {}) threads",
                                              grid.x, grid.y, grid.z, block.x, block.y, block.z));
    return failure(cudaErrorInvalidConfiguration);
  }
  if (shared_bytes > device.sharedMemPerBlockOptin) {
    report_refused_launch(
        launch, fmt::format("{} bytes of shared memory are more than a block can have", shared_bytes));
    return failure(cudaErrorInvalidValue);
  }
  return submit(stream, [launch = std::move(launch), kept = kept_closure(body)]() mutable {
    launch.body = kept.get();
    execute(launch);
  });
}

void hold_kernel(const closure& body) {
  if (running) return;
  held = kept_closure(body);
  held.body.kernel = static_cast<const char*>(__builtin_return_address(0)) - 1;
}

void start_kernel(dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream) {
  if (running) refuse_at(__builtin_return_address(0), "a launch from a kernel");
  const kept_closure taken = std::exchange(held, {});
  if (!taken.body.run)
    fail(wrong_call, "<<<>>> was used on a function that is not a __global__ function in a .cu file");
  enqueue_kernel(taken.get(), grid, block, shared_bytes, stream);
}

}  // namespace detail

cost last_launch_cost() {
  const auto lock = detail::lock_device();
  return detail::latest_cost();
}

void count_operation() {
  if (detail::running) detail::active->meter.operation(*detail::running);
}

}  // namespace upsweep::sim
