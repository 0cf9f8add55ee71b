#include "runtime/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "check/checker.hpp"
#include "runtime/barriers.hpp"
#include "runtime/blocks.hpp"
#include "runtime/collectives.hpp"
#include "runtime/records.hpp"
#include "runtime/route.hpp"
#include "runtime/selection.hpp"
#include "runtime/stalls.hpp"

namespace upsweep::sim::detail {
namespace {

constexpr std::size_t usual_room = 4;
constexpr std::size_t largest_room = 64;
// Once every block has had this many turns with nothing to do but spin, the device is stalled.
constexpr std::uint64_t stalled_turns = 8;
constexpr std::uint64_t recent_steps = 1024;
// After this many steps with no progress, threads are searched for states that come round again. A
// stalled device whose threads all do so is deadlocked for certain.
constexpr std::uint64_t suspicious_steps = std::uint64_t{1} << 20;
// Threads that count their spins never repeat, and may give up in the end. They get this long.
constexpr std::uint64_t hopeless_steps = std::uint64_t{1} << 24;

// The search is slow, so it pauses for threads that it has not caught, which are probably working.
bool is_time_to_look_for_cycles(std::uint64_t steps_without_progress) {
  return steps_without_progress / suspicious_steps % 8 - 1 < 2;
}

std::uint64_t runs = 0;

template <class Predicate>
bool any_spinning(const block& resident, Predicate holds) {
  return std::any_of(resident.warps.begin(), resident.warps.end(),
                     [&](const warp& group) { return lanes_where(group, group.spinning, holds) != 0; });
}

}  // namespace

outcome run_launch(const kernel_launch& launch, const settings& chosen, std::uint64_t seed, checker* checks) {
  scheduler schedule(launch, chosen, seed, checks);
  schedule.run();
  schedule.result.counted = schedule.meter.total();
  schedule.result.steps = schedule.steps();
  return std::move(schedule.result);
}

scheduler::scheduler(const kernel_launch& launch, const settings& chosen, std::uint64_t seed, checker* checks)
    : launch(launch),
      chosen(chosen),
      checks(checks),
      random(seed),
      run_(++runs),
      clusters_(launch.grid.x / launch.cluster.x, launch.grid.y / launch.cluster.y,
                launch.grid.z / launch.cluster.z),
      room_(chosen.resident > 0 ? chosen.resident : usual_room),
      most_room_(chosen.resident > 0 ? chosen.resident : largest_room) {
  const std::uint64_t count = volume(clusters_);
  if (launch.is_cooperative) room_ = most_room_ = volume(launch.grid);
  if (chosen.unfair) {
    order_stride_ = order_offset_ = count - 1;
  } else if (chosen.out_of_order) {
    order_offset_ = random.bits() % count;
    order_stride_ = 1 + random.bits() % count;
    while (std::gcd(order_stride_, count) != 1) ++order_stride_;
  }
  active = this;
}

scheduler::~scheduler() {
  while (!resident_.empty()) end_block(*resident_.back());
  active = nullptr;
}

void scheduler::run() {
  route::begin_run();
  for (std::uint64_t turn = 0; !stopped_; ++turn) {
    while (started_ < volume(clusters_) && resident_.size() < room_) start_cluster();
    result.is_complete = resident_.empty();
    if (result.is_complete) break;
    block& current = hog_ ? *hog_ : pick_block();
    route::enter_block(current);
    take_turn(current);
    if (stopped_) break;
    if (current.live == 0) {
      end_block(current);
    } else if (current.ready_warps == 0) {
      after_idle_turn(current);
    }
    if (turn % 64 == 0) look_at_clock();
  }
  route::end_run();
}

void scheduler::look_at_clock() {
  const std::uint64_t blocks = volume(launch.grid);
  const std::uint64_t started = started_ * volume(launch.cluster);
  result.is_out_of_time = !record_progress(launch, checks != nullptr, started - resident_.size(), blocks);
  if (result.is_out_of_time) stop({});
}

// Any block may come next, but one that has just spun in vain is less likely to.
block& scheduler::pick_block() {
  for (int tries = 8;; --tries) {
    block& picked = *resident_[random.below(static_cast<std::uint32_t>(resident_.size()))];
    if (tries == 0 || idle_turns_of(picked) == 0) return picked;
  }
}

void scheduler::start_cluster() {
  const auto number = static_cast<std::uint64_t>(
      (static_cast<__uint128_t>(started_++) * order_stride_ + order_offset_) % volume(clusters_));
  const uint3 place = coordinates(number, clusters_);
  const dim3 size = launch.cluster;
  const auto first = static_cast<std::ptrdiff_t>(resident_.size());
  for (std::uint64_t rank = 0; rank < volume(size); ++rank) {
    const uint3 within = coordinates(rank, size);
    const uint3 index{place.x * size.x + within.x, place.y * size.y + within.y, place.z * size.z + within.z};
    resident_.push_back(&take_block(launch, index, chosen.lanes, run_));
  }
  std::for_each(resident_.begin() + first, resident_.end(), [&](block* fresh) {
    fresh->cluster.assign(resident_.begin() + first, resident_.end());
    fresh->pace = 6 + static_cast<int>(random.below(8));
    route::start_block(*fresh);
    fresh->shared.is_dirty &= checks != nullptr;
    if (checks) checks->block_started(*fresh);
  });
}

// Its shared memory lasts while another block of its cluster can name it.
void scheduler::end_block(block& ended) {
  resident_.erase(std::find(resident_.begin(), resident_.end(), &ended));
  hog_ = nullptr;
  const std::vector<block*>& cluster = ended.cluster;
  if (std::find_first_of(cluster.begin(), cluster.end(), resident_.begin(), resident_.end()) != cluster.end())
    return;
  for (block* member : cluster) {
    if (checks) checks->block_ended(*member);
    route::end_block(*member);
    give_back_block(*member);
  }
}

void scheduler::take_turn(block& current) {
  // Threads that have something to do mostly go before those that spin.
  if (current.ready_warps == 0 || random.one_in(16)) {
    for (warp& group : current.warps) make_ready(group, std::exchange(group.spinning, 0));
  }
  // Turns grow while nothing happens, until even a large block has time to show that all of it spins.
  turn_end_ = steps_ + 1 + random.below(1U << current.pace) + (steps_ - last_progress_) / 64;
  while (current.ready_warps != 0 && steps_ < turn_end_ && !stopped_) {
    run_warp(current,
             current.warps[random.member_of(current.ready_warps, static_cast<int>(current.warps.size()))]);
  }
}

void scheduler::run_warp(block& current, warp& lanes) {
  for (int burst = 1 << random.below(10); burst > 0 && lanes.ready != 0 && steps_ < turn_end_; --burst) {
    const lane_set live = lanes.live;
    const std::uint64_t step = ++steps_;
    const lane_set ran = route::run_lanes(lanes, random.member_of(lanes.ready, chosen.lanes));
    if (checks) checks->thread_suspended();
    if (stopped_) return;
    // Beside a run that had to be preempted, the search costs little.
    if (steps_ != step || is_time_to_look_for_cycles(steps_ - last_progress_))
      for_each_lane(ran & lanes.live, [&](int lane) { look_for_cycle(lanes.lanes[lane]); });
    steps_ += count_of(ran) - 1;
    if (lanes.live != live) retire(lanes, live & ~lanes.live);
    if (lanes.ready == 0 && !stopped_) on_warp_at_rest(lanes);
    if (stopped_) return;
  }
  if (lanes.ready == 0) current.ready_warps &= ~lane_bit(lanes.index);
}

void scheduler::retire(warp& owner, lane_set exited) {
  block& parent = block_of(owner);
  parent.live -= count_of(exited);
  if (owner.live == 0) parent.live_warps &= ~lane_bit(owner.index);
  note_progress();
  complete_collectives_after_exit(owner);
  release_barriers_after_exit(owner);
  if (parent.live == 0 && checks) checks->block_exited(parent);
}

void scheduler::look_for_cycle(thread& suspended) {
  if (!suspended.states.is_watched(route::state_of(suspended) + (checks ? checks->changes : 0))) return;
  suspended.cycled_at = steps_;
  // Unless writes are seen, a spin on plain reads cannot be told from work.
  if (!checks && !result.used) return;
  warp& owner = *suspended.in_warp;
  owner.spinning |= owner.ready & lane_bit(suspended.lane);
  owner.ready &= ~owner.spinning;
}

std::uint64_t scheduler::idle_turns_of(const block& resident) const {
  return resident.idle_since == last_progress_ ? resident.idle_turns : 0;
}

void scheduler::after_idle_turn(block& idle) {
  if (std::none_of(idle.warps.begin(), idle.warps.end(),
                   [](const warp& group) { return group.spinning != 0; })) {
    return stop(explain_stuck_block(idle));
  }
  idle.idle_turns = idle_turns_of(idle) + 1;
  idle.idle_since = last_progress_;
  // The blocks of a cluster or of a cooperative launch are promised to run together.
  if (chosen.unfair && idle.cluster.size() == 1 && !launch.is_cooperative) hog_ = &idle;
  // Looking at every block is too slow to do on every turn.
  if (idle.idle_turns % stalled_turns != 0) return;
  const std::vector<block*> runnable = hog_ ? std::vector{hog_} : resident_;
  const auto all = [&](auto holds) { return std::all_of(runnable.begin(), runnable.end(), holds); };
  if (!all([&](const block* other) { return idle_turns_of(*other) >= stalled_turns; })) return;
  const std::uint64_t unstarted = volume(launch.grid) - started_ * volume(launch.cluster);
  if (!hog_ && unstarted > 0 && room_ < most_room_) {
    room_ = std::min(2 * room_, most_room_);
    return;
  }
  const std::uint64_t waited = steps_ - last_progress_;
  const auto may_end = [&](const thread& spinner) { return spinner.cycled_at <= last_progress_; };
  if (waited > hopeless_steps || (waited > 2 * suspicious_steps &&
                                  all([&](const block* other) { return !any_spinning(*other, may_end); }))) {
    stop(explain_deadlock(idle, runnable, unstarted, hog_ != nullptr));
  }
}

void scheduler::rest(warp& owner, lane_set lanes, bool spin) {
  (spin ? owner.spinning : owner.ready) |= lanes;
  // While others make progress, a spinning block should not take their time.
  if (spin && steps_ - last_progress_ < recent_steps) turn_end_ = steps_;
}

void scheduler::note_signal() {
  if (random.one_in(4)) turn_end_ = steps_;
}

bool scheduler::polled(thread& self, const volatile void* address, std::uint64_t value) {
  const auto key = reinterpret_cast<std::uintptr_t>(address);
  const bool again = self.polls.is_watched(key);
  if (self.polls.key() != key) return false;
  const bool unchanged = std::exchange(self.polled_value, value) == value;
  if (again && !unchanged) note_progress();
  return again && unchanged;
}

void scheduler::stop(std::optional<finding> why) {
  if (why) result.findings = {std::move(*why)};
  stopped_ = true;
  route::abandon_lanes();
}

void scheduler::fail_in(const thread& self, const std::string& why) {
  const uint3 index = self.in_block->index;
  if (checks) checks->arrived(self.where, 0);
  result.failure = fmt::format("{}, in block ({}, {}, {}), thread ({}, {}, {})", why, index.x, index.y,
                               index.z, self.index.x, self.index.y, self.index.z);
  stop({});
}

void scheduler::print(const thread& self, const std::string& text) {
  result.printed += text;
  if (checks) checks->printed(self, text);
}

void scheduler::found(finding fault) {
  if (!goes_past_findings()) return stop(std::move(fault));
  const auto known = std::find_if(result.passed.begin(), result.passed.end(), [&](const finding& other) {
    return other.kind == fault.kind && other.where == fault.where;
  });
  if (known == result.passed.end()) return result.passed.push_back(std::move(fault));
  ++known->times;
}

}  // namespace upsweep::sim::detail
