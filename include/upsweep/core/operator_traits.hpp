// What the library may assume of an operator beyond its being associative.
#pragma once

#include <type_traits>
#include <upsweep/core/item_traits.hpp>

namespace upsweep::detail {

template <class Op, class = void>
inline constexpr bool has_identity = false;
template <class Op>
inline constexpr bool has_identity<Op, typename Op::is_built_in> = true;
template <class Op>
inline constexpr bool has_identity<segmented_operator<Op>> = has_identity<Op>;

// Whether no user's code runs when `Op` combines two `T`. Nobody can then tell if it also meets padding or
// an identity, which saves the tests that would keep it from them.
template <class Op, class T>
inline constexpr bool allows_padding = has_identity<Op> && std::is_arithmetic_v<T>;
template <class T>
inline constexpr bool allows_padding<times, product<T>> = true;
template <class Op, class T, class Index>
inline constexpr bool allows_padding<Op, indexed<T, Index>> =
    (std::is_same_v<Op, arg_min> || std::is_same_v<Op, arg_max>) && is_number<T>;
template <class Op, class T>
inline constexpr bool allows_padding<segmented_operator<Op>, flagged<T>> = allows_padding<Op, T>;

// The type in which `Op` combines values of the accumulator `T`.
template <class Op, class T>
struct combined {
  using type = std::conditional_t<std::is_same_v<Op, times> && is_floating<T>, product<promoted_t<T>>, T>;
};
template <class Op, class T>
struct combined<segmented_operator<Op>, flagged<T>> {
  using type = flagged<typename combined<Op, T>::type>;
};

template <class Op, class T>
using combined_t = typename combined<Op, T>::type;

// Whether either order of operands gives the same bits.
template <class Op, class T>
inline constexpr bool commutes = has_identity<Op> && std::is_arithmetic_v<T>;

// Whether every order of evaluation gives the same bits.
template <class Op, class T>
inline constexpr bool is_exact = has_identity<Op> && std::is_integral_v<T>;

// The value that leaves every other's bits alone. For a float sum that is -0, though the identity is +0.
template <class T, class Op>
UPSWEEP_INLINE T neutral(const Op& /*op*/) {
  if constexpr (std::is_same_v<Op, plus> && std::is_floating_point_v<T>) {
    return T{-0.0};
  } else {
    return Op::template identity<T>();
  }
}

template <class T, class Op>
UPSWEEP_INLINE T neutral(const segmented_operator<Op>& lifted) {
  return {false, neutral<decltype(T::value)>(lifted.op)};
}

// What an output of type `T` gets when it covers no item.
template <class T, class Op, class Init>
UPSWEEP_INLINE T result_of_nothing(const Init& init) {
  if constexpr (!std::is_same_v<Init, no_init>) {
    return convert<T>(init);
  } else if constexpr (has_identity<Op>) {
    return Op::template identity<T>();
  } else {
    return blank<T>();
  }
}

// A user's operator, for code that serves both sides and runs on the one where the operator exists.
template <class Op>
struct either_side_operator {
  mutable Op op;

  UPSWEEP_EITHER_SIDE
  template <class T>
  UPSWEEP_INLINE T operator()(const T& earlier, const T& later) const {
    return static_cast<T>(op(earlier, later));
  }
};

// The compile-time rules for every scan and reduction. Callers skip their body unless `value` holds, so
// that the message stands alone.
template <class In, class Out, class Op, class Init, bool NeedsInit>
struct scan_rules {
  static constexpr bool copyable = std::is_trivially_copyable_v<In> && std::is_trivially_copyable_v<Out>;
  static_assert(copyable, "upsweep: items are copied as bytes, so their type must be trivially copyable");

  static constexpr bool starts = !NeedsInit || has_identity<Op> || !std::is_same_v<Init, no_init>;
  static_assert(starts, "upsweep: your own operator has no known identity, so this call needs an init");

  static constexpr bool fits = !std::is_same_v<Op, plus> || !std::is_same_v<Out, bool>;
  static_assert(fits, "upsweep: a sum does not fit in bool; use an integer output or init, or up::bit_or");

  static constexpr bool combines = can_combine<Op, accumulator_t<In, Out>>;
  static_assert(combines,
                "upsweep: the operator does not apply to these items; give their type the +, *, <, &, | or ^ "
                "that it needs, or pass an operator of your own");

  static constexpr bool value = copyable && starts && fits && combines;
};

}  // namespace upsweep::detail
