// Scans, inside a kernel and over a device or the host.
#pragma once

#include <upsweep/block/block_tree.hpp>
#include <upsweep/context.hpp>
#include <upsweep/core/scan_call.hpp>
#include <upsweep/device/scan/dispatch.hpp>
#include <upsweep/device/segments/dispatch.hpp>
#include <upsweep/host/scan.hpp>
#include <upsweep/warp/scan.hpp>

namespace upsweep {

// out[i] is the result of the items of its row up to and including in[i], starting from `init` if given.
template <class Who, class In, class Out, class Shape, class Op = plus, class Init = detail::no_init,
          detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void inclusive_scan(Who&& who, In&& in, Out&& out, const Shape& shape, Op op = {},
                                   Init init = {}) {
  detail::call_scan<false, false>("inclusive_scan", who, detail::view_of(in),
                                  detail::split_output(detail::view_of(out)), shape, op, init);
}

// out[i] is the result of the items of its row before in[i]. The first is `init`, or the operator's identity.
template <class Who, class In, class Out, class Shape, class Op = plus, class Init = detail::no_init,
          detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void exclusive_scan(Who&& who, In&& in, Out&& out, const Shape& shape, Op op = {},
                                   Init init = {}) {
  detail::call_scan<true, true>("exclusive_scan", who, detail::view_of(in),
                                detail::split_output(detail::view_of(out)), shape, op, init);
}

}  // namespace upsweep
