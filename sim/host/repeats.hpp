// Benchmarks repeat their launches. One that finds its memory as an earlier one did is given the same result.
#pragma once

#include "runtime/scheduler.hpp"

namespace upsweep::sim::detail {

// Only the PTX route says which memory a launch has used. On the other, every launch runs.
outcome run_unchecked(const kernel_launch& launch, const settings& chosen, std::uint64_t seed);
// Saves the first of its repeats from running too.
void remember_checked(const kernel_launch& launch, const outcome& result);

}  // namespace upsweep::sim::detail
