// The routing step of a mixture of experts: the items' indices, grouped by id.
#pragma once

#include <upsweep/context.hpp>
#include <upsweep/device/group_by/dispatch.hpp>
#include <upsweep/host/group_by.hpp>

namespace upsweep {

// `order` gets n + groups * (pad - 1) entries: each group's indices in order, filled up to a multiple of
// `pad` with n. `starts` gets groups + 1 places in it, and `block_ids` the id of each `pad` entries, or -1.
template <class Who, class Ids, class Order, class Starts, class N, class BlockIds = discard_t,
          detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void group_by(Who&& who, Ids&& ids, Order&& order, Starts&& starts, const N& n,
                             detail::extent groups, detail::extent pad = 1, BlockIds&& block_ids = {}) {
  using namespace detail;
  call_group_by(who, view_of(ids), view_of(order), view_of(starts), view_of(block_ids), n, groups, pad);
}

}  // namespace upsweep
