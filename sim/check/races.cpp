#include "check/races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "check/shadow.hpp"

namespace upsweep::sim::detail {
namespace {

const char* verb(bool writes, strength kind) {
  if (kind >= strength::block_atomic) return writes ? "atomically writes" : "atomically reads";
  return writes ? "writes" : "reads";
}

}  // namespace

void race_finder::block_started(const block& started) {
  habits_.resize(std::max<std::size_t>(habits_.size(), started.slot + 1));
  block_habits& fresh = habits_[started.slot];
  fresh.threads.assign(started.threads.size(), {});
  fresh.last_flag_read = nullptr;
  fresh.has_read_two_flags = false;
  fresh.visits.clear();
}

void race_finder::visit(const thread& self, const memory_access& access, const block& owner) {
  const stamp now = order.stamp_now(self, access);
  if (owner.live == 0) return record_exit(owner, now, access.address);
  habits_[owner.slot].visits[&self] = {now, access.address};
}

void race_finder::block_exited(const block& exited) {
  const auto& visits = habits_[exited.slot].visits;
  if (visits.empty()) return;
  // The memory lasts while any of its threads does.
  order.barrier_passed(exited);
  for (const auto& [visitor, last] : visits) {
    if (!order.precedes(last.first, exited.threads[0])) record_exit(exited, last.first, last.second);
  }
}

void race_finder::record_exit(const block& owner, const stamp& visitor, const char* address) {
  const auto [entry, is_new] = candidates_.try_emplace({no_site, +visitor.where});
  finding& found = entry->second.first.found;
  if (!is_new) return void(++found.times);
  found.kind = fault::shared_race;
  found.where = visitor.where;
  found.message = fmt::format("thread {} of block {} {} {} in block {}, which may have exited", +visitor.rank,
                              +visitor.block_number, verb(visitor.writes, visitor.how()),
                              describe(address, owner, launch_), owner.number);
  found.block_number = visitor.block_number;
  found.warp_index = visitor.rank / lanes_;
  found.lanes = lane_bit(visitor.rank % lanes_);
  found.help =
      "a block's shared memory ends with it: have every block of the cluster call cluster.sync() before it "
      "exits";
}

void race_finder::begin_flag_access(const thread& self, const memory_access& access) {
  habit& own = habit_of(self);
  if (access.kind != strength::is_volatile && own.read == access.address)
    feeds_an_atomic_.insert(own.read_at);
  if (access.writes) {
    own.polled = nullptr;
    // Only a volatile write can have gone ahead of the flag.
    if (access.kind == strength::is_volatile || !volatile_writes_.empty())
      last_flag_write_[short_number(*self.in_block)] = event_;
    if (access.kind != strength::is_volatile) return;
    std::uint64_t before = 0;
    std::memcpy(&before, access.address, std::min(access.bytes, sizeof before));
    volatile_write& last =
        volatile_writes_.try_emplace(access.address, volatile_write{before, 0, 0, false}).first->second;
    last = {last.first_bits, before, event_, order.has_fenced(self)};
    return;
  }
  block_habits& all = habits_[self.in_block->slot];
  all.has_read_two_flags |= all.last_flag_read && all.last_flag_read != access.address;
  all.last_flag_read = access.address;
  if (access.kind != strength::is_volatile) return;
  if (own.polled == access.address) polls_.insert({own.polled_at, access.where});
  own.polled = access.address;
  own.polled_at = access.where;
}

void race_finder::prepare(chunk& in, std::size_t offset, std::size_t bytes, bool writes) {
  if (const int bits = __builtin_ctzll(offset | bytes | widest_grain); bits < in.grain_bits) in.refine(bits);
  writes ? in.writes.resize(chunk::size >> in.grain_bits) : in.reads.resize(chunk::size >> in.grain_bits);
}

// Whoever has seen a flag's value comes after the write of it, with no fence, and may reset it.
void race_finder::follow_write(const thread& self, const memory_access& access, const chunk& in,
                               std::size_t grain) {
  const stamp& write = in.writes[grain];
  const auto observes = [&](const stamp& read) {
    return read.time >= write.time && read.how() != strength::plain && order.precedes(read, self);
  };
  if (access.kind == strength::plain && write.how() != strength::plain && !in.reads.empty() &&
      std::any_of(in.reads[grain].begin(), in.reads[grain].end(), observes))
    return;
  consider({&self, access, write, in.owner != nullptr});
}

void race_finder::check_in_flight(const thread& self, const memory_access& access, const chunk& in,
                                  std::size_t offset) {
  consider({&self, access, in.writes[offset >> in.grain_bits], true, true});
}

void race_finder::copy_landed(const thread& waiter, const memory_access& write, chunk& in, std::size_t offset,
                              std::size_t bytes) {
  if (in.writes.empty()) return;
  in.write_time = order.stamp_now(waiter, write).time;
  const std::size_t first = offset >> in.grain_bits;
  std::fill_n(&in.writes[first], bytes >> in.grain_bits, order.stamp_now(waiter, write));
  if (!in.reads.empty()) std::fill_n(&in.reads[first], bytes >> in.grain_bits, read_pair{});
}

void race_finder::consider(const conflict& pair) {
  const strength mine = pair.access.kind;
  const strength theirs = pair.other.how();
  const bool same_block = pair.other.block_number == short_number(*pair.self->in_block);
  const bool out_of_scope =
      !same_block && (mine == strength::block_atomic || theirs == strength::block_atomic);
  if (mine != strength::plain && theirs != strength::plain && !out_of_scope) {
    if (mine == strength::is_volatile && theirs == mine && !pair.access.writes) consider_volatile_read(pair);
  } else if (pair.access.writes) {
    held_back_.push_back(pair);
  } else if (habit_of(*pair.self).written != pair.access.address ||
             written_alike_.count(pair.access.address) == 0) {
    record(pair);
  }
}

// Volatile accesses are relaxed atomics, which suits a flag. It does not suit data that lanes pass in
// lockstep, nor data that a block writes before it raises a flag.
void race_finder::consider_volatile_read(const conflict& pair) {
  const auto write = volatile_writes_.find(pair.access.address);
  if (write == volatile_writes_.end() || write->second.after_fence) return;
  if (std::memcmp(pair.access.address, &write->second.bits_before,
                  std::min<std::size_t>(pair.access.bytes, 8)) == 0)
    return;
  const bool behind_a_flag = last_flag_write_[pair.other.block_number] > write->second.event &&
                             habits_[pair.self->in_block->slot].has_read_two_flags;
  if (behind_a_flag || pair.other.block_number == short_number(*pair.self->in_block)) {
    record(pair, stale_read{event_, write->second.bits_before, write->second.first_bits});
  }
}

// Threads that all write one value to one address do each other no harm.
void race_finder::settle_held_back(bool changed_memory) {
  const bool alike =
      !changed_memory && std::any_of(held_back_.begin(), held_back_.end(), [](const conflict& pair) {
        return pair.other.writes && pair.access.kind < strength::block_atomic;
      });
  if (alike) {
    written_alike_.insert(held_back_.front().access.address);
  } else {
    for (const conflict& pair : held_back_) record(pair);
  }
  held_back_.clear();
}

void race_finder::record(const conflict& pair, std::optional<stale_read> unless_reader_waits) {
  const site mine = pair.access.where;
  const site theirs = pair.other.where;
  const auto [entry, is_new] = candidates_.try_emplace(std::minmax(mine, theirs));
  candidate& known = entry->second;
  if (!is_new) {
    ++known.first.found.times;
    return;
  }
  known.first = {explain(pair), unless_reader_waits,
                 distance(order.stamp_now(*pair.self, pair.access), pair.other) > 1};
  if (!pair.access.writes && pair.other.how() >= strength::block_atomic) known.plain_read_of_atomic = mine;
  if (!pair.other.writes && pair.access.kind >= strength::block_atomic) known.plain_read_of_atomic = theirs;
}

finding race_finder::explain(const conflict& pair) {
  const thread& self = *pair.self;
  stamp first = order.stamp_now(self, pair.access);
  stamp second = pair.other;
  // The read is named first, so that the finding is the same whichever came first.
  if (!pair.other.writes) std::swap(first, second);
  const bool both_write = pair.access.writes && pair.other.writes;
  const int apart = distance(first, second);
  const auto who = [&](const stamp& side) {
    return apart == 3 ? fmt::format("thread {} of block {}", +side.rank, +side.block_number)
                      : fmt::format("thread {}", +side.rank);
  };
  finding found;
  found.kind = pair.in_shared ? fault::shared_race : fault::global_race;
  found.where = first.where;
  found.message = fmt::format("{} {} {} memory that {} {}, and nothing orders the two", who(first),
                              verb(both_write, first.how()), pair.in_shared ? "shared" : "global",
                              who(second), verb(true, second.how()));
  found.block_number = first.block_number;
  found.warp_index = first.rank / lanes_;
  found.lanes = lane_bit(first.rank % lanes_);
  found.notes = {{second.where, fmt::format("{} writes {} here", who(second),
                                            describe(pair.access.address, *self.in_block, launch_))}};
  if (pair.is_in_flight) {
    found.message = fmt::format("{} {} shared memory that an asynchronous copy may still be writing",
                                who(first), verb(both_write, first.how()));
    found.help =
        "a barrier does not wait for a copy: wait for its group before the barrier, or for its mbarrier "
        "before "
        "the access";
  } else if (order.lacks_only_own_fence(pair.other, self)) {
    found.help =
        "the flag was raised after a fence, but its reader needs one too: call __threadfence() after reading "
        "the flag";
  } else if (apart == 1) {
    found.help =
        "the lanes of a warp do not move in lockstep: put __syncwarp() or __syncthreads() between the two "
        "accesses, or make both atomic";
  } else if (apart == 2) {
    found.help = "put __syncthreads() between the two accesses, or make both atomic";
  } else {
    found.help =
        "make both accesses atomic over the device, or use two kernels; or write the data, call "
        "__threadfence() and raise "
        "an atomic or volatile flag, which the other block reads before its own __threadfence()";
  }
  return found;
}

std::vector<race> race_finder::races() const {
  std::vector<race> remaining;
  for (const auto& [pair_of_sites, known] : candidates_) {
    // CUDA's guide starts its compare-and-swap loops from a plain read, which the loop then verifies.
    if (feeds_an_atomic_.count(known.plain_read_of_atomic) != 0) continue;
    if (known.first.unless_reader_waits && polls_.count(known.first.found.where) != 0) continue;
    remaining.push_back(known.first);
  }
  return remaining;
}

site race_finder::writer_of(const chunk& in, std::size_t offset) {
  return in.writes[offset >> in.grain_bits].where;
}

}  // namespace upsweep::sim::detail
