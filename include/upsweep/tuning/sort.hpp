// The policies of sorts, top_k and group_by.
#pragma once

#include <upsweep/core/bytes.hpp>
#include <upsweep/tuning/policy.hpp>

namespace upsweep::detail {

// A thread's keys wait in registers, and with their values in shared memory.
constexpr tiling_policy onesweep_policy_for(chip which, int key_bytes, int value_bytes) {
  const int bytes = larger(4, key_bytes + value_bytes);
  const int most_bytes = (which == chip::amd ? 20 : 48) / divide_up(key_bytes, 4) * bytes;
  if (which == chip::amd)
    return {{256, 48, 2}, {256, smaller(88, most_bytes), value_bytes == 0 ? 3 : 2}, 4, 0};
  const tile_policy small{256, smaller(104, 17 * bytes), 4};
  if (which == chip::h100 && key_bytes == 8 && value_bytes == 0)
    return {small, {384, 232, 2, true}, 2, 4 << 20};
  if (value_bytes == 0) return {small, {256, 192, 3}, 4, 4 << 20};
  return {small, {384, smaller(248, most_bytes), 2, true}, 4, 4 << 20};
}

// A kernel whose blocks do not wait for each other. All of these were measured on an H200 alone.
struct block_policy {
  int threads;
  int items;  // the most that one block takes
  int resident;
};

// The kernel that counts the digits of all passes, whose blocks share out all the keys.
constexpr int digit_counting_threads_for(chip /*which*/) { return 1024; }

// A block sorts short segments in shared memory, and takes fewer items where these do not fit.
constexpr block_policy segment_batch_policy_for(chip /*which*/) { return {512, 8192, 3}; }

constexpr block_policy top_k_policy_for(chip /*which*/) { return {512, 8192, 2}; }

// Past either limit, group_by sorts.
struct group_by_policy {
  int threads;
  int thread_items;
  int most_tiles;
  int most_groups;
};

constexpr group_by_policy group_by_policy_for(chip /*which*/) { return {256, 8, 128, 767}; }

}  // namespace upsweep::detail
