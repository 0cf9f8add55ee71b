// CUDA's math beyond the C library's. The fast intrinsics are as exact as the functions that they stand for.
#pragma once

// The C header also puts the overloads for float in the global namespace, as CUDA does.
#include <math.h>
#include <stdlib.h>

#include <limits>
#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the names are CUDA's, and some
// arguments are types.

// Macros, because the C library declares some of these names, and each release of it declares more.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
#define __fmaf_rn fmaf
#define __fma_rn fma
#define __fsqrt_rn sqrtf
#define __dsqrt_rn sqrt
#define __frsqrt_rn rsqrtf

// Templates, which give way to a function of the same name from the user or the C library.
template <class T>
auto rsqrt(T x) {
  return 1 / sqrt(x);
}
template <class T>
auto rcbrt(T x) {
  return 1 / cbrt(x);
}
template <class T>
auto sinpi(T x) {
  return static_cast<decltype(sin(x))>(sinl(M_PIl * remainderl(x, 2)));
}
template <class T>
auto cospi(T x) {
  return static_cast<decltype(cos(x))>(cosl(M_PIl * remainderl(x, 2)));
}
template <class T>
auto normcdf(T x) {
  return static_cast<decltype(erfc(x))>(erfc(-M_SQRT1_2 * x) / 2);
}

#define UPSWEEP_SIM_FOR_FLOAT(name) \
  template <class = void>           \
  float name##f(float x) {          \
    return name(x);                 \
  }
UPSWEEP_SIM_FOR_FLOAT(rsqrt)
UPSWEEP_SIM_FOR_FLOAT(rcbrt)
UPSWEEP_SIM_FOR_FLOAT(sinpi)
UPSWEEP_SIM_FOR_FLOAT(cospi)
UPSWEEP_SIM_FOR_FLOAT(normcdf)
#undef UPSWEEP_SIM_FOR_FLOAT

#define UPSWEEP_SIM_ARITHMETIC(letter, T)                 \
  inline T __##letter##add_rn(T a, T b) { return a + b; } \
  inline T __##letter##sub_rn(T a, T b) { return a - b; } \
  inline T __##letter##mul_rn(T a, T b) { return a * b; } \
  inline T __##letter##div_rn(T a, T b) { return a / b; } \
  inline T __##letter##rcp_rn(T x) { return 1 / x; }
UPSWEEP_SIM_ARITHMETIC(f, float)
UPSWEEP_SIM_ARITHMETIC(d, double)
#undef UPSWEEP_SIM_ARITHMETIC

inline float __fdividef(float a, float b) { return a / b; }
inline float fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline float __double2float_rn(double x) { return static_cast<float>(x); }

namespace upsweep::sim::detail {

// A GPU's conversion saturates. A NaN gives the top bit alone if either side has 64 bits, and else zero.
template <class Integer, class Real>
Integer saturate(Real whole) {
  using limits = std::numeric_limits<Integer>;
  if (isnan(whole))
    return sizeof(Integer) < 8 && sizeof(Real) < 8 ? 0
                                                   : static_cast<Integer>(1ULL << (8 * sizeof(Integer) - 1));
  if (whole <= static_cast<double>(limits::min())) return limits::min();
  return whole >= static_cast<double>(limits::max()) ? limits::max() : static_cast<Integer>(whole);
}

}  // namespace upsweep::sim::detail

#define UPSWEEP_SIM_CONVERSIONS(Real, name, Integer)                    \
  inline Integer __##Real##2##name##_rn(Real x) {                       \
    return upsweep::sim::detail::saturate<Integer, Real>(nearbyint(x)); \
  }                                                                     \
  inline Integer __##Real##2##name##_rz(Real x) {                       \
    return upsweep::sim::detail::saturate<Integer, Real>(trunc(x));     \
  }                                                                     \
  inline Integer __##Real##2##name##_ru(Real x) {                       \
    return upsweep::sim::detail::saturate<Integer, Real>(ceil(x));      \
  }                                                                     \
  inline Integer __##Real##2##name##_rd(Real x) {                       \
    return upsweep::sim::detail::saturate<Integer, Real>(floor(x));     \
  }                                                                     \
  inline Real __##name##2##Real##_rn(Integer x) { return static_cast<Real>(x); }
UPSWEEP_SIM_CONVERSIONS(float, int, int)
UPSWEEP_SIM_CONVERSIONS(float, uint, unsigned)
UPSWEEP_SIM_CONVERSIONS(float, ll, long long)
UPSWEEP_SIM_CONVERSIONS(float, ull, unsigned long long)
UPSWEEP_SIM_CONVERSIONS(double, int, int)
UPSWEEP_SIM_CONVERSIONS(double, uint, unsigned)
UPSWEEP_SIM_CONVERSIONS(double, ll, long long)
UPSWEEP_SIM_CONVERSIONS(double, ull, unsigned long long)
#undef UPSWEEP_SIM_CONVERSIONS

// Overloads and not templates, so that they win against std::min under `using namespace std`.
#define UPSWEEP_SIM_EXTREMES(A, B)                                                                    \
  inline auto min(A a, B b) {                                                                         \
    using both = std::common_type_t<A, B>;                                                            \
    return static_cast<both>(b) < static_cast<both>(a) ? static_cast<both>(b) : static_cast<both>(a); \
  }                                                                                                   \
  inline auto max(A a, B b) {                                                                         \
    using both = std::common_type_t<A, B>;                                                            \
    return static_cast<both>(a) < static_cast<both>(b) ? static_cast<both>(b) : static_cast<both>(a); \
  }
#define UPSWEEP_SIM_EITHER_SIGN(T)    \
  UPSWEEP_SIM_EXTREMES(T, T)          \
  UPSWEEP_SIM_EXTREMES(T, unsigned T) \
  UPSWEEP_SIM_EXTREMES(unsigned T, T) \
  UPSWEEP_SIM_EXTREMES(unsigned T, unsigned T)
UPSWEEP_SIM_EITHER_SIGN(int)
UPSWEEP_SIM_EITHER_SIGN(long)
UPSWEEP_SIM_EITHER_SIGN(long long)
#undef UPSWEEP_SIM_EITHER_SIGN
#undef UPSWEEP_SIM_EXTREMES

#define UPSWEEP_SIM_EXTREMES(A, B)                 \
  inline auto min(A a, B b) { return fmin(a, b); } \
  inline auto max(A a, B b) { return fmax(a, b); }
UPSWEEP_SIM_EXTREMES(float, float)
UPSWEEP_SIM_EXTREMES(float, double)
UPSWEEP_SIM_EXTREMES(double, float)
UPSWEEP_SIM_EXTREMES(double, double)
#undef UPSWEEP_SIM_EXTREMES

inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
