#include "ptx/mbarriers.hpp"

#include "ptx/lane_view.hpp"
#include "ptx/ordering.hpp"
#include "runtime/atomics.hpp"
#include "runtime/lasting.hpp"

namespace upsweep::sim::ptx {
namespace {

// What one holds in shared memory. The state that an arrival returns is the same, from before it.
struct mbarrier {
  u64 pending : 20;
  u64 expected : 20;
  s64 bytes : 23;  // that copies have yet to deliver
  u64 phase : 1;
};

// The copies that an mbarrier's phases wait for. They land when a thread sees that theirs is over.
struct tracked_copies {
  std::vector<pending_copy> open;
  std::vector<pending_copy> closed;
};

auto& copies_by_barrier() { return lasting<std::unordered_map<const char*, tracked_copies>>(); }

ordering::meeting_point point_at(const thread& self, const char* barrier) {
  const auto& cluster = self.in_block->cluster;
  const auto owner =
      std::ranges::find_if(cluster, [&](const block* member) { return member->shared.holds(barrier); });
  return {owner == cluster.end() ? *self.in_block : **owner, barrier};
}

void initialize_barrier(const lane_view& lane) {
  char* at = lane.barrier(0);
  if (lane.c.checks) {
    lane.c.checks->access(lane.self, {at, 8, lane.self.where, true});
    copies_by_barrier().erase(at);
  }
  const mbarrier fresh{lane.at(1), lane.at(1), 0, 0};
  std::memcpy(at, &fresh, 8);
}

void arrive_at(const lane_view& lane) {
  lane.at<u64>(0) =
      change_barrier(lane.self, lane.barrier(1), lane.at(2), lane.at<s32>(3), lane.in.number != 0);
}

void see_phase_end(thread& self, const char* at) {
  std::vector<pending_copy>& landed = copies_by_barrier()[at].closed;
  for (const pending_copy& copy : landed) finish_copy(self, copy);
  if (ordering* order = active_order()) {
    if (!landed.empty()) order->amend(point_at(self, at), self);
    order->learn(point_at(self, at), *self.in_warp, lane_bit(self.lane));
  }
  landed.clear();
}

// The last argument is the parity of the phase to wait for.
const instruction* test_barrier(const instruction& in, context& c) {
  const site where = c.site_of(in);
  bool waits = false;
  for_each_lane(c.active, [&](int each) {
    const lane_view lane{in, c, c.arrive(each, where)};
    char* at = lane.barrier(1);
    before_flag_read(lane.self, at, 8, strength::atomic);
    mbarrier state{};
    std::memcpy(&state, at, 8);
    const bool is_over = state.phase != (lane.at(2) & 1);
    if (is_over && c.checks) see_phase_end(lane.self, at);
    lane.at(0) = truth(is_over);
    waits |= !is_over;
  });
  if (waits) c.rest(true);
  return &in + 1;
}

}  // namespace

void begin_copies() { copies_by_barrier().clear(); }

void track_copy(const char* barrier, const pending_copy& copy) {
  copies_by_barrier()[barrier].open.push_back(copy);
}

u64 change_barrier(thread& self, char* at, u32 arrivals, s64 bytes, bool drops) {
  const u64 before = begin_update_by(self, at, 8, strength::atomic);
  auto state = std::bit_cast<mbarrier>(before);
  state.pending -= arrivals;
  state.expected -= drops ? arrivals : 0;
  state.bytes += bytes;
  const bool completes = state.pending == 0 && state.bytes == 0;
  if (completes) state = {state.expected, state.expected, 0, state.phase ^ 1U};
  end_update_by(self, at, 8, std::bit_cast<u64>(state));
  if (ordering* order = active_order()) {
    order->sign(point_at(self, at), *self.in_warp, lane_bit(self.lane));
    if (completes) order->close(point_at(self, at));
  }
  if (completes && active->checks) {
    auto& [open, closed] = copies_by_barrier()[at];
    closed.insert(closed.end(), open.begin(), open.end());
    open.clear();
  }
  return before;
}

void lower_mbarrier(builder& b) {
  take_order(b, strength::atomic);
  const space in = b.take_space();
  b.take("b64");
  const auto change = [&](std::size_t place, value arrivals, value bytes, bool drops) {
    const value state = b.temporary(8);
    b.emit({.run = in_each_lane<arrive_at>,
            .results = {state},
            .arguments = {generic_address(b, place, in), arrivals, bytes},
            .number = drops});
    return state;
  };
  if (const int kind = b.take_one_of({"arrive", "arrive_drop"}); kind >= 0) {
    const bool expects = b.take("expect_tx");
    b.take("noComplete");
    b.write(change(1, b.count() > 2 && !expects ? b.read(2, b32) : b.constant(1),
                   expects ? b.read(2, b32) : b.constant(0), kind == 1));
  } else if (b.take("expect_tx")) {
    change(0, b.constant(0), b.read(1, b32), false);
  } else if (b.take("complete_tx")) {
    change(0, b.constant(0), b(lanewise([](u32 bytes) { return 0 - bytes; }), b.read(1, b32)), false);
  } else if (b.take_one_of({"test_wait", "try_wait"}) >= 0) {
    const value parity =
        b.take("parity")
            ? b.read(2, b32)
            : b(lanewise([](u64 state) { return static_cast<u32>(std::bit_cast<mbarrier>(state).phase); }),
                b.read(2, b64));
    const value is_over = b.temporary(4);
    b.emit({.run = test_barrier,
            .results = {is_over},
            .arguments = {generic_address(b, 1, in), parity},
            .is_pure = true});
    b.write(is_over);
  } else if (b.take("init")) {
    b.emit(
        {.run = in_each_lane<initialize_barrier>, .arguments = {generic_address(b, 0, in), b.read(1, b32)}});
  } else if (b.take("pending_count")) {
    b.write(b(lanewise([](u64 state) { return static_cast<u32>(std::bit_cast<mbarrier>(state).pending); }),
              b.read(1, b64)));
  } else if (!b.take("inval")) {
    throw unsupported{};
  }
}

}  // namespace upsweep::sim::ptx
