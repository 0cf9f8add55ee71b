// The backward pass of recurrences of halves, which a GPU keeps in their own width.
#include "adjoint.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

void run_half_adjoint([[maybe_unused]] const arranged_adjoint& task) {
#if UPSWEEP_HAS_DEVICE
  task.by_b.type == dtype::float16 ? run_adjoint<half>(task) : run_adjoint<bfloat16>(task);
#endif
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
