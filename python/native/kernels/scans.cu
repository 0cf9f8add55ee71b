// The verbs `scan` and `reduce`: their arrays are put in order, and a family's kernels take them.
#include "scans.hpp"

#include <algorithm>

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

void run_family(const arranged_scan& scan) {
  const bool of_floats = is_float(scan.meaning);
  switch (scan.op) {
    case operation::add:
      if (!of_floats) return run_integer_sums(scan);
      return scan.gives == outputs::totals ? reduce_float_sums(scan) : scan_float_sums(scan);
    case operation::multiply:
      return of_floats ? run_float_products(scan) : run_other_products(scan);
    case operation::logaddexp:
      return run_log_sums(scan);
    default:
      return run_extremes(scan);
  }
}

view in_order_of_memory(view x) {
  std::stable_sort(x.axes.begin(), x.axes.end(),
                   [](view_axis a, view_axis b) { return std::abs(a.stride) > std::abs(b.stride); });
  return x;
}

void scan(call& c) {
  const view& x = c.array();
  const view* const offsets = c.optional_array();
  const auto op = c.option<operation>();
  const auto axis = c.option<int>();
  const auto gives = c.option<bool>() ? outputs::exclusive : outputs::inclusive;
  const auto is_reversed = c.option<bool>();
  scan_array(c, {op, c.option<dtype>(), gives}, x, c.result(), {axis, offsets, is_reversed});
}

void reduce(call& c) {
  const view& x = c.array();
  const view* const offsets = c.optional_array();
  const auto op = c.option<operation>();
  const auto axis = c.option<int>();
  view out = c.result();
  if (out.axes.count() < x.axes.count() && axis != all_axes) out = out.with_new_axis(axis);
  scan_array(c, {op, out.type, outputs::totals}, x, out, {axis, offsets});
}

const verb_entry entries[] = {{"scan", scan}, {"reduce", reduce}};

}  // namespace

void scan_array(const call& c, const scan_task& given, const view& x, const view& out, const path& along) {
  scan_task task = given;
  if (task.meaning == dtype::boolean && task.op <= operation::multiply)
    task.op = task.op == operation::add ? operation::maximum : operation::minimum;
  const bool is_reduction = task.gives == outputs::totals;
  const bool clashes = out.may_overlap(x) && !out.lies_as(x);

  if (task.op == operation::add && is_complex(task.meaning)) {
    const view items = is_complex(x.type) ? x : c.copied(x, task.meaning);
    return write_where_it_lies(c, out, task.meaning, true, [&](const view& sums) {
      task.meaning = sums.as_parts().type;
      scan_array(c, task, items.as_parts(), sums.as_parts(),
                 {along.axis, along.offsets, along.is_reversed, true});
    });
  }

  const bool is_exact =
      task.op == operation::minimum || task.op == operation::maximum || is_integer(task.meaning);
  const bool takes_any_order = is_reduction && is_exact && along.axis == all_axes && along.offsets == nullptr;
  const view in = takes_any_order ? in_order_of_memory(x) : x;
  const lines shape(c, is_reduction || along.axis == all_axes ? in : out, along);
  const view results = shape.arranged(out);
  write_where_it_lies(c, results, task.meaning, !clashes && (!is_reduction || results.is_packed()),
                      [&](const view& target) { run_family({task, c, shape, shape.arranged(in), target}); });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
