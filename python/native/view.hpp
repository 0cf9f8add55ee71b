// An array of any type and strides, and other views of its items.
#pragma once

#include <cstdint>
#include <utility>

#include "dtype.hpp"

namespace upsweep::python {

inline constexpr int on_cpu = -1;
inline constexpr int most_given_axes = 64;  // as in NumPy

struct view_axis {
  std::int64_t size;
  std::int64_t stride;  // in items
};

// It needs no heap, which a tiny call would feel, and a copy moves only the axes in use.
class axis_list {
 public:
  axis_list() {}  // NOLINT(modernize-use-equals-default): that would clear them all
  axis_list(const axis_list& other) { *this = other; }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it is harmless
  axis_list& operator=(const axis_list& other) {
    count_ = other.count_;
    for (int d = 0; d < count_; ++d) axes_[d] = other.axes_[d];
    return *this;
  }

  int count() const { return count_; }
  view_axis& operator[](int d) { return axes_[d]; }
  const view_axis& operator[](int d) const { return axes_[d]; }
  view_axis* begin() { return axes_; }
  view_axis* end() { return axes_ + count_; }
  const view_axis* begin() const { return axes_; }
  const view_axis* end() const { return axes_ + count_; }
  view_axis& last() { return axes_[count_ - 1]; }
  const view_axis& last() const { return axes_[count_ - 1]; }

  void append(view_axis axis) { axes_[count_++] = axis; }
  void insert(int place, view_axis axis);

 private:
  int count_ = 0;
  view_axis axes_[most_given_axes + 2];
};

struct view {
  void* data = nullptr;
  dtype type{};
  int device = on_cpu;
  axis_list axes;  // at least one

  template <class T>
  T* items() const {
    return static_cast<T*>(data);
  }
  int item_bytes() const { return facts(type).bytes; }
  char* address(std::int64_t offset) const { return items<char>() + offset * item_bytes(); }

  std::int64_t size_of_axes(int first, int end) const;
  std::int64_t size() const { return size_of_axes(0, axes.count()); }

  // Whether the items lie one after the other.
  bool is_packed() const;
  // The axis with the least stride, of those that move.
  int fastest_axis() const;

  // The addresses from the lowest item to just past the highest.
  std::pair<std::intptr_t, std::intptr_t> reach() const;
  bool may_overlap(const view& other) const;
  bool may_overlap_itself() const;
  // Whether both walk the same places in the same order.
  bool lies_as(const view& other) const;

  view as(dtype other) const;
  view as_bits() const { return as(bits_of_size(item_bytes())); }
  // A complex array's parts, along a new last axis.
  view as_parts() const;
  // As unsigned integers, each of as many neighbours as fit in 16 bytes and divide `group` items.
  view as_widest_bits(std::int64_t group) const;

  view with_last(int axis) const;
  view with_new_axis(int axis) const;
  view flipped(int axis) const;
  view sliced(int axis, std::int64_t first, std::int64_t count) const;
  // To the shape of `other`, as in NumPy.
  view broadcast_as(const view& other) const;
  // In as few axes as walk the same places.
  view merged() const;
  // Other items of this shape, one after the other.
  view packed_at(void* place, dtype other) const;
};

view flat_view(void* data, dtype type, int device, std::int64_t size);

}  // namespace upsweep::python
