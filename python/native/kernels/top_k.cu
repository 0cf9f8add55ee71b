// The start of each row's sort.
#include "backend_engine.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

void backend_engine::top_k(packed keys, void* out, std::int64_t* indices, const lines& shape,
                           std::optional<packed> lengths, std::int64_t k, bool descending) {
  const std::int64_t count = shape.outer * shape.inner;
  with_key_type(keys.type, [&](auto key) {
    using T = decltype(key);
    const auto over = [&](const auto& each_row) {
      upsweep::top_k(who_, static_cast<const T*>(keys.data), static_cast<T*>(out), indices, each_row, k,
                     order_of(descending));
    };
    if (shape.offsets != nullptr) return over(by_offsets(shape.offsets, shape.segments, shape.length));
    if (!lengths) return over(rows{count, shape.length});
    with_type<std::int32_t, std::int64_t, std::uint64_t>(lengths->type, [&](auto length) {
      over(padded_rows(static_cast<const decltype(length)*>(lengths->data), count, shape.length));
    });
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
