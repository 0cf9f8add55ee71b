#include "own_array.hpp"

#include <new>

#include "internals.hpp"
#include "request.hpp"

namespace upsweep::python {
namespace {

std::shared_ptr<void> allocate(int device, std::int64_t bytes) {
  if (device != on_cpu) {
    require_device_build();
#if UPSWEEP_PYTHON_HAS_DEVICE
    return allocate_on_device(device, bytes);
#endif
  }
  // Some libraries copy what is less aligned.
  constexpr std::align_val_t alignment{64};
  return {operator new(bytes, alignment), [](void* memory) { operator delete(memory, alignment); }};
}

// DLPack's DLManagedTensor and DLManagedTensorVersioned.
struct plain_tensor {
  static constexpr const char* capsule_name = "dltensor";

  nb::dlpack::dltensor tensor;
  void* owner = nullptr;
  void (*release)(plain_tensor*) = nullptr;
};

struct versioned_tensor {
  static constexpr const char* capsule_name = "dltensor_versioned";

  std::uint32_t major = 1;
  std::uint32_t minor = 0;
  void* owner = nullptr;
  void (*release)(versioned_tensor*) = nullptr;
  std::uint64_t flags = 0;
  nb::dlpack::dltensor tensor;
};

template <class Managed>
nb::object capsule_of(const nb::dlpack::dltensor& tensor, const std::shared_ptr<void>& memory) {
  struct held : Managed {
    std::shared_ptr<void> memory;
  };
  auto* const made = new held;
  made->memory = memory;
  made->tensor = tensor;
  made->release = [](Managed* self) { delete static_cast<held*>(self); };
  // Whoever takes the tensor renames the capsule.
  PyObject* const capsule =
      PyCapsule_New(static_cast<Managed*>(made), Managed::capsule_name, [](PyObject* self) {
        if (PyCapsule_IsValid(self, Managed::capsule_name) == 0) return;
        auto* const unused = static_cast<Managed*>(PyCapsule_GetPointer(self, Managed::capsule_name));
        unused->release(unused);
      });
  if (capsule != nullptr) return nb::steal(capsule);
  delete made;
  throw nb::python_error();
}

}  // namespace

struct own_array::contents {
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  std::shared_ptr<void> memory;
  nb::dlpack::dltensor tensor;
};

own_array::own_array(const std::vector<std::int64_t>& shape, dtype type, int device)
    : contents_(std::make_shared<contents>()) {
  contents& own = *contents_;
  own.shape = own.strides = shape;
  const int item_bytes = facts(type).bytes;
  std::int64_t bytes = item_bytes;
  for (std::size_t d = shape.size(); d-- > 0;) {
    own.strides[d] = bytes / item_bytes;
    bytes = checked_product("empty", "the size in bytes", bytes, shape[d]);
  }
  own.memory = allocate(device, std::max<std::int64_t>(bytes, 1));
  const int kind = device == on_cpu ? int{nb::device::cpu::value} : int{nb::device::cuda::value};
  own.tensor = {own.memory.get(),
                {kind, std::max(device, 0)},
                static_cast<std::int32_t>(shape.size()),
                {static_cast<std::uint8_t>(facts(type).family), static_cast<std::uint8_t>(8 * item_bytes), 1},
                own.shape.data(),
                own.strides.data(),
                0};
}

std::pair<int, int> own_array::dlpack_device() const {
  return {contents_->tensor.device.device_type, contents_->tensor.device.device_id};
}

nb::object own_array::dlpack(bool is_versioned) const {
  return is_versioned ? capsule_of<versioned_tensor>(contents_->tensor, contents_)
                      : capsule_of<plain_tensor>(contents_->tensor, contents_);
}

}  // namespace upsweep::python
