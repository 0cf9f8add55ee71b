// Shapes once they are checked, as the host and the device get them.
#pragma once

#include <upsweep/core/shapes.hpp>
#include <upsweep/core/views.hpp>

namespace upsweep::detail {

// What the checks on a verb's other arguments need of its shape.
struct shape_facts {
  std::int64_t items;
  std::int64_t results;
  bool may_have_empty_rows;
  footprint reads{};
  footprint count{};
};

struct flat_shape : shape_facts {};

struct counted_shape : shape_facts {
  length n;
};

struct axis_shape : shape_facts {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

struct rows_shape : axis_shape {};

// `length` is the stride.
template <class Lengths>
struct padded_shape : axis_shape {
  Lengths lengths;
};

// `starts` says, of each item but the first, whether a segment starts there.
template <class Starts>
struct marked_shape : shape_facts {
  Starts starts;
  length n;
};

template <class Offsets>
struct segment_table {
  Offsets offsets;
  std::int64_t segments;

  template <class Access>
  UPSWEEP_INLINE std::int64_t start(const Access& access, std::int64_t segment) const {
    return static_cast<std::int64_t>(access.read(offsets, segment));
  }

  // Stays inside the table whatever the offsets are.
  template <class Access>
  UPSWEEP_INLINE std::int64_t segment_of(const Access& access, std::int64_t position) const {
    return segment_of(access, position, 0, segments);
  }

  template <class Access>
  UPSWEEP_INLINE std::int64_t segment_of(const Access& access, std::int64_t position, std::int64_t low,
                                         std::int64_t high) const {
    while (high - low > 1) {
      const std::int64_t middle = low + (high - low) / 2;
      const bool is_before = start(access, middle) <= position;
      low = is_before ? middle : low;
      high = is_before ? high : middle;
    }
    return low;
  }

  // Whether an offset breaks the rules, given the one before it.
  UPSWEEP_INLINE bool is_wrong(std::int64_t index, std::int64_t previous, std::int64_t offset,
                               std::int64_t n) const {
    return (index == 0 ? offset != 0 : offset < previous) || (index == segments ? offset != n : offset > n);
  }
};

inline constexpr const char* wrong_offset = "offsets[%lld] is wrong: offsets run from 0 to n, and never fall";

template <class Offsets>
struct ragged_shape : shape_facts {
  segment_table<Offsets> table;
  length rows;  // the last offset
};

template <class Offsets>
struct wide_ragged_shape : ragged_shape<Offsets> {
  std::int64_t inner;
};

template <class Shape>
inline constexpr bool is_marked = false;
template <class Starts>
inline constexpr bool is_marked<marked_shape<Starts>> = true;

template <class Shape>
inline constexpr bool is_reversed = false;
template <class Shape>
inline constexpr bool is_reversed<given_reversed<Shape>> = true;

template <class Who>
flat_shape check_shape(const char* verb, extent given) {
  const std::int64_t n = given.checked(verb, "n");
  return {{n, 1, n == 0}};
}

template <class Who, class Count>
counted_shape check_shape(const char* verb, const given_count<Count>& given) {
  const length n = check_length<Who>(verb, given);
  return {{n.capacity, 1, true, {}, n.reads()}, n};
}

template <class Who>
axis_shape check_shape(const char* verb, const axis& given) {
  const std::int64_t outer = given.outer.checked(verb, "outer");
  const std::int64_t length = given.length.checked(verb, "length");
  const std::int64_t inner = given.inner.checked(verb, "inner");
  const std::int64_t lines = checked_product(verb, "outer x inner", outer, inner);
  const std::int64_t items = checked_product(verb, "(outer x inner) x length", lines, length);
  return {{items, lines, lines > 0 && length == 0}, outer, length, inner};
}

template <class Who>
rows_shape check_shape(const char* verb, const rows& given) {
  const std::int64_t count = given.count.checked(verb, "the count of rows");
  const std::int64_t length = given.length.checked(verb, "the length of rows");
  return {{{checked_product(verb, "count x length", count, length), count, count > 0 && length == 0},
           count,
           length,
           1}};
}

template <class Who, class Offsets>
ragged_shape<Offsets> check_shape(const char* verb, const given_offsets<Offsets>& given) {
  const std::int64_t segments = given.segments.checked(verb, "segments");
  const std::int64_t n = given.n.checked(verb, "n");
  if (segments == 0 && n > 0) fail(verb, "segments is 0, but n is %lld", printable(n));
  if (segments == largest_size)
    fail(verb, "segments is %lld, which is more than memory can hold", printable(segments));
  require_room<item_t<Offsets>>(verb, "offsets", n);
  const footprint reads = inspect<Who>(verb, "offsets", given.offsets, segments == 0 ? 0 : segments + 1);
  return {{n, segments, segments > 0, reads}, {given.offsets, segments}, {n}};
}

template <class Who, class Offsets>
wide_ragged_shape<Offsets> check_shape(const char* verb, const given_wide_offsets<Offsets>& given) {
  wide_ragged_shape<Offsets> shape{check_shape<Who>(verb, given_offsets<Offsets>{given}),
                                   given.inner.checked(verb, "inner")};
  shape.items = checked_product(verb, "n x inner", shape.items, shape.inner);
  shape.results = checked_product(verb, "segments x inner", shape.results, shape.inner);
  shape.may_have_empty_rows = shape.results > 0;
  return shape;
}

// For the verbs that have no columns.
template <class Who, class Offsets>
ragged_shape<Offsets> check_one_column(const char* verb, const given_wide_offsets<Offsets>& given) {
  const wide_ragged_shape<Offsets> shape = check_shape<Who>(verb, given);
  if (shape.inner != 1)
    fail(verb, "inner is %lld, but only scans and reduce take more than 1", printable(shape.inner));
  return shape;
}

// Only top_k gives a row's missing items a meaning, and it checks this shape itself.
template <class Who, class Lengths>
flat_shape check_shape(const char* /*verb*/, const given_lengths<Lengths>& /*given*/) {
  static_assert(never<Lengths>, "upsweep: only top_k takes padded_rows");
  return {};
}

template <class Who, class Marks, class N, bool AreKeys>
auto check_shape(const char* verb, const given_marks<Marks, N, AreKeys>& given) {
  const length n = check_length<Who>(verb, given.n);
  const footprint reads = inspect<Who>(verb, AreKeys ? "keys" : "heads", given.marks, n.capacity);
  using starts = std::conditional_t<AreKeys, changes<Marks>, set_flags<Marks>>;
  return marked_shape<starts>{{n.capacity, 0, false, reads, n.reads()}, {{}, given.marks}, n};
}

template <class Who, class Shape>
auto check_shape(const char* verb, const given_reversed<Shape>& given) {
  return check_shape<Who>(verb, given.shape);
}

}  // namespace upsweep::detail
