// What the instructions on floats share. Halves are worked on as floats, and rounded back.
#pragma once

#include "ptx/builder.hpp"
#include "ptx/small_floats.hpp"

namespace upsweep::sim::ptx {

// A GPU's arithmetic gives one NaN among floats, and keeps the payload among doubles.
inline float canonical(float x) { return x != x ? std::bit_cast<float>(0x7fffffff) : x; }
inline double canonical(double x) { return x; }

inline float flushed(float x) {
  const auto bits = std::bit_cast<u32>(x);
  return std::bit_cast<float>((bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits);
}

// A NaN loses to a number, and -0 is less than +0.
template <class T>
T smaller(T a, T b) {
  using word = std::conditional_t<sizeof(T) == 8, u64, u32>;
  const T tie = std::bit_cast<T>(std::bit_cast<word>(a) | std::bit_cast<word>(b));
  return canonical(a == b ? tie : (a < b) | (b != b) ? a : b);
}
template <class T>
T larger(T a, T b) {
  using word = std::conditional_t<sizeof(T) == 8, u64, u32>;
  const T tie = std::bit_cast<T>(std::bit_cast<word>(a) & std::bit_cast<word>(b));
  return canonical(a == b ? tie : (a > b) | (b != b) ? a : b);
}

// One element of any float type, as a float or a double. `flushes` is the `.ftz` modifier.
value widen_float(builder& b, value bits, type from, bool flushes);
// The reverse, from a float or a double.
value narrow_float(builder& b, value wide, type to, narrowing how, bool flushes);
// To the range from 0 to 1.
value saturate(builder& b, value wide);

std::optional<rounding> take_rounding(builder& b);
// Until the next, within one PTX instruction.
void emit_rounding(builder& b, rounding mode);

template <class F>
value under(builder& b, rounding mode, F work) {
  if (mode == rounding::nearest) return work();
  emit_rounding(b, mode);
  const value result = work();
  emit_rounding(b, rounding::nearest);
  return result;
}

}  // namespace upsweep::sim::ptx
