// Atomic and volatile accesses, by a thread whose `where` is the access.
// These are where threads signal to each other, so the route lets others run after each.
#pragma once

#include <string>

#include "check/access.hpp"

namespace upsweep::sim::detail {

// For an atomic store or a volatile access, which is the caller's and follows at once.
// A read returns whether the thread spins.
bool before_flag_read(thread& self, void* address, std::size_t bytes, strength kind);
void before_flag_write(thread& self, void* address, std::size_t bytes, strength kind);

// No other thread may run between these two. The second returns whether the thread spins.
std::uint64_t begin_update_by(thread& self, void* address, std::size_t bytes, strength kind);
bool end_update_by(thread& self, void* address, std::size_t bytes, std::uint64_t bits);

// `what` is such as "a value", and `place` such as "a local variable".
void report_misaligned(const thread& self, const std::string& place, std::size_t alignment, const char* what);
void check_alignment(const thread& self, const void* address, std::size_t alignment, const char* what);

}  // namespace upsweep::sim::detail
