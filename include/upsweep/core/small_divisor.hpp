// Divides numbers below 2^16 in one multiplication.
#pragma once

#include <cstdint>
#include <upsweep/backend/compiler.hpp>

namespace upsweep::detail {

struct small_divisor {
  std::uint32_t value;
  std::uint32_t reciprocal;

  UPSWEEP_INLINE small_divisor(int divisor) : value(divisor), reciprocal((1U << 31) / divisor + 1) {}

  UPSWEEP_INLINE int divide(unsigned x) const {
    return static_cast<int>(std::uint64_t{2 * x} * reciprocal >> 32);
  }
};

}  // namespace upsweep::detail
