// One sort, as the host and the device both run it, and the checks on its arguments.
#pragma once

#include <upsweep/core/compaction_job.hpp>
#include <upsweep/core/sort_order.hpp>

namespace upsweep::detail {

// Values that are each item's place in its row or segment.
template <class Index>
struct places_in_segment : computed_view<Index> {
  template <class Who>
  footprint inspect(const char* /*verb*/, const char* name, std::int64_t /*needed*/) const {
    return {name};
  }
};

template <class X>
inline constexpr bool are_places = false;
template <class Index>
inline constexpr bool are_places<places_in_segment<Index>> = true;

using no_values = places_in_segment<no_value>;

template <class Access, class Values>
UPSWEEP_INLINE item_t<Values> read_value([[maybe_unused]] const Access& access,
                                         [[maybe_unused]] const Values& values,
                                         [[maybe_unused]] std::int64_t position,
                                         [[maybe_unused]] std::int64_t segment_start) {
  if constexpr (std::is_same_v<Values, no_values>) {
    return {};
  } else if constexpr (are_places<Values>) {
    return static_cast<item_t<Values>>(position - segment_start);
  } else {
    return access.read(values, position);
  }
}

template <class Keys, class Values, class KeysOut, class ValuesOut>
struct sort_job {
  using key = item_t<Keys>;
  using value = item_t<Values>;
  static constexpr bool has_values = !std::is_same_v<Values, no_values>;
  static constexpr int value_bytes = has_values ? bytes_of<value> : 0;

  Keys keys;
  Values values;
  KeysOut keys_out;
  ValuesOut values_out;
  key_order<key> order;
};

template <class Keys, class Values, class KeysOut, class ValuesOut>
sort_job<Keys, Values, KeysOut, ValuesOut> make_sort(const Keys& keys, const Values& values,
                                                     const KeysOut& keys_out, const ValuesOut& values_out,
                                                     const key_order<item_t<Keys>>& order) {
  return {keys, values, keys_out, values_out, order};
}

struct sort_overwriting {
  overwriting keys;
  overwriting values;
};

template <class Key>
key_order<Key> check_order(const char* verb, sort_order order) {
  if (key_order<Key>::allows(order)) return key_order<Key>::of(order);
  if (is_floating<Key>)
    fail(verb, "order takes bits [%d, %d), but only an integer key has a bit range", order.begin_bit,
         order.end_bit);
  fail(verb, "order takes bits [%d, %d), but the key has bits [0, %d)", order.begin_bit, order.end_bit,
       key_order<Key>::key_bits);
}

// One row, whose length may be on the device, is all that sorts need of a flat shape.
template <class Who, class N>
counted_shape check_sort_shape(const char* verb, const N& given) {
  static_assert(std::is_integral_v<N> || !is_shape<N>,
                "upsweep: a sort takes n, on_device, rows or by_offsets");
  const length n = check_length<Who>(verb, given);
  return {{n.capacity, 1, true, {}, n.reads()}, n};
}

template <class Who, class Count>
counted_shape check_sort_shape(const char* verb, const given_count<Count>& given) {
  return check_shape<Who>(verb, given);
}

template <class Who>
rows_shape check_sort_shape(const char* verb, const rows& given) {
  return check_shape<Who>(verb, given);
}

template <class Who, class Offsets>
ragged_shape<Offsets> check_sort_shape(const char* verb, const given_offsets<Offsets>& given) {
  return check_shape<Who>(verb, given);
}

template <class Who, class Offsets>
ragged_shape<Offsets> check_sort_shape(const char* verb, const given_wide_offsets<Offsets>& given) {
  return check_one_column<Who>(verb, given);
}

inline std::int64_t longest_segment(const shape_facts& shape) { return shape.items; }
inline std::int64_t longest_segment(const axis_shape& shape) { return shape.length; }

struct sort_names {
  const char* keys;
  const char* keys_out;
  const char* values_out;
};

template <class Who, class Keys, class Values, class KeysOut, class ValuesOut, class Shape>
UPSWEEP_HIDDEN void call_sort(const char* verb, sort_names names, Who& who, const Keys& keys,
                              const Values& values, const KeysOut& keys_out, const ValuesOut& values_out,
                              const Shape& given_shape, sort_order order) {
  static_assert(std::is_trivially_copyable_v<item_t<Values>>,
                "upsweep: items are copied as bytes, so their type must be trivially copyable");
  const auto shape = check_sort_shape<Who>(verb, given_shape);
  const auto checked_order = check_order<item_t<Keys>>(verb, order);
  if constexpr (are_places<Values>)
    require_room<item_t<ValuesOut>>(verb, names.values_out, longest_segment(shape) - 1);
  const footprint keys_read = inspect<Who>(verb, names.keys, keys, shape.items);
  const footprint values_read = inspect<Who>(verb, "values", values, shape.items);
  const footprint keys_written = inspect_output<Who>(verb, names.keys_out, keys_out, shape.items);
  const footprint values_written = inspect_output<Who>(verb, names.values_out, values_out, shape.items);
  require_same_or_apart(verb, keys_written, keys_read);
  require_same_or_apart(verb, values_written, values_read);
  require_apart(verb, keys_written, values_read);
  require_apart(verb, values_written, keys_read);
  require_all_apart(verb, {keys_written, values_written}, {shape.reads, shape.count});
  const call_scope<Who> scope(who, verb, {keys_read, values_read, shape.reads, shape.count},
                              {keys_written, values_written});
  run_sort(who, verb, make_sort(keys, values, keys_out, values_out, checked_order), shape,
           sort_overwriting{overwriting_of<Keys, KeysOut>(keys_read, keys_written),
                            overwriting_of<Values, ValuesOut>(values_read, values_written)});
}

}  // namespace upsweep::detail
