// Sums of numbers that are held as logarithms.
#include "scans.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

// Inlined at each of a kernel's dozens of uses, it would take a fifth of the package's build.
struct called_log_add_exp : built_in<called_log_add_exp> {
  template <class T>
  static UPSWEEP_HOST_DEVICE __attribute__((noinline)) T apply(T a, T b) {
    return log_add_exp::apply(a, b);
  }
  template <class T>
  static UPSWEEP_INLINE T identity_of() {
    return log_add_exp::identity_of<T>();
  }
};

}  // namespace

void run_log_sums(const arranged_scan& scan) {
  scan.meaning == dtype::float64 ? run_chosen<double, called_log_add_exp>(scan)
                                 : run_chosen<float, called_log_add_exp>(scan);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
