// The verb `linear_recurrence`, and its kernels for floats and doubles.
#include "recurrence.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

void run_family(const arranged_recurrence& task) {
  const dtype type = task.out.type;
  if (is_integer(type)) return run_integer_recurrence(task);
  if (is_complex(type)) return run_complex_recurrence(task);
  if (UPSWEEP_HAS_DEVICE && is_half(type) && task.a.type == type && task.b.type == type)
    return run_half_recurrence(task);
  type == dtype::float64 ? run_recurrence<double>(task) : run_recurrence<float>(task);
}

void linear_recurrence(call& c) {
  const view& a = c.array();
  const view& b = c.array();
  const view* const offsets = c.optional_array();
  const view* const initial = c.optional_array();
  const auto axis = c.option<int>();
  const view& out = c.result();
  const lines shape(c, out, {axis, offsets, c.option<bool>()});
  const void* states = nullptr;
  if (initial != nullptr) {
    const view each = out.sliced(axis, 0, offsets == nullptr ? 1 : offsets->size() - 1);
    states = c.packed(shape.arranged(initial->broadcast_as(each)), state_type(out.type)).data;
  }
  write_where_it_lies(c, shape.arranged(out), out.type, true, [&](const view& target) {
    run_family(
        {c, shape, shape.arranged(a.broadcast_as(out)), shape.arranged(b.broadcast_as(out)), states, target});
  });
}

const verb_entry entry("linear_recurrence", linear_recurrence);

}  // namespace
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
