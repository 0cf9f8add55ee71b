// A floating-point number with an exponent of its own, so that no product overflows or vanishes.
//
// Scaling by a power of two is exact, so a product's value does not depend on how it is split between digits
// and exponent. The digits are within [2^-Band, 2^Band], or the exponent is 0.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <upsweep/backend/arithmetic.hpp>
#include <upsweep/core/bytes.hpp>

namespace upsweep::detail {

template <class T>
struct float_format {
  using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr bool has_bits = sizeof(T) <= 8;
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
};

// For a power that is a normal number.
template <class T>
UPSWEEP_INLINE T two_to(int power) {
  using format = float_format<T>;
  if constexpr (format::has_bits) {
    return from_bytes<T>(static_cast<typename format::bits>(power + format::bias) << format::fraction_bits);
  } else {
    return std::ldexp(T{1}, power);
  }
}

// Below that of any normal number for zeros and denormals, and above for infinities and NaNs.
template <class T>
UPSWEEP_INLINE int exponent_of(T x) {
  using format = float_format<T>;
  if constexpr (format::has_bits) {
    return static_cast<int>(from_bytes<typename format::bits>(x) << 1 >> (format::fraction_bits + 1)) -
           format::bias;
  } else {
    return std::ilogb(x);
  }
}

// `high` is the plain product, and `low` gathers its rounding errors.
template <class T>
struct compensated {
  T high;
  T low;
};

// ---- What `scaled` needs of its digits ----

template <class T>
UPSWEEP_INLINE T leading(T x) {
  return x;
}
template <class T>
UPSWEEP_INLINE T leading(const compensated<T>& x) {
  return x.high;
}

template <class T>
UPSWEEP_INLINE T multiplied(T a, T b) {
  return unfused_multiply(a, b);
}
template <class T>
UPSWEEP_INLINE compensated<T> multiplied(const compensated<T>& a, const compensated<T>& b) {
  const T high = unfused_multiply(a.high, b.high);
  const T error = fused_multiply_add(a.high, b.high, -high);
  return {high, fused_multiply_add(a.low, b.high, fused_multiply_add(a.high, b.low, error))};
}

// By a power of two.
template <class T>
UPSWEEP_INLINE T rescaled(T x, T power) {
  return x * power;
}
template <class T>
UPSWEEP_INLINE compensated<T> rescaled(const compensated<T>& x, T power) {
  return {x.high * power, x.low * power};
}

// A bound on the doublings or halvings that some factors can make together, in 256ths.
struct reach {
  static constexpr unsigned unit = 256;
  unsigned parts = 0;

  UPSWEEP_INLINE constexpr bool is_within(int doublings) const { return parts <= doublings * unit; }
};

template <class Digits, int Band>
struct scaled {
  using real = decltype(leading(std::declval<Digits>()));
  // As wide as the padding after the digits allows.
  using exponent_type = std::conditional_t<sizeof(real) == 4, std::int32_t, std::int64_t>;
  static constexpr int band = Band;

  Digits digits;
  exponent_type exponent;

  // With no branch, which a GPU runs faster than a test for the common case.
  friend UPSWEEP_INLINE scaled operator*(const scaled& earlier, const scaled& later) {
    const scaled a = earlier.near_one();
    const scaled b = later.near_one();
    scaled result{multiplied(a.digits, b.digits), a.exponent + b.exponent};
    // A 32-bit exponent stops long after every result has become zero or infinite.
    if constexpr (sizeof(exponent) == 4) result.exponent = clamp(result.exponent, -(1 << 29), 1 << 29);
    const real size = std::fabs(leading(result.digits));
    if (!(size >= two_to<real>(-Band) && size <= two_to<real>(Band)))
      result.exponent = 0;  // 0, infinite or NaN
    return result;
  }

  // What may come before factors whose reach is within the band.
  UPSWEEP_INLINE scaled near_one() const {
    constexpr int most = float_format<real>::bias - 1;
    const int own = clamp(exponent_of(leading(digits)), -most, most);
    return {rescaled(digits, two_to<real>(-own)), exponent + own};
  }

  // ---- The fast path: the same values, for factors whose reach is within the band ----

  // A float's upper bits count its doublings, less than 23 of 256 too few.
  UPSWEEP_INLINE void extend(reach& sum) const {
    using probe = std::conditional_t<sizeof(real) == 4, float, double>;
    using format = float_format<probe>;
    const auto upper = static_cast<word>(
        from_bytes<typename format::bits>(static_cast<probe>(leading(digits))) >> 8 * (sizeof(probe) - 4));
    const auto doublings = static_cast<int>(upper << 1 >> (format::fraction_bits % 32 - 7));
    if (leading(digits) != 0) sum.parts += distance(doublings, format::bias * int{reach::unit});
    sum.parts += exponent == 0 ? 24 : (Band + 1) * reach::unit;
  }

  UPSWEEP_INLINE scaled times_in_reach(const scaled& later) const {
    return {multiplied(digits, later.digits), exponent};
  }
};

// a * x + b, rounded once. What the digits cannot take of the exponent goes to x, which then overflows or
// vanishes only where the product does.
template <class T, int Band>
UPSWEEP_INLINE T fused_multiply_add(const scaled<T, Band>& a, T x, T b) {
  constexpr int most = float_format<T>::bias - 1;
  const auto [digits, exponent] = a.near_one();
  const auto whole = static_cast<int>(clamp<decltype(a.exponent)>(exponent, -3 * most, 3 * most));
  const int half_of_rest = (whole - clamp(whole, -most, most)) >> 1;
  const T step = two_to<T>(half_of_rest);
  return fused_multiply_add(digits * two_to<T>(whole - 2 * half_of_rest), x * step * step, b);
}

// ---- Values with a scaled part. Each has `band`, extend(), then_in_reach() and in_band(). ----

template <class T, class = void>
inline constexpr bool has_fast_path = false;
template <class T>
inline constexpr bool has_fast_path<T, std::void_t<typename T::is_scaled>> = true;

// A product of floats in doubles, or of doubles with its errors. Without those digits, factors near 1 would
// round the same way at every node of the tree.
template <class T>
struct product {
  using is_scaled = void;
  using factor_type = T;
  static constexpr bool is_compensated = sizeof(T) > 4;
  // A prefix and the factors after it may each use up the band, and `low` lies far below that.
  using number = std::conditional_t<is_compensated, scaled<compensated<T>, 200>, scaled<double, 400>>;
  static constexpr int band = number::band;
  // No four floats leave a double's range, so only their product need be measured.
  static constexpr int measured_together = is_compensated ? 1 : 4;

  number value;

  product() = default;
  UPSWEEP_INLINE product(const number& given) : value(given) {}
  UPSWEEP_INLINE explicit product(T factor) : value{digits_of(factor), 0} {}

  static UPSWEEP_INLINE auto digits_of(T factor) {
    if constexpr (is_compensated) {
      return compensated<T>{factor, 0};
    } else {
      return double{factor};
    }
  }

  friend UPSWEEP_INLINE product operator*(const product& a, const product& b) { return a.value * b.value; }

  UPSWEEP_INLINE void extend(reach& sum) const { value.extend(sum); }
  UPSWEEP_INLINE product then_in_reach(const product& later) const {
    return value.times_in_reach(later.value);
  }
  UPSWEEP_INLINE product in_band() const { return value.near_one(); }

  // For floats it is still exact, wherever a float is neither zero nor infinite.
  UPSWEEP_INLINE auto joined() const {
    using real = typename number::real;
    constexpr int most = float_format<real>::bias - 1;
    const auto power = [](std::int64_t exponent, int bound) {
      return static_cast<int>(clamp<std::int64_t>(exponent, -bound, bound));
    };
    if constexpr (is_compensated) {
      // Beside an infinity, `low` is a NaN, and beside a zero it must not change the sign.
      const auto [high, low] = value.digits;
      const real sum = std::fabs(low) > 0 ? unfused_add(high, low) : high;
      const int exact = power(value.exponent, most - 2 * band - 8);
      return unfused_multiply(sum * two_to<real>(exact), two_to<real>(power(value.exponent - exact, most)));
    } else {
      return value.digits * two_to<real>(power(value.exponent, most));
    }
  }
};

template <class T>
inline constexpr bool is_product = false;
template <class T>
inline constexpr bool is_product<product<T>> = true;

}  // namespace upsweep::detail
