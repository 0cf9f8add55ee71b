// How kernels read and write items that are not of the type that they combine.
#pragma once

#include "backend_engine.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

// An array's bool is true in any byte but 0, whereas C++ may assume that it holds 0 or 1.
template <class T>
UPSWEEP_INLINE T load(const T* item) {
  if constexpr (std::is_same_v<T, bool>) {
    return *reinterpret_cast<const std::uint8_t*>(item) != 0;
  } else {
    return *item;
  }
}

struct at_most {
  std::uint8_t most;

  static at_most for_items_of(dtype type) {
    return {type == dtype::boolean ? std::uint8_t{1} : std::uint8_t{255}};
  }

  UPSWEEP_INLINE std::uint8_t operator()(std::uint8_t byte) const { return byte < most ? byte : most; }
};

// One kernel reads both bytes and bools.
template <class In>
auto input_of(packed in) {
  const auto* const items = static_cast<const In*>(in.data);
  if constexpr (std::is_same_v<In, std::uint8_t>) {
    return transform(items, at_most::for_items_of(in.type));
  } else {
    return detail::view_of(items);
  }
}

// An array of any stride, whose type has `Value` as its accumulator. Items are converted one by one, in the
// scan's unrolled loops, so the branches are few.
template <class Value>
class converting_view : public detail::computed_view<Value> {
  static_assert(detail::strided_walk::most_dimensions >= most_axes_in_place);

 public:
  explicit converting_view(const view& x)
      : data_(x.data),
        type_(x.type),
        bytes_(facts(x.type).bytes),
        sign_(facts(x.type).family == family::signed_integer && bytes_ < 4 ? 1 << (8 * bytes_ - 1) : 0),
        clamp_(at_most::for_items_of(x.type)),
        walk_(detail::strided_walk::of(x.shape, x.strides)) {}

  template <class Access>
  UPSWEEP_INLINE Value at(const Access& /*access*/, std::int64_t i) const {
    const std::int64_t place = place_of(i);
    if constexpr (std::is_same_v<Value, float>) {
      if (type_ == dtype::float16) return detail::convert<float>(item<half>(place));
      if (type_ == dtype::bfloat16) return detail::convert<float>(item<bfloat16>(place));
    } else if constexpr (std::is_same_v<Value, std::int32_t>) {
      if (bytes_ == 1) return with_sign(clamp_(item<std::uint8_t>(place)));
      if (bytes_ == 2) return with_sign(item<std::uint16_t>(place));
    }
    return item<Value>(place);
  }

  template <class Access>
  UPSWEEP_INLINE void put(const Access& /*access*/, std::int64_t i, Value value) const {
    const std::int64_t place = place_of(i);
    if constexpr (std::is_same_v<Value, float>) {
      if (type_ == dtype::float16) return write<half>(place, value);
      if (type_ == dtype::bfloat16) return write<bfloat16>(place, value);
    } else if constexpr (std::is_same_v<Value, std::int32_t>) {
      if (bytes_ == 1) return write<std::uint8_t>(place, value);
      if (bytes_ == 2) return write<std::uint16_t>(place, value);
    }
    write<Value>(place, value);
  }

 private:
  UPSWEEP_INLINE std::int64_t place_of(std::int64_t i) const {
#if UPSWEEP_HAS_DEVICE
    return walk_.offset(i);
#else
    return walk_.dimensions > 1 ? place_among_axes(i) : i * walk_.strides[0];
#endif
  }

  // Inlined, its loop would crowd the common case out of a CPU's caches.
  __attribute__((noinline, pure)) std::int64_t place_among_axes(std::int64_t i) const {
    return walk_.offset(i);
  }

  UPSWEEP_INLINE std::int32_t with_sign(std::int32_t bits) const { return (bits ^ sign_) - sign_; }

  template <class T>
  UPSWEEP_INLINE T& item(std::int64_t place) const {
    return static_cast<T*>(data_)[place];
  }

  template <class T>
  UPSWEEP_INLINE void write(std::int64_t place, Value value) const {
    item<T>(place) = detail::convert<T>(value);
  }

  void* data_;
  dtype type_;
  int bytes_;
  std::int32_t sign_;  // the sign bit of a narrow integer that has one
  at_most clamp_;
  detail::strided_walk walk_;
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
