// The shapes: how a caller says where the rows or segments of an array lie.
#pragma once

#include <upsweep/core/item_traits.hpp>
#include <upsweep/core/length.hpp>

namespace upsweep {

// Rows of equal length, one after the other.
struct rows {
  detail::extent count;
  detail::extent length;
};

// The middle axis of a row-major array.
struct axis {
  detail::extent outer;
  detail::extent length;
  detail::extent inner;
};

namespace detail {

template <class Offsets>
struct given_offsets {
  Offsets offsets;
  extent segments;
  extent n;
};

// A type of its own, so that a call with no `inner` compiles no kernel for it.
template <class Offsets>
struct given_wide_offsets : given_offsets<Offsets> {
  extent inner;
};

template <class Lengths>
struct given_lengths {
  Lengths lengths;
  extent count;
  extent stride;
};

template <class Marks, class N, bool AreKeys>
struct given_marks {
  Marks marks;
  N n;
};

template <class Shape>
struct given_reversed {
  Shape shape;
};

template <class X>
inline constexpr bool is_shape = std::is_integral_v<X> || std::is_same_v<X, rows> || std::is_same_v<X, axis>;
template <class Count>
inline constexpr bool is_shape<given_count<Count>> = true;
template <class Offsets>
inline constexpr bool is_shape<given_offsets<Offsets>> = true;
template <class Offsets>
inline constexpr bool is_shape<given_wide_offsets<Offsets>> = true;
template <class Lengths>
inline constexpr bool is_shape<given_lengths<Lengths>> = true;
template <class Marks, class N, bool AreKeys>
inline constexpr bool is_shape<given_marks<Marks, N, AreKeys>> = true;

}  // namespace detail

// Ragged segments, from `segments + 1` offsets that run from 0 to `n`. Some may be empty.
template <class Offsets>
detail::given_offsets<detail::view_t<Offsets>> by_offsets(Offsets&& offsets, detail::extent segments,
                                                          detail::extent n) {
  return {detail::view_of(offsets), segments, n};
}

// Each of the `n` items is `inner` neighbouring values, and each column is scanned by itself.
template <class Offsets>
detail::given_wide_offsets<detail::view_t<Offsets>> by_offsets(Offsets&& offsets, detail::extent segments,
                                                               detail::extent n, detail::extent inner) {
  return {{detail::view_of(offsets), segments, n}, inner};
}

// `count` rows, `stride` apart, of which the first lengths[r] items count. Lengths are clamped to [0,
// stride].
template <class Lengths>
detail::given_lengths<detail::view_t<Lengths>> padded_rows(Lengths&& lengths, detail::extent count,
                                                           detail::extent stride) {
  static_assert(std::is_integral_v<detail::item_t<detail::view_t<Lengths>>>,
                "upsweep: the lengths of padded_rows must be integers");
  return {detail::view_of(lengths), count, stride};
}

// A segment starts at item 0 and at each non-zero flag.
template <class Heads, class N>
detail::given_marks<detail::view_t<Heads>, N, false> by_flags(Heads&& heads, N n) {
  return {detail::view_of(heads), n};
}

// A segment starts at item 0 and at each change of key.
template <class Keys, class N>
detail::given_marks<detail::view_t<Keys>, N, true> by_keys(Keys&& keys, N n) {
  [[maybe_unused]] constexpr detail::run_rules<detail::item_t<detail::view_t<Keys>>> checked{};
  return {detail::view_of(keys), n};
}

// Flips the whole array with its boundaries, scans, and flips back.
template <class Shape, std::enable_if_t<detail::is_shape<Shape>, bool> = true>
detail::given_reversed<Shape> reversed(Shape shape) {
  return {shape};
}

template <class Shape>
Shape reversed(detail::given_reversed<Shape> flipped) {
  return flipped.shape;
}

}  // namespace upsweep
