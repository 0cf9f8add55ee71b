#include "take.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

// Of numbers up to a known bound.
struct bounded_divisor {
  index value;
  bool is_fast;
  fast_divisor fast;

  static bounded_divisor of(index value, index bound) {
    const bool is_fast = larger(value, bound) <= fast_divisor::limit;
    return {value, is_fast, fast_divisor::of(is_fast ? larger<index>(value, 1) : 1)};
  }

  UPSWEEP_INLINE index divide(index x) const {
    return is_fast ? fast.divide(static_cast<std::uint32_t>(x)) : x / value;
  }
};

template <class T>
struct take_item {
  item_walk from;
  T* to;
  index_items rows;
  length count;
  index last_row;
  bounded_divisor width;
  bounded_divisor line;

  UPSWEEP_INLINE T load(index i) const {
    const index row = width.divide(i);
    if (row >= count.get()) return blank<T>();
    const index source =
        clamp<index>(rows[row], 0, last_row) + (line.value == 0 ? 0 : line.divide(row) * line.value);
    return *reinterpret_cast<const T*>(from.address(i + (source - row) * width.value));
  }
  UPSWEEP_INLINE void store(index i, const T& x) const { to[i] = x; }
};

template <class T>
struct clear_item {
  T* items;

  UPSWEEP_INLINE void operator()(index i) const { items[i] = blank<T>(); }
};

}  // namespace

void take_rows(const call& c, const view& x, const row_choice& choice, const view& out) {
  if (out.size() == 0) return;
  if (x.size() == 0) return clear_from(c, {0}, out);
  // A row moves in pieces as wide as both arrays allow.
  const index aligned = out.as_widest_bits(choice.row_items).item_bytes() / out.item_bytes();
  const view from = (item_walk::can_walk(x) ? x : c.copied(x, x.type)).as_widest_bits(aligned);
  const index together = from.item_bytes() / x.item_bytes();
  const index pieces = out.size() / together;
  const index rows = choice.line != 0 ? choice.line : x.size() / choice.row_items;
  with_type(bit_types{}, from.type, [&](auto tag) {
    using T = type_in<decltype(tag)>;
    c.move_each(pieces, take_item<T>{item_walk(from), out.items<T>(), choice.rows, choice.count, rows - 1,
                                     bounded_divisor::of(choice.row_items / together, pieces),
                                     bounded_divisor::of(choice.line, pieces)});
  });
}

void clear_from(const call& c, const length& first, const view& out) {
  with_type(bit_types{}, out.as_bits().type, [&](auto tag) {
    using T = type_in<decltype(tag)>;
    c.for_range(first, {out.size()}, clear_item<T>{out.items<T>()});
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
