// Happens-before among the threads of one launch. Barriers order a block or some lanes at once. Between
// any two threads, order needs a fence, a write of an atomic or volatile flag, a read of it, and a fence.
#pragma once

#include <unordered_map>

#include "check/knowledge.hpp"

namespace upsweep::sim::detail {

class ordering {
 public:
  explicit ordering(int lanes) : lanes_(lanes) {}

  [[nodiscard]] stamp stamp_now(const thread& self, const memory_access& access) const {
    return {now_,
            short_number(*self.in_block) & 0x7fffffff,
            access.writes,
            access.where & ((1U << site_bits) - 1),
            static_cast<std::uint32_t>(self.rank) & 1023,
            static_cast<std::uint32_t>(access.kind) & 3};
  }

  [[gnu::always_inline]] bool precedes(const stamp& earlier, const thread& self) {
    if (earlier.time == 0) return true;
    if (earlier.block_number == short_number(*self.in_block)) {
      const block_clock& clock = blocks_[self.in_block->slot];
      if (earlier.time < clock.barrier_time || earlier.rank == self.rank) return true;
      const auto lane = static_cast<unsigned>(earlier.rank - (self.rank - self.lane));
      if (lane < static_cast<unsigned>(lanes_)) {
        const warp_clock& lanes = clock.warps[self.in_warp->index];
        if (earlier.time < lanes.sync_time) return true;
        if (!lanes.pairs.empty() && earlier.time < lanes.pairs[self.lane * lanes_ + lane]) return true;
      }
    }
    return !graph_.empty() && precedes_by_fences(earlier, self);
  }
  // All that was done to this chunk of memory before the time precedes the thread's next access.
  [[nodiscard]] std::uint32_t horizon(const block* owner_of_shared) const {
    if (!owner_of_shared) return 1;
    const block_clock& clock = blocks_[owner_of_shared->slot];
    return owner_of_shared->cluster.size() == 1 ? clock.barrier_time : clock.start_time;
  }
  // Whether one more fence by this thread would order the access.
  bool lacks_only_own_fence(const stamp& earlier, const thread& self);
  bool has_fenced(const thread& self);

  void block_started(const block& started);
  void barrier_passed(const block& passed);
  void collective_passed(const warp& owner, lane_set group, collective kind);
  void fence(const thread& self, scope reach);
  // The half of a fence that follows the read of a flag.
  void acquire(const thread& self, scope reach);
  void flag_read(const thread& self, const void* address);
  // An update keeps what earlier writes of the flag released, and a store does not.
  void flag_written(const thread& self, const void* address, bool is_update);
  // An update that follows a fence also acquires, as in the last-block example of CUDA's guide.
  void ticket_drawn(const thread& self);

  // A barrier that only some threads pass, or an mbarrier. Lanes sign what they have done; once the phase is
  // closed, those that wait for it learn all that was signed.
  struct meeting_point {
    const block& owner;
    const void* address;
  };
  void sign(const meeting_point& point, const warp& owner, lane_set lanes);
  void close(const meeting_point& point);
  // Adds what a thread has done to the phase that was closed last.
  void amend(const meeting_point& point, const thread& self);
  void learn(const meeting_point& point, const warp& owner, lane_set lanes);

 private:
  // All but `acquired` come in two scopes: for the block, and for the device.
  enum part : std::uint8_t { acquired, seen_in_block, seen, released_in_block, released, parts };
  using view = std::array<knowledge, parts>;

  struct warp_clock {
    std::uint32_t sync_time = 0;  // of the last barrier of all its lanes
    // [i * lanes + j]: lane i follows what lane j did before this time. Empty until some lanes sync alone.
    std::vector<std::uint32_t> pairs;
  };
  struct phases {
    view open{};
    view closed{};
  };
  struct block_clock {
    std::uint32_t start_time = 0;
    std::unordered_map<const void*, phases> points;
    std::uint32_t barrier_time = 0;  // or its start, before the first
    bool has_views = false;          // some thread has one of its own
    view common{};
    std::vector<view> threads;
    std::vector<warp_clock> warps;
  };
  struct flag {
    knowledge for_device = nothing;
    knowledge for_block = nothing;
    std::uint64_t block_number = 0;
  };

  bool precedes_by_fences(const stamp& earlier, const thread& self);
  view& own_view(const thread& self) {
    block_clock& clock = blocks_[self.in_block->slot];
    clock.has_views = true;
    return clock.threads[self.rank];
  }
  knowledge known(const thread& self, part which);
  void merge(view& into, const view& more);
  knowledge past_of(const warp& owner, lane_set lanes, knowledge past);
  void sync_lanes(const warp& owner, lane_set group);

  int lanes_;
  std::uint32_t now_ = 1;
  std::vector<block_clock> blocks_;  // by slot
  std::unordered_map<const void*, flag> flags_;
  knowledge_graph graph_;
};

}  // namespace upsweep::sim::detail
