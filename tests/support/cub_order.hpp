// The translation of CUB's bit ranges that docs/from-cub.md gives.
#pragma once

#include "sort_checks.hpp"

template <class Bits>
struct cub_bits {
  template <class Key>
  UPSWEEP_HOST_DEVICE Bits operator()(Key key) const {
    constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
    Bits bits = 0;
    memcpy(&bits, &key, sizeof bits);
    if (std::is_integral_v<Key>) return bits ^ sign;
    return bits > sign ? ~bits : bits | sign;
  }
};

template <class Key>
std::vector<Key> sorted_as_ported(const std::vector<Key>& keys, up::sort_order order) {
  executor who;
  const auto in = make_array(who, keys);
  auto out = make_output<Key>(who, keys.size());
  up::sort_pairs(who, up::transform(in, cub_bits<std::uint32_t>{}), in, up::discard, out, keys.size(), order);
  return read(out);
}

inline const std::vector<up::sort_order> ported_ranges{up::ascending.bits(0, 32), up::ascending.bits(20, 32),
                                                       up::ascending.bits(3, 9), up::descending.bits(27, 32)};
