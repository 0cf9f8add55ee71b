// The verbs `count_nonzero`, `nonzero` and `select`. Their results have a given size, and are cut or filled
// with zeros.
#include "take.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

template <class Bits>
struct has_bits_of {
  Bits mask;

  UPSWEEP_INLINE bool operator()(Bits x) const { return (x & mask) != 0; }
};

// Calls visit(flags) with an input that says which items of `x` are not zero.
template <class Visit>
void with_flags(const call& c, const view& x, const Visit& visit) {
  const view items = c.packed(x, x.item_bytes() > 8 ? dtype::boolean : x.type);
  const std::uint64_t signs = is_float(items.type) ? std::uint64_t{1} << (8 * items.item_bytes() - 1)
                              : items.type == dtype::complex64 ? 0x8000000080000000
                                                               : 0;
  with_type(word_types{}, items.as_bits().type, [&](auto tag) {
    using bits = type_in<decltype(tag)>;
    visit(transform(items.items<const bits>(), has_bits_of<bits>{static_cast<bits>(~signs)}));
  });
}

struct set_count {
  index* count;

  UPSWEEP_INLINE void operator()(index /*i*/, std::int32_t total) const { *count = total; }
};

void count_nonzero(call& c) {
  const view& x = c.array();
  c.write(c.result(), dtype::int64, [&](const view& count) {
    with_flags(c, x, [&](const auto& flags) {
      // Narrow sums are faster, on either side.
      if (x.size() >> 31 != 0) return reduce(c.who, flags, count.items<index>(), x.size());
      reduce(c.who, flags, sink<std::int32_t>(set_count{count.items<index>()}), x.size());
    });
  });
}

void find_places(const call& c, const view& x, const view& places, const view& count) {
  with_flags(c, x, [&](const auto& flags) {
    upsweep::nonzero(c.who, flags, bounded(places.items<index>(), places.size()), count.items<index>(),
                     x.size());
  });
}

void nonzero(call& c) {
  const view& x = c.array();
  const view& out = c.result();
  c.write(c.result(), dtype::int64, [&](const view& count) {
    c.write(out, dtype::int64, [&](const view& places) {
      find_places(c, x, places, count);
      clear_from(c, counted_by(count, out.size()), places);
    });
  });
}

void select(call& c) {
  const view& x = c.array();
  const view& mask = c.array();
  const auto size = c.option<index>();
  const view& out = c.result();
  const index n = mask.size();
  c.write(c.result(), dtype::int64, [&](const view& count) {
    // Where few are kept, most of the input need not be read.
    if (x.size() != n || out.size() != size || x.item_bytes() > 8 || !x.is_packed() || size < n / 32) {
      const view places = c.scratch(dtype::int64, smaller(size, n));
      find_places(c, mask, places, count);
      return take_rows(
          c, x, {index_items::of(places), out.size() / larger<index>(size, 1), counted_by(count, size)}, out);
    }
    const view flags = c.packed(mask, mask.item_bytes() == 1 ? mask.type : dtype::boolean);
    with_type(word_types{}, x.as_bits().type, [&](auto tag) {
      using bits = type_in<decltype(tag)>;
      select_flagged(c.who, x.items<const bits>(), flags.items<const std::uint8_t>(),
                     bounded(out.items<bits>(), size), count.items<index>(), n);
    });
    clear_from(c, counted_by(count, size), out);
  });
}

const verb_entry entries[] = {{"count_nonzero", count_nonzero}, {"nonzero", nonzero}, {"select", select}};

}  // namespace
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
