// One top_k, as the host and the device both run it, and the checks on its arguments.
#pragma once

#include <upsweep/core/sort_job.hpp>

namespace upsweep::detail {

// Where a row lies among the keys.
struct row_span {
  std::int64_t number;
  std::int64_t start;
  std::int64_t length;
};

template <class Keys, class KeysOut, class Indices>
struct top_k_job {
  using key = item_t<Keys>;
  using bits_type = typename key_order<key>::bits_type;

  Keys keys;
  KeysOut keys_out;
  Indices indices;
  key_order<key> order;
  std::int64_t k;
  key worst;
  std::int64_t row_gap = 0;  // the items between rows of one stride, as in a slice of longer ones

  template <class Access>
  UPSWEEP_INLINE void write(const Access& access, const row_span& row, std::int64_t rank,
                            [[maybe_unused]] bits_type bits, std::int64_t index) const {
    if constexpr (!is_discard<KeysOut>)
      write_converted(access, keys_out, row.number * k + rank,
                      order.tell_the_key(bits) ? order.key_of(bits) : access.read(keys, row.start + index));
    write_converted(access, indices, row.number * k + rank, index);
  }

  // For a rank that the row is too short to have.
  template <class Access>
  UPSWEEP_INLINE void write_missing(const Access& access, const row_span& row, std::int64_t rank) const {
    write_converted(access, keys_out, row.number * k + rank, worst);
    write_converted(access, indices, row.number * k + rank, std::int64_t{-1});
  }
};

template <class Who, class Shape>
auto check_top_k_shape(const char* verb, const Shape& given) {
  if constexpr (std::is_integral_v<Shape>) {
    return check_shape<Who>(verb, rows{1, extent(given).checked(verb, "n")});
  } else {
    return check_shape<Who>(verb, given);
  }
}

template <class Who, class Offsets>
ragged_shape<Offsets> check_top_k_shape(const char* verb, const given_wide_offsets<Offsets>& given) {
  return check_one_column<Who>(verb, given);
}

template <class Who, class Lengths>
padded_shape<Lengths> check_top_k_shape(const char* verb, const given_lengths<Lengths>& given) {
  const std::int64_t count = given.count.checked(verb, "the count of rows");
  const std::int64_t stride = given.stride.checked(verb, "the stride of rows");
  const shape_facts facts{checked_product(verb, "count x stride", count, stride), count, count > 0,
                          inspect<Who>(verb, "lengths", given.lengths, count)};
  return {{facts, count, stride, 1}, given.lengths};
}

template <class Shape>
inline constexpr bool has_own_lengths = false;
template <class Count>
inline constexpr bool has_own_lengths<given_count<Count>> = true;
template <class Lengths>
inline constexpr bool has_own_lengths<given_lengths<Lengths>> = true;
template <class Offsets>
inline constexpr bool has_own_lengths<given_offsets<Offsets>> = true;
template <class Offsets>
inline constexpr bool has_own_lengths<given_wide_offsets<Offsets>> = true;

template <class Who, class Keys, class KeysOut, class Indices, class Shape>
UPSWEEP_HIDDEN void call_top_k(Who& who, const Keys& keys, const KeysOut& keys_out, const Indices& indices,
                               const Shape& given_shape, extent given_k, sort_order order) {
  using key = item_t<Keys>;
  constexpr bool has_equal_rows = std::is_integral_v<Shape> || std::is_same_v<Shape, rows>;
  static_assert(has_equal_rows || has_own_lengths<Shape>,
                "upsweep: top_k takes n, on_device, rows, padded_rows or by_offsets");
  static_assert(
      has_equal_rows || !std::is_unsigned_v<item_t<Indices>>,
      "upsweep: a row that is shorter than k gets indices of -1, so with this shape they must be signed");
  if constexpr (has_equal_rows || has_own_lengths<Shape>) {
    const char* const verb = "top_k";
    const auto shape = check_top_k_shape<Who>(verb, given_shape);
    const std::int64_t k = given_k.checked(verb, "k");
    const std::int64_t longest = longest_segment(shape);
    if (has_equal_rows && k > longest)
      fail(verb, "k is %lld, but a row has %lld items", printable(k), printable(longest));
    const auto checked_order = check_order<key>(verb, order);
    require_room<item_t<Indices>>(verb, "indices", longest - 1);
    const std::int64_t results = checked_product(verb, "rows x k", shape.results, k);
    [[maybe_unused]] const auto scope =
        begin_call_apart(who, verb,
                         {inspect_output<Who>(verb, "keys_out", keys_out, results),
                          inspect_output<Who>(verb, "indices", indices, results)},
                         {inspect<Who>(verb, "keys", keys, shape.items), shape.reads, shape.count});
    if (results == 0) return;
    const key worst = order.is_descending ? maximum::identity<key>() : minimum::identity<key>();
    run_top_k(who, verb, top_k_job<Keys, KeysOut, Indices>{keys, keys_out, indices, checked_order, k, worst},
              shape);
  }
}

}  // namespace upsweep::detail
