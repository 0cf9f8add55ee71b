// Products of floats.
#include "scans.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

void run_float_products(const arranged_scan& scan) {
  scan.meaning == dtype::float64 ? run_chosen<double, times>(scan) : run_chosen<float, times>(scan);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
