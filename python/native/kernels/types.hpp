// From a dtype to its type in C++.
#pragma once

#include "../dtype.hpp"
#include "complex.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

using index = std::int64_t;

inline constexpr index not_a_time = std::numeric_limits<index>::min();

// A time. As an integer it is its key in NumPy's order, where "not a time" wraps around to come last.
struct ticks {
  index count;

  ticks() = default;
  UPSWEEP_INLINE explicit ticks(index key) : count(plus{}(key, index{1})) {}
  UPSWEEP_INLINE explicit operator index() const { return plus{}(count, index{-1}); }
};

// `dtype` lists the integers by size.
template <class T>
inline constexpr dtype dtype_of =
    std::is_same_v<T, bool>              ? dtype::boolean
    : std::is_same_v<T, half>            ? dtype::float16
    : std::is_same_v<T, bfloat16>        ? dtype::bfloat16
    : std::is_same_v<T, float>           ? dtype::float32
    : std::is_same_v<T, double>          ? dtype::float64
    : std::is_same_v<T, complex<float>>  ? dtype::complex64
    : std::is_same_v<T, complex<double>> ? dtype::complex128
    : std::is_same_v<T, ticks>
        ? dtype::time
        : static_cast<dtype>(static_cast<int>(std::is_signed_v<T> ? dtype::int8 : dtype::uint8) +
                             log2_up(bytes_of<T>));

// Each is a type of its own, so that a generic lambda can name it.
template <class T>
struct type_tag {
  using type = T;
};
template <class Tag>
using type_in = typename Tag::type;

template <class... Types>
struct type_list {
  static constexpr bool has(dtype type) { return ((type == dtype_of<Types>) || ...); }
};

// Calls visit(type_tag<T>{}) for whichever of the list is `type`, or else for the last.
UPSWEEP_EITHER_SIDE
template <class First, class... Rest, class Visit>
UPSWEEP_INLINE void visit_type(type_list<First, Rest...> /*list*/, [[maybe_unused]] dtype type,
                               const Visit& visit) {
  if constexpr (sizeof...(Rest) > 0) {
    if (type != dtype_of<First>) return visit_type(type_list<Rest...>{}, type, visit);
  }
  visit(type_tag<First>{});
}

// The same on the host, for a type that may not be in the list.
template <class... Types, class Visit>
void with_type(type_list<Types...> /*list*/, dtype type, const Visit& visit) {
  if (!((type == dtype_of<Types> && (visit(type_tag<Types>{}), true)) || ...))
    fail("upsweep", "there is no kernel for dtype number %d", static_cast<int>(type));
}

template <class... Types, class Visit>
void with_type(dtype type, const Visit& visit) {
  with_type(type_list<Types...>{}, type, visit);
}

template <class... More>
using real_types_and =
    type_list<float, index, std::int32_t, double, half, bfloat16, bool, std::int8_t, std::int16_t,
              std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, More...>;
using word_types = type_list<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>;
using bit_types = type_list<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, complex<double>>;

// An array's bool is true in any byte but 0, whereas C++ may assume that it holds 0 or 1.
template <class Stored>
using held_as = std::conditional_t<std::is_same_v<Stored, bool>, std::uint8_t, Stored>;

template <class To, class Stored>
UPSWEEP_INLINE To from_held(const held_as<Stored>& x) {
  if constexpr (std::is_same_v<Stored, bool>) {
    return convert<To>(x != 0);
  } else {
    return convert<To>(x);
  }
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
