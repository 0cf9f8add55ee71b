// Running sums of floats.
#include "scans.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

void scan_float_sums(const arranged_scan& scan) {
  const bool has_one_type = scan.in.type == scan.meaning;
  with_staged_float(scan.meaning, has_one_type, [&](auto tag) {
    using T = type_in<decltype(tag)>;
#if UPSWEEP_HAS_DEVICE
    if (has_one_type && is_plain_flat_scan(scan))
      return inclusive_scan(scan.c.who, scan.in.items<const T>(), scan.out.items<T>(), scan.shape.length);
#endif
    const auto rule = chosen_rule<promoted_t<T>, plus>::of(scan);
    if (!scan.try_strided<promoted_t<T>, false>(rule)) scan.scan_with<T>(rule);
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
