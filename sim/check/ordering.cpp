#include "check/ordering.hpp"

#include <algorithm>
#include <utility>

namespace upsweep::sim::detail {

bool ordering::precedes_by_fences(const stamp& earlier, const thread& self) {
  return graph_.covers(blocks_[self.in_block->slot].common[acquired], earlier) ||
         graph_.covers(blocks_[self.in_block->slot].threads[self.rank][acquired], earlier);
}

knowledge ordering::known(const thread& self, part which) {
  knowledge& own = own_view(self)[which];
  return own = graph_.join(own, blocks_[self.in_block->slot].common[which]);
}

bool ordering::lacks_only_own_fence(const stamp& earlier, const thread& self) {
  return graph_.covers(known(self, seen), earlier) || graph_.covers(known(self, seen_in_block), earlier);
}

bool ordering::has_fenced(const thread& self) { return known(self, released_in_block) != nothing; }

void ordering::merge(view& into, const view& more) {
  for (std::size_t i = 0; i < parts; ++i) into[i] = graph_.join(into[i], more[i]);
}

void ordering::block_started(const block& started) {
  blocks_.resize(std::max<std::size_t>(blocks_.size(), started.slot + 1));
  // The times that the slot's last block left behind are earlier than all that this one will do.
  block_clock& clock = blocks_[started.slot];
  clock.common = {};
  clock.start_time = clock.barrier_time = ++now_;
  clock.points.clear();
  if (std::exchange(clock.has_views, false)) clock.threads.clear();
  clock.threads.resize(started.threads.size());
  clock.warps.resize(started.warps.size());
}

void ordering::barrier_passed(const block& passed) {
  block_clock& clock = blocks_[passed.slot];
  clock.barrier_time = ++now_;
  if (!std::exchange(clock.has_views, false)) return;
  for (view& own : clock.threads) merge(clock.common, std::exchange(own, {}));
}

void ordering::collective_passed(const warp& owner, lane_set group, collective kind) {
  if (kind == collective::sync || kind == collective::matrix) sync_lanes(owner, group);
  if (!blocks_[block_of(owner).slot].has_views || kind == collective::active_mask) return;
  // A shuffle or a vote orders no memory itself, but one lane's fence or flag may stand for its group.
  view all{};
  for_each_lane(group, [&](int lane) { merge(all, own_view(owner.lanes[lane])); });
  for_each_lane(group, [&](int lane) { own_view(owner.lanes[lane]) = all; });
}

void ordering::sync_lanes(const warp& owner, lane_set group) {
  warp_clock& clock = blocks_[owner.lanes->in_block->slot].warps[owner.index];
  ++now_;
  if (group == owner.live) {
    clock.sync_time = now_;
    return;
  }
  clock.pairs.resize(static_cast<std::size_t>(lanes_) * lanes_);
  std::array<std::uint32_t, 64> latest{};
  const auto row = [&](int lane) { return clock.pairs.begin() + std::ptrdiff_t{lane} * lanes_; };
  for_each_lane(group, [&](int lane) {
    for (int other = 0; other < lanes_; ++other) latest[other] = std::max(latest[other], row(lane)[other]);
  });
  // The mask may also name lanes that have exited.
  for_each_lane(group | owner.lanes[lowest(group)].asked.mask, [&](int lane) { latest[lane] = now_; });
  for_each_lane(group, [&](int lane) { std::copy_n(latest.begin(), lanes_, row(lane)); });
}

void ordering::acquire(const thread& self, scope reach) {
  knowledge gained = known(self, seen_in_block);
  if (reach == scope::device) gained = graph_.join(gained, known(self, seen));
  own_view(self)[acquired] = graph_.join(own_view(self)[acquired], gained);
}

// Adds all that the lanes have done, and all that barriers have put before them.
knowledge ordering::past_of(const warp& owner, lane_set lanes, knowledge past) {
  const block_clock& clock = blocks_[block_of(owner).slot];
  const warp_clock& synced = clock.warps[owner.index];
  const std::uint32_t number = short_number(block_of(owner));
  const int first_of_warp = owner.lanes->rank;
  if (clock.barrier_time > clock.start_time) past = graph_.with(past, {number, clock.barrier_time, 0, 1024});
  if (synced.sync_time > clock.barrier_time)
    past = graph_.with(past, {number, synced.sync_time, first_of_warp, lanes_});
  for (int other = 0; other < lanes_ && !synced.pairs.empty(); ++other) {
    std::uint32_t time = 0;
    for_each_lane(lanes, [&](int lane) { time = std::max(time, synced.pairs[lane * lanes_ + other]); });
    if (time > std::max(clock.barrier_time, synced.sync_time))
      past = graph_.with(past, {number, time, first_of_warp + other, 1});
  }
  ++now_;
  while (lanes != 0) {
    // Adding its lowest bit clears the lowest run of neighbouring lanes.
    const lane_set run = lanes & ~(lanes + (lanes & -lanes));
    past = graph_.with(past, {number, now_, first_of_warp + lowest(run), count_of(run)});
    lanes &= ~run;
  }
  return past;
}

void ordering::sign(const meeting_point& point, const warp& owner, lane_set lanes) {
  if (lanes == 0) return;
  view all = blocks_[block_of(owner).slot].common;
  for_each_lane(lanes, [&](int lane) { merge(all, own_view(owner.lanes[lane])); });
  all[acquired] = past_of(owner, lanes, all[acquired]);
  merge(blocks_[point.owner.slot].points[point.address].open, all);
}

void ordering::close(const meeting_point& point) {
  phases& both = blocks_[point.owner.slot].points[point.address];
  merge(both.closed, std::exchange(both.open, {}));
}

void ordering::amend(const meeting_point& point, const thread& self) {
  knowledge& closed = blocks_[point.owner.slot].points[point.address].closed[acquired];
  closed = graph_.with(closed, {short_number(*self.in_block), ++now_, self.rank, 1});
}

void ordering::learn(const meeting_point& point, const warp& owner, lane_set lanes) {
  const view closed = blocks_[point.owner.slot].points[point.address].closed;
  for_each_lane(lanes, [&](int lane) { merge(own_view(owner.lanes[lane]), closed); });
}

void ordering::fence(const thread& self, scope reach) {
  acquire(self, reach);
  const knowledge past = past_of(*self.in_warp, lane_bit(self.lane), known(self, acquired));
  view& own = own_view(self);
  own[released_in_block] = graph_.join(own[released_in_block], past);
  if (reach == scope::device) own[released] = graph_.join(own[released], past);
}

void ordering::flag_read(const thread& self, const void* address) {
  if (graph_.empty()) return;
  const auto found = flags_.find(address);
  if (found == flags_.end()) return;
  view& own = own_view(self);
  own[seen] = graph_.join(own[seen], found->second.for_device);
  if (found->second.block_number != self.in_block->number) return;
  own[seen_in_block] = graph_.join(own[seen_in_block], found->second.for_block);
}

void ordering::flag_written(const thread& self, const void* address, bool is_update) {
  if (graph_.empty()) return;
  if (!has_fenced(self)) {
    if (!is_update) flags_.erase(address);
    return;
  }
  flag& written = flags_[address];
  if (!is_update) written = {};
  if (written.block_number != self.in_block->number) written.for_block = nothing;
  written = {graph_.join(written.for_device, known(self, released)),
             graph_.join(written.for_block, known(self, released_in_block)), self.in_block->number};
}

void ordering::ticket_drawn(const thread& self) {
  if (graph_.empty() || !has_fenced(self)) return;
  acquire(self, known(self, released) != nothing ? scope::device : scope::block);
}

}  // namespace upsweep::sim::detail
