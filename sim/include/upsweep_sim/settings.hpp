// What a program can tell the simulator, and ask of it.
#pragma once

#include <cstdint>
#include <vector>

namespace upsweep::sim {

// Each starts from the environment variable named beside it, and may be changed between launches.
struct settings {
  int lanes = 32;          // UPSWEEP_SIM_LANES: 32 or 64
  std::uint64_t seed = 1;  // UPSWEEP_SIM_SEED: picks the schedule
  // UPSWEEP_SIM_RESIDENT: the blocks that the device holds at once. With 0 it starts a few, and more
  // (up to 64) whenever all of those wait.
  int resident = 0;
  bool unfair = false;        // UPSWEEP_SIM_UNFAIR: while a block waits, no other runs
  bool out_of_order = false;  // UPSWEEP_SIM_OUT_OF_ORDER: blocks start in a seeded order
  bool unchecked = false;     // UPSWEEP_SIM_UNCHECKED: skip the checks of a program built with them
  int shared_kb = 228;        // UPSWEEP_SIM_SHARED_KB: the shared memory of a multiprocessor
  int devices = 2;            // UPSWEEP_SIM_DEVICES
  bool pools = true;          // UPSWEEP_SIM_POOLS: whether cudaMallocAsync works
};

settings& current_settings();

// The lanes of a hardware warp.
int lanes();

struct cost {
  std::int64_t operations = 0;     // calls of count_operation()
  std::int64_t shuffles = 0;       // one for each group of lanes that shuffles together
  std::int64_t votes = 0;          // ballots, votes, matches and warp reductions, counted likewise
  std::int64_t barriers = 0;       // block barriers, and warp barriers: one for each group that passes one
  std::int64_t warp_barriers = 0;  // how many of `barriers` were a warp's
  // The longest chain of operations in a block. An operation follows those of its own thread, of the
  // lanes that it shuffled from, and of the threads that it met at a barrier.
  std::int64_t depth = 0;
  // For each step between barriers or shuffles that held an operation, the threads that did one, over
  // all blocks.
  std::vector<int> busy_threads;
};

cost last_launch_cost();

// Counts one call of an operator. Outside a kernel it does nothing.
void count_operation();

}  // namespace upsweep::sim
