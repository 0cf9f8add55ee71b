#include "dlpack.hpp"

#include <nanobind/stl/string_view.h>

#include <string>

namespace upsweep::python {
namespace {

[[noreturn]] void refuse_dtype(const std::string& name) {
  throw nb::type_error(("dtype " + name + " is not supported").c_str());
}

dtype dtype_of(nb::dlpack::dtype given) {
  for (const dtype_facts& known : all_dtypes)
    if (given.code == static_cast<int>(known.family) && given.bits == 8 * known.bytes && given.lanes == 1)
      return static_cast<dtype>(&known - all_dtypes);
  refuse_dtype("of " + std::to_string(given.bits) + " bits with DLPack's code " + std::to_string(given.code));
}

int device_of(const array_hold& array) {
  const int kind = array.device_type();
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value) return on_cpu;
  if (kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value) return array.device_id();
  throw nb::type_error(
      ("the array is on DLPack's device type " + std::to_string(kind) + ", but must be on the CPU or on CUDA")
          .c_str());
}

// CuPy 14.2 divides a stride in bytes by the item's size as if it had no sign, so for 4-byte items -1 comes
// as 2^62 - 1. Multiplying wraps around to the stride in bytes again, and changes no stride that was right.
std::int64_t with_its_sign(std::int64_t stride, int item_bytes) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * item_bytes) / item_bytes;
}

}  // namespace

view import_array(nb::handle source, array_hold& hold) {
  if (PyTuple_Check(source.ptr()))
    return import_array(source[0], hold).as(dtype_named(nb::cast<std::string_view>(source[1])));
  if (!nb::try_cast(source, hold, false))
    throw nb::type_error(
        ("a " + std::string(nb::inst_name(source).c_str()) + " gave no DLPack array").c_str());
  if (hold.ndim() > most_given_axes) throw nb::value_error("an array has more than 64 axes");
  view x{const_cast<void*>(hold.data()), dtype_of(hold.dtype()), device_of(hold), {}};
  for (std::size_t d = 0; d < hold.ndim(); ++d)
    x.axes.append({hold.shape_ptr()[d], with_its_sign(hold.stride(d), x.item_bytes())});
  if (hold.ndim() == 0) x.axes.append({1, 1});
  if (x.size() > 0 && x.data == nullptr) throw nb::type_error("the array has no memory of its own");
  if (x.size() > 0 && reinterpret_cast<std::uintptr_t>(x.data) % x.item_bytes() != 0)
    throw nb::value_error("the array's items are not aligned to their size; pass a copy");
  return x;
}

dtype dtype_named(std::string_view name) {
  for (const dtype_facts& known : all_dtypes)
    if (known.name == name) return static_cast<dtype>(&known - all_dtypes);
  if (name.find("datetime64") == 0 || name.find("timedelta64") == 0) return dtype::time;
  refuse_dtype(std::string(name));
}

void require_device_build() {
  if (!UPSWEEP_PYTHON_HAS_DEVICE)
    throw std::runtime_error(
        "the array is on a GPU, but upsweep was built without CUDA; install it again with nvcc on the PATH");
}

}  // namespace upsweep::python
