// The policies of scans by offsets, of walks down columns, and of histograms.
#pragma once

#include <upsweep/tuning/policy.hpp>

namespace upsweep::detail {

// Segments whose rows are single items.
struct segments_policy {
  tile_policy tile;  // of a long segment
  int chunk_items;   // the most, in a ragged tile
  int prefetch_bytes;
  int radix_bits;
};

// On an H200, floats in segments of 1,000 reduce at 75% of a copy, and at 59% with 256 threads.
constexpr segments_policy segments_policy_for(chip which, int bytes) {
  if (which == chip::amd) return {{128, 128, bytes > 8 ? 2 : 4}, 32, 0, 5};
  return {{128, 256, bytes > 8 ? 4 : 5}, 64, 4 << 20, 5};
}

struct walk_policy {
  tile_policy tile;
  int chunk_items;  // the most
  int columns;      // of a tile, where rows are aligned
  int waves;        // of blocks, where the rows can be shared out so finely
};

constexpr walk_policy walk_policy_for(chip which, int bytes, bool has_fast_path) {
  if (which == chip::amd || bytes > 8) return {{256, 128, 2}, 32, 32, 4};
  // The wide operator joins the chunks, so fewer are better.
  if (has_fast_path) return {{128, 256, 4}, 64, 32, 8};
  return {{256, 128, 5}, 32, 32, 8};
}

struct histogram_policy {
  int threads;
  int least_share;  // of the ids, for a block
};

constexpr histogram_policy histogram_policy_for(chip /*which*/) { return {1024, 8192}; }

}  // namespace upsweep::detail
