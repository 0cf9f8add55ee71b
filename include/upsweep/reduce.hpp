// Reductions, inside a kernel and over a device or the host. A reduction is a scan that keeps only its
// totals.
#pragma once

#include <upsweep/scan.hpp>

namespace upsweep {

// One result for each row, with the bits of the row's last inclusive result.
template <class Who, class In, class Out, class Shape, class Op = plus, class Init = detail::no_init,
          detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void reduce(Who&& who, In&& in, Out&& out, const Shape& shape, Op op = {}, Init init = {}) {
  detail::call_scan<false, true>("reduce", who, detail::view_of(in), with_total(discard, out), shape, op,
                                 init);
}

}  // namespace upsweep
