#include "runtime/barriers.hpp"

#include <utility>

#include "check/checker.hpp"
#include "runtime/places.hpp"
#include "runtime/scheduler.hpp"
#include "runtime/stalls.hpp"

namespace upsweep::sim::detail {
namespace {

void report_if_divergent(const block& full) {
  const thread* first = nullptr;
  site also_same = no_site;
  for (const thread& member : full.threads) {
    if (!(member.in_warp->at_barrier & lane_bit(member.lane)) || member.where == also_same) continue;
    if (!first) first = &member;
    if (!is_same_call(first->where, member.where))
      return active->found(explain_divergent_barrier(*first, member));
    also_same = member.where;
  }
}

void order_threads(block& parent, int id, bool holds_everyone) {
  const block_barrier& full = parent.barriers[id];
  if (holds_everyone && full.is_one_call) report_if_divergent(parent);
  ordering* order = active->checks->order();
  if (!order) return;
  if (holds_everyone) return order->barrier_passed(parent);
  const ordering::meeting_point point{parent, &full};
  for_each_lane(full.warps, [&](int index) {
    // Lanes that did not wait have signed when they arrived.
    order->sign(point, parent.warps[index], parent.warps[index].waiting_at[id]);
  });
  order->close(point);
  for_each_lane(full.warps, [&](int index) {
    order->learn(point, parent.warps[index], parent.warps[index].waiting_at[id]);
  });
}

void release_if_full(block& parent, int id) {
  block_barrier& gate = parent.barriers[id];
  const int lanes = active->chosen.lanes;
  const bool wants_all = gate.threads == 0 || gate.threads >= static_cast<int>(parent.threads.size());
  const bool is_full = wants_all && gate.threads <= static_cast<int>(parent.warps.size()) * lanes
                           ? (parent.live_warps & ~gate.warps) == 0
                           : count_of(gate.warps) * lanes >= gate.threads;
  if (!is_full) return;
  int ayes = 0;
  int voters = 0;
  for_each_lane(gate.warps, [&](int index) {
    const warp& group = parent.warps[index];
    ayes += count_of(group.votes & group.waiting_at[id]);
    voters += count_of(group.waiting_at[id]);
  });
  if (active->checks) order_threads(parent, id, wants_all && voters == parent.live);
  for_each_lane(std::exchange(gate, {}).warps, [&](int index) {
    warp& group = parent.warps[index];
    group.ayes = ayes;
    group.voters = voters;
    group.arrived_at[id] = 0;
    group.at_barrier &= ~group.waiting_at[id];
    make_ready(group, std::exchange(group.waiting_at[id], 0));
  });
  const auto has_arrivals = [&](const warp& group) { return group.arrived_at[id] != 0; };
  if (std::none_of(parent.warps.begin(), parent.warps.end(), has_arrivals))
    parent.barriers_in_use &= ~(1U << id);
  active->meter.barrier_passed(parent);
}

void count_if_whole(warp& owner, int id) {
  if ((owner.live & ~owner.arrived_at[id]) != 0) return;
  block& parent = block_of(owner);
  if (owner.arrived_at[id] != 0) parent.barriers[id].warps |= lane_bit(owner.index);
  if (parent.barriers[id].warps != 0) release_if_full(parent, id);
}

ordering::meeting_point cluster_point(const warp& owner) {
  const block& first = *block_of(owner).cluster[0];
  return {first, &first.cluster};
}

}  // namespace

void arrive_at_barrier(warp& owner, lane_set lanes, const barrier_call& call) {
  block& parent = block_of(owner);
  block_barrier& gate = parent.barriers[call.id];
  gate.threads = call.threads;
  gate.is_one_call &= call.is_one_call;
  parent.barriers_in_use |= 1U << call.id;
  owner.arrived_at[call.id] |= lanes;
  // Reports name a warp by its first lane that waits, and only the checks compare the others.
  for_each_lane(active->checks ? lanes : lanes & -lanes,
                [&](int lane) { owner.lanes[lane].where = call.where; });
  if (active->checks) active->checks->arrived(call.where, lanes);
  if (call.waits) {
    owner.waiting_at[call.id] |= lanes;
    owner.at_barrier |= lanes;
    owner.votes = (owner.votes & ~lanes) | (call.ayes & lanes);
  } else if (ordering* order = active_order()) {
    order->sign({parent, &gate}, owner, lanes);
  }
  count_if_whole(owner, call.id);
}

void release_barriers_after_exit(warp& owner) {
  for_each_lane(block_of(owner).barriers_in_use, [&](int id) { count_if_whole(owner, id); });
}

void arrive_at_cluster_barrier(warp& owner, lane_set lanes) {
  owner.at_cluster_barrier |= lanes;
  active->note_progress();
  if (ordering* order = active_order()) order->sign(cluster_point(owner), owner, lanes);
}

bool pass_cluster_barrier(warp& owner, lane_set lanes) {
  ordering* order = active_order();
  if ((owner.at_cluster_barrier & lanes) != 0) {
    const std::vector<block*>& cluster = block_of(owner).cluster;
    for (const block* member : cluster) {
      const auto lags = [](const warp& group) { return (group.live & ~group.at_cluster_barrier) != 0; };
      if (std::any_of(member->warps.begin(), member->warps.end(), lags)) return false;
    }
    for (block* member : cluster) {
      for (warp& group : member->warps) group.at_cluster_barrier = 0;
    }
    if (order) order->close(cluster_point(owner));
  }
  if (order) order->learn(cluster_point(owner), owner, lanes);
  return true;
}

}  // namespace upsweep::sim::detail
