// The built-in operators. Each gives the same bits on every back end, `log_add_exp` aside.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <upsweep/backend/arithmetic.hpp>
#include <upsweep/core/accumulator.hpp>

namespace upsweep {

template <class T, class Index = std::int64_t>
struct indexed {
  T value;
  Index index;
};

namespace detail {

// Unsigned, and no narrower than int, so that no promotion brings signed overflow back.
template <class T>
using wrapping_t = decltype(std::make_unsigned_t<T>{} + 0U);

// Whether `a` strictly beats `b`. A NaN beats every number, and -0 is below +0.
UPSWEEP_EITHER_SIDE
template <bool Least, class T>
UPSWEEP_INLINE bool beats(const T& a, const T& b) {
  if constexpr (is_small_float<T>) {
    return beats<Least>(to_float(a), to_float(b));
  } else if constexpr (std::is_floating_point_v<T>) {
    using std::copysign;
    const T x = a == b ? copysign(T{1}, a) : a;
    const T y = a == b ? copysign(T{1}, b) : b;
    return b == b && !(Least ? x >= y : x <= y);  // NOLINT(misc-redundant-expression): a test for NaN
  } else {
    return Least ? a < b : b < a;
  }
}

// What the built-in operators share. Each defines `apply` and `identity_of` over promoted types.
template <class Op>
struct built_in {  // NOLINT(bugprone-crtp-constructor-accessibility): operators stay aggregates
  using is_built_in = void;

  template <class T>
  UPSWEEP_INLINE T operator()(const T& earlier, const T& later) const {
    count_operation();
    return convert<T>(Op::apply(convert<promoted_t<T>>(earlier), convert<promoted_t<T>>(later)));
  }

  template <class T>
  static UPSWEEP_INLINE T identity() {
    return convert<T>(Op::template identity_of<promoted_t<T>>());
  }
};

template <bool Least>
struct extreme : built_in<extreme<Least>> {
  template <class T>
  static UPSWEEP_INLINE T apply(const T& a, const T& b) {
    return beats<Least>(b, a) ? b : a;
  }
  template <class T>
  static UPSWEEP_INLINE T identity_of() {
    static_assert(std::is_arithmetic_v<T>,
                  "upsweep: this type has no known least or greatest value, so pass an init");
    return Least ? T(highest<T>) : T(lowest<T>);
  }
};

template <bool Least>
struct arg_extreme : built_in<arg_extreme<Least>> {
  template <class T, class Index>
  static UPSWEEP_INLINE indexed<T, Index> apply(const indexed<T, Index>& a, const indexed<T, Index>& b) {
    if (beats<Least>(a.value, b.value)) return a;
    return beats<Least>(b.value, a.value) || b.index < a.index ? b : a;
  }
  template <class T>
  static UPSWEEP_INLINE T identity_of() {
    return {extreme<Least>::template identity<decltype(T::value)>(), highest<decltype(T::index)>};
  }
};

}  // namespace detail

struct plus : detail::built_in<plus> {
  UPSWEEP_EITHER_SIDE
  template <class T>
  static UPSWEEP_INLINE T apply(const T& a, const T& b) {
    if constexpr (std::is_floating_point_v<T>) {
      return detail::unfused_add(a, b);
    } else if constexpr (detail::is_integer<T>) {
      return static_cast<T>(static_cast<detail::wrapping_t<T>>(a) + static_cast<detail::wrapping_t<T>>(b));
    } else {
      return a + b;
    }
  }
  UPSWEEP_EITHER_SIDE
  template <class T>
  static UPSWEEP_INLINE T identity_of() {
    return T{};
  }
};

struct times : detail::built_in<times> {
  UPSWEEP_EITHER_SIDE
  template <class T>
  static UPSWEEP_INLINE T apply(const T& a, const T& b) {
    if constexpr (std::is_floating_point_v<T>) {
      return detail::unfused_multiply(a, b);
    } else if constexpr (detail::is_integer<T>) {
      return static_cast<T>(static_cast<detail::wrapping_t<T>>(a) * static_cast<detail::wrapping_t<T>>(b));
    } else if constexpr (std::is_same_v<T, bool>) {
      return a && b;
    } else {
      return a * b;
    }
  }
  UPSWEEP_EITHER_SIDE
  template <class T>
  static UPSWEEP_INLINE T identity_of() {
    return T(1);
  }
};

struct minimum : detail::extreme<true> {};
struct maximum : detail::extreme<false> {};
struct arg_min : detail::arg_extreme<true> {};
struct arg_max : detail::arg_extreme<false> {};

struct bit_and : detail::built_in<bit_and> {
  template <class T>
  static UPSWEEP_INLINE T apply(const T& a, const T& b) {
    return static_cast<T>(a & b);
  }
  template <class T>
  static UPSWEEP_INLINE T identity_of() {
    return static_cast<T>(-1);
  }
};

struct bit_or : detail::built_in<bit_or> {
  template <class T>
  static UPSWEEP_INLINE T apply(const T& a, const T& b) {
    return static_cast<T>(a | b);
  }
  template <class T>
  static UPSWEEP_INLINE T identity_of() {
    return T{};
  }
};

struct bit_xor : detail::built_in<bit_xor> {
  template <class T>
  static UPSWEEP_INLINE T apply(const T& a, const T& b) {
    return static_cast<T>(a ^ b);
  }
  template <class T>
  static UPSWEEP_INLINE T identity_of() {
    return T{};
  }
};

struct log_add_exp : detail::built_in<log_add_exp> {
  template <class T>
  static UPSWEEP_INLINE T apply(const T& a, const T& b) {
    static_assert(std::is_floating_point_v<T>, "upsweep: log_add_exp needs floating-point items");
    const T high = a < b ? b : a;
    const T low = a < b ? a : b;
    // Equal infinities would give a NaN below.
    if (low == detail::lowest<T> || (low == detail::highest<T> && high == low)) return high;
    return high + std::log1p(std::exp(low - high));
  }
  template <class T>
  static UPSWEEP_INLINE T identity_of() {
    return detail::lowest<T>;
  }
};

template <class Op>
struct segmented_operator {
  Op op;

  UPSWEEP_EITHER_SIDE
  template <class T>
  UPSWEEP_INLINE flagged<T> operator()(const flagged<T>& earlier, const flagged<T>& later) const {
    if (later.head) return later;
    return {earlier.head, static_cast<T>(op(earlier.value, later.value))};
  }

  template <class T>
  static UPSWEEP_INLINE T identity() {
    return {false, Op::template identity<decltype(T::value)>()};
  }
};

// Lifts an operator to `flagged<T>`: a head starts the result afresh.
UPSWEEP_EITHER_SIDE
template <class Op = plus>
UPSWEEP_INLINE segmented_operator<Op> segmented(Op op = {}) {
  return {op};
}

}  // namespace upsweep
