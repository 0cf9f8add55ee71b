// Sorts that also say where each key came from. Places go through the passes in 32 bits.
#include "sorts.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

void sort_with_places(const call& c, const view& keys, const view& out, const view& places,
                      const lines& shape, bool is_descending) {
  with_keys(keys.type, is_descending, [&](auto tag, sort_order order) {
    using T = type_in<decltype(tag)>;
    const auto run = [&](auto carried) {
      with_sort_shape(shape, [&](const auto& each) {
        call_sort(c.verb, {"x", "values", "indices"}, c.who, view_of(keys.items<const T>()), carried,
                  view_of(out.items<T>()), index_items::of(places), each, order);
      });
    };
    if (shape.length <= index{1} << 32) return run(places_in_segment<std::uint32_t>{});
#if UPSWEEP_HAS_DEVICE
    fail(c.verb, "x has %lld items to a line, but on a GPU a sort with indices takes at most 2^32",
         printable(shape.length));
#else
    run(places_in_segment<index>{});
#endif
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
