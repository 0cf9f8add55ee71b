#include "runtime/async_copies.hpp"

#include <cstring>

#include "check/checker.hpp"
#include "runtime/scheduler.hpp"

namespace upsweep::sim::detail {

void start_copy(const thread& self, const pending_copy& copy, std::size_t source_bytes) {
  checker* checks = active->checks;
  if (checks) {
    if (source_bytes > 0) checks->access(self, {copy.from, source_bytes, copy.where, false});
    checks->access(self, {copy.to, copy.bytes, copy.where, true, strength::plain, /*is_aggregate=*/true});
  }
  std::memmove(copy.to, copy.from, source_bytes);
  std::memset(copy.to + source_bytes, 0, copy.bytes - source_bytes);
  if (checks && !copy.leaves_shared) checks->copy_started(self, copy);
}

void finish_copy(const thread& waiter, const pending_copy& copy) {
  if (!active->checks) return;
  if (!copy.leaves_shared) return active->checks->copy_landed(waiter, copy);
  active->checks->access(waiter, {copy.from, copy.bytes, copy.where, false});
}

void commit_copies(thread& self, bool leave_shared) {
  for (pending_copy& copy : self.copies) copy.age += copy.leaves_shared == leave_shared;
}

void finish_copies(thread& self, bool leave_shared, int groups) {
  const auto is_over = [&](const pending_copy& copy) {
    return copy.leaves_shared == leave_shared && copy.age > groups;
  };
  for (const pending_copy& copy : self.copies) {
    if (is_over(copy)) finish_copy(self, copy);
  }
  self.copies.erase(std::remove_if(self.copies.begin(), self.copies.end(), is_over), self.copies.end());
}

}  // namespace upsweep::sim::detail
