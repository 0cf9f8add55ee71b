// What each way of running a kernel supplies: source/ for code that GCC built, and ptx/ for nvcc's.
// A program is linked with one of them. The scheduler, the checks and the reports are the same for both.
#pragma once

#include <string>

#include "check/variables.hpp"
#include "runtime/executable.hpp"
#include "runtime/machine.hpp"

namespace upsweep::sim::detail::route {

// As --via spells it.
extern const char* const name;
// Whether a kernel can call count_operation().
extern const bool counts_operations;

// These bracket each run of the scheduler.
void begin_run();
void end_run();

// Gives the block its shared memory, and puts its threads at the start of the kernel.
void start_block(block& fresh);
// Its threads need not have exited.
void end_block(block& ended);
// Before each turn.
void enter_block(const block& current);

// Runs a ready lane, or other ready lanes of its warp, until they wait or exit. Returns those that ran.
lane_set run_lanes(warp& owner, int lane);
// Inside `run_lanes` this never returns. Elsewhere it does nothing.
void abandon_lanes();
// A hash of all of a suspended thread's state but memory.
std::size_t state_of(const thread& suspended);

// Mangled.
std::string kernel_symbol(const void* kernel);
// The lines of a site's address, inlined calls included, innermost first.
const std::vector<source_line>& lines_at(const void* code);

// Whether the site lies in CUB or Thrust.
bool is_in_cub(site where);

// Those that the running kernel may name, by their offsets in a block's shared memory.
const variable_list& shared_variables();
// Those that lie in no allocation.
const variable_list& global_variables();
image_part part_of_image(const void* address);

}  // namespace upsweep::sim::detail::route
