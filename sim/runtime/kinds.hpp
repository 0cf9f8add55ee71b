// The kinds of finding.
#pragma once

#include <cstdint>

namespace upsweep::sim::detail {

enum class fault : std::uint8_t {
  lane_not_in_mask,
  mask_mismatch,
  divergent_barrier,
  absent_lane_read,
  shared_race,
  global_race,
  uninitialized_read,
  out_of_bounds,
  misaligned,
  deadlock,
  shuffle_width,
};

struct fault_text {
  const char* name;
  const char* summary;
};

// In the order of `fault`.
inline constexpr fault_text fault_texts[] = {
    {"lane-not-in-mask", "A lane calls a collective with a mask that leaves it out."},
    {"mask-mismatch", "A live lane that a mask names can never reach the collective."},
    {"divergent-barrier", "The threads that a barrier waits for do not all reach it."},
    {"absent-lane-read", "A value shuffled from a lane that took no part is used."},
    {"shared-race", "Nothing orders two accesses to shared memory."},
    {"global-race", "Nothing orders two accesses to global memory."},
    {"uninitialized-read", "Memory that was never written is used."},
    {"out-of-bounds", "An access lies outside its allocation or variable."},
    {"misaligned", "An access has an address that its type does not allow."},
    {"deadlock", "No thread can go on."},
    {"shuffle-width", "A shuffle's width is no power of two."}};

}  // namespace upsweep::sim::detail
