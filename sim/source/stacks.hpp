// Stacks for the fibers that stand for GPU threads: roomy, but touched only as they are used.
#pragma once

#include <cstddef>

namespace upsweep::sim::detail {

// CUDA's limit on a thread's local memory.
inline constexpr std::size_t stack_bytes = std::size_t{512} << 10;

// A stack is known by its top. The last one given back is the next one taken, while it is still in cache.
char* take_stack();
void give_back_stack(char* top);

}  // namespace upsweep::sim::detail
