// Finds pairs of accesses that nothing orders, and excuses the idioms that are safe all the same.
#pragma once

#include <map>
#include <optional>
#include <unordered_set>

#include "check/chunk.hpp"
#include "check/ordering.hpp"
#include "runtime/finding.hpp"

namespace upsweep::sim::detail {

// A volatile read of another thread's volatile write is sound if the reader would wait for the value.
// To learn that, the launch is run again and this read is given an older value.
struct stale_read {
  std::uint64_t event = 0;
  std::uint64_t bits = 0;        // from before the write
  std::uint64_t first_bits = 0;  // from before any: a look-back takes a partial sum, and waits only for none
};

struct race {
  finding found;
  std::optional<stale_read> unless_reader_waits;
  bool crosses_warps = false;
};

class race_finder {
 public:
  race_finder(const kernel_launch& launch, int lanes) : order(lanes), launch_(launch), lanes_(lanes) {}

  void block_started(const block& started);
  // Whatever other blocks have done to its shared memory must come first.
  void block_exited(const block& exited);
  // Once for each access, and then `check` for each chunk that it touches.
  [[gnu::always_inline]] void begin(const thread& self, const memory_access& access, std::uint64_t event) {
    event_ = event;
    if (access.kind != strength::plain) return begin_flag_access(self, access);
    habit& own = habit_of(self);
    (access.writes ? own.written : own.read) = access.address;
    if (!access.writes) own.read_at = access.where;
  }
  // `now` is the access's stamp, and `horizon` is that of the chunk.
  void check(const thread& self, const memory_access& access, chunk& in, std::size_t offset,
             std::size_t bytes, const stamp& now, std::uint32_t horizon);
  // The commonest case of `begin` and `check`, for a plain access of one grain that only its own thread's
  // come near. False if it has done nothing.
  template <bool Writes>
  [[gnu::always_inline]] bool check_lone(const thread& self, char* address, chunk& in, std::size_t grain,
                                         const stamp& now, std::uint32_t horizon) {
    const auto is_harmless = [&](const stamp& old) {
      return old.time < horizon ||
             (old.rank == now.rank && old.block_number == now.block_number && old.how() == strength::plain);
    };
    if (!in.writes.empty() && !is_harmless(in.writes[grain])) return false;
    if (!in.reads.empty() &&
        !(is_harmless(in.reads[grain][0]) && (!Writes || is_harmless(in.reads[grain][1]))))
      return false;
    habit& own = habit_of(self);
    if constexpr (Writes) {
      own.written = address;
      in.writes[grain] = now;
      in.write_time = now.time;
    } else {
      own.read = address;
      own.read_at = now.where;
      in.reads[grain][0] = now;
    }
    return true;
  }
  // For an access to the target of a copy that nobody has waited for.
  void check_in_flight(const thread& self, const memory_access& access, const chunk& in, std::size_t offset);
  // Makes it the last write of these bytes, and forgets their reads.
  void copy_landed(const thread& waiter, const memory_access& write, chunk& in, std::size_t offset,
                   std::size_t bytes);
  // A write's races are held back until its value is known.
  void write_landed(bool changed_memory) {
    if (!held_back_.empty()) settle_held_back(changed_memory);
  }

  [[nodiscard]] std::vector<race> races() const;
  // The site of the last write of a byte.
  static site writer_of(const chunk& in, std::size_t offset);

  ordering order;

 private:
  struct conflict {
    const thread* self;
    memory_access access;
    stamp other;
    bool in_shared;
    bool is_in_flight = false;
  };
  struct candidate {
    race first;
    site plain_read_of_atomic = no_site;
  };
  // What a thread did last, by which idioms are recognized.
  struct habit {
    const char* written = nullptr;
    const char* read = nullptr;
    site read_at = no_site;
    const char* polled = nullptr;
    site polled_at = no_site;
  };
  struct block_habits {
    std::vector<habit> threads;
    const char* last_flag_read = nullptr;
    bool has_read_two_flags = false;
    // The last access to its shared memory by each thread of another block.
    std::map<const thread*, std::pair<stamp, const char*>> visits;
  };
  struct volatile_write {
    std::uint64_t first_bits;
    std::uint64_t bits_before;
    std::uint64_t event;
    bool after_fence;
  };

  habit& habit_of(const thread& self) { return habits_[self.in_block->slot].threads[self.rank]; }
  void begin_flag_access(const thread& self, const memory_access& access);
  [[gnu::always_inline]] bool may_race(const stamp& earlier, const stamp& now, const thread& self,
                                       std::uint32_t horizon) {
    if (earlier.time < horizon || (now.how() == strength::atomic && earlier.how() == strength::atomic))
      return false;
    return !order.precedes(earlier, self);
  }
  // 0 for one thread, then one warp, one block, and two blocks.
  [[nodiscard]] int distance(const stamp& a, const stamp& b) const {
    if (a.block_number != b.block_number) return 3;
    return a.rank == b.rank ? 0 : (a.rank ^ b.rank) < lanes_ ? 1 : 2;
  }
  void prepare(chunk& in, std::size_t offset, std::size_t bytes, bool writes);
  void remember_read(read_pair& reads, const stamp& now, const thread& self, std::uint32_t horizon);
  void follow_write(const thread& self, const memory_access& access, const chunk& in, std::size_t grain);
  void visit(const thread& self, const memory_access& access, const block& owner);
  void record_exit(const block& owner, const stamp& visitor, const char* address);
  void consider(const conflict& pair);
  void consider_volatile_read(const conflict& pair);
  void settle_held_back(bool changed_memory);
  void record(const conflict& pair, std::optional<stale_read> unless_reader_waits = {});
  finding explain(const conflict& pair);

  const kernel_launch& launch_;
  int lanes_;
  std::uint64_t event_ = 0;
  std::vector<block_habits> habits_;  // by slot
  std::vector<conflict> held_back_;
  std::map<std::pair<site, site>, candidate> candidates_;
  std::unordered_set<site> feeds_an_atomic_;
  std::unordered_set<site> polls_;
  std::unordered_set<const char*> written_alike_;
  std::unordered_map<const char*, volatile_write> volatile_writes_;
  std::unordered_map<std::uint32_t, std::uint64_t> last_flag_write_;  // the event, by block
};

inline constexpr std::size_t widest_grain = 16;

// These run for every access, so their callers inline them.

[[gnu::always_inline]] inline void race_finder::remember_read(read_pair& reads, const stamp& now,
                                                              const thread& self, std::uint32_t horizon) {
  auto& [first, second] = reads;
  // A plain read can race with more than an atomic one, so it is the better one to keep.
  const auto supersedes = [&](const stamp& old) __attribute__((always_inline)) {
    return old.time < horizon || (old.kind == now.kind && old.writes <= now.writes &&
                                  old.block_number == now.block_number && order.precedes(old, self));
  };
  if (supersedes(first)) {
    first = now;
  } else if (now.kind < second.kind || distance(first, now) >= distance(first, second) ||
             supersedes(second)) {
    second = now;
  }
}

[[gnu::always_inline]] inline void race_finder::check(const thread& self, const memory_access& access,
                                                      chunk& in, std::size_t offset, std::size_t bytes,
                                                      const stamp& now, std::uint32_t horizon) {
  if (((offset | bytes | widest_grain) & ((std::size_t{1} << in.grain_bits) - 1)) != 0 ||
      (access.writes ? in.writes.empty() : in.reads.empty()))
    prepare(in, offset, bytes, access.writes);
  if (in.owner && in.owner != self.in_block) visit(self, access, *in.owner);
  for (std::size_t i = offset >> in.grain_bits, end = (offset + bytes) >> in.grain_bits; i < end; ++i) {
    if (!in.writes.empty() && may_race(in.writes[i], now, self, horizon)) follow_write(self, access, in, i);
    if (!access.writes) {
      remember_read(in.reads[i], now, self, horizon);
      continue;
    }
    if (!in.reads.empty()) {
      for (stamp& read : in.reads[i]) {
        if (may_race(read, now, self, horizon)) consider({&self, access, read, in.owner != nullptr});
        if (read.how() != strength::plain) read.time = 0;
      }
    }
    if (access.kind != strength::plain && in.writes[i].time >= horizon &&
        in.writes[i].how() == strength::plain) {
      prepare(in, offset, bytes, false);
      remember_read(in.reads[i], in.writes[i], self, horizon);
    }
    in.writes[i] = now;
    in.write_time = now.time;
  }
}

}  // namespace upsweep::sim::detail
