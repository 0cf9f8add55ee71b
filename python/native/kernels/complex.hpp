// Complex numbers, with products that round alike on every back end and keep an exponent of their own.
#pragma once

#include "../internals.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

template <class T>
struct alignas(2 * sizeof(T)) complex {
  T re;
  T im;

  complex() = default;
  UPSWEEP_INLINE complex(T real, T imaginary) : re(real), im(imaginary) {}
  template <class Real, std::enable_if_t<std::is_arithmetic_v<Real>, bool> = true>
  UPSWEEP_INLINE explicit complex(Real real) : re(static_cast<T>(real)), im(0) {}
  template <class Other>
  UPSWEEP_INLINE explicit complex(complex<Other> z) : re(static_cast<T>(z.re)), im(static_cast<T>(z.im)) {}

  UPSWEEP_INLINE explicit operator bool() const { return re != 0 || im != 0; }
};

template <class T>
inline constexpr bool is_complex_number = false;
template <class T>
inline constexpr bool is_complex_number<complex<T>> = true;

template <class T>
UPSWEEP_INLINE T conjugate_if([[maybe_unused]] bool is_wanted, T x) {
  if constexpr (is_complex_number<T>) x.im = is_wanted ? -x.im : x.im;
  return x;
}

// ---- What `scaled` needs of its digits ----

template <class T>
UPSWEEP_INLINE T leading(complex<T> z) {
  return larger(std::fabs(z.re), std::fabs(z.im));
}

template <class T>
UPSWEEP_INLINE complex<T> multiplied(complex<T> a, complex<T> b) {
  return {fused_multiply_add(a.re, b.re, -unfused_multiply(a.im, b.im)),
          fused_multiply_add(a.re, b.im, unfused_multiply(a.im, b.re))};
}

template <class T>
UPSWEEP_INLINE complex<T> rescaled(complex<T> z, T power) {
  return {unfused_multiply(z.re, power), unfused_multiply(z.im, power)};
}

// Every product is scaled afresh. A fast path would let the lesser part vanish sooner or later, and so change
// the bits.
template <class T>
using scaled_complex = scaled<complex<T>, 8>;

// Its value is `digits * step * step`, where neither overflows or vanishes.
template <class T>
struct unscaled {
  complex<T> digits;
  T step;

  static UPSWEEP_INLINE unscaled of(const scaled_complex<T>& z) {
    constexpr int most = std::numeric_limits<T>::max_exponent - 4;
    const auto [digits, exponent] = z.near_one();
    const auto whole = static_cast<int>(clamp<decltype(z.exponent)>(exponent, -3 * most, 3 * most));
    const int half_of_rest = (whole - clamp(whole, -most, most)) >> 1;
    return {rescaled(digits, two_to<T>(whole - 2 * half_of_rest)), two_to<T>(half_of_rest)};
  }

  UPSWEEP_INLINE complex<T> stepped(complex<T> x) const { return rescaled(rescaled(x, step), step); }
};

// h -> a * h + b
template <class T>
struct complex_affine {
  scaled_complex<T> a;
  complex<T> b;

  static UPSWEEP_INLINE complex_affine from(complex<T> a, complex<T> b) { return {{a, 0}, b}; }

  UPSWEEP_INLINE complex<T> of(complex<T> h) const {
    const auto factor = unscaled<T>::of(a);
    const complex<T> f = factor.digits;
    const complex<T> x = factor.stepped(h);
    return {fused_multiply_add(f.re, x.re, fused_multiply_add(-f.im, x.im, b.re)),
            fused_multiply_add(f.re, x.im, fused_multiply_add(f.im, x.re, b.im))};
  }
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
