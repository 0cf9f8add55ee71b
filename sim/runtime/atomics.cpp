#include "runtime/atomics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "check/checker.hpp"
#include "runtime/scheduler.hpp"
#include "runtime/stacks.hpp"

namespace upsweep::sim {
namespace detail {
namespace {

// The update between `begin_update` and `end_update`.
struct {
  strength kind;
  bool read_stand_in;
} open_update;

char* bytes_at(const volatile void* address) { return static_cast<char*>(const_cast<void*>(address)); }

std::uint64_t read_bits(const volatile void* address, std::size_t bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes_at(address), std::min(bytes, sizeof bits));
  return bits;
}

// Null where there is nothing to check.
checker* checks_for(const thread& self, const volatile void* address) {
  return is_local(self, bytes_at(address)) ? nullptr : active->checks;
}

// Returns whether the value is a stand-in.
bool check_flag_read(thread& self, const volatile void* address, std::size_t bytes, strength kind) {
  checker* checks = checks_for(self, address);
  if (!checks) return false;
  stop_if_misaligned(self, address, std::min<std::size_t>(bytes, 8),
                     kind == strength::is_volatile ? "a value" : "an atomic");
  checks->flag_read(self, bytes_at(address));
  return checks->access(self, {bytes_at(address), bytes, self.where, false, kind});
}

}  // namespace

void stop_if_misaligned(const thread& self, const volatile void* address, std::size_t alignment,
                        const char* what) {
  if (reinterpret_cast<std::uintptr_t>(address) % alignment == 0) return;
  const std::string place = is_local(self, bytes_at(address))
                                ? "a local variable"
                                : active->checks->memory.describe(bytes_at(address), *self.in_block);
  finding found = finding_by(self, fault::misaligned, self.where,
                             fmt::format("thread {} uses {} at {}, which is not aligned to {} bytes",
                                         self.rank, what, place, alignment));
  found.help = "start at an aligned offset, declare the array with alignas, or move the items one at a time";
  active->stop(std::move(found));
}

void fence_by(thread& self, scope reach) {
  if (active->checks) active->checks->fence(self, reach);
  active->rest_if(false);
}

std::uint64_t load_by(thread& self, const volatile void* address, int bytes) {
  check_flag_read(self, address, bytes, strength::atomic);
  const std::uint64_t bits = read_bits(address, bytes);
  active->rest_if(active->polled(address, bits));
  return bits;
}

void store_by(thread& self, volatile void* address, int bytes, std::uint64_t bits) {
  if (checker* checks = checks_for(self, address)) {
    stop_if_misaligned(self, address, bytes, "an atomic");
    checks->access(self, {bytes_at(address), static_cast<std::size_t>(bytes), self.where, true,
                          strength::atomic, false, /*is_result=*/false});
    checks->flag_written(self, bytes_at(address), /*is_update=*/false, true);
  }
  std::memcpy(bytes_at(address), &bits, bytes);
  active->yield_after_signal();
}

std::uint64_t begin_update_by(thread& self, volatile void* address, int bytes, scope reach) {
  const strength kind = reach == scope::block ? strength::block_atomic : strength::atomic;
  open_update = {kind, check_flag_read(self, address, bytes, kind)};
  return read_bits(address, bytes);
}

void end_update(volatile void* address, int bytes, std::uint64_t bits) {
  if (!running) return void(std::memcpy(bytes_at(address), &bits, bytes));
  thread& self = *running;
  // The schedule must not depend on a stand-in's value.
  const bool changed = open_update.read_stand_in || read_bits(address, bytes) != bits;
  if (checker* checks = checks_for(self, address)) {
    checks->access(self,
                   {bytes_at(address), static_cast<std::size_t>(bytes), self.where, true, open_update.kind});
    checks->flag_written(self, bytes_at(address), /*is_update=*/true, changed);
  }
  std::memcpy(bytes_at(address), &bits, bytes);
  // An update that changes nothing, such as a failed compare-and-swap, is a poll.
  if (!changed) return active->rest_if(active->polled(address, bits));
  // Counting one's own spins in memory is no progress.
  if (std::exchange(self.last_update, address) != address) active->note_progress();
  active->yield_after_signal();
}

void before_volatile_access(thread& self, void* address, std::size_t bytes, bool writes) {
  if (!writes) {
    // The value is known only after the wait, so a spin rests at its next read.
    active->rest_if(std::exchange(self.spun, false));
    check_flag_read(self, address, bytes, strength::is_volatile);
    self.spun = active->polled(address, read_bits(address, bytes));
    return;
  }
  active->yield_after_signal();
  if (!active->checks) return;
  active->checks->access(self, {bytes_at(address), bytes, self.where, true, strength::is_volatile});
  active->checks->flag_written(self, address, /*is_update=*/false, true);
}

// A function for both sides is compiled once, as for the device, so the host may get here too.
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
  return running ? begin_update_by(arrive(__builtin_return_address(0)), address, bytes, reach)
                 : read_bits(address, bytes);
}

}  // namespace detail

// The copy may land at any time until the wait, so it counts as a write at both ends.
void copy_async(void* shared, const void* global, std::size_t bytes) {
  using namespace detail;
  thread& self = arrive(__builtin_return_address(0));
  self.copies.push_back({shared, global, bytes, self.where});
  if (!active->checks) return;
  stop_if_misaligned(self, shared, bytes, "an asynchronous copy");
  stop_if_misaligned(self, global, bytes, "an asynchronous copy");
  active->checks->access(self, {bytes_at(global), bytes, self.where, false});
  active->checks->access(self, {bytes_at(shared), bytes, self.where, true});
  active->checks->forget(self, bytes_at(shared), bytes);
}

void wait_for_copies() {
  using namespace detail;
  thread& self = arrive(__builtin_return_address(0));
  for (const pending_copy& copy : self.copies) {
    if (active->checks) {
      active->checks->access(self, {bytes_at(copy.from), copy.bytes, copy.where, false});
      active->checks->access(self, {bytes_at(copy.to), copy.bytes, copy.where, true});
    }
    std::memcpy(copy.to, copy.from, copy.bytes);
  }
  self.copies.clear();
}

}  // namespace upsweep::sim
