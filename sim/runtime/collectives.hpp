// Warp collectives: who waits for whom, and what each gets.
#pragma once

#include "runtime/machine.hpp"

namespace upsweep::sim::detail {

// The thread waits for the lanes of the mask. When it is ready again, `asked.result` is its result.
// `source` is a hardware lane, and matters only to shuffles.
void join_collective(thread& self, collective kind, lane_set mask, std::uint64_t word, int source);
// The same among the lanes that arrive together.
void join_converged(thread& self, collective kind, std::uint64_t word, int source);
// These two serve lanes that have all met at one call, so that none had to wait. The first takes no shuffle.
void give_results(warp& owner, lane_set group, collective kind);
void note_collective(warp& owner, lane_set group, collective kind);
// Of lanes that have taken one path, those that __activemask gives.
lane_set lanes_that_stay_together(const warp& owner, lane_set group);

// An exit may be all that a collective was waiting for.
void complete_collectives_after_exit(warp& owner);
// With no lane ready, those that have arrived somewhere together are all that will.
void on_warp_at_rest(warp& resting);

}  // namespace upsweep::sim::detail
