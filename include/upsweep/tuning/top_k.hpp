// The policy of top_k, and the model of a chip by which it picks a route.
#pragma once

#include <upsweep/tuning/sort.hpp>

namespace upsweep::detail {

enum class top_k_route : std::uint8_t {
  tournament,  // a warp or less takes each row
  direct,      // each band's block reads the whole row
  listed,      // many blocks narrow the row to a list, which each band's block reads
  sorted,      // the radix sort orders that list
  best,
};

struct top_k_policy {
  int tournament_length;  // the longest row for one
  // Blocks that order a band on chip. `items` counts entries of 8 bytes.
  block_policy small;
  block_policy large;
  int small_length;  // the longest row for a small block
  int most_room;     // of a large block that has a multiprocessor to itself
  int most_parts;    // blocks that share the reading for one band, up to 96
  // Blocks that narrow a long row. `items` is a power of two, and counts keys of 4 bytes.
  block_policy narrowing;
  int piece_bits;   // an entry's index has 32 bits, so a longer row than 2^piece_bits goes in pieces
  int shared_from;  // from this length, many blocks search a row whose sample has missed
  int most_samples;
  int sample_spacing;  // of the longest rows
  float margin;
  top_k_route route;
  // For the choice of a route.
  float block_bytes_per_us;
  float device_bytes_per_us;
};

constexpr top_k_policy top_k_policy_for(chip which) {
  top_k_policy policy{};
  policy.tournament_length = 16384;
  // On an H200, 64 of 16,384 rows of 1,025 take 93 us with 64 threads, and 133 with 128.
  policy.small = {64, 1536, 16};
  // 2,048 of 256 rows of 131,072 take 55 us with two blocks of 512 threads resident, and 63 with one of
  // 1,024.
  policy.large = {512, 6144, 2};
  policy.small_length = 16384;
  policy.most_room = 14336;
  policy.most_parts = 32;
  // The best of 2^28 floats takes 257 us, and 280 with a quarter of these items.
  policy.narrowing = {256, 131072, 4};
  policy.piece_bits = 31;
  policy.shared_from = 1 << 23;
  policy.most_samples = 4096;
  policy.sample_spacing = 2048;
  policy.margin = 3.5F;
  policy.route = top_k_route::best;
  policy.block_bytes_per_us = 50e3F;
  policy.device_bytes_per_us = which == chip::h200 ? 4.2e6F : 3e6F;
  return policy;
}

}  // namespace upsweep::detail
