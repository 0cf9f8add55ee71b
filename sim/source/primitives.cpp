// The primitives of upsweep_sim/primitives.hpp, on which the source route's headers rest.
#include "source/primitives.hpp"

#include <cstring>
#include <utility>

#include "check/checker.hpp"
#include "runtime/async_copies.hpp"
#include "runtime/atomics.hpp"
#include "runtime/barriers.hpp"
#include "runtime/collectives.hpp"
#include "runtime/scheduler.hpp"
#include "runtime/stalls.hpp"
#include "source/fibers.hpp"

namespace upsweep::sim {
namespace detail {
namespace {

char* bytes_at(const volatile void* address) { return static_cast<char*>(const_cast<void*>(address)); }

std::uint64_t read_bits(const volatile void* address, int bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes_at(address), bytes);
  return bits;
}

// A function for both sides is compiled once, as for the device, so the host may get here too.
bool is_private(const volatile void* address) { return !running || is_local(*running, address); }

}  // namespace

void require_alignment(const thread& self, const volatile void* address, std::size_t alignment,
                       const char* what) {
  if (!is_local(self, address)) return check_alignment(self, bytes_at(address), alignment, what);
  if (reinterpret_cast<std::uintptr_t>(address) % alignment != 0)
    report_misaligned(self, "a local variable", alignment, what);
}

void fence_by(thread& self, scope reach) {
  if (ordering* order = active_order()) order->fence(self, reach);
  rest_if(false);
}

std::uint64_t load_by(thread& self, const volatile void* address, int bytes) {
  const bool spins =
      !is_private(address) && before_flag_read(self, bytes_at(address), bytes, strength::atomic);
  const std::uint64_t bits = read_bits(address, bytes);
  rest_if(spins);
  return bits;
}

void store_by(thread& self, volatile void* address, int bytes, std::uint64_t bits) {
  if (!is_private(address)) before_flag_write(self, bytes_at(address), bytes, strength::atomic);
  std::memcpy(bytes_at(address), &bits, bytes);
  active->note_signal();
  rest_if(false);
}

std::uint64_t start_update(thread& self, volatile void* address, int bytes, scope reach) {
  if (is_private(address)) return read_bits(address, bytes);
  return begin_update_by(self, bytes_at(address), bytes,
                         reach == scope::block ? strength::block_atomic : strength::atomic);
}

void end_update(volatile void* address, int bytes, std::uint64_t bits) {
  if (is_private(address)) return void(std::memcpy(bytes_at(address), &bits, bytes));
  rest_if(end_update_by(*running, bytes_at(address), bytes, bits));
}

void before_volatile_access(thread& self, void* address, std::size_t bytes, bool writes) {
  if (writes) {
    active->note_signal();
    rest_if(false);
    return before_flag_write(self, address, bytes, strength::is_volatile);
  }
  // The value is known only after the wait, so a spin rests at its next read.
  rest_if(std::exchange(self.spun, false));
  self.spun = before_flag_read(self, address, bytes, strength::is_volatile);
}

void fence(scope reach) {
  if (running) fence_by(arrive(__builtin_return_address(0)), reach);
}

std::uint64_t atomic_load(const volatile void* address, int bytes) {
  return load_by(arrive(__builtin_return_address(0)), address, bytes);
}

void atomic_store(volatile void* address, int bytes, std::uint64_t bits) {
  store_by(arrive(__builtin_return_address(0)), address, bytes, bits);
}

std::uint64_t begin_update(volatile void* address, int bytes, scope reach) {
  return running ? start_update(arrive(__builtin_return_address(0)), address, bytes, reach)
                 : read_bits(address, bytes);
}

std::uint64_t meet(collective kind, std::uint64_t mask, std::uint64_t word, int source) {
  thread& self = arrive(__builtin_return_address(0));
  join_collective(self, kind, mask, word, source);
  suspend();
  return self.asked.result;
}

std::uint64_t meet_converged(collective kind, std::uint64_t word, int source) {
  thread& self = arrive(__builtin_return_address(0));
  join_converged(self, kind, word, source);
  suspend();
  return self.asked.result;
}

void reject_width(int width) {
  const thread& self = arrive(__builtin_return_address(0));
  if (active->checks) active->found(explain_shuffle_width(self, width));
}

int sync_block(barrier kind, bool vote) {
  thread& self = arrive(__builtin_return_address(0));
  warp& owner = *self.in_warp;
  arrive_at_barrier(owner, lane_bit(self.lane), {self.where, vote ? lane_bit(self.lane) : 0});
  suspend();
  return kind == barrier::all   ? owner.ayes == owner.voters
         : kind == barrier::any ? owner.ayes != 0
                                : owner.ayes;
}

}  // namespace detail

void copy_async(void* shared, const void* global, std::size_t bytes) {
  using namespace detail;
  thread& self = arrive(__builtin_return_address(0));
  const pending_copy copy{bytes_at(shared), bytes_at(global), bytes, self.where};
  if (active->checks) {
    require_alignment(self, shared, bytes, "an asynchronous copy");
    require_alignment(self, global, bytes, "an asynchronous copy");
    self.copies.push_back(copy);
  }
  start_copy(self, copy, bytes);
}

void wait_for_copies() { detail::finish_copies(detail::arrive(__builtin_return_address(0)), false, -1); }

void count_operation() {
  if (detail::running) detail::active->meter.operation(*detail::running);
}

}  // namespace upsweep::sim
