// The state of the threads, warps and blocks of a running kernel.
#pragma once

#include <upsweep_sim/primitives.hpp>
#include <upsweep_sim/vectors.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "runtime/sites.hpp"

namespace upsweep::sim::detail {

using lane_set = std::uint64_t;

constexpr lane_set lane_bit(int lane) { return lane_set{1} << lane; }
constexpr lane_set first_lanes(int count) { return count >= 64 ? ~lane_set{0} : lane_bit(count) - 1; }
inline int lowest(lane_set lanes) { return __builtin_ctzll(lanes); }
inline int count_of(lane_set lanes) { return __builtin_popcountll(lanes); }

template <class F>
void for_each_lane(lane_set lanes, F visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(lowest(lanes));
}

inline constexpr std::size_t most_shared_bytes = std::size_t{227} << 10;
inline constexpr int barriers_of_a_block = 16;

struct kernel_launch {
  const void* kernel = nullptr;  // what the route knows it by; null for a fault of the host
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  std::vector<char> arguments;
  void (*run)(void* arguments) = nullptr;  // on the source route
  bool is_entered = false;                 // `run` is the kernel's body, and not a call of the kernel
  dim3 cluster;
  bool is_cooperative = false;
  std::vector<const void*> host_calls;  // the return addresses that led to the launch
  int device = 0;
};

inline std::uint64_t volume(dim3 size) { return std::uint64_t{size.x} * size.y * size.z; }

inline uint3 coordinates(std::uint64_t number, dim3 size) {
  return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
          static_cast<unsigned>(number / size.x / size.y)};
}

// What a waiting thread has asked of its warp or block.
struct request {
  collective kind{};
  int source = 0;
  lane_set mask = 0;
  std::uint64_t word = 0;
  std::uint64_t result = 0;
};

// Notices that a series comes round again, however long its period, by Brent's method: one key is
// watched, and is changed for another only after a wait that doubles each time.
class repeat_watch {
 public:
  bool is_watched(std::uint64_t key) {
    const bool watched = key == key_;
    if (!watched && left_ > 0) {
      --left_;
      return false;
    }
    key_ = key;
    left_ = patience_ = watched ? patience_ : 2 * patience_ + 1;
    return watched;
  }
  [[nodiscard]] std::uint64_t key() const { return key_; }

 private:
  std::uint64_t key_ = 0;
  std::uint32_t patience_ = 0;
  std::uint32_t left_ = 0;
};

// How far through its kernel's code a lane has been since its last collective without a mask. A lane that
// has gone round a loop has been further than one that is still in the loop's body.
struct code_course {
  // Of the outermost frame seen. A lane that is still in a call lags behind one that has left it.
  std::ptrdiff_t depth = std::numeric_limits<std::ptrdiff_t>::max();
  const void* furthest = nullptr;

  bool operator<(const code_course& other) const {
    return depth != other.depth ? depth > other.depth : furthest < other.furthest;
  }
  void pass(const code_course& point) { *this = std::max(*this, point); }
};

// The cost model's view of a thread.
struct cost_clock {
  std::int64_t depth = 0;
  std::int64_t step = 0;
  std::int64_t last_busy_step = -1;
};

// An asynchronous copy that its thread has not yet waited for.
struct pending_copy {
  char* to;
  char* from;
  std::size_t bytes;
  site where;
  bool leaves_shared = false;  // so it is the source that must be left alone
  int age = 0;                 // the groups of its kind that have been committed since it began
};

struct block;
struct warp;

struct thread {
  block* in_block = nullptr;
  warp* in_warp = nullptr;
  uint3 index{};
  int rank = 0;
  int lane = 0;
  site where = no_site;  // its last collective, barrier or atomic
  request asked;
  repeat_watch polls;  // of the addresses that it reads
  std::uint64_t polled_value = 0;
  const volatile void* last_update = nullptr;
  repeat_watch states;          // of its registers and stack, once the device seems stuck
  std::uint64_t cycled_at = 0;  // the last step at which those had come round again
  std::vector<pending_copy> copies;

  // The rest serves the source route, where each thread is a fiber.
  void* context = nullptr;
  char* stack = nullptr;  // its top; null before the thread starts and after it exits
  site calls = no_site;   // the calls that it is in; known only in instrumented code
  bool spun = false;
  bool has_entered = false;  // its kernel, so any further kernel that it calls is a launch
  code_course course;
  long long clock_reads = 0;
  cost_clock clock;
};

// A live lane is running, or is in just one of the other sets.
struct warp {
  thread* lanes = nullptr;
  block* in_block = nullptr;
  int index = 0;
  lane_set launched = 0;
  lane_set live = 0;
  lane_set ready = 0;
  lane_set spinning = 0;    // has read the same value again, and rests until a later turn
  lane_set meeting = 0;     // in a collective with a mask
  lane_set converging = 0;  // in a collective without one
  lane_set at_barrier = 0;

  // Of each barrier: the lanes that have arrived, and those of them that wait.
  std::array<lane_set, barriers_of_a_block> arrived_at{};
  std::array<lane_set, barriers_of_a_block> waiting_at{};
  lane_set at_cluster_barrier = 0;  // have arrived, and need not wait yet
  lane_set votes = 0;               // of the lanes that wait at a barrier
  // What the last barrier that its lanes passed has counted.
  int ayes = 0;
  int voters = 0;
};

struct block_barrier {
  std::uint64_t warps = 0;  // whose live lanes have all arrived
  int threads = 0;          // that it waits for; 0 for all that live
  bool is_one_call = true;  // as __syncthreads must be
};

struct shared_memory {
  char* start = nullptr;
  std::size_t bytes = 0;
  char* dynamic = nullptr;  // what `extern __shared__` names
  bool is_dirty = false;    // all its variables hold the pattern of unwritten memory

  [[nodiscard]] bool holds(const char* address) const {
    return static_cast<std::size_t>(address - start) < bytes;
  }
};

struct block {
  shared_memory shared;
  int slot = 0;           // its place among the resident blocks
  std::uint64_t run = 0;  // of the scheduler, for which its threads were laid out
  std::uint64_t number = 0;
  uint3 index{};
  std::vector<block*> cluster;  // by rank, itself included
  std::vector<thread> threads;
  std::vector<warp> warps;
  std::uint64_t ready_warps = 0;
  std::uint64_t live_warps = 0;
  int live = 0;
  std::array<block_barrier, barriers_of_a_block> barriers{};
  unsigned barriers_in_use = 0;
  int pace = 0;  // the logarithm of its longest turn
  // Turns that ended with nothing to do but spin, since the device's progress at step `idle_since`.
  std::uint64_t idle_turns = 0;
  std::uint64_t idle_since = 0;
};

inline block& block_of(const warp& lanes) { return *lanes.in_block; }

template <class Predicate>
lane_set lanes_where(const warp& owner, lane_set among, Predicate holds) {
  lane_set found = 0;
  for_each_lane(among, [&](int lane) { found |= holds(owner.lanes[lane]) ? lane_bit(lane) : 0; });
  return found;
}

inline void make_ready(warp& lanes_of, lane_set lanes) {
  if (lanes == 0) return;
  lanes_of.ready |= lanes;
  block_of(lanes_of).ready_warps |= lane_bit(lanes_of.index);
}

}  // namespace upsweep::sim::detail
