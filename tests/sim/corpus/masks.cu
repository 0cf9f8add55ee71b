// Collectives whose masks do not match the lanes that call them, and shuffles from lanes that are not there.
#include <cooperative_groups.h>

#include <upsweep/collectives.hpp>

#include "corpus.hpp"

namespace {

template <unsigned Mask>
__global__ void broadcast(arrays a) {
  const int lane = threadIdx.x;
  const int x = __shfl_sync(a.mended ? all_lanes : Mask, a.in[lane], 3);  // fault
  a.out[lane] = (Mask >> lane & 1) != 0 ? x : a.in[lane];
}
constexpr auto broadcast_to_nibbles = broadcast<0x0f0f0f0f>;
constexpr auto broadcast_to_lower_half = broadcast<0x0000ffff>;
constexpr auto broadcast_to_most = broadcast<0xabcdffff>;
constexpr auto broadcast_to_none = broadcast<0>;
FAULTY(broadcast_to_nibbles, "lane-not-in-mask", (), 32, i % 8 < 4 ? 53 : 50 + i);
FAULTY(broadcast_to_lower_half, "lane-not-in-mask", (), 32, i < 16 ? 53 : 50 + i);
FAULTY(broadcast_to_most, "lane-not-in-mask", (), 32, (0xabcdffffU >> i & 1) != 0 ? 53 : 50 + i);
FAULTY(broadcast_to_none, "lane-not-in-mask", (), 32, 50 + i);

__global__ void ballot_mask_used_outside_its_branch(arrays a) {
  const int lane = threadIdx.x;
  const unsigned mask = __ballot_sync(all_lanes, lane < 20);
  if (lane < 20 || !a.mended) a.out[lane] = __any_sync(mask, lane == 7);  // fault
}
FAULTY(ballot_mask_used_outside_its_branch, "lane-not-in-mask", (), 32, i < 20);

__global__ void first_groups_mask_for_every_group(arrays a) {
  const int lane = threadIdx.x;
  const unsigned mask = a.mended ? 0xffU << (lane & 24) : 0xffU;
  a.out[lane] = __shfl_sync(mask, a.in[lane], 0, 8);  // fault
}
FAULTY(first_groups_mask_for_every_group, "lane-not-in-mask", (), 32, 50 + (i & 24));

__global__ void warp_barrier_with_a_count_for_a_mask(arrays a) {
  __syncwarp(a.mended ? all_lanes : 32);  // fault
  a.out[threadIdx.x] = 1;
}
FAULTY(warp_barrier_with_a_count_for_a_mask, "lane-not-in-mask", (), 32, 1);

__global__ void narrow_mask_on_a_wide_warp(arrays a) {
  a.out[threadIdx.x] = __shfl_xor_sync(a.mended ? ~0ULL : all_lanes, a.in[threadIdx.x], 1);  // fault
}
FAULTY(narrow_mask_on_a_wide_warp, "lane-not-in-mask", (1, 64, 0, 0, false, false, 64), 64, 50 + (i ^ 1));

__global__ void groups_of_twelve(arrays a) {
  a.out[threadIdx.x] = __shfl_sync(all_lanes, a.in[threadIdx.x], 0, a.mended ? 16 : 12);  // fault
}
FAULTY(groups_of_twelve, "shuffle-width", (), 32, 50 + (i & 16));

__global__ void full_mask_in_a_branch(arrays a) {
  const int lane = threadIdx.x;
  int x = a.in[lane];
  if (lane < 16) x = __shfl_xor_sync(a.mended ? 0xffff : all_lanes, x, 1);  // fault
  __syncthreads();
  a.out[lane] = x;
}
FAULTY(full_mask_in_a_branch, "mask-mismatch", (), 32, 50 + (i < 16 ? i ^ 1 : i));

__global__ void different_collectives_in_two_branches(arrays a) {
  const int lane = threadIdx.x;
  if (lane % 2 == 0) {
    a.out[lane] = __any_sync(a.mended ? 0x55555555 : all_lanes, lane == 2);  // fault
  } else {
    a.out[lane] = __shfl_sync(a.mended ? 0xaaaaaaaa : all_lanes, lane, 1);
  }
}
FAULTY(different_collectives_in_two_branches, "mask-mismatch", (), 32, 1);

__global__ void overlapping_masks(arrays a) {
  const int lane = threadIdx.x;
  const unsigned mask = lane >= 16 ? 0xffff0000 : a.mended ? 0x0000ffff : 0x0001ffff;
  a.out[lane] = __reduce_add_sync(mask, 1);  // fault
  __syncthreads();
}
FAULTY(overlapping_masks, "mask-mismatch", (), 32, 16);

__global__ void loop_whose_last_turn_is_partial(arrays a) {
  int votes = 0;
  for (int i = threadIdx.x; i < (a.mended ? 128 : 100); i += 32) {
    votes += __popc(__ballot_sync(all_lanes, i < 100));  // fault
  }
  __syncwarp();
  a.out[threadIdx.x] = votes;
}
FAULTY(loop_whose_last_turn_is_partial, "mask-mismatch", (), 32, 100);

__global__ void shuffle_behind_a_short_circuit(arrays a) {
  const int lane = threadIdx.x;
  const int early = a.mended ? __shfl_up_sync(all_lanes, lane, 1) : 0;
  const bool rises = lane > 0 && (a.mended ? early : __shfl_up_sync(all_lanes, lane, 1)) < lane;  // fault
  a.out[lane] = __syncthreads_count(rises);
}
FAULTY(shuffle_behind_a_short_circuit, "mask-mismatch", (), 32, 31);

__global__ void tile_collective_in_a_branch(arrays a) {
  const auto block = cooperative_groups::this_thread_block();
  const auto tile = cooperative_groups::tiled_partition<8>(block);
  if (a.mended || tile.thread_rank() < 4) a.out[threadIdx.x] = tile.shfl(a.in[threadIdx.x], 0);  // fault
  block.sync();
}
FAULTY(tile_collective_in_a_branch, "mask-mismatch", (), 32, 50 + (i & 24));

__global__ void library_scan_by_half_a_warp(arrays a) {
  if (a.mended || threadIdx.x < 16)
    a.out[threadIdx.x] = upsweep::inclusive_scan(upsweep::warp<>{}, 1);  // fault
  __syncthreads();
}
FAULTY(library_scan_by_half_a_warp, "mask-mismatch", (), 32, i + 1);

// One lane for each digit. A cell is 0 until its tile has counted, and negative once it holds all earlier
// counts too. Lanes publish one by one, so some are done while others still look back.
__global__ void sort_look_back_that_votes_in_a_branch(arrays a) {
  const int digit = threadIdx.x;
  volatile int* cells = a.flags;
  cells[blockIdx.x * 32 + digit] = blockIdx.x == 0 ? -1 : 1;
  int before = 0;
  bool done = blockIdx.x == 0;
  for (int tile = blockIdx.x - 1; !__all_sync(all_lanes, done); --tile) {
    if (done) continue;
    int cell = 0;
    while (cell == 0) cell = cells[tile * 32 + digit];
    before += abs(cell);
    done = cell < 0;
    if (!a.mended) a.spare[blockIdx.x * 32 + digit] = __any_sync(all_lanes, done);  // fault
  }
  cells[blockIdx.x * 32 + digit] = -(before + 1);
  a.out[blockIdx.x * 32 + digit] = before;
}
FAULTY(sort_look_back_that_votes_in_a_branch, "mask-mismatch", (32), 1024, i / 32);

__global__ void sum_over_lanes_that_have_left(arrays a) {
  const int lane = threadIdx.x;
  if (lane >= 20) return;
  int x = a.in[lane];
  for (int distance = 16; distance > 0; distance /= 2) {
    const int other = __shfl_down_sync(all_lanes, x, distance);  // fault
    if (!a.mended || lane + distance < 20) x += other;
  }
  if (lane == 0) a.out[0] = x;
}
FAULTY(sum_over_lanes_that_have_left, "absent-lane-read", (), 1, sum_of_inputs(0, 20));

__global__ void source_outside_the_mask(arrays a) {
  const int lane = threadIdx.x;
  if (lane >= 16) a.out[lane - 16] = __shfl_sync(0xffff0000, a.in[lane], a.mended ? 19 : 3);  // fault
}
FAULTY(source_outside_the_mask, "absent-lane-read", (), 16, 69);

__global__ void total_from_the_last_lane_of_a_short_warp(arrays a) {
  const int last = a.mended && threadIdx.x >= 32 ? 7 : 31;
  a.out[threadIdx.x] = __shfl_sync(all_lanes, a.in[threadIdx.x], last);  // fault
}
FAULTY(total_from_the_last_lane_of_a_short_warp, "absent-lane-read", (1, 40), 40, i < 32 ? 81 : 89);

__global__ void absent_value_picks_an_address(arrays a) {
  const int lane = threadIdx.x;
  if (lane >= 8) return;
  const int place = __shfl_xor_sync(0xff, lane, a.mended ? 4 : 8);  // fault
  atomicAdd(&a.out[place & 7], 1);
}
FAULTY(absent_value_picks_an_address, "absent-lane-read", (), 8, 1);

__global__ void absent_value_picks_a_branch(arrays a) {
  const int lane = threadIdx.x;
  if (lane >= 8) return;
  const int next = __shfl_down_sync(0xff, a.in[lane], 1);  // fault
  if ((lane < 7 || !a.mended) && next > 0) a.out[lane] = 1;
}
FAULTY(absent_value_picks_a_branch, "absent-lane-read", (), 8, i < 7);

__global__ void maximum_over_lanes_that_have_left(arrays a) {
  const int lane = threadIdx.x;
  if (lane >= 5 && !a.mended) return;
  float x = lane < 5 ? -static_cast<float>(a.in[lane]) : -INFINITY;
  for (int bit = 16; bit > 0; bit /= 2) x = fmaxf(x, __shfl_xor_sync(all_lanes, x, bit));  // fault
  if (lane == 0) a.out[0] = static_cast<int>(x);
}
FAULTY(maximum_over_lanes_that_have_left, "absent-lane-read", (), 1, -50);

// The lanes that happen to be together need not be all that took the branch.
__global__ void active_mask_taken_for_the_branch(arrays a) {
  const int lane = threadIdx.x;
  const unsigned in_branch = __ballot_sync(all_lanes, lane < 16);
  if (lane >= 16) return;
  a.out[lane] = __shfl_xor_sync(a.mended ? in_branch : __activemask(), a.in[lane], 1);  // fault
}
FAULTY(active_mask_taken_for_the_branch, "absent-lane-read", (), 16, 50 + (i ^ 1));

}  // namespace
