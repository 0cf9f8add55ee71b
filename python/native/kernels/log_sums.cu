// Sums of numbers that are held as logarithms.
#include "scans.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

// coefficient(First) + x * coefficient(First + 1) + ..., up to Last.
template <int First, int Last, double Coefficient(int), class T>
UPSWEEP_INLINE T polynomial(T x) {
  constexpr auto own = static_cast<T>(Coefficient(First));
  if constexpr (First == Last) {
    return own;
  } else {
    return fused_multiply_add(polynomial<First + 1, Last, Coefficient>(x), x, own);
  }
}

UPSWEEP_HOST_DEVICE constexpr double of_exp(int power) { return power == 0 ? 1 : of_exp(power - 1) / power; }
UPSWEEP_HOST_DEVICE constexpr double of_atanh(int power) { return 1.0 / (2 * power + 1); }

// high + log(1 + exp(gap)) for gap <= 0, to a few units in the last place. It calls no library and has no
// branch, so it has the same bits everywhere, and a CPU runs it in vectors.
template <class T>
UPSWEEP_INLINE T plus_soft_plus(T high, T gap) {
  constexpr bool is_double = sizeof(T) == 8;
  using bits = std::conditional_t<is_double, std::uint64_t, std::uint32_t>;
  constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  // Adding this rounds to an integer, which is then in the low bits.
  constexpr auto rounder = static_cast<T>(bits{3} << (fraction_bits - 1));
  constexpr double log_2 = 0.6931471805599453;
  constexpr auto rest_of_log_2 =
      static_cast<T>(is_double ? 2.3190468138462996e-17 : log_2 - static_cast<T>(log_2));

  const T x = larger(gap, T{is_double ? -750 : -110});
  const T shifted = fused_multiply_add(x, static_cast<T>(1 / log_2), rounder);
  const T halvings = rounder - shifted;
  const T reduced =
      fused_multiply_add(halvings, rest_of_log_2, fused_multiply_add(halvings, static_cast<T>(log_2), x));
  // The power is 2^64 too large at first, so that it is a normal number.
  const auto power =
      from_bytes<T>((from_bytes<bits>(shifted) << fraction_bits) + from_bytes<bits>(T{0x1p64}));
  const T large = polynomial<0, (is_double ? 13 : 7), of_exp>(reduced) * power;
  // log(1 + e) = 2 atanh(s), where s = e / (2 + e).
  const T large_twice_s = large / fused_multiply_add(large, T{0x1p-65}, T{1});
  const T s = large_twice_s * T{0x1p-65};
  const T series = polynomial<0, (is_double ? 15 : 6), of_atanh>(s * s);
  return fused_multiply_add(large_twice_s * series, T{0x1p-64}, high);
}

struct log_sum : built_in<log_sum>, costly {
  // Inlined at each of a kernel's dozens of uses, it would take a fifth of the package's build.
  template <class T>
#if UPSWEEP_HAS_DEVICE
  __attribute__((noinline))
#endif
  static UPSWEEP_HOST_DEVICE T apply(T a, T b) {
    const T high = a < b ? b : a;
    const T low = a < b ? a : b;
    const T gap = low - high;
    const T sum = plus_soft_plus(high, gap < 0 ? gap : T{0});
    const T unless_nan = low == identity_of<T>() ? high : sum;
    return std::isnan(low) ? low : unless_nan;
  }
  template <class T>
  static UPSWEEP_INLINE T identity_of() {
    return log_add_exp::identity_of<T>();
  }
};

}  // namespace

void run_log_sums(const arranged_scan& scan) {
  scan.meaning == dtype::float64 ? run_chosen<double, log_sum>(scan) : run_chosen<float, log_sum>(scan);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
