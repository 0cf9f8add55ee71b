#include "runtime/cost_meter.hpp"

#include <array>

#include "runtime/route.hpp"

namespace upsweep::sim::detail {
namespace {

void take_later(cost_clock& into, const cost_clock& other) {
  into.depth = std::max(into.depth, other.depth);
  into.step = std::max(into.step, other.step);
}

}  // namespace

void cost_meter::operation(thread& self) {
  cost_clock& clock = self.clock;
  ++counted_.operations;
  counted_.depth = std::max(counted_.depth, ++clock.depth);
  if (clock.last_busy_step == clock.step) return;
  clock.last_busy_step = clock.step;
  const auto step = static_cast<std::size_t>(clock.step);
  if (counted_.busy_threads.size() <= step) counted_.busy_threads.resize(step + 1);
  ++counted_.busy_threads[step];
}

void cost_meter::collective_passed(warp& owner, lane_set group, collective kind) {
  const bool shuffles = kind <= collective::shuffle_xor;
  if (!shuffles && kind != collective::sync) {
    counted_.votes += kind != collective::active_mask;
    return;
  }
  counted_.shuffles += shuffles;
  counted_.barriers += !shuffles;
  counted_.warp_barriers += !shuffles;
  if (!route::counts_operations) return;
  cost_clock latest;
  std::array<std::int64_t, 64> depths;
  for_each_lane(group, [&](int lane) {
    take_later(latest, owner.lanes[lane].clock);
    depths[lane] = owner.lanes[lane].clock.depth;
  });
  for_each_lane(group, [&](int lane) {
    thread& member = owner.lanes[lane];
    const int source = member.asked.source;
    member.clock.step = latest.step + 1;
    if (!shuffles) {
      member.clock.depth = latest.depth;
    } else if (group & lane_bit(source)) {
      member.clock.depth = std::max(depths[lane], depths[source]);
    }
  });
}

void cost_meter::barrier_passed(block& owner) {
  ++counted_.barriers;
  if (!route::counts_operations) return;
  cost_clock latest;
  for (const thread& member : owner.threads) take_later(latest, member.clock);
  ++latest.step;
  for (thread& member : owner.threads) take_later(member.clock, latest);
}

cost cost_meter::total() const {
  cost result = counted_;
  auto& busy = result.busy_threads;
  busy.erase(std::remove(busy.begin(), busy.end(), 0), busy.end());
  return result;
}

}  // namespace upsweep::sim::detail
