// On the source route each GPU thread is a fiber, which runs code that GCC has built.
#pragma once

#include "runtime/machine.hpp"
#include "source/stacks.hpp"

namespace upsweep::sim::detail {

// Null on the host. A host thread never sees another's kernel: this lives in the blocks' borrowed storage.
inline thread_local thread* running = nullptr;

// What the running thread has done since it was resumed.
struct stint {
  int accesses;
  bool just_wrote;
};
inline stint this_run;

inline bool is_local(const thread& self, const volatile void* address) {
  return static_cast<std::size_t>(self.stack - static_cast<const volatile char*>(address)) <= stack_bytes;
}

// The running thread, which notes that it has reached the code at `return_address`.
thread& arrive(const void* return_address);
// Suspends the running thread until something makes it ready.
void suspend();
// Lets other threads run.
void rest_if(bool spins);
// Ends the program, because the code at this return address uses something that the simulator lacks.
[[noreturn]] void refuse_at(const void* code, const char* construct);

}  // namespace upsweep::sim::detail
