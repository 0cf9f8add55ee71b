// A copy of an input in scratch memory, for a verb that cannot otherwise write over it.
#pragma once

#include <upsweep/core/strided.hpp>
#include <upsweep/device/runtime/context.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class In>
void move_view([[maybe_unused]] In& in, [[maybe_unused]] std::ptrdiff_t bytes) {
  if constexpr (is_array<In>) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the two places are in different allocations
    in.data = reinterpret_cast<decltype(in.data)>(reinterpret_cast<std::uintptr_t>(in.data) + bytes);
  }
}

template <class T, memory_space Space>
void move_view(strided_view<T, Space>& in, std::ptrdiff_t bytes) {
  move_view(in.memory, bytes);
}

template <class In, class F>
void move_view(transformed<In, F>& in, std::ptrdiff_t bytes) {
  move_view(in.in, bytes);
}

class input_copy {
 public:
  // Copies nothing unless `is_needed`.
  input_copy(context& gpu, const char* verb, const footprint& input, bool is_needed)
      : memory_(gpu.detail_scratch().plain(verb, is_needed ? input.end - input.begin + alignment : 0)) {
    if (!is_needed) return;
    char* const copy =
        memory_.as<char>() + (input.begin - reinterpret_cast<std::uintptr_t>(memory_.as<char>())) % alignment;
    distance_ = static_cast<std::ptrdiff_t>(reinterpret_cast<std::uintptr_t>(copy) - input.begin);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it came from a pointer
    require_success(verb, backend::copy(copy, reinterpret_cast<const void*>(input.begin),
                                        input.end - input.begin, gpu.stream()));
  }

  template <class In>
  In of(In in) const {
    move_view(in, distance_);
    return in;
  }

 private:
  static constexpr std::size_t alignment = 256;

  lease memory_;
  std::ptrdiff_t distance_ = 0;
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
