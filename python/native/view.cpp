#include "view.hpp"

#include <algorithm>
#include <cstdlib>

namespace upsweep::python {

void axis_list::insert(int place, view_axis axis) {
  append(axis);
  std::rotate(begin() + place, end() - 1, end());
}

std::int64_t view::size_of_axes(int first, int end) const {
  std::int64_t size = 1;
  for (int d = first; d < end; ++d) size *= axes[d].size;
  return size;
}

bool view::is_packed() const {
  std::int64_t expected = 1;
  for (int d = axes.count(); d-- > 0; expected *= axes[d].size)
    if (axes[d].size != 1 && axes[d].stride != expected) return size() == 0;
  return true;
}

int view::fastest_axis() const {
  int fastest = -1;
  for (int d = 0; d < axes.count(); ++d)
    if (axes[d].size > 1 && axes[d].stride != 0 &&
        (fastest < 0 || std::abs(axes[d].stride) <= std::abs(axes[fastest].stride)))
      fastest = d;
  return fastest < 0 ? axes.count() - 1 : fastest;
}

std::pair<std::intptr_t, std::intptr_t> view::reach() const {
  auto low = reinterpret_cast<std::intptr_t>(data);
  if (size() == 0) return {low, low};
  std::intptr_t high = low + item_bytes();
  for (const auto& [size, stride] : axes) (stride < 0 ? low : high) += stride * (size - 1) * item_bytes();
  return {low, high};
}

bool view::may_overlap(const view& other) const {
  const auto [low, high] = reach();
  const auto [other_low, other_high] = other.reach();
  return low < other_high && other_low < high;
}

// Unless each axis steps past all that the axes with smaller strides reach, as in any slice or transpose.
bool view::may_overlap_itself() const {
  if (is_packed()) return false;
  axis_list rising = axes;
  std::sort(rising.begin(), rising.end(),
            [](view_axis a, view_axis b) { return std::abs(a.stride) < std::abs(b.stride); });
  std::int64_t reached = 0;
  for (const auto& [size, stride] : rising) {
    if (size > 1 && std::abs(stride) <= reached) return true;
    reached += std::abs(stride) * (size - 1);
  }
  return false;
}

bool view::lies_as(const view& other) const {
  if (data != other.data || item_bytes() != other.item_bytes()) return false;
  const axis_list own = merged().axes;
  const axis_list others = other.merged().axes;
  return std::equal(own.begin(), own.end(), others.begin(), others.end(),
                    [](view_axis a, view_axis b) { return a.size == b.size && a.stride == b.stride; });
}

view view::as(dtype other) const {
  view same = *this;
  same.type = other;
  return same;
}

view view::as_parts() const {
  view parts = as(type == dtype::complex64 ? dtype::float32 : dtype::float64);
  for (view_axis& axis : parts.axes) axis.stride *= 2;
  parts.axes.append({2, 1});
  return parts;
}

view view::as_widest_bits(std::int64_t group) const {
  view wide = as_bits().merged();
  if (wide.axes.last().stride != 1) return wide;
  std::uint64_t multiples =
      group | wide.axes.last().size | reinterpret_cast<std::uintptr_t>(data) / item_bytes();
  for (int d = 0; d < wide.axes.count() - 1; ++d) multiples |= wide.axes[d].stride;
  multiples |= 16 / item_bytes();
  const auto together = static_cast<int>(multiples & (0 - multiples));
  wide.type = bits_of_size(together * item_bytes());
  wide.axes.last().size /= together;
  for (int d = 0; d < wide.axes.count() - 1; ++d) wide.axes[d].stride /= together;
  return wide;
}

view view::with_last(int axis) const {
  view moved = *this;
  std::rotate(moved.axes.begin() + axis, moved.axes.begin() + axis + 1, moved.axes.end());
  return moved;
}

view view::with_new_axis(int axis) const {
  view wider = *this;
  wider.axes.insert(axis, {1, 0});
  return wider;
}

view view::flipped(int axis) const {
  view backwards = sliced(axis, std::max<std::int64_t>(axes[axis].size - 1, 0), axes[axis].size);
  backwards.axes[axis].stride *= -1;
  return backwards;
}

view view::sliced(int axis, std::int64_t first, std::int64_t count) const {
  view part = *this;
  if (size() > 0) part.data = address(first * axes[axis].stride);
  part.axes[axis].size = count;
  return part;
}

view view::broadcast_as(const view& other) const {
  view wide = *this;
  while (wide.axes.count() < other.axes.count()) wide.axes.insert(0, {1, 0});
  for (int d = 0; d < other.axes.count(); ++d)
    if (wide.axes[d].size == 1) wide.axes[d] = {other.axes[d].size, 0};
  return wide;
}

view view::merged() const {
  if (is_packed()) return flat_view(data, type, device, size());
  view fewer{data, type, device, {}};
  for (const view_axis& axis : axes) {
    if (axis.size == 1) continue;
    if (fewer.axes.count() > 0 && fewer.axes.last().stride == axis.size * axis.stride) {
      fewer.axes.last() = {fewer.axes.last().size * axis.size, axis.stride};
    } else {
      fewer.axes.append(axis);
    }
  }
  return fewer;
}

view view::packed_at(void* place, dtype other) const {
  view packed{place, other, device, axes};
  std::int64_t stride = 1;
  for (int d = axes.count(); d-- > 0; stride *= axes[d].size) packed.axes[d].stride = stride;
  return packed;
}

view flat_view(void* data, dtype type, int device, std::int64_t size) {
  view flat{data, type, device, {}};
  flat.axes.append({size, 1});
  return flat;
}

}  // namespace upsweep::python
