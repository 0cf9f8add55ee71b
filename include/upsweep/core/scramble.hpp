// A hash that picks the places of samples, the same in every run.
#pragma once

#include <upsweep/core/bytes.hpp>

namespace upsweep::detail {

UPSWEEP_INLINE word scramble(word x) {
  x = (x + 1) * 0x9e3779b1;
  x = (x ^ x >> 15) * 0x85ebca77;
  return x ^ x >> 13;
}

}  // namespace upsweep::detail
