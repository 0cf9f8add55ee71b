// The policies of sorts and group_by.
#pragma once

#include <upsweep/core/bytes.hpp>
#include <upsweep/tuning/policy.hpp>

namespace upsweep::detail {

// A thread's keys wait in registers, and with their values in shared memory.
constexpr tiling_policy onesweep_policy_for(chip which, int key_bytes, int value_bytes) {
  const int bytes = larger(4, key_bytes + value_bytes);
  const int in_registers = (which == chip::amd ? 20 : 48) / divide_up(key_bytes, 4) * bytes;
  if (which == chip::amd)
    return {{256, 48, 2}, {256, smaller(88, in_registers), value_bytes == 0 ? 3 : 2}, 4, 0};

  const tile_policy small{256, smaller(104, 17 * bytes), 4};
  const int prefetch = which == chip::h100 || value_bytes == 0 ? 4 << 20 : 2 << 20;
  // On an H100, 2^27 keys take 7.6 ms, and 9.3 with the tile of other keys.
  if (key_bytes == 8 && value_bytes == 0) return {small, {384, 232, 2, true}, 1, prefetch};
  // The H100's memory is slower to take scattered stores, so it wants more keys for each digit of a tile.
  // 2^27 pairs take 3.8 ms with the huge tile, and 4.5 with the large. 2^22 take 157 us with that, and 214
  // with the small.
  if (key_bytes == 4 && value_bytes == 4 && which == chip::h100)
    return {small, {384, 248, 2, true}, 1, prefetch, 5, {512, 376, 1, true}, 8};
  // On an H100, 32 MiB take 287 us with the large tile, and 414 with the small.
  if (key_bytes == 8 && value_bytes == 4) return {small, {384, 252, 2, true}, 1, prefetch};
  // Keys alone are bound by their instructions, and pairs by their stores.
  if (value_bytes == 0) return {small, {256, 192, 3}, which == chip::h100 ? 4 : 2, prefetch};
  return {small,
          {384, smaller(248, in_registers), 2, true},
          key_bytes == 4 && value_bytes == 4 ? 1 : 4,
          prefetch};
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

// Past either limit, group_by sorts.
struct group_by_policy {
  int threads;
  int thread_items;
  int most_tiles;
  int most_groups;
};

constexpr group_by_policy group_by_policy_for(chip /*which*/) { return {256, 8, 128, 767}; }

}  // namespace upsweep::detail
