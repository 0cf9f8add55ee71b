// The kernels of `linear_recurrence`, for items that wait in shared memory as `T`s.
#pragma once

#include "recurrent_strips.hpp"
#include "scans.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

// All are in the order of the scan, and `initial` is packed.
struct arranged_recurrence {
  const call& c;
  const lines& shape;
  view a;
  view b;
  const void* initial;
  view out;
};

// They are spread over files that build side by side.
void run_half_recurrence(const arranged_recurrence& task);
void run_integer_recurrence(const arranged_recurrence& task);
void run_complex_recurrence(const arranged_recurrence& task);

constexpr dtype state_type(dtype type) {
  if (is_integer(type)) return facts(type).bytes == 8 ? dtype::int64 : dtype::int32;
  return is_half(type) ? dtype::float32 : type;
}

template <class State>
struct map_of {
  using type = affine<State>;
};
template <class T>
struct map_of<complex<T>> {
  using type = complex_affine<T>;
};

struct compose_maps : compose_affine {
  using compose_affine::operator();

  template <class T>
  UPSWEEP_INLINE complex_affine<T> operator()(const complex_affine<T>& first,
                                              const complex_affine<T>& second) const {
    return {first.a * second.a, second.of(first.b)};
  }
};

// The library's rule, but with states that may be missing, so that one kernel serves with them and without.
template <class State, class Map = typename map_of<State>::type>
struct state_rule : scan_rule<Map, false, compose_maps, no_init, true> {
  static constexpr bool needs_row = true;

  const State* initial;

  template <class Pair, class Access>
  UPSWEEP_INLINE Map to_accumulator(const Pair& pair, const item_place& place,
                                    const Access& /*access*/) const {
    auto map = Map::from(convert<State>(pair.first), convert<State>(pair.second));
    if (place.starts_row && initial != nullptr) map.b = map.of(initial[place.row]);
    return map;
  }

  template <class Item>
  UPSWEEP_INLINE Item to_output(const Map& /*before*/, const Map& after, const Map& /*own*/,
                                bool /*starts_row*/) const {
    return convert<Item>(after.b);
  }
};

struct recurrence_form {
  static constexpr int inputs = 2;
  static constexpr int outputs = 1;
  static constexpr bool is_shifted = false;
  using output = float;

  static UPSWEEP_INLINE both<float, float> item_of(const items<float, 2>& x) { return {x[0], x[1]}; }
  static UPSWEEP_INLINE items<float, 1> outputs_of(float state) { return {state}; }
};

template <class T>
void run_recurrence(const arranged_recurrence& task) {
  using state = promoted_t<T>;
  const state_rule<state> rule{{}, static_cast<const state*>(task.initial)};
  const view a = readable<T>(task.c, task.a, dtype_of<T>);
  const view b = readable<T>(task.c, task.b, dtype_of<T>);
  if (try_strips<T, recurrence_form>(task.c, task.shape, rule, {{a, b}, {task.out}})) return;
  const zipped<any_items<T>, any_items<T>> in{{}, any_items<T>::to_read(a), any_items<T>::to_read(b)};
  task.shape.scan(task.c, make_job(rule, in, any_items<T>::to_write(task.out)));
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
