#include "runtime/stalls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "runtime/places.hpp"

namespace upsweep::sim::detail {
namespace {

constexpr const char* collective_names[] = {
    "__shfl_sync",       "__shfl_up_sync",    "__shfl_down_sync",     "__shfl_xor_sync",   "__ballot_sync",
    "__any_sync",        "__all_sync",        "__uni_sync",           "__match_any_sync",  "__match_all_sync",
    "__reduce_add_sync", "__reduce_min_sync", "__reduce_max_sync",    "__reduce_and_sync", "__reduce_or_sync",
    "__reduce_xor_sync", "__syncwarp",        "a matrix instruction", "__activemask"};

// Of two calls that wait for each other, the one to blame lies in a branch, which the layout of the source
// shows. Failing that, it is the earlier one.
bool is_more_suspect(site a, site b) {
  const std::vector<source_line> first = lines_of(a);
  const std::vector<source_line> second = lines_of(b);
  const auto [x, y] = std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend());
  if (x == first.rend() || y == second.rend()) return false;
  const auto innocence = [](const source_line& at) {
    const std::string text = text_of(at);
    const std::size_t indent = std::min(text.find_first_not_of(" \t"), text.size());
    return std::tuple(~indent, text.compare(indent, 2, "if") != 0, at.line, at.column);
  };
  return innocence(*x) < innocence(*y);
}

std::string name_call(const request& asked) {
  return fmt::format("{} with mask {:#010x}", collective_names[static_cast<int>(asked.kind)], asked.mask);
}

// The lanes that wait in the same way as `member`.
lane_set waiting_like(const warp& owner, const thread& member) {
  const lane_set state = owner.meeting & lane_bit(member.lane) ? owner.meeting : owner.at_barrier;
  return lanes_where(owner, state, [&](const thread& other) {
    return other.where == member.where &&
           (state == owner.at_barrier || other.asked.mask == member.asked.mask);
  });
}

// Null for a block that is in the middle of a turn.
const thread* first_spinning(const block& resident) {
  for (const warp& owner : resident.warps) {
    if (owner.spinning != 0) return &owner.lanes[lowest(owner.spinning)];
  }
  return nullptr;
}

finding explain_mask_mismatch(const warp& owner) {
  const thread* first = nullptr;
  for_each_lane(owner.meeting, [&](int lane) {
    if (!first || is_more_suspect(owner.lanes[lane].where, first->where)) first = &owner.lanes[lane];
  });
  const request& asked = first->asked;
  const lane_set here = lanes_where(owner, owner.meeting, [&](const thread& other) {
    return other.asked.kind == asked.kind && other.asked.mask == asked.mask;
  });
  const lane_set missing = asked.mask & owner.live & ~here;
  finding found = finding_by(
      *first, fault::mask_mismatch, first->where,
      fmt::format("{} waits for {}, which can never reach it", name_call(asked), name_lanes(missing)));
  found.lanes = here;
  found.picture = {{"in the mask", asked.mask}, {"waiting here", here}, {"never coming", missing}};
  for (lane_set left = missing; left != 0 && found.notes.size() < 3;) {
    const thread& other = owner.lanes[lowest(left)];
    const lane_set alike = waiting_like(owner, other) & left;
    found.notes.push_back(
        {other.where,
         fmt::format("{} {} here, in {}", name_lanes(alike), count_of(alike) == 1 ? "waits" : "wait",
                     owner.meeting & alike ? name_call(other.asked) : "a block barrier")});
    left &= ~alike;
  }
  found.help =
      "every live lane in a mask must make the same call with that mask: move the call out of the branch, or "
      "take the "
      "mask from a __ballot_sync of the branch's condition before it";
  return found;
}

finding explain_unfilled_barrier(const block& stuck) {
  finding found;
  for (int id = 0; id < barriers_of_a_block; ++id) {
    const auto waits = [&](const warp& owner) { return owner.waiting_at[id] != 0; };
    const auto owner = std::find_if(stuck.warps.begin(), stuck.warps.end(), waits);
    if (owner == stuck.warps.end()) continue;
    const thread& first = owner->lanes[lowest(owner->waiting_at[id])];
    int arrived = 0;
    for (const warp& other : stuck.warps) arrived += count_of(other.arrived_at[id]);
    const int expected = stuck.barriers[id].threads > 0 ? stuck.barriers[id].threads : stuck.live;
    std::string text =
        fmt::format("only {} of the {} threads that barrier {} waits for reach it", arrived, expected, id);
    if (!found.message.empty()) {
      found.notes.push_back({first.where, std::move(text)});
      continue;
    }
    found = finding_by(first, fault::divergent_barrier, first.where, std::move(text));
    found.lanes = owner->waiting_at[id];
  }
  found.help =
      "a barrier counts whole warps: make its count agree with the warps that name it, on every path";
  return found;
}

}  // namespace

finding explain_stray_lanes(const warp& owner, lane_set strays) {
  const thread& first = owner.lanes[lowest(strays)];
  strays = lanes_where(owner, strays, [&](const thread& other) { return other.where == first.where; });
  const bool one = count_of(strays) == 1;
  finding found =
      finding_by(first, fault::lane_not_in_mask, first.where,
                 fmt::format("{} {} {}, which leaves {} out", name_lanes(strays), one ? "calls" : "call",
                             name_call(first.asked), one ? "it" : "them"));
  found.lanes = strays;
  found.picture = {{"in the mask", first.asked.mask}, {"calling, left out", strays}};
  found.help =
      "a mask does not choose who receives a value: it names the lanes that make the call. Name every "
      "calling lane, "
      "as with a full mask, and choose afterwards with a condition; or branch so that only the mask's lanes "
      "call";
  if (lowest(strays) >= 32 && first.asked.mask >> 32 == 0)
    found.help += ". A warp of 64 lanes needs a mask of 64 bits";
  return found;
}

finding explain_shuffle_width(const thread& caller, int width) {
  finding found = finding_by(caller, fault::shuffle_width, caller.where,
                             fmt::format("a shuffle has a width of {}, which is no power of two", width));
  found.help =
      "a GPU does not cut a warp into such groups: use a width of 2, 4, 8, 16 or 32, or work out each source "
      "lane and shuffle across the whole warp";
  return found;
}

finding explain_stuck_block(const block& stuck) {
  for (const warp& owner : stuck.warps) {
    if (owner.meeting != 0) return explain_mask_mismatch(owner);
  }
  return explain_unfilled_barrier(stuck);
}

finding explain_divergent_barrier(const thread& one, const thread& other) {
  const bool in_order = is_more_suspect(one.where, other.where);
  const thread& first = in_order ? one : other;
  const thread& second = in_order ? other : one;
  const auto count_with = [](const thread& member) {
    int count = 0;
    for (const warp& group : member.in_block->warps) {
      count += count_of(
          lanes_where(group, group.at_barrier, [&](const thread& t) { return t.where == member.where; }));
    }
    return count;
  };
  finding found = finding_by(first, fault::divergent_barrier, first.where,
                             fmt::format("only {} of the block's {} live threads reach this barrier",
                                         count_with(first), first.in_block->live));
  found.lanes = waiting_like(*first.in_warp, first);
  found.notes = {{second.where, fmt::format("this one holds {} of the others, such as thread {}",
                                            count_with(second), second.rank)}};
  found.help =
      "move the barrier out of the branch or loop, or give every thread of the block the same condition";
  return found;
}

finding explain_deadlock(const block& idle, const std::vector<block*>& resident, std::uint64_t unstarted,
                         bool unfair) {
  const block* earliest = &idle;
  for (const block* other : resident) {
    if (other->number < earliest->number && first_spinning(*other)) earliest = other;
  }
  const thread& first = *first_spinning(*earliest);
  finding found = finding_by(first, fault::deadlock, first.where,
                             fmt::format("thread {} spins on memory that nobody will write", first.rank));
  found.lanes = lanes_where(*first.in_warp, first.in_warp->spinning,
                            [&](const thread& other) { return other.where == first.where; });
  for (const warp& group : earliest->warps) {
    const lane_set waiting = group.meeting | group.converging | group.at_barrier;
    if (waiting == 0) continue;
    const thread& other = group.lanes[lowest(waiting)];
    found.notes.push_back({other.where, fmt::format("thread {} of the same block waits here", other.rank)});
    break;
  }
  for (const block* other : resident) {
    const thread* spinner = first_spinning(*other);
    if (!spinner || spinner->where == first.where) continue;
    found.notes.push_back(
        {spinner->where, fmt::format("thread {} of block {} spins here", spinner->rank, other->number)});
    break;
  }
  if (unfair) {
    found.help =
        "this device runs no other block while one waits: let no block wait for another, and use one kernel "
        "for each phase";
  } else if (unstarted > 0) {
    found.message += fmt::format(", while {} of the blocks cannot start until one of the {} resident ends",
                                 unstarted, resident.size());
    found.help =
        "wait only for blocks that have started, such as those with an earlier ticket from an atomic counter";
  } else {
    found.help =
        "make sure that some thread writes what the loop waits for, on every path, and before it waits for "
        "anything itself";
  }
  return found;
}

}  // namespace upsweep::sim::detail
