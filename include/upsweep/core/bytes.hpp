// Items as raw bytes, which is how they move, and how a type with no default constructor gets a place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <upsweep/backend/compiler.hpp>

namespace upsweep::detail {

using word = std::uint32_t;

template <class T>
UPSWEEP_INLINE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
UPSWEEP_INLINE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
UPSWEEP_INLINE constexpr T clamp(T x, T low, T high) {
  return larger(low, smaller(x, high));
}

// A count of any integer type, within [0, 2^30].
template <class Integer>
UPSWEEP_INLINE constexpr int clamp_to_int(Integer count) {
  static_assert(std::is_integral_v<Integer>, "upsweep: a count must be an integer");
  using wide = decltype(count + 0);
  return static_cast<int>(clamp<wide>(count, 0, 1 << 30));
}

template <class T>
UPSWEEP_INLINE constexpr T divide_up(T a, T b) {
  return a / b + (a % b != 0);
}

UPSWEEP_INLINE constexpr bool is_power_of_two(int x) { return x > 0 && (x & (x - 1)) == 0; }

UPSWEEP_INLINE constexpr int log2_up(int x) {
  int log = 0;
  while ((1 << log) < x) ++log;
  return log;
}

UPSWEEP_INLINE constexpr int power_of_two_down(int x) { return x <= 1 ? 1 : 1 << (log2_up(x + 1) - 1); }

template <class T>
inline constexpr int bytes_of = static_cast<int>(sizeof(T));

template <class T>
inline constexpr int words_of = (bytes_of<T> + 3) / 4;

// Room for a T that runs none of T's constructors.
template <class T>
union slot {
  UPSWEEP_INLINE slot() {}  // NOLINT(modernize-use-equals-default): that would be deleted for some T
  T value;
};

// A T made of the first bytes of `from`, and zeros where `from` is shorter.
template <class T, class From>
UPSWEEP_INLINE T from_bytes(const From& from) {
  slot<T> result;
  void* const bytes = &result;
  if constexpr (sizeof(T) > sizeof(From)) memset(bytes, 0, sizeof(T));
  memcpy(bytes, &from, smaller(sizeof(T), sizeof(From)));
  return result.value;
}

// A stand-in for an item that does not exist. No user's function ever sees one.
template <class T>
UPSWEEP_INLINE T blank() {
  return from_bytes<T>('\0');
}

template <class T>
struct as_words {
  word at[words_of<T>];
};

template <class T>
UPSWEEP_INLINE as_words<T> to_words(const T& x) {
  return from_bytes<as_words<T>>(x);
}

// By value, since words behind a computed address would be read byte by byte.
template <class T>
UPSWEEP_INLINE T from_words(as_words<T> words) {
  return from_bytes<T>(words);
}

template <class T>
using plain_t = std::remove_cv_t<std::remove_reference_t<T>>;

template <class...>
inline constexpr bool never = false;

}  // namespace upsweep::detail
