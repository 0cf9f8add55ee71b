// The policies of scans and reductions, by the size of the accumulator.
#pragma once

#include <upsweep/tuning/policy.hpp>

namespace upsweep::detail {

constexpr tiling_policy scan_policy_for(chip which, int bytes) {
  const int resident = bytes > 16 ? 5 : 6;
  if (which == chip::amd) return {{128, 64, resident}, {128, 128, resident}, 4, 0};
  // 2^30 bytes take 586 us, and 604 with the tile below.
  if (which == chip::h200 && bytes == 1) return {{128, 64, 6}, {256, 128, 6}, 3, 4 << 20};
  // On an H100, 2^28 floats take 728 us with large tiles, and 901 with small ones. 2^22 take 10.8 and 12.5. A
  // GiB of 16-byte structs takes 773 us with six tiles resident, and 802 with five.
  return {{128, 64, bytes > 8 ? 5 : 6}, {128, 256, resident}, 3, 4 << 20};
}

// A reduction's tiles do not wait, and prefetching slows them: 32 MiB take 11.3 us on an H100, and 10.2
// without.
constexpr tiling_policy reduce_policy_for(chip which, int bytes) {
  const int resident = bytes > 8 ? 5 : 6;
  if (which == chip::amd) return {{128, 64, resident}, {128, 128, resident}, 4, 0};
  return {{128, 64, resident}, {128, 256, resident}, 4, 0};
}

// Short rows and middle axes.
struct batched_policy {
  tile_policy tile;
  int prefetch_bytes;
  int radix_bits;
};

// Measured on an H200 alone.
constexpr batched_policy batched_policy_for(chip which, int bytes, bool has_fast_path, bool are_rows) {
  const int resident = bytes > 8 ? 2 : has_fast_path ? 3 : bytes > 4 ? 4 : 5;
  if (which == chip::amd) return {{256, 64, resident}, 0, 3};
  // The wide operator joins the chunks, so fewer are better. A recurrence of 2^27 floats in rows of 2,048
  // takes 418 us, and 551 with chunks half as long.
  if (has_fast_path) return {{128, 256, bytes > 8 ? 4 : 5}, 4 << 20, 3};
  // Longer chunks leave each column fewer tiles to look back over.
  if (!are_rows && bytes == 4) return {{256, 256, resident}, 4 << 20, 3};
  return {{256, 128, resident}, 4 << 20, 3};
}

}  // namespace upsweep::detail
