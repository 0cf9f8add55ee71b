#include "lines.hpp"

#include <algorithm>
#include <numeric>

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

// The scan would name a place among the repeated offsets, which means nothing to the caller.
template <class Fault>
struct repeated_offset {
  index_items given;
  index segments;
  index length;
  index slabs;
  bool is_reversed;
  index* out;
  Fault wrong;

  UPSWEEP_EITHER_SIDE
  UPSWEEP_INLINE void operator()(index i) const {
    const index before = i == 0 ? 0 : (i - 1) / segments;
    const index own = i - before * segments;
    const index offset = given[own];
    const bool is_in_order = own == 0 ? offset == 0 : offset >= given[own - 1];
    if (before == 0 && (!is_in_order || offset > length || (own == segments && offset != length)))
      wrong.report(own);
    const index place = before * length + clamp<index>(offset, 0, length);
    out[is_reversed ? slabs * segments - i : i] = is_reversed ? slabs * length - place : place;
  }
};

}  // namespace

view walkable_copy(const call& c, const view& x, dtype type, void* room) {
  view distinct = x;
  for (view_axis& axis : distinct.axes)
    axis.size = axis.stride == 0 ? smaller<index>(axis.size, 1) : axis.size;
  if (room != nullptr || !item_walk::can_walk(distinct.packed_at(nullptr, type).broadcast_as(x)))
    return c.copied(x, type, room);
  return c.copied(distinct, type).broadcast_as(x);
}

lines::lines(const call& c, const view& lead, const path& along) : is_reversed_(along.is_reversed) {
  const int axes = lead.axes.count();
  int first = 0;
  int end = axes - along.has_parts;
  if (along.axis != all_axes) {
    is_reordered_ = !lead.is_packed();
    first = along.axis;
    if (is_reordered_) {
      // A broadcast axis goes outermost, where it breaks no run of memory.
      const auto rank = [&](int d) { return static_cast<std::uint64_t>(std::abs(lead.axes[d].stride)) - 1; };
      std::iota(order_, order_ + axes, 0);
      std::stable_sort(order_, order_ + axes, [&](int a, int b) { return rank(a) > rank(b); });
      first = static_cast<int>(std::find(order_, order_ + axes, along.axis) - order_);
    }
    end = first + 1;
  }
  inner_axes_ = axes - end;
  const view ordered = arranged(lead);
  outer = ordered.size_of_axes(0, first);
  length = ordered.size_of_axes(first, end);
  inner = ordered.size_of_axes(end, axes);
  if (along.offsets != nullptr) cut_into_segments(c, c.packed_indices(*along.offsets));
}

view lines::arranged(const view& x) const {
  view ordered = x;
  for (int d = 0; is_reordered_ && d < x.axes.count(); ++d) ordered.axes[d] = x.axes[order_[d]];
  for (int d = 0; is_reversed_ && d < x.axes.count() - inner_axes_; ++d) ordered = ordered.flipped(d);
  return ordered;
}

void lines::cut_into_segments(const call& c, const view& given) {
  const index each = given.size() - 1;
  segments = outer * each;
  offsets = given.items<index>();
  if (outer != 1 || is_reversed_ || given.type != dtype::int64) {
    auto* const repeated = c.scratch(dtype::int64, segments + 1).items<index>();
    const auto wrong =
        prepare_fault(c.who, c.verb, "offsets[%lld] is wrong: offsets run from 0 to n, and never fall");
    c.for_each(segments + 1, repeated_offset<plain_t<decltype(wrong)>>{index_items::of(given), each, length,
                                                                       outer, is_reversed_, repeated, wrong});
    offsets = repeated;
  }
  length *= std::exchange(outer, 1);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
