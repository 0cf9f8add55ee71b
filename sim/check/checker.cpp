#include "check/checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/allocations.hpp"
#include "runtime/route.hpp"
#include "runtime/scheduler.hpp"

namespace upsweep::sim::detail {
namespace {

constexpr std::uint8_t written = chunk::readable | chunk::writable | chunk::defined;
constexpr std::size_t most_put_off_reads = 8192;

// Calls `visit(first, count)` for the part of a range in each chunk.
template <class F>
void for_each_piece(char* first, std::size_t bytes, F visit) {
  for (std::size_t count = 0; bytes > 0; first += count, bytes -= count) {
    count = std::min(bytes, chunk::size - reinterpret_cast<std::uintptr_t>(first) % chunk::size);
    visit(first, count);
  }
}

[[gnu::always_inline]] inline std::uint8_t flags_of_all(const std::uint8_t* flags, std::size_t bytes) {
  std::uint32_t common = ~0U;
  std::size_t done = 0;
  for (std::uint32_t word = 0; done + 4 <= bytes; done += 4, common &= word)
    std::memcpy(&word, flags + done, 4);
  common &= common >> 16;
  common &= common >> 8;
  for (; done < bytes; ++done) common &= flags[done];
  return static_cast<std::uint8_t>(common);
}

// Padding may hold anything. It never starts an object, nor lies at a multiple of the object's alignment.
void mark_output(chunk& in, std::size_t offset, std::size_t bytes, const memory_access& access) {
  const std::size_t step = std::size_t{1} << __builtin_ctzll(access.bytes | 8);
  for (std::size_t i = offset + ((access.address - in.base - offset) & (step - 1)); i < offset + bytes;
       i += step)
    in.flags[i] |= chunk::output;
}

// Bytes that have lost the dirty pattern were written unseen: by the host, or by code that is not checked.
void notice_unseen_writes(chunk& in, std::size_t word_start) {
  const auto is_open = [&](std::size_t i) {
    return (in.flags[i] & (chunk::readable | chunk::defined)) == chunk::readable;
  };
  bool changed = false;
  for (std::size_t i = word_start; i < word_start + 4; ++i)
    changed |= is_open(i) && in.base[i] != dirty_byte_at(in.base + i);
  for (std::size_t i = word_start; changed && i < word_start + 4; ++i)
    in.flags[i] |= is_open(i) ? chunk::defined : 0;
}

}  // namespace

ordering* active_order() { return active->checks ? active->checks->order() : nullptr; }

finding explain_bad_access(const thread& self, const memory_access& access) {
  finding found =
      finding_by(self, fault::out_of_bounds, access.where,
                 fmt::format("thread {} {} {} {} at {}", self.rank, access.writes ? "writes" : "reads",
                             access.bytes, access.bytes == 1 ? "byte" : "bytes",
                             describe(access.address, *self.in_block, active->launch)));
  const allocation* near = allocation_near(access.address);
  if (near && near->freed) {
    found.help = "free the memory only after the last kernel that uses it";
  } else if (near && near->is_constant && near->holds(access.address, access.bytes)) {
    found.help = "only the host may write a __constant__ variable";
  } else if (found.message.back() == ')') {
    found.help = "compare the index with the size before the access, or make the array larger";
  } else {
    found.help =
        "a kernel needs memory from cudaMalloc, cudaMallocManaged or cudaMallocHost: check the pointer and "
        "the index";
  }
  return found;
}

checker::checker(const kernel_launch& launch, int lanes, const watched_reads& watched, const experiment& plan)
    : memory(launch, watched), plan_(plan) {
  if (plan.is_first) races = std::make_unique<race_finder>(launch, lanes);
}

inline void checker::add_event(site where, bool is_output, std::uint64_t detail) {
  if (!events.add(where, is_output, detail)) active->stop({});
}

inline chunk& checker::chunk_for(const thread& self, const char* address, bool writes) {
  const std::size_t known_chunks = memory.global_chunks().size();
  chunk& in = memory.chunk_at(address, *self.in_block);
  if (memory.global_chunks().size() != known_chunks) active->note_progress();
  // A chunk that the thread may not write need not be mapped.
  if (writes && !in.is_written && (in.is_whole || (in.flags[address - in.base] & chunk::writable))) {
    must_watch = memory.begin_writing(in);
    if (must_watch) active->stop({});
  }
  return in;
}

[[gnu::always_inline]] inline bool checker::visit_chunk(const thread& self, const memory_access& access,
                                                        chunk& in, std::size_t offset, std::size_t bytes,
                                                        const stamp& now, std::uint32_t horizon) {
  std::uint8_t* flags = &in.flags[offset];
  const bool is_foreign =
      in.owner && in.owner != self.in_block && in.owner->cluster[0] != self.in_block->cluster[0];
  const std::uint8_t common = is_foreign ? 0 : flags_of_all(flags, bytes);
  if (!(common & (access.writes ? chunk::writable : chunk::readable))) {
    refuse_access(self, access, in, offset, is_foreign ? 0 : bytes);
    return false;
  }
  if (common & chunk::untracked) return false;
  if (races) {
    if (in.put_off_time >= horizon && (access.writes || access.kind != strength::plain)) catch_up(*in.owner);
    if (in.base + offset == access.address) races->begin(self, access, events.length());
    races->check(self, access, in, offset, bytes, now, horizon);
  }
  if (!access.writes) {
    return common & chunk::defined ? (common & chunk::stand_in) != 0
                                   : supply_stand_ins(self, access, in, offset, bytes);
  }
  const bool is_output = races && !in.owner && access.is_result;
  std::memset(flags, is_output && !access.is_aggregate ? written | chunk::output : written, bytes);
  if (is_output && access.is_aggregate) mark_output(in, offset, bytes, access);
  return false;
}

[[gnu::cold]] void checker::refuse_access(const thread& self, const memory_access& access, const chunk& in,
                                          std::size_t offset, std::size_t bytes) {
  for (std::size_t i = offset; i < offset + bytes; ++i) {
    if (!(in.flags[i] & chunk::in_flight)) continue;
    if (races) races->check_in_flight(self, access, in, i);
    return;
  }
  active->found(explain_bad_access(self, access));
}

bool checker::access(const thread& self, const memory_access& access) {
  if (access.writes) settle_write();
  add_event(access.where, false, reinterpret_cast<std::uintptr_t>(access.address));
  ++memory.accesses;
  const stamp now = races ? races->order.stamp_now(self, access) : stamp{};
  bool reads_stand_in = false;
  for_each_piece(access.address, access.bytes, [&](char* first, std::size_t bytes) {
    chunk& in = chunk_for(self, first, access.writes);
    const std::uint32_t horizon = races ? races->order.horizon(in.owner) : 0;
    const auto visit = [&](std::size_t count) __attribute__((always_inline)) {
      reads_stand_in |= visit_chunk(self, access, in, first - in.base, count, now, horizon);
    };
    bytes == 4 ? visit(4) : visit(bytes);
  });
  if (plan_.stale) follow_stale_read(self, access, *plan_.stale);
  if (access.writes) {
    before_write_.address = access.address;
    before_write_.count = std::min(access.bytes, before_write_.bytes.size());
    with_size(before_write_.count,
              [&](auto count) { std::memcpy(before_write_.bytes.data(), access.address, count); });
  }
  return reads_stand_in;
}

[[gnu::noinline]] void checker::visit_slowly(const thread& self, const memory_access& access, chunk& in,
                                             const stamp& now, std::uint32_t horizon) {
  with_size(access.bytes, [&](auto bytes) __attribute__((always_inline)) {
    visit_chunk(self, access, in, access.address - in.base, bytes, now, horizon);
  });
  if (plan_.stale) follow_stale_read(self, access, *plan_.stale);
}

template <bool Writes, class Size>
void checker::visit_lanes(const warp& owner, lane_set lanes, char* const* addresses, memory_access access,
                          Size bytes, const char* values) {
  std::array<stamp, 32> stamps;
  stamps.fill(races ? races->order.stamp_now(*owner.lanes, access) : stamp{});
  for (unsigned lane = 0; lane < stamps.size(); ++lane) stamps[lane].rank += lane;
  while (lanes != 0) {
    chunk& in = chunk_for(owner.lanes[lowest(lanes)], addresses[lowest(lanes)], Writes);
    const std::uint32_t horizon = races ? races->order.horizon(in.owner) : 0;
    const std::uint8_t mark = in.owner ? written : written | chunk::output;
    const bool may_be_lone =
        races && (!in.owner || in.owner == &block_of(owner)) && (!Writes || !access.is_aggregate || in.owner);
    const auto is_ready = [&] {
      return may_be_lone && std::size_t{1} << in.grain_bits == bytes &&
             (Writes ? !in.writes.empty() && in.put_off_time < horizon : !in.reads.empty());
    };
    for (bool is_quick = is_ready(); lanes != 0; lanes &= lanes - 1) {
      const int lane = lowest(lanes);
      char* address = addresses[lane];
      const auto offset = static_cast<std::size_t>(address - in.base);
      if (offset >= chunk::size) break;
      constexpr std::uint8_t needed = Writes ? chunk::writable : chunk::readable | chunk::defined;
      const bool is_lone =
          is_quick && (flags_of_all(&in.flags[offset], bytes) & (needed | chunk::untracked)) == needed &&
          races->check_lone<Writes>(owner.lanes[lane], address, in, offset / bytes, stamps[lane], horizon);
      if (is_lone && Writes) std::memset(&in.flags[offset], mark, bytes);
      if (!is_lone) {
        access.address = address;
        visit_slowly(owner.lanes[lane], access, in, stamps[lane], horizon);
        is_quick = is_ready();
      }
      if constexpr (Writes) {
        const bool changed = std::memcmp(address, values + lane * bytes, bytes) != 0;
        std::memcpy(address, values + lane * bytes, bytes);
        changes += changed;
        if (!is_lone && races) races->write_landed(changed);
      }
    }
  }
}

// False unless the bytes are all defined, and have not been written since the last barrier.
bool checker::put_off(const warp& owner, lane_set lanes, char* const* addresses,
                      const memory_access& access) {
  const block& parent = block_of(owner);
  if (!parent.shared.holds(addresses[lowest(lanes)]) || parent.cluster.size() > 1) return false;
  const std::uint32_t horizon = races->order.horizon(&parent);
  std::vector<put_off_read>& log = put_off_[parent.slot];
  if (!log.empty() && log.back().made.time < horizon) log.clear();
  if (log.size() == most_put_off_reads) catch_up(parent);
  put_off_read& added = log.emplace_back(put_off_read{&owner,
                                                      lanes,
                                                      races->order.stamp_now(*owner.lanes, access),
                                                      static_cast<std::uint32_t>(access.bytes),
                                                      {}});
  bool is_quiet = true;
  with_size(access.bytes, [&](auto bytes) {
    while (lanes != 0 && (is_quiet = is_quiet && parent.shared.holds(addresses[lowest(lanes)]))) {
      chunk& in = memory.chunk_at(addresses[lowest(lanes)], parent);
      const std::uint8_t* flags = in.flags.data();
      std::uint8_t common = written;
      for (; lanes != 0; lanes &= lanes - 1) {
        const auto offset = static_cast<std::size_t>(addresses[lowest(lanes)] - in.base);
        if (offset >= chunk::size) break;
        common &= flags_of_all(flags + offset, bytes);
      }
      is_quiet = common == written && in.write_time < horizon;
      if (is_quiet) in.put_off_time = added.made.time;
    }
  });
  for (std::size_t lane = 0; lane < added.offsets.size(); ++lane)
    added.offsets[lane] = static_cast<std::uint32_t>(addresses[lane] - parent.shared.start);
  if (!is_quiet) log.pop_back();
  return is_quiet;
}

void checker::catch_up(const block& owner) {
  const std::uint32_t horizon = races->order.horizon(&owner);
  for (const put_off_read& read : put_off_[owner.slot]) {
    for_each_lane(read.made.time < horizon ? 0 : read.lanes, [&](int lane) {
      const memory_access access{owner.shared.start + read.offsets[lane], read.bytes, read.made.where, false};
      chunk& in = memory.chunk_at(access.address, owner);
      in.put_off_time = 0;
      stamp made = read.made;
      made.rank += lane;
      races->begin(read.owner->lanes[lane], access, events.length());
      races->check(read.owner->lanes[lane], access, in, access.address - in.base, access.bytes, made,
                   horizon);
    });
  }
  put_off_[owner.slot].clear();
}

void checker::lanes_access(const warp& owner, lane_set lanes, char* const* addresses, memory_access access,
                           const char* values) {
  settle_write();
  std::uint64_t digest = lanes;
  for_each_lane(lanes,
                [&](int lane) { digest += reinterpret_cast<std::uintptr_t>(addresses[lane]) << lane; });
  add_event(access.where, false, digest);
  memory.accesses += count_of(lanes);
  if (lanes == 0 || (races && !access.writes && put_off(owner, lanes, addresses, access))) return;
  with_size(access.bytes, [&](auto bytes) {
    access.writes ? visit_lanes<true>(owner, lanes, addresses, access, bytes, values)
                  : visit_lanes<false>(owner, lanes, addresses, access, bytes, values);
  });
}

unwatched_reads* checker::unwatched(const allocation& source, site where, std::uint64_t digest) {
  unwatched_reads& reads = memory.reads_of(source);
  if (!reads.is_allowed) return nullptr;
  add_event(where, false, digest);
  if (reads.end == 0) reads.where = where;
  return &reads;
}

bool checker::supply_stand_ins(const thread& self, const memory_access& access, chunk& in, std::size_t offset,
                               std::size_t bytes) {
  // CUB and Thrust read past what they have put in their own storage, and later drop what came of it.
  if (in.owner && route::is_in_cub(access.where)) return false;
  std::optional<char> stand_in;
  for (std::size_t start = offset, end = 0; start < offset + bytes; start = end) {
    end = std::min(offset + bytes, start / 4 * 4 + 4);
    notice_unseen_writes(in, start / 4 * 4);
    // The rest of a word whose first byte is written is likely to be padding.
    if ((in.flags[start] & (chunk::defined | chunk::stand_in)) == chunk::defined) continue;
    for (std::size_t i = start; i < end; ++i) {
      if (in.flags[i] & chunk::defined) continue;
      if (!stand_in) stand_in = next_stand_in();
      memory.save(in);
      in.base[i] = *stand_in;
      in.flags[i] |= chunk::defined | chunk::stand_in;
    }
  }
  if (stand_in && undefined_values == plan_.varied) {
    last_varied = finding_by(self, fault::uninitialized_read, access.where,
                             fmt::format("thread {} reads {}, which was never written", self.rank,
                                         describe(access.address, *self.in_block, active->launch)));
    last_varied->help =
        in.owner ? "shared memory starts with stale values: write it, and pass a barrier, before it is read"
                 : "cudaMalloc does not clear memory: fill it first, with cudaMemset, a copy or a kernel";
  }
  return stand_in.has_value();
}

void checker::copy_started(const thread& self, const pending_copy& copy) {
  for_each_piece(copy.to, copy.bytes, [&](char* first, std::size_t bytes) {
    chunk& in = memory.chunk_at(first, *self.in_block);
    std::uint8_t* flags = &in.flags[first - in.base];
    if (in.owner && flags_of_all(flags, bytes) == written) std::memset(flags, chunk::in_flight, bytes);
  });
}

void checker::copy_landed(const thread& waiter, const pending_copy& copy) {
  for_each_piece(copy.to, copy.bytes, [&](char* first, std::size_t bytes) {
    chunk& in = memory.chunk_at(first, *waiter.in_block);
    std::uint8_t* flags = &in.flags[first - in.base];
    if (flags_of_all(flags, bytes) != chunk::in_flight) return;
    std::memset(flags, written, bytes);
    if (races) races->copy_landed(waiter, {first, bytes, copy.where, true}, in, first - in.base, bytes);
  });
}

void checker::settle_write() {
  if (!before_write_.address) return;
  bool changed = false;
  with_size(before_write_.count, [&](auto count) {
    changed = std::memcmp(before_write_.address, before_write_.bytes.data(), count) != 0;
  });
  before_write_.address = nullptr;
  changes += changed;
  if (races) races->write_landed(changed);
}

void checker::follow_stale_read(const thread& self, const memory_access& access, const stale_read& stale) {
  if (events.length() == stale.event) {
    stale_reader_ = &self;
    stale_address_ = behind_stale_read_.address = access.address;
    behind_stale_read_.count = std::min(access.bytes, sizeof stale.bits);
    std::memcpy(behind_stale_read_.bytes.data(), access.address, behind_stale_read_.count);
    std::memcpy(access.address, &stale.bits, behind_stale_read_.count);
  } else if (&self == stale_reader_) {
    // A wait may pass the flag on through shared memory, but it writes no results.
    const bool moves_on = access.writes && (access.kind != strength::plain ||
                                            !memory.chunk_at(access.address, *self.in_block).owner);
    reader_waited = !access.writes && access.address == stale_address_;
    if (reader_waited || moves_on) active->stop({});
  }
}

void checker::thread_suspended() {
  settle_write();
  if (char* address = std::exchange(behind_stale_read_.address, nullptr)) {
    std::memcpy(address, behind_stale_read_.bytes.data(), behind_stale_read_.count);
  }
}

void checker::flag_read(const thread& self, const void* address) {
  if (races) races->order.flag_read(self, address);
}

void checker::flag_written(const thread& self, const void* address, bool is_update, bool changed) {
  if (!races) return;
  races->order.flag_written(self, address, is_update);
  if (is_update && changed) races->order.ticket_drawn(self);
}

void checker::arrived(site where, lane_set mask) { add_event(where, false, mask); }

void checker::printed(const thread& self, const std::string& text) {
  add_event(self.where, true, std::hash<std::string>{}(text));
}

void checker::block_started(block& started) {
  memory.block_started(started);
  if (!races) return;
  put_off_.resize(std::max<std::size_t>(put_off_.size(), started.slot + 1));
  races->block_started(started);
  races->order.block_started(started);
}

void checker::block_exited(const block& exited) {
  if (races) races->block_exited(exited);
}

void checker::collective_passed(const warp& owner, lane_set group, collective kind) {
  if (races) races->order.collective_passed(owner, group, kind);
}

std::uint64_t checker::absent_lane_word(const warp& owner, lane_set group, lane_set readers) {
  const std::uint64_t word = static_cast<unsigned char>(next_stand_in()) * std::uint64_t{0x0101010101010101};
  if (undefined_values != plan_.varied) return word;
  lane_set sources = 0;
  for_each_lane(readers, [&](int lane) { sources |= lane_bit(owner.lanes[lane].asked.source); });
  const thread& first = owner.lanes[lowest(readers)];
  last_varied = finding_by(first, fault::absent_lane_read, first.where,
                           fmt::format("a shuffle reads {}, which took no part in it", name_lanes(sources)));
  last_varied->lanes = readers;
  last_varied->picture = {{"taking part", group}, {"absent, but read", sources}, {"reading those", readers}};
  last_varied->help =
      "use the value only where its source lane takes part, or have every lane take part with a neutral "
      "value";
  return word;
}

}  // namespace upsweep::sim::detail
