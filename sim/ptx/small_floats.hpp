// Floats of fewer than 32 bits, one at a time and under every rounding.
#pragma once

#include <bit>
#include <cmath>

#include "ptx/code.hpp"

namespace upsweep::sim::ptx {

// In the order of x86's control register.
enum class rounding : u8 { nearest, down, up, toward_zero };

struct float_format {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity = true;

  [[nodiscard]] u32 sign() const { return 1U << (exponent_bits + fraction_bits); }
  [[nodiscard]] u32 nan() const { return sign() - 1; }
  [[nodiscard]] u32 largest() const { return has_infinity ? sign() - (1U << fraction_bits) - 1 : sign() - 2; }
  [[nodiscard]] int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
};

// That of tf32 leaves out its 13 unused bits.
inline float_format format_of(type small) {
  if (small.kind == type::e4m3) return {4, 3, false};
  if (small.kind == type::e5m2) return {5, 2};
  if (small.kind == type::half) return {5, 10};
  return {8, small.kind == type::bfloat ? 7 : small.kind == type::tf32 ? 10 : 23};
}

inline double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<u64>(exponent + 1023) << 52);
}

inline double widen(u32 bits, float_format format) {
  const u32 size = bits & (format.sign() - 1);
  const int exponent = std::max(static_cast<int>(size >> format.fraction_bits) - 1, 0);
  double value = (size - (exponent << format.fraction_bits)) *
                 power_of_two(exponent + format.least_exponent() - format.fraction_bits);
  if (size > format.largest()) value = format.has_infinity && size == format.largest() + 1 ? INFINITY : NAN;
  return bits & format.sign() ? -value : value;
}

struct narrowing {
  rounding mode = rounding::nearest;
  bool stays_finite = false;
};

inline u32 narrow(double value, float_format format, narrowing how) {
  if (std::isnan(value)) return format.nan();
  const u32 sign = std::signbit(value) ? format.sign() : 0;
  const u32 overflow = format.largest() + !how.stays_finite;
  if (std::isinf(value)) return sign | overflow;
  const int exponent = std::clamp(static_cast<int>(std::bit_cast<u64>(value) >> 52 & 2047) - 1023,
                                  format.least_exponent(), 200);
  const double units = std::min(std::abs(value) * power_of_two(format.fraction_bits - exponent), 0x1p30);
  const bool shrinks =
      how.mode == rounding::toward_zero || how.mode == (sign ? rounding::up : rounding::down);
  const double whole = how.mode == rounding::nearest ? std::nearbyint(units)
                       : shrinks                     ? std::floor(units)
                                                     : std::ceil(units);
  // A carry out of the fraction goes into the exponent, as it should.
  const u64 size = (static_cast<u64>(exponent - format.least_exponent()) << format.fraction_bits) +
                   static_cast<u64>(whole);
  return sign | (size <= format.largest() ? static_cast<u32>(size) : shrinks ? format.largest() : overflow);
}

}  // namespace upsweep::sim::ptx
