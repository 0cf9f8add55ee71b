// Recurrences of halves, which a GPU keeps in their own width.
#include "recurrence.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

void run_half_recurrence([[maybe_unused]] const arranged_recurrence& task) {
#if UPSWEEP_HAS_DEVICE
  task.out.type == dtype::float16 ? run_recurrence<half>(task) : run_recurrence<bfloat16>(task);
#endif
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
