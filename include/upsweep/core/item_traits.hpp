// What a type of item can do. Verbs ask first, so that a misuse gets one plain message.
#pragma once

#include <limits>
#include <type_traits>
#include <upsweep/core/adaptors.hpp>
#include <upsweep/core/operators.hpp>

namespace upsweep::detail {

// Each of these is declared for the types that can do what it names. They are two-sided because clang finds a
// device-only operator only from a function that the device can run.
namespace probe {
template <class To, class From>
UPSWEEP_HOST_DEVICE auto converts(const From& x) -> decltype(void(static_cast<To>(x)));
template <class T>
UPSWEEP_HOST_DEVICE auto equates(const T& x) -> decltype(void(static_cast<bool>(x == x)));

template <class T>
UPSWEEP_HOST_DEVICE auto combines(plus, const T& x) -> decltype(void(static_cast<T>(x + x)));
template <class T>
UPSWEEP_HOST_DEVICE auto combines(times, const T& x) -> decltype(void(static_cast<T>(x * x)));
template <class T>
UPSWEEP_HOST_DEVICE auto combines(bit_and, const T& x) -> decltype(void(static_cast<T>(x & x)));
template <class T>
UPSWEEP_HOST_DEVICE auto combines(bit_or, const T& x) -> decltype(void(static_cast<T>(x | x)));
template <class T>
UPSWEEP_HOST_DEVICE auto combines(bit_xor, const T& x) -> decltype(void(static_cast<T>(x ^ x)));
template <class T>
UPSWEEP_HOST_DEVICE auto combines(log_add_exp, const T&) -> std::enable_if_t<std::is_floating_point_v<T>>;
template <bool Least, class T>
UPSWEEP_HOST_DEVICE auto combines(extreme<Least>, const T& x) -> decltype(void(static_cast<bool>(x < x)));
template <bool Least, class T, class Index>
UPSWEEP_HOST_DEVICE auto combines(arg_extreme<Least>, const indexed<T, Index>&)
    -> decltype(combines(minimum{}, std::declval<promoted_t<T>>()));
}  // namespace probe

template <class To, class From, class = void>
inline constexpr bool can_convert = std::is_same_v<To, From>;
template <class To, class From>
inline constexpr bool
    can_convert<To, From, decltype(probe::converts<promoted_t<To>>(std::declval<promoted_t<From>>()))> = true;

template <class T, class = void>
inline constexpr bool can_equate = false;
template <class T>
inline constexpr bool can_equate<T, decltype(probe::equates(std::declval<promoted_t<T>>()))> = true;

// Verbs ask this before their kernels do, so that its message comes with a short trace.
template <class Key>
struct run_rules {
  static constexpr bool value = can_equate<Key>;
  static_assert(value, "upsweep: to find runs of equal keys, their type needs an operator==");
};

template <class Op, class... Ops>
inline constexpr bool is_one_of = (std::is_same_v<Op, Ops> || ...);

template <class Op>
inline constexpr bool is_built_in =
    is_one_of<Op, plus, times, minimum, maximum, arg_min, arg_max, bit_and, bit_or, bit_xor, log_add_exp>;

template <class Op, class T, class = void>
inline constexpr bool can_apply = false;
template <class Op, class T>
inline constexpr bool
    can_apply<Op, T, decltype(probe::combines(std::declval<Op>(), std::declval<promoted_t<T>>()))> = true;

// A user's own operator is left to the compiler, whose message then points into the user's code.
template <class Op, class T>
inline constexpr bool can_combine = !is_built_in<Op> || can_apply<Op, T>;
template <class Op, class T>
inline constexpr bool can_combine<segmented_operator<Op>, T> = false;
template <class Op, class T>
inline constexpr bool can_combine<segmented_operator<Op>, flagged<T>> = can_combine<Op, T>;

// Whether every `From` is exactly some `To`. A conversion that a user wrote is trusted.
template <class To, class From>
constexpr bool holds_every() {
  if constexpr (std::is_void_v<To> || std::is_same_v<To, From>) {
    return true;
  } else if constexpr (std::is_enum_v<To>) {
    return holds_every<std::underlying_type_t<To>, From>();
  } else if constexpr (std::is_enum_v<From> && is_number<To>) {
    return holds_every<To, std::underlying_type_t<From>>();
  } else if constexpr (!is_number<To> || !is_number<From>) {
    return can_convert<To, From>;
  } else if constexpr (is_floating<From>) {
    return is_floating<To> && sizeof(To) > sizeof(From);
  } else if constexpr (is_small_float<To>) {
    return sizeof(From) == 1;
  } else {
    return std::numeric_limits<To>::digits >= std::numeric_limits<From>::digits &&
           (std::is_signed_v<To> || !std::is_signed_v<From>);
  }
}

template <class View>
inline constexpr bool is_read_only = false;
template <class T, memory_space Space>
inline constexpr bool is_read_only<array<const T, Space>> = true;

// Whether the argument `Out` can be given the items of the argument `In` unchanged.
template <class Out, class In>
inline constexpr bool can_hold =
    !is_read_only<view_t<Out>> && holds_every<item_t<view_t<Out>>, item_t<view_t<In>>>();

}  // namespace upsweep::detail
