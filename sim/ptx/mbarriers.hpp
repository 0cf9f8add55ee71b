// The mbarriers on which threads wait for asynchronous copies and for each other.
#pragma once

#include "ptx/builder.hpp"
#include "runtime/async_copies.hpp"

namespace upsweep::sim::ptx {

// Returns the state from before.
u64 change_barrier(thread& self, char* at, u32 arrivals, s64 bytes, bool drops = false);
// The copy lands when a thread sees that the barrier's present phase is over.
void track_copy(const char* barrier, const pending_copy& copy);

void lower_mbarrier(builder& b);

}  // namespace upsweep::sim::ptx
