// Arrays that come in through DLPack.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "view.hpp"

namespace upsweep::python {

namespace nb = nanobind;

// What keeps a view's memory alive.
using array_hold = nb::ndarray<nb::ro>;

// From a capsule or an object with __dlpack__, or from a pair of one and the name of its true dtype. A 0-d
// array gets one axis, of one item.
view import_array(nb::handle source, array_hold& hold);

dtype dtype_named(std::string_view name);

// Throws unless this build has kernels for the device.
void require_device_build();

}  // namespace upsweep::python
