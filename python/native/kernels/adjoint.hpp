// The backward pass of a recurrence h[i] = a[i] * h[i - 1] + b[i], given the gradient g of its states:
//
//   by_b[i] = g[i] + a[i + 1] * by_b[i + 1]
//   by_a[i + 1] = by_b[i + 1] * h[i]
//
// That is one scan the other way. Its item i reads `a` and writes `by_a` a row back, where it has both
// results at hand. For the first item of a line, that row is the last of the line before, whose `by_a` is 0.
#pragma once

#include "recurrence.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

// All are in the order of the backward scan. `by_a` has no data if it is not wanted.
struct arranged_adjoint {
  const call& c;
  const lines& shape;
  view a;
  view states;
  view gradient;
  view by_a;
  view by_b;
  bool conjugates;
  // Packed states, or null.
  const void* initial;
  void* by_initial;
};

void run_half_adjoint(const arranged_adjoint& task);
void run_complex_adjoint(const arranged_adjoint& task);

// Item i is the stored one `shift` before it, going around at the start.
template <class T, bool IsShifted>
struct shifted_items : converting_view<T> {
  any_items<T> stored;
  index shift;
  index size;
  bool is_kept;

  UPSWEEP_INLINE index source(index i) const { return !IsShifted ? i : i - shift + (i < shift ? size : 0); }

  UPSWEEP_INLINE char* address(index i) const { return stored.address(source(i)); }
  UPSWEEP_INLINE int stored_bytes() const { return stored.stored_bytes(); }
  UPSWEEP_INLINE bool has_vectors() const { return is_kept && stored.has_vectors(); }
  // Most such scans are reversed, so a route for plain items would only add to the build.
  static UPSWEEP_INLINE T* plain(index /*first*/, int /*count*/) { return nullptr; }

  template <class Access>
  UPSWEEP_INLINE T at(const Access& access, index i) const {
    return stored.at(access, source(i));
  }
  template <class Access>
  UPSWEEP_INLINE void put(const Access& access, index i, const T& x) const {
    if (is_kept) stored.put(access, source(i), x);
  }

#if UPSWEEP_HAS_DEVICE
  template <class Position, class Place>
  UPSWEEP_DEVICE void fetch(int count, const Position& position, const Place& place) const {
    stored.fetch(count, [&](int k) { return source(position(k)); }, place);
  }
  template <class Position, class Place>
  UPSWEEP_DEVICE void deliver(int count, const Position& position, const Place& place) const {
    if (is_kept) stored.deliver(count, [&](int k) { return source(position(k)); }, place);
  }
#else
  // Only the first item of a series that rises by whole rows can go around.
  void read(index first, index step, int count, T* to) const {
    const int around = IsShifted && first < shift;
    if (around != 0) stored.read(source(first), step, 1, to);
    if (count > around) stored.read(source(first + around * step), step, count - around, to + around);
  }
  void write(index first, index step, int count, const T* from) const {
    if (!is_kept) return;
    const int around = IsShifted && first < shift;
    if (around != 0) stored.write(source(first), step, 1, from);
    if (count > around) stored.write(source(first + around * step), step, count - around, from + around);
  }
#endif
};

// A map, and the state at its last item.
template <class State>
struct map_and_state : affine<State> {
  using map = affine<State>;
  State state;

  static UPSWEEP_INLINE map_and_state from(State a, State b) { return {map::from(a, b), 0}; }
  UPSWEEP_INLINE map_and_state then_in_reach(const map_and_state& later) const {
    return {map::then_in_reach(later), later.state};
  }
  UPSWEEP_INLINE map_and_state after_result(const map_and_state& result) const {
    return {map::after_result(result), state};
  }
  UPSWEEP_INLINE map_and_state in_band() const { return *this; }
};

template <class T>
struct map_and_state<complex<T>> : complex_affine<T> {
  using map = complex_affine<T>;
  complex<T> state;
};

struct compose_with_state {
  template <class State>
  UPSWEEP_INLINE map_and_state<State> operator()(const map_and_state<State>& first,
                                                 const map_and_state<State>& second) const {
    using map = typename map_and_state<State>::map;
    return {compose_maps{}(static_cast<const map&>(first), static_cast<const map&>(second)), second.state};
  }
};

template <class State>
UPSWEEP_INLINE State product_of(State a, State b) {
  if constexpr (is_complex_number<State>) {
    return multiplied(a, b);
  } else {
    return unfused_multiply(a, b);
  }
}

template <class State, class Value = map_and_state<State>>
struct adjoint_rule : scan_rule<Value, false, compose_with_state, no_init, true> {
  bool conjugates;

  // The item is the state, and then the factor and the gradient.
  template <class Item, class Access>
  UPSWEEP_INLINE Value to_accumulator(const Item& item, const item_place& place,
                                      const Access& /*access*/) const {
    const State factor =
        place.starts_row ? State(1) : conjugate_if(conjugates, convert<State>(item.second.first));
    return {Value::map::from(factor, convert<State>(item.second.second)),
            conjugate_if(conjugates, convert<State>(item.first))};
  }

  template <class Pair>
  UPSWEEP_INLINE Pair to_output(const Value& before, const Value& after, const Value& own,
                                bool starts_row) const {
    using item = decltype(Pair::first);
    return {convert<item>(starts_row ? State(0) : product_of(before.b, own.state)), convert<item>(after.b)};
  }
};

// What the initial state of one line or segment adds, at the item that the backward scan reaches last.
template <class T, class State = promoted_t<T>>
struct first_gradients {
  any_items<T> a;
  any_items<T> by_b;
  shifted_items<T, false> by_a;
  const State* initial;
  State* by_initial;
  const index* offsets;
  index length;
  index inner;
  bool conjugates;

  UPSWEEP_INLINE void operator()(index line) const {
    const index slab = line / inner;
    const index begin = offsets != nullptr ? offsets[slab] : slab * length;
    const index end = offsets != nullptr ? clamp<index>(offsets[slab + 1], 0, length) : begin + length;
    by_initial[line] = State(0);
    if (end <= larger<index>(begin, 0)) return;
    const index i = (end - 1) * inner + line - slab * inner;
    const auto whole = convert<State>(by_b.at(*this, i));
    by_initial[line] = product_of(whole, conjugate_if(conjugates, convert<State>(a.at(*this, i))));
    by_a.put(*this, i, convert<T>(product_of(whole, conjugate_if(conjugates, initial[line]))));
  }
};

// From the factors, the states and the gradient, to `by_a` and `by_b`.
struct adjoint_form {
  static constexpr int inputs = 3;
  static constexpr int outputs = 2;
  static constexpr bool is_shifted = true;
  using output = both<float, float>;

  static UPSWEEP_INLINE both<float, output> item_of(const items<float, 3>& x) { return {x[1], {x[0], x[2]}}; }
  static UPSWEEP_INLINE items<float, 2> outputs_of(const output& x) { return {x.first, x.second}; }
};

template <class T>
void run_adjoint(const arranged_adjoint& task) {
  using state = promoted_t<T>;
  using plain = shifted_items<T, false>;
  using shifted = shifted_items<T, true>;
  const lines& shape = task.shape;
  const bool wants_a = task.by_a.data != nullptr;
  const auto read = [&](const view& x) { return readable<T>(task.c, x, dtype_of<T>); };
  const view factors = read(task.a);
  const view states = read(task.states);
  const view gradient = read(task.gradient);
  const any_items<T> a = any_items<T>::to_read(factors);
  const any_items<T> by_a = any_items<T>::to_write(task.by_a);
  const adjoint_rule<state> rule{{}, task.conjugates};

  if (!try_strips<T, adjoint_form>(
          task.c, shape, rule, {{factors, wants_a ? states : gradient, gradient}, {task.by_a, task.by_b}})) {
    const zipped<plain, zipped<shifted, plain>> in{
        {},
        {{}, any_items<T>::to_read(states), 0, 0, true},
        {{}, {{}, a, shape.inner, shape.size(), true}, {{}, any_items<T>::to_read(gradient), 0, 0, true}}};
    const zipped<shifted, plain> out{{},
                                     {{}, by_a, shape.inner, shape.size(), wants_a},
                                     {{}, any_items<T>::to_write(task.by_b), 0, 0, true}};
    shape.scan(task.c, make_job(rule, in, out));
  }

  if (task.by_initial == nullptr) return;
  task.c.for_each(shape.count(), first_gradients<T>{a,
                                                    any_items<T>::to_read(task.by_b),
                                                    {{}, by_a, 0, 0, wants_a},
                                                    static_cast<const state*>(task.initial),
                                                    static_cast<state*>(task.by_initial),
                                                    shape.offsets,
                                                    shape.length,
                                                    shape.inner,
                                                    task.conjugates});
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
