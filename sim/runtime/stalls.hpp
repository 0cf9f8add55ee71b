// Puts into words why threads cannot go on.
#pragma once

#include "runtime/finding.hpp"

namespace upsweep::sim::detail {

// Lanes that wait in a collective whose mask leaves them out.
finding explain_stray_lanes(const warp& owner, lane_set strays);
finding explain_shuffle_width(const thread& caller, int width);
// For a block in which no thread is ready or spinning.
finding explain_stuck_block(const block& stuck);
finding explain_divergent_barrier(const thread& one, const thread& other);
finding explain_deadlock(const block& idle, const std::vector<block*>& resident, std::uint64_t unstarted,
                         bool unfair);

}  // namespace upsweep::sim::detail
