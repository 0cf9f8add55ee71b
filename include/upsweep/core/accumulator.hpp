// The type in which items are combined, and conversions to and from it.
#pragma once

#include <type_traits>
#include <upsweep/backend/small_floats.hpp>
#include <upsweep/core/scaled.hpp>

namespace upsweep {

template <class T>
struct flagged {
  bool head;
  T value;
};

namespace detail {

// Stands in the place of an `init` that was not given.
struct no_init {};

template <class T>
inline constexpr bool is_small_float = std::is_same_v<T, half> || std::is_same_v<T, bfloat16>;

template <class T>
inline constexpr bool is_floating = std::is_floating_point_v<T> || is_small_float<T>;

template <class T>
inline constexpr bool is_number = std::is_arithmetic_v<T> || is_small_float<T>;

template <class In, class Out>
UPSWEEP_INLINE constexpr bool input_wins() {
  if constexpr (std::is_void_v<Out> || std::is_same_v<Out, no_init>) {
    return true;
  } else if constexpr (!is_number<In> || !is_number<Out>) {
    return false;
  } else if constexpr (is_floating<In> != is_floating<Out>) {
    return is_floating<In>;
  } else {
    return sizeof(In) > sizeof(Out);
  }
}

// Between numbers, floating beats integer, then the larger wins, then the output's. `Out` may be missing.
template <class In, class Out>
using wider_t = std::conditional_t<input_wins<In, Out>(), In, Out>;

template <class T>
using promoted_t = std::conditional_t<is_small_float<T>, float, T>;

template <class In, class Out>
using accumulator_t = promoted_t<wider_t<In, Out>>;

template <class T>
inline constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

template <class T>
inline constexpr T highest =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();

template <class T>
inline constexpr T lowest =
    std::numeric_limits<T>::has_infinity ? T(-highest<T>) : std::numeric_limits<T>::min();

template <class T>
inline constexpr bool is_flagged = false;
template <class T>
inline constexpr bool is_flagged<flagged<T>> = true;

// A float that a half rounds as it would round `x`: cut towards zero, with its last bit set if that lost
// anything.
UPSWEEP_EITHER_SIDE
template <class From>
UPSWEEP_INLINE float to_sticky_float(const From& x) {
  if constexpr (std::is_floating_point_v<From> && sizeof(From) > 4) {
    const auto nearest = static_cast<float>(x);
    const From size = std::fabs(static_cast<From>(nearest));
    const bool is_above = size > std::fabs(x);
    return from_bytes<float>((from_bytes<word>(nearest) - is_above) | (is_above || size < std::fabs(x)));
  } else if constexpr (std::is_integral_v<From> && sizeof(From) > 4) {
    // Likewise for the bits that a double would lose.
    constexpr From lost = 0xfff;
    const bool is_long = std::fabs(static_cast<double>(x)) >= 0x1p52 && (x & lost) != 0;
    return to_sticky_float(static_cast<double>(is_long ? (x & ~lost) | (lost + 1) : x));
  } else if constexpr (std::is_integral_v<From> && sizeof(From) == 4) {
    return to_sticky_float(static_cast<double>(x));
  } else {
    return static_cast<float>(x);
  }
}

// Towards zero, within the type's range, and 0 for a NaN. Left to the hardware, the last two would vary.
template <class To, class From>
UPSWEEP_INLINE To to_integer(From x) {
  if (x >= static_cast<From>(highest<To>)) return highest<To>;
  if (x > static_cast<From>(lowest<To>)) return static_cast<To>(x);
  return x <= static_cast<From>(lowest<To>) ? lowest<To> : 0;
}

UPSWEEP_EITHER_SIDE
template <class To, class From>
UPSWEEP_INLINE To convert(const From& x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (is_flagged<To> && is_flagged<From>) {
    return {x.head, convert<decltype(To::value)>(x.value)};
  } else if constexpr (is_product<From> && is_floating<To>) {
    return convert<To>(x.joined());
  } else if constexpr (is_product<From>) {
    return convert<To>(convert<typename From::factor_type>(x));
  } else if constexpr (is_product<To>) {
    return To(convert<typename To::factor_type>(x));
  } else if constexpr (is_small_float<From>) {
    return convert<To>(to_float(x));
  } else if constexpr (is_small_float<To>) {
    To rounded;
    if constexpr (rounds_doubles_to_halves && std::is_same_v<From, double>) {
      round_into(rounded, x);
    } else {
      round_into(rounded, to_sticky_float(x));
    }
    return rounded;
  } else if constexpr (std::is_floating_point_v<From> && is_integer<To>) {
    return to_integer<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace detail
}  // namespace upsweep
