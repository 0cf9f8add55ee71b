#include "strided_lines.hpp"

#include <algorithm>

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

std::optional<strided_lines> strided_lines::of(const view& x, const lines& shape, index length) {
  const view whole = x.merged();
  view starts{x.data, x.type, x.device, {}};
  index step = 0;
  index faster = 1;
  // The lines' axis is the part of one merged axis that has `inner` items below it.
  for (int d = whole.axes.count(); d-- > 0; faster *= whole.axes[d].size) {
    const auto [size, stride] = whole.axes[d];
    if (length == 1 || shape.inner < faster || shape.inner >= faster * size) {
      starts.axes.append({size, stride});
      continue;
    }
    const index below = shape.inner / faster;
    if (shape.inner % faster != 0 || size % (below * length) != 0) return {};
    step = stride * below;
    starts.axes.append({below, stride});
    starts.axes.append({size / (below * length), step * length});
  }
  std::reverse(starts.axes.begin(), starts.axes.end());
  if (!item_walk::can_walk(starts)) return {};
  return strided_lines{item_walk(starts), starts.merged().axes.last().size, step, x.type};
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
