// Totals of floats.
#include "scans.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

void reduce_float_sums(const arranged_scan& scan) {
  with_staged_float(scan.meaning, scan.in.type == scan.meaning, [&](auto tag) {
    using T = type_in<decltype(tag)>;
    const auto rule = chosen_rule<promoted_t<T>, plus>::of(scan);
    if (!scan.try_strided<promoted_t<T>, true>(rule)) scan.reduce_with<T, promoted_t<T>>(rule);
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
