// The first-order linear recurrence, as a scan of maps.
#pragma once

#include <upsweep/scan.hpp>

namespace upsweep {
namespace detail {

// h -> a * h + b
template <class T, bool = std::is_floating_point_v<T>>
struct affine {
  T a;
  T b;

  static UPSWEEP_INLINE affine from(T a, T b) { return {a, b}; }
  UPSWEEP_INLINE T of(const T& h) const { return plus::apply(times::apply(a, h), b); }
};

// A product of factors may leave the range where the states do not, as when they are all zero.
template <class T>
struct affine<T, true> {
  using is_scaled = void;
  static constexpr int band = sizeof(T) == 4 ? 125 : 1000;
  static constexpr int measured_together = 1;

  scaled<T, band> a;
  T b;

  static UPSWEEP_INLINE affine from(T a, T b) { return {{a, 0}, b}; }
  UPSWEEP_INLINE T of(const T& h) const { return fused_multiply_add(a, h, b); }

  UPSWEEP_INLINE void extend(reach& sum) const { a.extend(sum); }
  UPSWEEP_INLINE affine then_in_reach(const affine& later) const {
    return {a.times_in_reach(later.a), fused_multiply_add(later.a.digits, b, later.b)};
  }

  // No output depends on the factor of a result.
  UPSWEEP_INLINE affine after_result(const affine& result) const { return from(0, of(result.b)); }
  UPSWEEP_INLINE affine in_band() const { return *this; }
};

struct compose_affine {
  template <class T>
  UPSWEEP_INLINE affine<T> operator()(const affine<T>& first, const affine<T>& second) const {
    return {times{}(first.a, second.a), second.of(first.b)};
  }
};

// `States` is `no_init` where rows start from 0.
template <class T, class States>
struct recurrence_rule : scan_rule<affine<T>, false, compose_affine, no_init, true> {
  static constexpr bool needs_row = !std::is_same_v<States, no_init>;

  States states;

  template <class Pair, class Access>
  UPSWEEP_INLINE affine<T> to_accumulator(const Pair& pair, [[maybe_unused]] const item_place& place,
                                          [[maybe_unused]] const Access& access) const {
    auto map = affine<T>::from(convert<T>(pair.first), convert<T>(pair.second));
    if constexpr (needs_row) {
      if (place.starts_row) map.b = map.of(empty_total<T>(place.row, access));
    }
    return map;
  }

  template <class Item>
  UPSWEEP_INLINE Item to_output(const affine<T>& /*before*/, const affine<T>& after, const affine<T>& /*own*/,
                                bool /*starts_row*/) const {
    return total<Item>(after);
  }

  template <class Item>
  UPSWEEP_INLINE Item total(const affine<T>& last) const {
    return convert<Item>(last.b);
  }

  template <class Item, class Access>
  UPSWEEP_INLINE Item empty_total([[maybe_unused]] std::int64_t row,
                                  [[maybe_unused]] const Access& access) const {
    if constexpr (needs_row) {
      return convert<Item>(access.read(states, row));
    } else {
      return convert<Item>(T{0});
    }
  }
};

template <class Who, class A, class B, class Out, class Totals, class Shape, class States>
UPSWEEP_HIDDEN void call_recurrence(Who& who, const A& a, const B& b, const totalled<Out, Totals>& outputs,
                                    const Shape& given_shape, const States& states) {
  const char* const verb = "linear_recurrence";
  using value = typename scan_types<wider_t<item_t<A>, item_t<B>>, Out, Totals>::value;
  static_assert(is_number<item_t<A>> && is_number<item_t<B>> && is_number<value>,
                "upsweep: linear_recurrence needs numbers");
  const auto shape = check_shape<Who>(verb, given_shape);
  [[maybe_unused]] const auto scope =
      begin_scan(who, verb, shape, outputs,
                 {inspect<Who>(verb, "a", a, shape.items), inspect<Who>(verb, "b", b, shape.items),
                  inspect<Who>(verb, "first_states", states, shape.results)});
  const recurrence_rule<value, States> rule{{}, states};
  run_scan(who, verb, make_job(rule, zipped<A, B>{{}, a, b}, outputs.out, outputs.totals), shape,
           direction_of<Shape>{});
}

}  // namespace detail

// out[i] = a[i] * out[i - 1] + b[i] along each row, from 0 or from the row's entry in `first_states`.
template <class Who, class A, class B, class Out, class Shape, class States = detail::no_init,
          detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void linear_recurrence(Who&& who, A&& a, B&& b, Out&& out, const Shape& shape,
                                      States&& first_states = {}) {
  detail::call_recurrence(who, detail::view_of(a), detail::view_of(b),
                          detail::split_output(detail::view_of(out)), shape, detail::view_of(first_states));
}

}  // namespace upsweep
