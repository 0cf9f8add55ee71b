// Asynchronous copies to and from shared memory. The bytes move at once, but until the wait the checks take
// any use of them for a race.
#pragma once

#include "runtime/machine.hpp"

namespace upsweep::sim::detail {

// Past `source_bytes`, the target is filled with zeros.
void start_copy(const thread& self, const pending_copy& copy, std::size_t source_bytes);
// `waiter` learns that the copy is over.
void finish_copy(const thread& waiter, const pending_copy& copy);

// These two apply to the thread's own copies in one direction.
void commit_copies(thread& self, bool leave_shared);
// Leaves those that are in no committed group, and those in the last `groups` groups. With -1, leaves none.
void finish_copies(thread& self, bool leave_shared, int groups);

}  // namespace upsweep::sim::detail
