// Inputs that several cases, and the sweep, share.
#pragma once

#include "timing.hpp"

namespace bench {

// h -> a * h + b
template <class T>
struct step {
  T a;
  T b;
};

struct compose {
  template <class T>
  UPSWEEP_HOST_DEVICE step<T> operator()(step<T> first, step<T> second) const {
    return {first.a * second.a, first.b * second.a + second.b};
  }
};

// Scales of 1 and -1 keep every float result exact.
template <class T>
up::buffer<step<T>> steps(const up::context& gpu, std::int64_t n) {
  return tabulate<step<T>>(gpu, n, [] __device__(std::int64_t i) {
    return step<T>{static_cast<T>(random_bits(i) % 2 == 0 ? 1 : -1), climb<T>(i, i + 1)};
  });
}

enum class keys_are : std::uint8_t {
  random,
  equal,
  sorted,
  reversed,
  few,
  normal,
  times,
  zipf,
  repeated,
  splats
};

template <class Key>
up::buffer<Key> make_keys(const up::context& gpu, int n, keys_are kind = keys_are::random) {
  return tabulate<Key>(gpu, n, [=] __device__(std::int64_t i) -> Key {
    const double fraction = static_cast<double>(random_bits(i) >> 11 | 1) * 0x1p-53;
    if (kind == keys_are::normal) return static_cast<Key>(normcdfinv(fraction));
    // Nanoseconds over a year, with a few that are missing.
    if (kind == keys_are::times)
      return static_cast<Key>(
          i % 100003 == 0 ? 0 : 1700000000000000000 + static_cast<std::int64_t>(fraction * fraction * 3e16));
    if (kind == keys_are::zipf)
      return static_cast<Key>(random_bits(static_cast<std::int64_t>(pow(1.0 * n, fraction))));
    if (kind == keys_are::repeated) return static_cast<Key>(random_bits(random_bits(i) % (n / 100)));
    // A screen tile above a depth.
    if (kind == keys_are::splats)
      return static_cast<Key>(random_bits(~i) % 8160 << 32 |
                              __float_as_uint(static_cast<float>(0.2 + 60 * fraction * fraction)));
    if (std::is_floating_point_v<Key>)
      return static_cast<Key>(static_cast<std::int32_t>(random_bits(i)) * 0x1p-27);
    const std::uint64_t spread = (~std::uint64_t{0} >> (64 - 8 * sizeof(Key))) / n;
    if (kind == keys_are::equal) return 77;
    if (kind == keys_are::sorted) return static_cast<Key>(i * spread);
    if (kind == keys_are::reversed) return static_cast<Key>((n - i) * spread);
    return static_cast<Key>(random_bits(kind == keys_are::few ? random_bits(i) % 16 : i));
  });
}

inline up::buffer<int> places(const up::context& gpu, int n, int length) {
  return tabulate<int>(gpu, n, [=] __device__(std::int64_t i) { return static_cast<int>(i % length); });
}

}  // namespace bench
