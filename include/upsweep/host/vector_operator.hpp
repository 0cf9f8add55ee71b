// The built-in operators in forms that a host compiler turns into vector instructions, with the same bits.
#pragma once

#include <upsweep/core/operator_traits.hpp>
#include <upsweep/core/operators.hpp>

namespace upsweep::detail {

// Whether a job combines plain numbers with a built-in operator.
template <class Job>
inline constexpr bool combines_in_vectors =
    allows_padding<decltype(Job::op), typename Job::value> && std::is_arithmetic_v<typename Job::value>;

// Its operands must come from an array or through round_in_memory(), or a sum might fuse with their
// multiplies.
template <class Op>
struct vector_operator {
  template <class T>
  T operator()(const T& a, const T& b) const {
    constexpr bool is_extreme = std::is_same_v<Op, minimum> || std::is_same_v<Op, maximum>;
    if constexpr (std::is_floating_point_v<T> && std::is_same_v<Op, plus>) {
      return a + b;
    } else if constexpr (std::is_floating_point_v<T> && sizeof(T) <= 8 && is_extreme) {
      return extreme_of<std::is_same_v<Op, minimum>>(a, b);
    } else {
      return Op{}(a, b);
    }
  }

 private:
  // The two choices differ only for a NaN, and for zeros of both signs.
  template <bool Least, class T>
  static T extreme_of(T a, T b) {
    using bits = typename float_format<T>::bits;
    const auto or_a = from_bytes<bits>((Least ? b < a : a < b) ? b : a);
    const auto or_b = from_bytes<bits>((Least ? a < b : b < a) ? a : b);
    const auto number = from_bytes<T>(Least ? or_a | or_b : or_a & or_b);
    const T unless_a = std::isnan(b) ? b : number;
    return std::isnan(a) ? a : unless_a;
  }
};

}  // namespace upsweep::detail
