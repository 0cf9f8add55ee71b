// The policies of compactions.
#pragma once

#include <upsweep/tuning/policy.hpp>

namespace upsweep::detail {

// For select, partition, nonzero, unique and run_lengths, by the size of an input item.
constexpr tiling_policy select_policy_for(chip which, int /*bytes*/) {
  if (which == chip::amd) return {{128, 64, 6}, {128, 128, 6}, 4, 0};
  // On an H100, 2^21 words take 7.6 us with small tiles and 10.0 with large ones, and 2^22 take 12.6
  // and 11.9. On an H200, 2^28 take 437 us, and 449 with a prefetch.
  return {{128, 64, 8}, {128, 256, 6}, 3, which == chip::h100 ? 4 << 20 : 0};
}

// By the size of a result.
constexpr tiling_policy reduce_by_key_policy_for(chip which, int bytes) {
  const int resident = bytes > 8 ? 5 : 6;
  if (which == chip::amd) return {{128, 64, resident}, {128, 128, resident}, 4, 0};
  // 2^28 floats in runs of 4 take 1.30 ms, and 1.38 with twice the prefetch.
  if (which == chip::h100) return {{128, 64, resident}, {128, 256, resident}, 4, 2 << 20};
  return {{128, 64, resident}, {128, 256, resident}, 4, 4 << 20};
}

}  // namespace upsweep::detail
