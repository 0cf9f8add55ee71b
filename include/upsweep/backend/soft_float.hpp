// A 16-bit float for builds with no GPU toolkit. It only converts, rounding to nearest and ties to even.
#pragma once

#include <cstdint>
#include <cstring>

namespace upsweep::detail {

template <int ExponentBits>
class soft_float {
 public:
  soft_float() = default;
  soft_float(float x) : bits_(narrow(bits_of(x))) {}

  operator float() const {
    if constexpr (bias_gap == 0) return float_of(std::uint32_t{bits_} << 16);
    const std::uint32_t magnitude = bits_ & 0x7fffU;
    const std::uint32_t sign = (bits_ & 0x8000U) << 16;
    if (magnitude >= infinity) return float_of(sign | float_infinity | magnitude << dropped_bits);
    // The product moves the exponent to float's bias, and makes denormals normal on the way.
    return float_of(sign | magnitude << dropped_bits) * float_of((127U << 23) + bias_gap);
  }

 private:
  static constexpr int fraction_bits = 15 - ExponentBits;
  static constexpr int dropped_bits = 23 - fraction_bits;
  static constexpr std::uint32_t infinity = ((1U << ExponentBits) - 1) << fraction_bits;
  static constexpr std::uint32_t float_infinity = 0xffU << 23;
  static constexpr std::uint32_t bias_gap = (128U - (1U << (ExponentBits - 1))) << 23;

  static std::uint32_t bits_of(float x) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &x, sizeof x);
    return bits;
  }

  static float float_of(std::uint32_t bits) {
    float x = 0;
    std::memcpy(&x, &bits, sizeof x);
    return x;
  }

  static std::uint16_t narrow(std::uint32_t bits) {
    const std::uint32_t magnitude = bits & 0x7fffffffU;
    if (magnitude > float_infinity) return 0x7fff;
    std::uint32_t rounded = 0;
    if (bias_gap != 0 && magnitude < bias_gap + (1U << 23)) {
      // A denormal result. Adding a number whose last place is the smallest denormal does the rounding.
      const std::uint32_t anchor = bias_gap + ((dropped_bits + 1U) << 23);
      rounded = bits_of(float_of(magnitude) + float_of(anchor)) - anchor;
    } else {
      const std::uint32_t is_odd = magnitude >> dropped_bits & 1;
      rounded = (magnitude - bias_gap + (1U << (dropped_bits - 1)) - 1 + is_odd) >> dropped_bits;
    }
    return static_cast<std::uint16_t>((bits >> 16 & 0x8000) | (rounded < infinity ? rounded : infinity));
  }

  std::uint16_t bits_;
};

}  // namespace upsweep::detail
