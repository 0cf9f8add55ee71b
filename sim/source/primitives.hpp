// Atomic and volatile accesses and fences, by a fiber that has arrived at them. Each lets others run.
#pragma once

#include "runtime/machine.hpp"

namespace upsweep::sim::detail {

std::uint64_t load_by(thread& self, const volatile void* address, int bytes);
void store_by(thread& self, volatile void* address, int bytes, std::uint64_t bits);
// `end_update` follows.
std::uint64_t start_update(thread& self, volatile void* address, int bytes, scope reach);
void fence_by(thread& self, scope reach);
// The access itself is the caller's, and follows at once.
void before_volatile_access(thread& self, void* address, std::size_t bytes, bool writes);

void require_alignment(const thread& self, const volatile void* address, std::size_t alignment,
                       const char* what);

}  // namespace upsweep::sim::detail
