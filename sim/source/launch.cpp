// Turns the source route's closures into launches.
#include <upsweep_sim/launch.hpp>

#include <unwind.h>

#include <utility>

#include "host/host_state.hpp"
#include "host/launch.hpp"
#include "runtime/fail.hpp"
#include "runtime/scheduler.hpp"
#include "source/fibers.hpp"

namespace upsweep::sim::detail {
namespace {

thread_local kernel_launch held;

kernel_launch launch_of(const closure& body) {
  kernel_launch launch;
  launch.kernel = body.kernel;
  launch.arguments.assign(static_cast<const char*>(body.bytes),
                          static_cast<const char*>(body.bytes) + body.size);
  launch.run = body.run;
  launch.is_entered = body.is_entered;
  return launch;
}

cudaError_t enqueue(kernel_launch launch, dim3 grid, dim3 block, std::size_t shared_bytes,
                    cudaStream_t stream) {
  launch.grid = grid;
  launch.block = block;
  launch.shared_bytes = shared_bytes;
  return enqueue_launch(std::move(launch), stream);
}

}  // namespace

// Called before main by each file that is built with the checks.
extern "C" void upsweep_sim_enable_checks() { enable_checks(); }

bool starts_thread() { return running && !std::exchange(running->has_entered, true); }

// The bound is an expression of the kernel's own, so its first thread is the first to know it.
void bound_threads(unsigned most) {
  if (volume(active->launch.block) <= most) return;
  active->result.refusal = exceeds_bounds(active->launch, most);
  active->stop({});
}

cudaError_t enqueue_kernel(const closure& body, dim3 grid, dim3 block, std::size_t shared_bytes,
                           cudaStream_t stream) {
  if (running) refuse_at(__builtin_return_address(0), "a launch from a kernel");
  return enqueue(launch_of(body), grid, block, shared_bytes, stream);
}

void hold_kernel(const closure& body) {
  if (running) return;
  held = launch_of(body);
  held.kernel = _Unwind_FindEnclosingFunction(__builtin_return_address(0));
}

void start_kernel(dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream) {
  if (running) refuse_at(__builtin_return_address(0), "a launch from a kernel");
  if (!held.run)
    fail(wrong_call, "<<<>>> was used on a function that is not a __global__ function in a .cu file");
  enqueue(std::exchange(held, {}), grid, block, shared_bytes, stream);
}

}  // namespace upsweep::sim::detail
