// Sorts that give indices.
#include "backend_engine.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

void backend_engine::argsort(packed keys, std::int64_t* indices, const lines& shape, bool descending) {
  with_key_type(keys.type, [&](auto key) {
    upsweep::argsort(who_, static_cast<const decltype(key)*>(keys.data), indices,
                     rows{shape.outer, shape.length}, order_of(descending));
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
