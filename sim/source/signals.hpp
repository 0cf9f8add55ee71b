// Catches what a kernel does that only the operating system sees: a wild access, a division by zero, and
// a loop that touches no memory.
#pragma once

#include <csignal>
#include <ctime>

namespace upsweep::sim::detail {

// In force while it lives, on the thread that made it.
class signal_guard {
 public:
  signal_guard();
  signal_guard(const signal_guard&) = delete;
  signal_guard& operator=(const signal_guard&) = delete;
  ~signal_guard();

 private:
  stack_t old_stack_{};
  timer_t timer_{};
};

}  // namespace upsweep::sim::detail
