// Runs a launch under the checks, as many times as it takes to judge it.
#pragma once

#include "check/footprint.hpp"
#include "runtime/scheduler.hpp"

namespace upsweep::sim::detail {

// Memory is left as one run leaves it.
outcome run_checked(const kernel_launch& launch, const settings& chosen, std::uint64_t seed,
                    footprint& touched);

}  // namespace upsweep::sim::detail
