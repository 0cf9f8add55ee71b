// The verb `recurrence_backward`, and its kernels for floats and doubles.
#include "adjoint.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

void run_family(const arranged_adjoint& task) {
  const dtype type = task.by_b.type;
  if (is_complex(type)) return run_complex_adjoint(task);
  const bool has_one_type =
      task.a.type == type && task.states.type == type && task.gradient.type == type && task.by_a.type == type;
  if (UPSWEEP_HAS_DEVICE && is_half(type) && has_one_type) return run_half_adjoint(task);
  type == dtype::float64 ? run_adjoint<double>(task) : run_adjoint<float>(task);
}

void recurrence_backward(call& c) {
  const view& a = c.array();
  const view* const states = c.optional_array();
  const view& gradient = c.array();
  const view* const offsets = c.optional_array();
  const view* const initial = c.optional_array();
  const auto axis = c.option<int>();
  const bool was_reversed = c.option<bool>();
  const bool conjugates = c.option<bool>();
  const view& by_b = c.result();
  const view* const by_a = c.result_if(states != nullptr);
  const view* const by_initial = c.result_if(initial != nullptr);

  const lines shape(c, by_b, {axis, offsets, !was_reversed});
  const view ordered = shape.arranged(gradient);
  // With no states, any one item will do for them all.
  const view any_state = flat_view(ordered.data, ordered.type, ordered.device, 1).broadcast_as(ordered);
  arranged_adjoint task{c,
                        shape,
                        shape.arranged(a.broadcast_as(by_b)),
                        states != nullptr ? shape.arranged(*states) : any_state,
                        ordered,
                        ordered.packed_at(nullptr, by_b.type),
                        {},
                        conjugates,
                        nullptr,
                        nullptr};
  const auto run = [&] {
    write_where_it_lies(c, shape.arranged(by_b), by_b.type, true, [&](const view& terms) {
      task.by_b = terms;
      if (by_a == nullptr) return run_family(task);
      write_where_it_lies(c, shape.arranged(*by_a), by_a->type, true, [&](const view& factors) {
        task.by_a = factors;
        run_family(task);
      });
    });
  };
  if (initial == nullptr) return run();
  const dtype type = state_type(by_b.type);
  task.initial = c.packed(shape.arranged(initial->broadcast_as(*by_initial)), type).data;
  c.write(shape.arranged(*by_initial), type, [&](const view& firsts) {
    task.by_initial = firsts.data;
    run();
  });
}

const verb_entry entry("recurrence_backward", recurrence_backward);

}  // namespace
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
