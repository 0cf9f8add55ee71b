// Shared memory. `__shared__` means `thread_local`, and each resident block borrows the thread-local storage
// of an OS thread that sleeps for ever. So all blocks run on the launching thread, and changing blocks
// costs one write of the thread pointer, however busy the machine is.
#pragma once

#include "runtime/machine.hpp"

namespace upsweep::sim::detail {

struct borrowed_storage {
  void* thread_pointer = nullptr;
  shared_memory shared;  // the program's thread-local segment
};

borrowed_storage borrow_storage();

void* thread_pointer();
void set_thread_pointer(void* pointer);

}  // namespace upsweep::sim::detail
