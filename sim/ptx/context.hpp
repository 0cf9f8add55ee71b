// What an instruction acts on: the lanes of one warp that are at the same place in the same call.
#pragma once

#include <immintrin.h>

#include <cstring>

#include "ptx/code.hpp"
#include "runtime/scheduler.hpp"

namespace upsweep::sim::ptx {

// One call of a function, which the lanes that made it from the same place share.
struct activation {
  const function_code* code = nullptr;
  activation* caller = nullptr;
  const instruction* call = nullptr;
  u32 lanes = 0;  // that are in it; none if it is spare
  int depth = 0;
  u32 local_start = 0;
  site calls = no_site;
  std::vector<narrow_register> frame;
};

// Where some lanes go on when they next run.
struct strand {
  activation* in;
  const instruction* next;
  u32 lanes;
};

struct warp_state {
  std::array<narrow_register, 3> thread_index;
  std::vector<strand> strands;
  std::deque<activation> activations;  // the kernel's comes first
  char* local = nullptr;               // that of lane 0
  u64 clock = 0;
  u64 stores = 0;
  bool was_preempted = false;
};

inline constexpr int jumps_of_a_long_run = 2048;

struct context {
  char* frame;
  const char* constants;     // less the top bit of a slot
  const instruction* limit;  // where other lanes wait to join these
  u32 active;
  bool is_whole;  // no live lane is inactive, so results need no mask
  bool yields;
  int jumps_left;  // backwards, before others get to run
  activation* call;
  warp* owner;
  block* in_block;
  warp_state* state;
  checker* checks;
  u32 local_stride;

  template <class T>
  [[nodiscard]] T* at(slot where) const {
    return reinterpret_cast<T*>((where < 0 ? const_cast<char*>(constants) : frame) + where);
  }
  [[nodiscard]] block& parent() const { return *in_block; }
  [[nodiscard]] site site_of(const instruction& in) const { return sites().intern(call->calls, in.lines); }
  // One of the lanes, which notes that it has reached the instruction.
  [[nodiscard]] thread& arrive(int lane, site where) const {
    owner->lanes[lane].where = where;
    return owner->lanes[lane];
  }
  [[nodiscard]] thread& first_at(const instruction& in) const { return arrive(lowest(active), site_of(in)); }

  // The lanes stop running after this instruction, until something makes them ready.
  void suspend() {
    owner->ready &= ~lane_set{active};
    limit = nullptr;
    yields = true;
  }
  // They let others run.
  void rest(bool spin) {
    suspend();
    detail::active->rest(*owner, active, spin);
  }
  // These lanes part from the others, and go on there.
  void leave(u32 lanes, const instruction* next);
};

// The lanes in which a predicate holds.
inline u32 lanes_of(const u32* predicate) {
  u32 lanes = 0;
  for (int i = 0; i < warp_lanes; i += 8)
    lanes |=
        static_cast<u32>(_mm256_movemask_ps(_mm256_loadu_ps(reinterpret_cast<const float*>(predicate + i))))
        << i;
  return lanes;
}

// Sets `to` in these lanes only.
void blend(u32* to, const u32* from, u32 lanes);
void blend(u64* to, const u64* from, u32 lanes);

template <class T>
using word_of = std::conditional_t<sizeof(T) == 8, u64, u32>;

// Sets a register to `of(lane)` in the active lanes. That is worked out for the others too, and may read the
// register only at its own lane.
template <class T, class F>
[[gnu::always_inline]] inline void set_lanes(const context& c, slot result, F of) {
  alignas(64) T masked[warp_lanes];
  T* to = c.is_whole ? reinterpret_cast<T*>(c.frame + result) : masked;
#pragma GCC ivdep
  for (int lane = 0; lane < warp_lanes; ++lane) to[lane] = of(lane);
  if (!c.is_whole)
    blend(reinterpret_cast<word_of<T>*>(c.frame + result), reinterpret_cast<word_of<T>*>(masked), c.active);
}

// The launch that is running.
const kernel_code& running_kernel();
// Lets an instruction find a block's state.
warp_state& state_of(const warp& owner);

}  // namespace upsweep::sim::ptx
