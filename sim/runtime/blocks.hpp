// The blocks' storage, which outlives launches because shared memory is costly to make.
#pragma once

#include "runtime/machine.hpp"

namespace upsweep::sim::detail {

// With all its threads ready to start. `run` numbers the runs of the scheduler.
block& take_block(const kernel_launch& launch, uint3 index, int lanes, std::uint64_t run);
void give_back_block(block& done);

}  // namespace upsweep::sim::detail
