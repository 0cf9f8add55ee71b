// The backward pass of recurrences of complex numbers.
#include "adjoint.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

void run_complex_adjoint(const arranged_adjoint& task) {
  task.by_b.type == dtype::complex64 ? run_adjoint<complex<float>>(task) : run_adjoint<complex<double>>(task);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
