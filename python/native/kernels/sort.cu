// The verb `sort`, and its kernels for keys alone.
#include "sorts.hpp"
#include "take.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

void sort(call& c) {
  const view& x = c.array();
  const view* const offsets = c.optional_array();
  const auto axis = c.option<int>();
  const bool is_descending = c.option<bool>();
  const view* const values = c.result_if(c.option<bool>());
  const view* const indices = c.result_if(c.option<bool>());
  const lines shape = rows_of(c, x, axis, offsets);
  const auto sort_into = [&](const view& out) {
    // A sort works in place, so keys that must move anyway go straight to its output.
    const view keys = c.packed(in_rows(x, axis), out.type, out.data);
    if (indices == nullptr) return sort_keys(c, keys, out, shape, is_descending);
    c.write(in_rows(*indices, axis), indices->type,
            [&](const view& places) { sort_with_places(c, keys, out, places, shape, is_descending); });
  };
  if (values == nullptr) return sort_into(c.scratch(key_type_of(x.type), x.size()));
  write_keys(c, in_rows(*values, axis), sort_into);
}

// One step of a lexsort: the order that a stable sort by `keys` makes of an earlier one.
void reorder(call& c) {
  const view& x = c.array();
  const view& earlier = c.array();
  const view& out = c.result();
  const lines shape = rows_of(c, x, x.axes.count() - 1, nullptr);
  const view order = c.packed(earlier, out.type);
  const view taken = c.scratch(x.type, x.size());
  take_rows(c, x, {index_items::of(order), 1, {x.size()}, shape.length}, taken);
  const view keys = c.packed(taken, key_type_of(x.type));
  const view places = c.scratch(out.type, x.size());
  sort_with_places(c, keys, keys, places, shape, false);
  take_rows(c, order, {index_items::of(places), 1, {x.size()}, shape.length}, out);
}

const verb_entry entries[] = {{"sort", sort}, {"reorder", reorder}};

}  // namespace

void sort_keys(const call& c, const view& keys, const view& out, const lines& shape, bool is_descending) {
  with_keys(keys.type, is_descending, [&](auto tag, sort_order order) {
    using T = type_in<decltype(tag)>;
    with_sort_shape(shape, [&](const auto& each) {
      upsweep::sort(c.who, keys.items<const T>(), out.items<T>(), each, order);
    });
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
