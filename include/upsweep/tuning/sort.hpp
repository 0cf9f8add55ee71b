// The policies of sorts and group_by.
#pragma once

#include <upsweep/core/bytes.hpp>
#include <upsweep/tuning/policy.hpp>

namespace upsweep::detail {

// A thread's keys wait in registers, and with their values in shared memory.
constexpr tiling_policy onesweep_policy_for(chip which, int key_bytes, int value_bytes) {
  const int bytes = larger(4, key_bytes + value_bytes);
  const int in_registers = (which == chip::amd ? 20
                            : key_bytes < 4    ? 32
                                               : 48) /
                           divide_up(key_bytes, 4) * bytes;
  if (which == chip::amd)
    return {{256, 48, 2}, {256, smaller(88, in_registers), value_bytes == 0 ? 3 : 2}, 4, 0};

  const tile_policy small{256, smaller(104, 17 * bytes), 4};
  const int prefetch = 4 << 20;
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

// Up to this much, the tables of a sort may pass a tenth of its data, since more launches would cost too
// much.
constexpr std::int64_t free_table_bytes_for(chip /*which*/) { return 32 << 20; }

// A block sorts short segments in shared memory, and takes fewer items where these do not fit.
constexpr block_policy segment_batch_policy_for(chip /*which*/) { return {512, 8192, 3}; }

struct row_sort_limit {
  int length;
  int passes;
};

// A block sorts a row by bins, with up to 16 items for each thread.
struct row_sort_policy {
  block_policy small;  // for many rows that fit it
  block_policy large;
  // Below these, a segment batch is faster.
  row_sort_limit few_rows;  // up to one for each multiprocessor
  row_sort_limit many_rows;
};

// On an H200, 4,096 32-bit pairs take 7 us against 17. Many rows of them gain as much where the keys are
// even, but lose where they are few.
constexpr row_sort_policy row_sort_policy_for(chip which) {
  if (which == chip::amd) return {{256, 2048, 2}, {256, 2048, 2}, {768, 3}, {768, 5}};
  return {{256, 3072, 3}, {512, 8192, 2}, {768, 3}, {768, 5}};
}

// A sort by buckets. Measured on an H200.
struct bucket_policy {
  tiling_policy spread;  // which never takes its small tile
  block_policy finish;
  int finish_passes;  // the plain passes that it must save beyond those that spread
  std::int64_t from;  // keys
  std::int64_t two_passes_to;
  int keys_per_claim;  // the tables have room for one large bucket in so many keys
};

constexpr bucket_policy bucket_policy_for(chip which, int key_bytes, int value_bytes) {
  bucket_policy policy{};
  policy.spread = onesweep_policy_for(which, key_bytes, value_bytes);
  if (which == chip::h200 && value_bytes != 0) policy.spread.prefetch_bytes = 2 << 20;
  // The buckets' digits need registers too. A pass over 2^27 keys takes 765 us, and 830 with the plain tile.
  if (key_bytes == 8 && value_bytes == 0 && which != chip::amd) policy.spread.large = {320, 264, 2, true};
  // 2^27 64-bit keys take 934 us, and 997 with 512 threads.
  policy.finish = which == chip::amd ? block_policy{256, 2048, 2}
                                     : block_policy{256, 3584, key_bytes + value_bytes > 8 ? 3 : 4};
  policy.finish_passes = value_bytes == 0 ? 3 : 2;
  // 2^22 64-bit keys take 188 us against 279, and 2^24 32-bit pairs 420 against 451.
  policy.from = key_bytes == 8 ? 5 << 19 : 7 << 21;
  // An average bucket then fills 0.6 of a block.
  policy.two_passes_to = policy.finish.items * std::int64_t{40000};
  policy.keys_per_claim = 32768;
  return policy;
}

struct group_by_policy {
  int threads;
  int thread_items;
  int most_reads;  // of the tiles' counts, for each thread; more get a scan of their own
  // Past any of these limits, group_by sorts.
  int most_tiles;
  int most_groups;
  int most_counts;  // tiles times groups
};

constexpr group_by_policy group_by_policy_for(chip /*which*/) { return {256, 8, 72, 2048, 2047, 1 << 18}; }

}  // namespace upsweep::detail
