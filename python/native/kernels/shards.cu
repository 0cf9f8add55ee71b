// The steps of a scan across ranks, which hand on results that are not rounded yet.
#include "scans.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

// A flat scan or reduction that may go on from an earlier result.
void scan_subtree(call& c) {
  const view& x = c.array();
  const view& out = c.result();
  scan_task task{c.option<operation>(), out.type, c.option<outputs>()};
  if (const view* const total = c.result_if(c.option<bool>())) task.unrounded_total = total->items<partial>();
  if (c.option<bool>())
    task.start = partial{{c.option<std::uint64_t>(), c.option<std::uint64_t>(), c.option<std::uint64_t>()}};
  scan_array(c, task, x, out, {});
}

template <class Number, class Op>
struct partial_operator {
  using value = combined_t<Op, Number>;

  UPSWEEP_INLINE partial operator()(const partial& a, const partial& b) const {
    return from_bytes<partial>(Op{}(from_bytes<value>(a), from_bytes<value>(b)));
  }
};

// From the sums of aligned subtrees that end at `stops`, which it overwrites, to the result at each stop.
void fold_subtrees(call& c) {
  const view& sums = c.array();
  const view& stops = c.array();
  const auto op = c.option<operation>();
  const auto type = c.option<dtype>();
  auto* const results = c.result().items<partial>();
  const auto fold = [&](auto tag, auto chosen) {
    using joined = partial_operator<type_in<decltype(tag)>, decltype(chosen)>;
    c.for_each(
        1, fold_shard_subtrees<partial, joined, prefix<partial, false>>{
               stops.items<index>(), sums.items<partial>(), results, stops.size(), {}, {partial{}, false}});
  };
  if (op == operation::minimum || op == operation::maximum || type == dtype::boolean)
    return fold(type_tag<std::uint64_t>{}, maximum{});
  const dtype number = !is_float(type) ? dtype::int64 : is_half(type) ? dtype::float32 : type;
  with_type<index, float, double>(number, [&](auto tag) {
    if (op == operation::add) return fold(tag, plus{});
    if (op == operation::multiply) return fold(tag, times{});
    if constexpr (std::is_floating_point_v<type_in<decltype(tag)>>) fold(tag, log_add_exp{});
  });
}

const verb_entry entries[] = {{"scan_subtree", scan_subtree}, {"fold_subtrees", fold_subtrees}};

}  // namespace
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
