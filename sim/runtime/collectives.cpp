#include "runtime/collectives.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "check/checker.hpp"
#include "runtime/places.hpp"
#include "runtime/scheduler.hpp"
#include "runtime/stalls.hpp"

namespace upsweep::sim::detail {
namespace {

// Words of signed values arrive sign-extended.
template <class Op>
std::uint64_t reduce_words(const warp& owner, lane_set group, Op op) {
  auto total = static_cast<std::int64_t>(owner.lanes[lowest(group)].asked.word);
  for_each_lane(group & (group - 1), [&](int lane) {
    total = op(total, static_cast<std::int64_t>(owner.lanes[lane].asked.word));
  });
  return static_cast<std::uint64_t>(total);
}

lane_set lanes_offering(const warp& owner, lane_set group, std::uint64_t word) {
  return lanes_where(owner, group, [&](const thread& member) { return member.asked.word == word; });
}

// The result of a collective that gives every lane the same.
std::uint64_t common_result(const warp& owner, lane_set group, collective kind) {
  const auto agree = [&] {
    return lanes_offering(owner, group, owner.lanes[lowest(group)].asked.word) == group;
  };
  switch (kind) {
    case collective::ballot:
      return lanes_offering(owner, group, 1);
    case collective::any:
      return lanes_offering(owner, group, 1) != 0;
    case collective::all:
      return lanes_offering(owner, group, 0) == 0;
    case collective::uniform:
    case collective::match_all:
      return agree();
    case collective::reduce_add:
      return reduce_words(owner, group, std::plus{});
    case collective::reduce_min:
      return reduce_words(owner, group, [](auto a, auto b) { return std::min(a, b); });
    case collective::reduce_max:
      return reduce_words(owner, group, [](auto a, auto b) { return std::max(a, b); });
    case collective::reduce_and:
      return reduce_words(owner, group, std::bit_and{});
    case collective::reduce_or:
      return reduce_words(owner, group, std::bit_or{});
    case collective::reduce_xor:
      return reduce_words(owner, group, std::bit_xor{});
    default:
      return group;
  }
}

void pass_shuffled_words(warp& owner, lane_set group) {
  lane_set readers_of_absent = 0;
  for_each_lane(group, [&](int lane) {
    request& asked = owner.lanes[lane].asked;
    // Unchecked, an absent lane gives what it last offered, much as hardware gives a stale register.
    asked.result = owner.launched & lane_bit(asked.source) ? owner.lanes[asked.source].asked.word : 0;
    if (!(group & lane_bit(asked.source))) readers_of_absent |= lane_bit(lane);
  });
  if (readers_of_absent == 0 || !active->checks) return;
  const std::uint64_t word = active->checks->absent_lane_word(owner, group, readers_of_absent);
  for_each_lane(readers_of_absent, [&](int lane) { owner.lanes[lane].asked.result = word; });
}

void complete(warp& owner, lane_set group) {
  const collective kind = owner.lanes[lowest(group)].asked.kind;
  if (kind <= collective::shuffle_xor) {
    pass_shuffled_words(owner, group);
  } else {
    give_results(owner, group, kind);
  }
  note_collective(owner, group, kind);
  owner.meeting &= ~group;
  owner.converging &= ~group;
  make_ready(owner, group);
}

// The lanes that lag furthest behind go first, so that the others wait for them where their paths rejoin.
lane_set next_to_converge(const warp& owner) {
  const thread* last = &owner.lanes[lowest(owner.converging)];
  for_each_lane(owner.converging, [&](int lane) {
    const thread& other = owner.lanes[lane];
    if (last->course < other.course) return;
    if (other.course < last->course ||
        (other.where != last->where && sites().comes_before(other.where, last->where)))
      last = &other;
  });
  return lanes_where(owner, owner.converging,
                     [&](const thread& other) { return is_same_call(other.where, last->where); });
}

void release_converged(warp& owner) {
  lane_set group = next_to_converge(owner);
  if (owner.lanes[lowest(group)].asked.kind != collective::active_mask) {
    // A wavefront moves as one, so it waits for its spinning lanes.
    if (owner.spinning != 0) return;
  } else {
    group = lanes_that_stay_together(owner, group);
  }
  for_each_lane(group, [&](int lane) { owner.lanes[lane].course = {}; });
  complete(owner, group);
}

void complete_if_all_here(warp& owner, const thread& member) {
  const request& asked = member.asked;
  const lane_set group = asked.mask & owner.live;
  if ((group & ~owner.meeting) != 0 || !(group & lane_bit(member.lane))) return;
  const auto agrees = [&](const thread& other) {
    return other.asked.kind == asked.kind && (other.asked.mask & owner.live) == group;
  };
  if (lanes_where(owner, group, agrees) == group) complete(owner, group);
}

void ask(thread& self, collective kind, lane_set mask, std::uint64_t word, int source) {
  self.asked.kind = kind;
  self.asked.mask = mask & first_lanes(active->chosen.lanes);
  self.asked.word = word;
  self.asked.source = source & (active->chosen.lanes - 1);
  if (active->checks) active->checks->arrived(self.where, self.asked.mask);
}

}  // namespace

void join_collective(thread& self, collective kind, lane_set mask, std::uint64_t word, int source) {
  ask(self, kind, mask, word, source);
  self.in_warp->meeting |= lane_bit(self.lane);
  complete_if_all_here(*self.in_warp, self);
}

void join_converged(thread& self, collective kind, std::uint64_t word, int source) {
  ask(self, kind, 0, word, source);
  self.in_warp->converging |= lane_bit(self.lane);
}

void give_results(warp& owner, lane_set group, collective kind) {
  for (lane_set left = group, alike = 0; left != 0; left &= ~alike) {
    const bool matches = kind == collective::match_any;
    alike = matches ? lanes_offering(owner, left, owner.lanes[lowest(left)].asked.word) : group;
    const std::uint64_t result = matches ? alike : common_result(owner, group, kind);
    for_each_lane(alike, [&](int lane) { owner.lanes[lane].asked.result = result; });
  }
}

void note_collective(warp& owner, lane_set group, collective kind) {
  active->meter.collective_passed(owner, group, kind);
  if (active->checks) active->checks->collective_passed(owner, group, kind);
}

// Lanes that took one branch need not stay together, and under even seeds they do not.
lane_set lanes_that_stay_together(const warp& owner, lane_set group) {
  if (active->chosen.seed % 2 != 0 || group == owner.launched) return group;
  return group & (active->random.bits() | lane_bit(lowest(group)));
}

void complete_collectives_after_exit(warp& owner) {
  for_each_lane(owner.meeting, [&](int lane) {
    if (owner.meeting & lane_bit(lane)) complete_if_all_here(owner, owner.lanes[lane]);
  });
}

void on_warp_at_rest(warp& resting) {
  const lane_set strays = lanes_where(resting, resting.meeting,
                                      [](const thread& t) { return !(t.asked.mask & lane_bit(t.lane)); });
  if (strays != 0 && active->checks) active->found(explain_stray_lanes(resting, strays));
  // Hardware lets such lanes through.
  if (strays != 0) return complete(resting, strays);
  if (resting.converging != 0) release_converged(resting);
}

}  // namespace upsweep::sim::detail
