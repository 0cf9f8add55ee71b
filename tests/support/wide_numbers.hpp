// The wide operators of products and recurrences, spelt out with frexp and ldexp at every step.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "samples.hpp"

inline int within_int(std::int64_t exponent) {
  return static_cast<int>(std::clamp<std::int64_t>(exponent, -9999, 9999));
}

// The digits are in [0.5, 1), or zero.
template <class T>
struct wide_factor {
  T digits = 0;
  std::int64_t exponent = 0;

  wide_factor() = default;
  explicit wide_factor(T x, std::int64_t more = 0) {
    int own = 0;
    digits = std::frexp(x, &own);
    exponent = own + more;
  }

  wide_factor operator*(const wide_factor& other) const {
    const volatile T product = digits * other.digits;
    return wide_factor(product, exponent + other.exponent);
  }
};

// Floats multiply as doubles, and doubles carry their rounding errors along.
template <class T>
struct wide_product {
  wide_factor<double> high;
  double low = 0;

  wide_product() = default;
  explicit wide_product(T x) : high(x) {}

  wide_product operator*(const wide_product& other) const {
    wide_product result;
    result.high = high * other.high;
    if (sizeof(T) == 4) return result;
    const volatile double rounded = high.digits * other.high.digits;
    const double error = std::fma(high.digits, other.high.digits, -rounded);
    const double errors = std::fma(low, other.high.digits, std::fma(high.digits, other.low, error));
    result.low = std::ldexp(errors, within_int(high.exponent + other.high.exponent - result.high.exponent));
    return result;
  }

  explicit operator T() const {
    return static_cast<T>(std::ldexp(low == 0 ? high.digits : high.digits + low, within_int(high.exponent)));
  }
};

template <class T>
struct wide_map {
  wide_factor<T> a;
  T b = 0;
};

// The exponent of the product is shared out evenly, so that both its operands are exact if it matters at all.
template <class T>
wide_map<T> compose_wide_maps(const wide_map<T>& first, const wide_map<T>& second) {
  const wide_factor<T> state(first.b);
  const int exponent = state.digits == 0 ? 0 : within_int(second.a.exponent + state.exponent);
  return {first.a * second.a, std::fma(std::ldexp(second.a.digits, exponent / 2),
                                       std::ldexp(state.digits, exponent - exponent / 2), second.b)};
}

// Factors whose running product, `step` items apart, wanders over most of the type's range without leaving
// it. Calm stretches of factors near 1 take turns with wild ones.
template <class T>
std::vector<T> wandering_factors(std::int64_t n, std::int64_t step, std::uint64_t seed) {
  constexpr int most = std::numeric_limits<T>::max_exponent - 30;
  seeded_random random(seed);
  std::vector<double> logs(step, 0);
  std::int64_t stretch = 0;
  double spread = 0;
  return tabulate(n, [&](std::int64_t i) {
    if (--stretch < 0) {
      stretch = random.size_below(9) * step;
      spread = random.below(2) == 0 ? 0.5 : static_cast<double>(random.size_below(sizeof(T) == 4 ? 7 : 10));
      spread = std::min<double>(spread, most);
    }
    double& log = logs[i % step];
    double change = spread * (static_cast<double>(random.below(1 << 30)) * 0x1p-29 - 1);
    if (std::abs(log + change) > most) change = -change;
    log += change;
    return static_cast<T>(std::exp2(change) * (random.below(4) == 0 ? -1 : 1));
  });
}
