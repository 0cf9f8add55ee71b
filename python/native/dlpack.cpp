#include "dlpack.hpp"

#include <string>

namespace upsweep::python {
namespace {

[[noreturn]] void refuse_dtype(const std::string& name) {
  throw nb::type_error(("dtype " + name +
                        " is not supported; use bool, an integer of 8 to 64 bits, float16, bfloat16, float32 "
                        "or float64")
                           .c_str());
}

dtype dtype_of(nb::dlpack::dtype given) {
  for (const dtype_facts& known : all_dtypes)
    if (given.code == static_cast<int>(known.family) && given.bits == 8 * known.bytes && given.lanes == 1)
      return static_cast<dtype>(&known - all_dtypes);
  const std::string bits = std::to_string(given.bits);
  if (given.code == static_cast<int>(nb::dlpack::dtype_code::Complex)) refuse_dtype("complex" + bits);
  refuse_dtype("of " + bits + " bits with DLPack's code " + std::to_string(given.code));
}

int device_of(const nb::ndarray<nb::ro>& array) {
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

held_view import_array(nb::handle source) {
  held_view x;
  if (!nb::try_cast(source, x.hold, false))
    throw nb::type_error(
        ("a " + std::string(nb::inst_name(source).c_str()) + " gave no DLPack array").c_str());
  x.data = const_cast<void*>(x.hold.data());
  x.type = dtype_of(x.hold.dtype());
  x.device = device_of(x.hold);
  x.shape.assign(x.hold.shape_ptr(), x.hold.shape_ptr() + x.hold.ndim());
  x.strides.assign(x.hold.stride_ptr(), x.hold.stride_ptr() + x.hold.ndim());
  for (std::int64_t& stride : x.strides) stride = with_its_sign(stride, facts(x.type).bytes);
  x.has_axes = !x.shape.empty();
  if (!x.has_axes) x.shape = x.strides = {1};
  if (x.size() > 0 && x.data == nullptr) throw nb::type_error("the array has no memory of its own");
  if (x.size() > 0 && reinterpret_cast<std::uintptr_t>(x.data) % facts(x.type).bytes != 0)
    throw nb::value_error("the array's items are not aligned to their size; pass a copy");
  return x;
}

held_view view_at(void* data, const nb::tuple& shape, dtype type, int device) {
  held_view x;
  x.data = data;
  x.type = type;
  x.device = device;
  const std::size_t axes = shape.size();
  x.has_axes = axes > 0;
  x.shape.resize(std::max<std::size_t>(axes, 1), 1);
  x.strides = x.shape;
  for (std::size_t d = axes; d-- > 0;) {
    x.shape[d] = nb::cast<std::int64_t>(shape[d]);
    if (d > 0) x.strides[d - 1] = x.strides[d] * x.shape[d];
  }
  return x;
}

held_view broadcast(const held_view& x, const std::vector<std::int64_t>& shape, int first_axis) {
  held_view wide = x;
  wide.shape = shape;
  wide.strides.assign(shape.size(), 0);
  for (int d = 0; d < x.dimensions(); ++d)
    if (x.shape[d] != 1) wide.strides.at(first_axis + d) = x.strides[d];
  return wide;
}

dtype dtype_named(std::string_view name) {
  for (const dtype_facts& known : all_dtypes)
    if (known.name == name) return static_cast<dtype>(&known - all_dtypes);
  refuse_dtype(std::string(name));
}

void require_device_build() {
  if (!UPSWEEP_PYTHON_HAS_DEVICE)
    throw std::runtime_error(
        "the array is on a GPU, but upsweep was built without CUDA; install it again with nvcc on the PATH");
}

}  // namespace upsweep::python
