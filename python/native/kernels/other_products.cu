// Products of integers, whose low bits are those of any narrower product, and of complex numbers.
#include "scans.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

using number = complex<double>;
using factor = scaled_complex<double>;

// It starts from no 1, whose imaginary part would make a NaN of an infinity.
struct complex_product_rule : scan_rule<factor, false, times, no_init, true> {
  bool is_exclusive;

  template <class Access>
  UPSWEEP_INLINE factor to_accumulator(const number& item, const item_place& /*place*/,
                                       const Access& /*access*/) const {
    return {item, 0};
  }

  template <class Item>
  UPSWEEP_INLINE number to_output(const factor& before, const factor& after, const factor& /*own*/,
                                  bool starts_row) const {
    return is_exclusive && starts_row ? number(1) : total<number>(is_exclusive ? before : after);
  }

  template <class Item>
  static UPSWEEP_INLINE number total(const factor& last) {
    const auto result = unscaled<double>::of(last);
    return result.stepped(result.digits);
  }

  template <class Item, class Access>
  static UPSWEEP_INLINE number empty_total(index /*row*/, const Access& /*access*/) {
    return number(1);
  }
};

}  // namespace

void run_other_products(const arranged_scan& scan) {
  if (!is_complex(scan.meaning)) return run_chosen<index, times>(scan);
  scan.run<number>(complex_product_rule{{}, scan.gives == outputs::exclusive});
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
