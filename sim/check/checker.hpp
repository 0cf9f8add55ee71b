// Watches one run of a launch: bounds, races, and values that are not defined.
// An undefined value is legal until it matters, so it is replaced by a stand-in that a later run can vary.
#pragma once

#include <optional>

#include "check/races.hpp"
#include "check/shadow.hpp"
#include "check/trace.hpp"

namespace upsweep::sim::detail {

// How a run differs from the first, which looks for races and has zero for every stand-in.
struct experiment {
  bool is_first = false;
  char stand_in = 0;  // each byte of the first `varied` undefined values
  std::uint64_t varied = 0;
  std::optional<stale_read> stale;
};

class checker {
 public:
  checker(const kernel_launch& launch, int lanes, const watched_reads& watched, const experiment& plan);

  // An access that is about to happen. Returns whether it reads a stand-in.
  bool access(const thread& self, const memory_access& access);
  // A plain access by each of some lanes, at 32 addresses that are aligned to its size. For a write, `values`
  // holds each lane's bytes in turn, and they are stored here.
  void lanes_access(const warp& owner, lane_set lanes, char* const* addresses, memory_access access,
                    const char* values);
  // Null unless reads of this allocation need only their bounds checked. The caller then adds them.
  unwatched_reads* unwatched(const allocation& source, site where, std::uint64_t digest);
  void flag_read(const thread& self, const void* address);
  void flag_written(const thread& self, const void* address, bool is_update, bool changed);
  // After the copy's accesses. Its target may not be used until it has landed.
  void copy_started(const thread& self, const pending_copy& copy);
  void copy_landed(const thread& waiter, const pending_copy& copy);
  void printed(const thread& self, const std::string& text);

  void block_started(block& started);
  void block_exited(const block& exited);
  void block_ended(const block& ended) { memory.block_ended(ended); }
  void thread_suspended();
  // At a collective or a barrier.
  void arrived(site where, lane_set mask);
  void collective_passed(const warp& owner, lane_set group, collective kind);

  ordering* order() { return races ? &races->order : nullptr; }
  // What `readers` get from a shuffle among `group` whose source lanes lie outside it.
  std::uint64_t absent_lane_word(const warp& owner, lane_set group, lane_set readers);

  shadow memory;
  trace events;
  std::unique_ptr<race_finder> races;  // null in a run that looks for none
  std::uint64_t changes = 0;           // writes that changed memory
  std::uint64_t undefined_values = 0;
  std::optional<finding> last_varied;      // the last undefined value that this run varied
  const allocation* must_watch = nullptr;  // which ended the run
  bool reader_waited = false;              // the answer to a stale read

 private:
  struct saved_bytes {
    char* address = nullptr;
    std::size_t count = 0;
    std::array<char, 64> bytes{};
  };

  // Most reads of shared memory lie between two barriers with no write near them. So their histories are put
  // off, until a write shows that they are needed or a barrier that they are not.
  struct put_off_read {
    const warp* owner;
    lane_set lanes;
    stamp made;
    std::uint32_t bytes;
    std::array<std::uint32_t, 32> offsets;
  };

  bool put_off(const warp& owner, lane_set lanes, char* const* addresses, const memory_access& access);
  void catch_up(const block& owner);
  void add_event(site where, bool is_output, std::uint64_t detail);
  chunk& chunk_for(const thread& self, const char* address, bool writes);
  bool visit_chunk(const thread& self, const memory_access& access, chunk& in, std::size_t offset,
                   std::size_t bytes, const stamp& now, std::uint32_t horizon);
  void visit_slowly(const thread& self, const memory_access& access, chunk& in, const stamp& now,
                    std::uint32_t horizon);
  void refuse_access(const thread& self, const memory_access& access, const chunk& in, std::size_t offset,
                     std::size_t bytes);
  template <bool Writes, class Size>
  void visit_lanes(const warp& owner, lane_set lanes, char* const* addresses, memory_access access,
                   Size bytes, const char* values);
  bool supply_stand_ins(const thread& self, const memory_access& access, chunk& in, std::size_t offset,
                        std::size_t bytes);
  char next_stand_in() { return undefined_values++ < plan_.varied ? plan_.stand_in : char{0}; }
  void settle_write();
  void follow_stale_read(const thread& self, const memory_access& access, const stale_read& stale);

  experiment plan_;
  std::vector<std::vector<put_off_read>> put_off_;  // by slot
  saved_bytes before_write_;
  saved_bytes behind_stale_read_;
  const thread* stale_reader_ = nullptr;
  const char* stale_address_ = nullptr;
};

// That of the launch in progress, or null.
ordering* active_order();

finding explain_bad_access(const thread& self, const memory_access& access);

}  // namespace upsweep::sim::detail
