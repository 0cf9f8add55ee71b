// The start of each row's sort.
#include "backend_engine.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

void backend_engine::top_k(packed keys, void* out, std::int64_t* indices, const lines& shape, std::int64_t k,
                           bool descending) {
  with_key_type(keys.type, [&](auto key) {
    using T = decltype(key);
    upsweep::top_k(who_, static_cast<const T*>(keys.data), static_cast<T*>(out), indices,
                   rows{shape.outer, shape.length}, k, order_of(descending));
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
