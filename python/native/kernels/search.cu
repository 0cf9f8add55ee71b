// The verb `searchsorted`.
#include "call.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

// A search waits for each load in turn, so a look at the type costs it little.
template <class Common>
struct compared_items : computed_view<Common>, checked_already {
  using types = std::conditional_t<std::is_same_v<Common, index>, real_types_and<ticks>, real_types_and<>>;

  item_walk walk;
  dtype type;

  static compared_items of(const call& c, const view& x) {
    return {{}, {}, item_walk(item_walk::can_walk(x) ? x : c.copied(x, x.type)), x.type};
  }

  template <class Access>
  UPSWEEP_INLINE Common at(const Access& /*access*/, index i) const {
    return load_as<Common>(types{}, type, walk.address(i));
  }
};

void searchsorted(call& c) {
  const view& sorted = c.array();
  const view& queries = c.array();
  const side way = c.option<bool>() ? side::right : side::left;
  const auto common = c.option<dtype>();
  const view& out = c.result();
  if (out.size() == 0) return;
  const rows shape{sorted.size_of_axes(0, sorted.axes.count() - 1), sorted.axes.last().size};
  const index each = queries.size() / sorted.size_of_axes(0, sorted.axes.count() - 1);

  using own_types = type_list<std::int16_t, std::int32_t, index, half, bfloat16, float, double>;
  if (sorted.type == queries.type && sorted.is_packed() && queries.is_packed() && own_types::has(sorted.type))
    return with_type(own_types{}, sorted.type, [&](auto tag) {
      using T = type_in<decltype(tag)>;
      search_sorted(c.who, sorted.items<const T>(), queries.items<const T>(), index_items::of(out), shape,
                    each, way);
    });
  const dtype wide = is_float(common) ? dtype::float64 : common == dtype::uint64 ? common : dtype::int64;
  with_type<index, std::uint64_t, double>(wide, [&](auto tag) {
    using compared = compared_items<type_in<decltype(tag)>>;
    search_sorted(c.who, compared::of(c, sorted), compared::of(c, queries), index_items::of(out), shape, each,
                  way);
  });
}

const verb_entry entry("searchsorted", searchsorted);

}  // namespace
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
