// Moves items between a strided array and a packed one, of any two types.
#include "items.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

// As many axes as NumPy allows.
using walk = detail::basic_strided_walk<64>;

// A GPU thread moves one item. A CPU thread moves a run along the innermost axis, to divide less often.
inline constexpr std::int64_t run_items = UPSWEEP_HAS_DEVICE ? 1 : 1024;

template <class From, class To>
struct move_run {
  const From* from;
  To* to;
  walk order;
  std::int64_t size;
  bool gathers;

  UPSWEEP_INLINE void operator()(std::int64_t run) const {
    const std::int64_t end = detail::smaller(size, (run + 1) * run_items);
    for (std::int64_t i = run * run_items; i < end;) {
      const std::int64_t count =
          run_items == 1 || size == 1 ? 1 : detail::smaller(end - i, order.sizes[0] - i % order.sizes[0]);
      const std::int64_t offset = order.offset(i);
      const From* const source = from + (gathers ? offset : i);
      To* const target = to + (gathers ? i : offset);
      const std::int64_t source_step = gathers ? order.strides[0] : 1;
      const std::int64_t target_step = gathers ? 1 : order.strides[0];
      for (std::int64_t k = 0; k < count; ++k)
        target[k * target_step] = detail::convert<To>(load(source + k * source_step));
      i += count;
    }
  }
};

void backend_engine::convert(const view& strided, packed items, bool gathers) {
  const std::int64_t size = strided.size();
  if (size == 0) return;
  const walk order = walk::of(strided.shape, strided.strides);
  const packed other{strided.data, strided.type};
  const packed from = gathers ? other : items;
  const packed to = gathers ? items : other;
  with_any_type(from.type, [&](auto source) {
    using From = decltype(source);
    with_any_type(to.type, [&](auto target) {
      using To = decltype(target);
      const move_run<From, To> move{static_cast<const From*>(from.data), static_cast<To*>(to.data), order,
                                    size, gathers};
      for_each(detail::divide_up(size, run_items), move, 64);
    });
  });
}

void backend_engine::gather(const view& strided, packed to) { convert(strided, to, true); }
void backend_engine::scatter(packed from, const view& strided) { convert(strided, from, false); }

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
