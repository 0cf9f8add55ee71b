// The verbs `group_by`, `bincount` and `reduce_by_id`.
#include "scans.hpp"
#include "take.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

void group_by(call& c) {
  const view ids = c.packed_indices(c.array());
  const auto groups = c.option<index>();
  const auto pad = c.option<index>();
  const view& given_order = c.result();
  const view& starts = c.result();
  const view* const blocks = c.result_if(c.option<bool>());
  c.write(given_order, dtype::int64, [&](const view& order) {
    const auto run = [&](const auto& block_ids) {
      upsweep::group_by(c.who, index_items::of(ids), order.items<index>(), index_items::of(starts),
                        ids.size(), groups, pad, block_ids);
    };
    blocks == nullptr ? run(discard) : run(index_items::of(*blocks));
  });
}

void bincount(call& c) {
  const view ids = c.packed_indices(c.array());
  const view& out = c.result();
  with_type<std::int32_t, index>(ids.type, [&](auto id) {
    with_type<std::int32_t, index>(out.type, [&](auto count) {
      histogram(c.who, ids.items<const type_in<decltype(id)>>(), out.items<type_in<decltype(count)>>(),
                ids.size(), out.size());
    });
  });
}

struct set_index {
  index* place;
  index value;

  UPSWEEP_INLINE void operator()(index /*i*/) const { *place = value; }
};

// The rarer types and operators put their rows in order first, and then take the kernels of `reduce`. The ids
// out of range make one more segment.
void reduce_ordered_rows(const call& c, const view& x, const view& ids, operation op, const view& out) {
  const index n = ids.size();
  const index groups = out.axes[0].size;
  const view order = c.scratch(dtype::int64, n);
  const view starts = c.scratch(dtype::int64, groups + 2);
  upsweep::group_by(c.who, index_items::of(ids), order.items<index>(), index_items::of(starts), n, groups);
  c.for_each(1, set_index{starts.items<index>() + groups + 1, n});
  const view ordered = c.scratch_like(x, x.type);
  take_rows(c, x, {index_items::of(order), out.size() / groups, {n}}, ordered);
  const view totals = c.scratch_like(out.sliced(0, 0, groups + 1), out.type);
  scan_array(c, {op, out.type, outputs::totals}, ordered, totals, {0, &starts});
  c.copy(totals.sliced(0, 0, groups), out);
}

void reduce_by_id(call& c) {
  using own_types = type_list<float, half, bfloat16, double, index>;
  const view& x = c.array();
  const view ids = c.packed_indices(c.array());
  const auto groups = c.option<index>();
  const auto op = c.option<operation>();
  const view& out = c.result();
  if (out.size() == 0) return;
  if (op != operation::add || x.type != out.type || !own_types::has(x.type) || !x.is_packed())
    return reduce_ordered_rows(c, x, ids, op, out);
  with_type(own_types{}, x.type, [&](auto tag) {
    using T = type_in<decltype(tag)>;
    upsweep::reduce_by_id(c.who, index_items::of(ids), x.items<const T>(), out.items<T>(),
                          rows{ids.size(), out.size() / groups}, groups);
  });
}

const verb_entry entries[] = {{"group_by", group_by}, {"bincount", bincount}, {"reduce_by_id", reduce_by_id}};

}  // namespace
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
