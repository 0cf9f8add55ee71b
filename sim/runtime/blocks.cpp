#include "runtime/blocks.hpp"

#include <algorithm>
#include <utility>

#include "runtime/lasting.hpp"

namespace upsweep::sim::detail {
namespace {

struct block_store {
  std::vector<block*> spare;
  int slots = 0;
};

void lay_out(block& fresh, dim3 size, int lanes) {
  const int count = static_cast<int>(volume(size));
  fresh.threads.resize(count);
  fresh.warps.assign((count + lanes - 1) / lanes, {});
  uint3 index{};
  int rank = 0;
  for (warp& group : fresh.warps) {
    group.lanes = &fresh.threads[rank];
    group.in_block = &fresh;
    group.index = rank / lanes;
    group.launched = first_lanes(std::min(lanes, count - rank));
    for_each_lane(group.launched, [&](int lane) {
      thread& member = group.lanes[lane] = {};
      member.in_block = &fresh;
      member.in_warp = &group;
      member.index = index;
      member.rank = rank++;
      member.lane = lane;
      if (++index.x == size.x)
        index = index.y + 1 == size.y ? uint3{0, 0, index.z + 1} : uint3{0, index.y + 1, index.z};
    });
  }
}

}  // namespace

block& take_block(const kernel_launch& launch, uint3 index, int lanes, std::uint64_t run) {
  auto& [spare, slots] = lasting<block_store>();
  if (spare.empty()) spare.emplace_back(new block)->slot = slots++;
  // The lowest slot, so that every run of a launch has the same addresses.
  const auto first =
      std::min_element(spare.begin(), spare.end(), [](block* a, block* b) { return a->slot < b->slot; });
  block& taken = **first;
  spare.erase(first);
  // A block that ran to its end has left no thread waiting.
  if (std::exchange(taken.run, run) != run) lay_out(taken, launch.block, lanes);
  for (warp& group : taken.warps) {
    group.live = group.ready = group.launched;
    group.at_cluster_barrier = 0;
    if (taken.barriers_in_use != 0) group.arrived_at = {};
  }
  if (std::exchange(taken.barriers_in_use, 0) != 0) taken.barriers = {};
  taken.index = index;
  taken.number = index.x + launch.grid.x * (index.y + std::uint64_t{launch.grid.y} * index.z);
  taken.ready_warps = taken.live_warps = first_lanes(static_cast<int>(taken.warps.size()));
  taken.live = static_cast<int>(taken.threads.size());
  taken.idle_turns = 0;
  return taken;
}

void give_back_block(block& done) { lasting<block_store>().spare.push_back(&done); }

}  // namespace upsweep::sim::detail
