// The verbs `cdf` and `offsets`.
#include "scans.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

// The library's two steps. The second is a running maximum, whose kernels exist already.
void cdf(call& c) {
  const view& weights = c.array();
  const path along{c.option<int>()};
  const view& out = c.result();
  const lines shape(c, out, along);
  with_type<float, double>(is_half(out.type) ? dtype::float32 : out.type, [&](auto tag) {
    using T = type_in<decltype(tag)>;
    // Weights of another type are converted in scratch, since `out` may be narrower.
    const view items = readable<T>(c, weights, dtype_of<T>);
    const arranged_scan sums{{operation::add, dtype_of<T>, outputs::inclusive}, c, shape, items, out};
    if (!sums.try_strided<T, false>(weight_rule<T>{}))
      shape.scan_whole(c,
                       make_job(weight_rule<T>{}, any_items<T>::to_read(items), any_items<T>::to_write(out)));
  });
  scan_array(c, {operation::maximum, out.type, outputs::inclusive}, out, out, along);
}

void offsets(call& c) {
  const view& counts = c.array();
  const view& out = c.result();
  with_type<std::int32_t, index>(out.type, [&](auto tag) {
    upsweep::offsets(c.who, reader<index>(c, counts, dtype::int64), out.items<type_in<decltype(tag)>>(),
                     counts.size());
  });
}

const verb_entry entries[] = {{"cdf", cdf}, {"offsets", offsets}};

}  // namespace
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
