// Products of floats.
#include "scans.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

#if !UPSWEEP_HAS_DEVICE
// Nothing is added to these products, so none needs the library's guard against fusing, which rules out
// vectors.
struct digits_times {
  double operator()(double a, double b) const { return a * b; }
  compensated<double> operator()(compensated<double> a, compensated<double> b) const {
    const double high = a.high * b.high;
    return {high, std::fma(a.low, b.high, std::fma(a.high, b.low, std::fma(a.high, b.high, -high)))};
  }
};

// A product's digits with no exponent of their own. Scaling is exact, so within a double's range they are the
// same.
template <class T, class Digits = decltype(product<T>::digits_of(0))>
struct digits_rule : scan_rule<Digits, false, digits_times, Digits, true>, needs_range {
  bool is_exclusive;
  bool becomes_half;

  static Digits to_accumulator(T item, const item_place& /*place*/, int /*access*/) {
    return product<T>::digits_of(item);
  }

  template <class Item>
  T to_output(Digits before, Digits after, Digits /*own*/, bool /*starts_row*/) const {
    return total<T>(is_exclusive ? before : after);
  }

  template <class Item>
  T total(Digits last) const {
    if constexpr (std::is_same_v<T, float>) {
      return becomes_half ? to_sticky_float(last) : static_cast<float>(last);
    } else {
      return std::fabs(last.low) > 0 ? last.high + last.low : last.high;
    }
  }
};
#endif

}  // namespace

void run_float_products(const arranged_scan& scan) {
  with_type<float, double>(is_half(scan.meaning) ? dtype::float32 : scan.meaning, [&](auto tag) {
    using T = type_in<decltype(tag)>;
#if !UPSWEEP_HAS_DEVICE
    const digits_rule<T> rule{
        {{}, product<T>::digits_of(1)}, {}, scan.gives == outputs::exclusive, is_half(scan.meaning)};
    const bool can_start_again = !scan.out.may_overlap(scan.in);
    if (can_start_again && !scan.start && scan.unrounded_total == nullptr && scan.try_strided_either<T>(rule))
      return;
#endif
    run_chosen<T, times>(scan);
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
