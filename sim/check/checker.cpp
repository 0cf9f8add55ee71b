#include "check/checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/allocations.hpp"
#include "runtime/scheduler.hpp"

namespace upsweep::sim::detail {
namespace {

constexpr int longest_run_of_accesses = 256;

[[gnu::cold]] finding explain_bad_access(const thread& self, const memory_access& access,
                                         const shadow& memory, const char* bad_byte) {
  finding found = finding_by(
      self, fault::out_of_bounds, access.where,
      fmt::format("thread {} {} {} {} at {}", self.rank, access.writes ? "writes" : "reads", access.bytes,
                  access.bytes == 1 ? "byte" : "bytes", memory.describe(access.address, *self.in_block)));
  const allocation* near = allocation_near(bad_byte);
  if (near && near->freed) {
    found.help = "free the memory only after the last kernel that uses it";
  } else if (found.message.back() == ')') {
    found.help = "compare the index with the size before the access, or make the array larger";
  } else {
    found.help =
        "a kernel needs memory from cudaMalloc, cudaMallocManaged or cudaMallocHost: check the pointer and "
        "the index";
  }
  return found;
}

// Makes the commonest sizes constants, which turns a loop or a call into a few instructions.
template <class F>
[[gnu::always_inline]] inline void with_size(std::size_t bytes, F use) {
  if (bytes == 4) return use(std::integral_constant<std::size_t, 4>{});
  if (bytes == 16) return use(std::integral_constant<std::size_t, 16>{});
  use(bytes);
}

std::uint8_t flags_of_all(const std::uint8_t* flags, std::size_t bytes) {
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

checker::checker(const kernel_launch& launch, int lanes, const experiment& plan)
    : memory(launch), plan_(plan) {
  if (plan.is_first) races.emplace(memory, lanes);
}

inline void checker::add_event(site where, bool is_output, std::uint64_t detail) {
  if (!events.add(where, is_output, detail)) active->stop({});
}

void checker::plain_access(const thread& self, const memory_access& access) {
  // The read of a copy is announced after its write and before either happens.
  if (++accesses_in_a_row_ >= longest_run_of_accesses && (access.writes || !just_wrote_)) {
    running->where = access.where;
    active->preempt();
  }
  just_wrote_ = access.writes;
  this->access(self, access);
}

bool checker::access(const thread& self, const memory_access& access) {
  if (access.writes) settle_write();
  add_event(access.where, false, reinterpret_cast<std::uintptr_t>(access.address));
  bool reads_stand_in = false;
  for (std::size_t done = 0; done < access.bytes;) {
    char* first = access.address + done;
    const std::size_t bytes =
        std::min(access.bytes - done, chunk::size - reinterpret_cast<std::uintptr_t>(first) % chunk::size);
    reads_stand_in |= visit_chunk(self, access, first, bytes);
    done += bytes;
  }
  if (plan_.stale) follow_stale_read(self, access, *plan_.stale);
  if (access.writes) {
    before_write_.address = access.address;
    before_write_.count = std::min(access.bytes, before_write_.bytes.size());
    with_size(before_write_.count,
              [&](auto count) { std::memcpy(before_write_.bytes.data(), access.address, count); });
  }
  return reads_stand_in;
}

[[gnu::always_inline]] inline bool checker::visit_chunk(const thread& self, const memory_access& access,
                                                        char* first, std::size_t bytes) {
  const std::size_t known_chunks = memory.global_chunks().size();
  chunk& in = memory.chunk_at(first, *self.in_block);
  if (memory.global_chunks().size() != known_chunks) active->note_progress();
  const auto offset = static_cast<std::size_t>(first - in.base);
  std::uint8_t* flags = &in.flags[offset];
  const std::uint8_t common = in.owner && in.owner != self.in_block ? 0 : flags_of_all(flags, bytes);
  if (!(common & (access.writes ? chunk::writable : chunk::readable))) {
    active->stop(explain_bad_access(self, access, memory, first));
  }
  if (common & chunk::untracked) return false;
  if (races) {
    if (first == access.address) races->begin(self, access, events.length());
    races->check(self, access, in, offset, bytes);
  }
  if (!access.writes) {
    return common & chunk::defined ? (common & chunk::stand_in) != 0
                                   : supply_stand_ins(self, access, in, offset, bytes);
  }
  const bool is_output = races && !in.owner && access.is_result;
  constexpr std::uint8_t written = chunk::readable | chunk::writable | chunk::defined;
  with_size(bytes, [&](auto count) {
    std::memset(flags, is_output && !access.is_aggregate ? written | chunk::output : written, count);
  });
  if (is_output && access.is_aggregate) mark_output(in, offset, bytes, access);
  return false;
}

bool checker::supply_stand_ins(const thread& self, const memory_access& access, chunk& in, std::size_t offset,
                               std::size_t bytes) {
  std::optional<char> stand_in;
  for (std::size_t start = offset, end = 0; start < offset + bytes; start = end) {
    end = std::min(offset + bytes, start / 4 * 4 + 4);
    notice_unseen_writes(in, start / 4 * 4);
    // The rest of a word whose first byte is written is likely to be padding.
    if ((in.flags[start] & (chunk::defined | chunk::stand_in)) == chunk::defined) continue;
    for (std::size_t i = start; i < end; ++i) {
      if (in.flags[i] & chunk::defined) continue;
      if (!stand_in) stand_in = next_stand_in();
      in.base[i] = *stand_in;
      in.flags[i] |= chunk::defined | chunk::stand_in;
    }
  }
  if (stand_in && undefined_values == plan_.varied) {
    last_varied = finding_by(self, fault::uninitialized_read, access.where,
                             fmt::format("thread {} reads {}, which was never written", self.rank,
                                         memory.describe(access.address, *self.in_block)));
    last_varied->help =
        in.owner ? "shared memory starts with stale values: write it, and pass a barrier, before it is read"
                 : "cudaMalloc does not clear memory: fill it first, with cudaMemset, a copy or a kernel";
  }
  return stand_in.has_value();
}

void checker::forget(const thread& self, char* address, std::size_t bytes) {
  chunk& in = memory.chunk_at(address, *self.in_block);
  std::memset(&in.flags[address - in.base], chunk::readable | chunk::writable, bytes);
  make_dirty(address, bytes);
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
  accesses_in_a_row_ = 0;
  just_wrote_ = false;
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

void checker::arrived(const thread& self) { add_event(self.where, false, self.asked.mask); }

void checker::printed(const thread& self, const std::string& text) {
  add_event(self.where, true, std::hash<std::string>{}(text));
}

void checker::block_started(const block& started) {
  memory.block_started(started);
  if (!races) return;
  races->block_started(started);
  races->order.block_started(started);
}

void checker::barrier_passed(const block& passed) {
  if (races) races->order.barrier_passed(passed);
}

void checker::collective_passed(const warp& owner, lane_set group, collective kind) {
  if (races) races->order.collective_passed(owner, group, kind);
}

void checker::fence(const thread& self, scope reach) {
  if (races) races->order.fence(self, reach);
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
