// What the sorts share. Unsigned keys take the kernels of signed ones, and times those of their keys.
#pragma once

#include "lines.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

using key_types = type_list<std::int8_t, std::int16_t, std::int32_t, index, half, bfloat16, float, double>;

// What the items are converted to, so that their bytes are their keys.
constexpr dtype key_type_of(dtype type) {
  return type == dtype::boolean ? dtype::uint8 : type == dtype::time ? dtype::int64 : type;
}

// Calls visit(tag, order) for keys of that type.
template <class Visit>
void with_keys(dtype type, bool is_descending, const Visit& visit) {
  const sort_order order{is_descending};
  const int shift = is_unsigned(type) ? static_cast<int>(dtype::uint8) - static_cast<int>(dtype::int8) : 0;
  with_type(key_types{}, static_cast<dtype>(static_cast<int>(type) - shift),
            [&](auto tag) { visit(tag, is_unsigned(type) ? order.bits(0, 8 * facts(type).bytes) : order); });
}

// A sort's lines lie one after the other.
inline view in_rows(const view& x, int axis) { return axis == all_axes ? x : x.with_last(axis); }

inline lines rows_of(const call& c, const view& x, int axis, const view* offsets) {
  const view moved = in_rows(x, axis).packed_at(nullptr, x.type);
  return {c, moved, {axis == all_axes ? all_axes : moved.axes.count() - 1, offsets}};
}

// Calls produce(view) to fill `out` with packed keys.
template <class Produce>
void write_keys(const call& c, const view& out, const Produce& produce) {
  c.write(out.type == dtype::boolean ? out.as(dtype::uint8) : out, key_type_of(out.type), produce);
}

template <class Visit>
void with_sort_shape(const lines& shape, const Visit& visit) {
  if (shape.offsets != nullptr) return visit(by_offsets(shape.offsets, shape.segments, shape.length));
  visit(rows{shape.outer, shape.length});
}

// All arrays are packed, and `out` may be `keys`.
void sort_keys(const call& c, const view& keys, const view& out, const lines& shape, bool is_descending);
void sort_with_places(const call& c, const view& keys, const view& out, const view& places,
                      const lines& shape, bool is_descending);

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
