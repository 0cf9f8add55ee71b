// Conversions of 16-bit floats with a sign, an exponent and `fraction_bits` of fraction.
#include <upsweep_sim/small_float.hpp>

#include <algorithm>
#include <cmath>

namespace upsweep::sim::detail {
namespace {

constexpr int sign_bit = 0x8000;
int infinity_bits(int fraction_bits) { return 0x7fff >> fraction_bits << fraction_bits; }
int least_exponent(int fraction_bits) { return 2 - (1 << (14 - fraction_bits)); }

}  // namespace

std::uint16_t narrow_float(double value, int fraction_bits) {
  if (std::isnan(value)) return 0x7fff;
  const int sign = std::signbit(value) ? sign_bit : 0;
  const int least = least_exponent(fraction_bits);
  const int exponent = std::max(std::ilogb(value), least);
  if (exponent > 1 - least) return static_cast<std::uint16_t>(sign | infinity_bits(fraction_bits));
  // The leading one, and any carry from rounding, add into the exponent field.
  const auto significand =
      static_cast<int>(std::nearbyint(std::ldexp(std::fabs(value), fraction_bits - exponent)));
  return static_cast<std::uint16_t>(sign | (((exponent - least) << fraction_bits) + significand));
}

float widen_float(std::uint16_t bits, int fraction_bits) {
  const int magnitude = bits & ~sign_bit;
  const int scale = std::max((magnitude >> fraction_bits) - 1, 0);
  float value = std::ldexp(static_cast<float>(magnitude - (scale << fraction_bits)),
                           scale + least_exponent(fraction_bits) - fraction_bits);
  if (magnitude >= infinity_bits(fraction_bits))
    value = magnitude == infinity_bits(fraction_bits) ? INFINITY : NAN;
  return bits & sign_bit ? -value : value;
}

}  // namespace upsweep::sim::detail
