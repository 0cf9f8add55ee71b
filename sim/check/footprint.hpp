// The global memory that a launch or a copy has used, by which races between streams are found.
#pragma once

#include "runtime/byte_set.hpp"

namespace upsweep::sim::detail {

struct touch {
  bool writes = false;
  bool is_atomic = false;  // or volatile
  byte_set bytes;
  std::vector<const void*> code;  // the addresses of its site, in a kernel

  [[nodiscard]] bool may_race_with(const touch& other) const {
    return (writes || other.writes) && !(is_atomic && other.is_atomic);
  }
  bool operator==(const touch& other) const {
    return writes == other.writes && is_atomic == other.is_atomic && bytes.runs() == other.bytes.runs();
  }
};

using footprint = std::vector<touch>;

}  // namespace upsweep::sim::detail
