// Recurrences of integers and of complex numbers.
#include "recurrence.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

void run_integer_recurrence(const arranged_recurrence& task) {
  task.out.item_bytes() == 8 ? run_recurrence<index>(task) : run_recurrence<std::int32_t>(task);
}

void run_complex_recurrence(const arranged_recurrence& task) {
  task.out.type == dtype::complex64 ? run_recurrence<complex<float>>(task)
                                    : run_recurrence<complex<double>>(task);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
