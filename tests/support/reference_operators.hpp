// What each built-in operator should give, as docs/reference.md says it. The library's own only name it here,
// and are never called.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <upsweep/core/operators.hpp>

namespace up = upsweep;

namespace reference {

template <class Op, class... Kinds>
inline constexpr bool is_one_of = (std::is_same_v<Op, Kinds> || ...);

template <class Op, class = void>
inline constexpr bool is_the_librarys = false;
template <class Op>
inline constexpr bool is_the_librarys<Op, typename Op::is_built_in> = true;

// A NaN wins over every number, and -0 is less than +0.
template <bool Least, class T>
bool wins(const T& x, const T& y) {
  if constexpr (is_one_of<T, up::half, up::bfloat16>) {
    return wins<Least>(static_cast<float>(x), static_cast<float>(y));
  } else {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(x) || std::isnan(y)) return !std::isnan(y);
      if (x == y) return std::signbit(x) == Least && std::signbit(y) != Least;
    }
    return Least ? x < y : y < x;
  }
}

// Integers wrap, and halves go through float.
template <bool Adds, class T>
T sum_or_product(const T& a, const T& b) {
  if constexpr (is_one_of<T, up::half, up::bfloat16>) {
    return static_cast<T>(sum_or_product<Adds>(static_cast<float>(a), static_cast<float>(b)));
  } else if constexpr (std::is_integral_v<T>) {
    const auto x =
        static_cast<std::uint64_t>(a);  // NOLINT(bugprone-signed-char-misuse): a number, not a character
    const auto y = static_cast<std::uint64_t>(b);  // NOLINT(bugprone-signed-char-misuse): likewise
    return static_cast<T>(Adds ? x + y : x * y);
  } else if constexpr (Adds) {
    return a + b;
  } else {
    return a * b;
  }
}

template <class T, class Op>
T combine(const Op& op, const T& a, const T& b) {
  if constexpr (is_one_of<Op, up::plus, up::times>) {
    return sum_or_product<std::is_same_v<Op, up::plus>>(a, b);
  } else if constexpr (is_one_of<Op, up::minimum, up::maximum>) {
    return wins<std::is_same_v<Op, up::minimum>>(b, a) ? b : a;
  } else if constexpr (is_one_of<Op, up::arg_min, up::arg_max>) {
    constexpr bool least = std::is_same_v<Op, up::arg_min>;
    const bool tie = !wins<least>(a.value, b.value) && !wins<least>(b.value, a.value);
    return (tie ? b.index < a.index : wins<least>(b.value, a.value)) ? b : a;
  } else if constexpr (is_one_of<Op, up::bit_and, up::bit_or, up::bit_xor>) {
    return static_cast<T>(std::is_same_v<Op, up::bit_and>  ? a & b
                          : std::is_same_v<Op, up::bit_or> ? a | b
                                                           : a ^ b);
  } else {
    static_assert(!is_the_librarys<Op>, "the reference needs its own form of this operator");
    return static_cast<T>(op(a, b));
  }
}

template <class T, class Op>
T combine(const up::segmented_operator<Op>& lifted, const T& a, const T& b) {
  return b.head ? b : T{a.head, combine(lifted.op, a.value, b.value)};
}

}  // namespace reference
