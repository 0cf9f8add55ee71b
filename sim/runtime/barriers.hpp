// The barriers of a block, and that of a cluster. Like a GPU's, a block's count whole warps.
#pragma once

#include "runtime/machine.hpp"

namespace upsweep::sim::detail {

// By default, __syncthreads.
struct barrier_call {
  site where;
  lane_set ayes = 0;
  int id = 0;
  int threads = 0;  // 0 for all that live
  bool waits = true;
  bool is_one_call = true;  // every thread must make this very call
};

// Lanes that wait become ready when the barrier opens, and their warp then has the count of the votes.
void arrive_at_barrier(warp& owner, lane_set lanes, const barrier_call& call);
// An exit may be all that a barrier was waiting for.
void release_barriers_after_exit(warp& owner);

void arrive_at_cluster_barrier(warp& owner, lane_set lanes);
// False until every live thread of the cluster has arrived.
bool pass_cluster_barrier(warp& owner, lane_set lanes);

}  // namespace upsweep::sim::detail
