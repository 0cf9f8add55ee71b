// Arrays that come in through DLPack.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "view.hpp"

namespace upsweep::python {

namespace nb = nanobind;

// A view, and the hold on its memory.
struct held_view : view {
  nb::ndarray<nb::ro> hold;
  bool has_axes = true;
};

// From a capsule, or an object with __dlpack__. A 0-d array gets one axis, of one item.
held_view import_array(nb::handle source);

// Of a packed array that the caller has just made on that device, and keeps alive.
held_view view_at(void* data, const nb::tuple& shape, dtype type, int device);

// The same items with the given shape, of which the view's own axes become those from `first_axis` on.
held_view broadcast(const held_view& x, const std::vector<std::int64_t>& shape, int first_axis);

dtype dtype_named(std::string_view name);

// Throws unless this build has kernels for the device.
void require_device_build();

}  // namespace upsweep::python
