#include "source/fibers.hpp"

#include <boost/context/detail/fcontext.hpp>

#include <cstring>
#include <string_view>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/lasting.hpp"
#include "runtime/route.hpp"
#include "runtime/scheduler.hpp"
#include "source/borrowed_storage.hpp"
#include "source/signals.hpp"

// The writable side of threadIdx and its kin.
extern "C" {
uint3 upsweep_sim_thread_index, upsweep_sim_block_index, upsweep_sim_block_size, upsweep_sim_grid_size;
int upsweep_sim_warp_size = 32;
}

namespace upsweep::sim::detail {
namespace {

// Boost's fiber class unwinds a stack that is dropped, and a stopped kernel must not run any further.
namespace fibers = boost::context::detail;

fibers::fcontext_t scheduler_context = nullptr;
void* host_thread_pointer = nullptr;

struct route_state {
  std::vector<void*> thread_pointers;  // by slot
  std::optional<signal_guard> guard;
};

void thread_main(fibers::transfer_t from) {
  scheduler_context = from.fctx;
  const kernel_launch& launch = active->launch;
  void* arguments = __builtin_alloca_with_align(launch.arguments.size(), 1024);
  std::memcpy(arguments, launch.arguments.data(), launch.arguments.size());
  running->has_entered = launch.is_entered;
  launch.run(arguments);
  running->in_warp->live &= ~lane_bit(running->lane);
  suspend();
}

void start_fiber(thread& fresh) {
  fresh.stack = take_stack();
  fresh.context = fibers::make_fcontext(fresh.stack, stack_bytes, thread_main);
  fresh.asked = {};
  fresh.polls = fresh.states = {};
  fresh.last_update = nullptr;
  fresh.copies.clear();
  fresh.calls = no_site;
  fresh.spun = false;
  fresh.course = {};
  fresh.clock_reads = 0;
  fresh.clock = {};
}

}  // namespace

thread& arrive(const void* return_address) {
  if (!running) fail(program_failed, "host code called a function that only a kernel may call");
  running->where = sites().intern(running->calls, return_address);
  return *running;
}

void suspend() { scheduler_context = fibers::jump_fcontext(scheduler_context, nullptr).fctx; }

void rest_if(bool spins) {
  active->rest(*running->in_warp, lane_bit(running->lane), spins);
  suspend();
}

namespace route {

const char* const name = "source";
const bool counts_operations = true;

void begin_run() {
  host_thread_pointer = thread_pointer();
  upsweep_sim_block_size = active->launch.block;
  upsweep_sim_grid_size = active->launch.grid;
  upsweep_sim_warp_size = active->chosen.lanes;
  lasting<route_state>().guard.emplace();
}

void end_run() {
  set_thread_pointer(host_thread_pointer);
  lasting<route_state>().guard.reset();
}

void start_block(block& fresh) {
  if (fresh.shared.start) return;
  // A new slot starts an OS thread, which only a real thread may do.
  set_thread_pointer(host_thread_pointer);
  const borrowed_storage storage = borrow_storage();
  auto& pointers = lasting<route_state>().thread_pointers;
  pointers.resize(std::max<std::size_t>(pointers.size(), fresh.slot + 1));
  pointers[fresh.slot] = storage.thread_pointer;
  fresh.shared = storage.shared;
}

void end_block(block& ended) {
  if (ended.live == 0) return;
  for (thread& member : ended.threads) {
    if (member.stack) give_back_stack(std::exchange(member.stack, nullptr));
  }
}

void enter_block(const block& current) {
  upsweep_sim_block_index = current.index;
  set_thread_pointer(lasting<route_state>().thread_pointers[current.slot]);
}

// Never inlined: the compiler must not carry a thread-local address across a change of thread pointer.
[[gnu::noinline]] lane_set run_lanes(warp& owner, int lane) {
  thread& next = owner.lanes[lane];
  owner.ready &= ~lane_bit(lane);
  if (!next.stack) start_fiber(next);
  upsweep_sim_thread_index = next.index;
  this_run = {};
  running = &next;
  next.context = fibers::jump_fcontext(next.context, nullptr).fctx;
  running = nullptr;
  if (!(owner.live & lane_bit(lane))) give_back_stack(std::exchange(next.stack, nullptr));
  return lane_bit(lane);
}

void abandon_lanes() {
  if (running) suspend();
}

// A suspended thread's registers lie on its stack.
std::size_t state_of(const thread& suspended) {
  const char* bottom = static_cast<const char*>(suspended.context);
  return std::hash<std::string_view>{}({bottom, static_cast<std::size_t>(suspended.stack - bottom)});
}

}  // namespace route
}  // namespace upsweep::sim::detail
