#include "runtime/atomics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "check/checker.hpp"
#include "runtime/scheduler.hpp"

namespace upsweep::sim::detail {
namespace {

// The update between `begin_update_by` and `end_update_by`.
struct {
  strength kind;
  bool read_stand_in;
} open_update;

std::uint64_t read_bits(const void* address, std::size_t bytes) {
  std::uint64_t bits = 0;
  with_size(bytes,
            [&](auto count) { std::memcpy(&bits, address, std::min<std::size_t>(count, sizeof bits)); });
  return bits;
}

void check_flag_alignment(const thread& self, const void* address, std::size_t bytes, strength kind) {
  check_alignment(self, address, std::min<std::size_t>(bytes, 8),
                  kind == strength::is_volatile ? "a value" : "an atomic");
}

// Returns whether the value is a stand-in.
bool check_flag_read(thread& self, void* address, std::size_t bytes, strength kind) {
  if (!active->checks) return false;
  check_flag_alignment(self, address, bytes, kind);
  active->checks->flag_read(self, address);
  return active->checks->access(self, {static_cast<char*>(address), bytes, self.where, false, kind});
}

}  // namespace

void report_misaligned(const thread& self, const std::string& place, std::size_t alignment,
                       const char* what) {
  finding found = finding_by(self, fault::misaligned, self.where,
                             fmt::format("thread {} uses {} at {}, which is not aligned to {} bytes",
                                         self.rank, what, place, alignment));
  found.help = "start at an aligned offset, declare the array with alignas, or move the items one at a time";
  active->found(std::move(found));
}

void check_alignment(const thread& self, const void* address, std::size_t alignment, const char* what) {
  if ((reinterpret_cast<std::uintptr_t>(address) & (alignment - 1)) == 0) return;
  report_misaligned(self, describe(static_cast<const char*>(address), *self.in_block, active->launch),
                    alignment, what);
}

bool before_flag_read(thread& self, void* address, std::size_t bytes, strength kind) {
  check_flag_read(self, address, bytes, kind);
  return active->polled(self, address, read_bits(address, bytes));
}

void before_flag_write(thread& self, void* address, std::size_t bytes, strength kind) {
  if (!active->checks) return;
  check_flag_alignment(self, address, bytes, kind);
  active->checks->access(self, {static_cast<char*>(address), bytes, self.where, true, kind, false,
                                /*is_result=*/kind == strength::is_volatile});
  active->checks->flag_written(self, address, /*is_update=*/false, true);
}

std::uint64_t begin_update_by(thread& self, void* address, std::size_t bytes, strength kind) {
  open_update = {kind, check_flag_read(self, address, bytes, kind)};
  return read_bits(address, bytes);
}

bool end_update_by(thread& self, void* address, std::size_t bytes, std::uint64_t bits) {
  // The schedule must not depend on a stand-in's value.
  const bool changed = open_update.read_stand_in || read_bits(address, bytes) != bits;
  if (checker* checks = active->checks) {
    checks->access(self, {static_cast<char*>(address), bytes, self.where, true, open_update.kind});
    checks->flag_written(self, address, /*is_update=*/true, changed);
  }
  with_size(bytes,
            [&](auto count) { std::memcpy(address, &bits, std::min<std::size_t>(count, sizeof bits)); });
  // An update that changes nothing, such as a failed compare-and-swap, is a poll.
  if (!changed) return active->polled(self, address, bits);
  // Counting one's own spins in memory is no progress.
  if (std::exchange(self.last_update, address) != address) active->note_progress();
  active->note_signal();
  return false;
}

}  // namespace upsweep::sim::detail
