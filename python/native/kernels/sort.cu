// Sorts of keys.
#include "backend_engine.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

void backend_engine::sort(packed keys, void* out, const lines& shape, bool descending) {
  with_key_type(keys.type, [&](auto key) {
    using T = decltype(key);
    upsweep::sort(who_, static_cast<const T*>(keys.data), static_cast<T*>(out),
                  rows{shape.outer, shape.length}, order_of(descending));
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
