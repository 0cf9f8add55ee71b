// One kernel serves what the library would compile several for: inclusive and exclusive scans, with a start
// or without, and the least or the greatest of signed or unsigned items.
#pragma once

#include "items.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

template <class Value>
using bits_of = std::conditional_t<sizeof(Value) == 8, std::uint64_t, std::uint32_t>;

// The bits to flip, so that the greatest signed value is the one that is wanted.
template <class Value>
bits_of<Value> flip_for(const scan_call& call) {
  constexpr auto all = ~bits_of<Value>{0};
  constexpr auto sign = all ^ (all >> 1);
  const bool is_least = call.op == operation::minimum;
  if (!is_least && call.op != operation::maximum) return 0;
  if (std::is_floating_point_v<Value>) return is_least ? sign : 0;
  const bool is_unsigned = facts(call.meaning).family == family::unsigned_integer;
  return (is_least ? all : 0) ^ (is_unsigned ? sign : 0);
}

template <class Value>
UPSWEEP_INLINE Value flipped(Value x, bits_of<Value> flip) {
  return detail::from_bytes<Value>(detail::from_bytes<bits_of<Value>>(x) ^ flip);
}

// The identity in the caller's type, which may be narrower than the kernel's.
template <class Value, class Op>
Value identity_for(const scan_call& call) {
  auto identity = Op::template identity<Value>();
  if constexpr (std::is_same_v<Op, maximum>) {
    with_any_type(call.meaning, [&](auto item) {
      using meant = decltype(item);
      identity = detail::convert<Value>(call.op == operation::minimum ? minimum::identity<meant>()
                                                                      : maximum::identity<meant>());
    });
  }
  return identity;
}

template <class Number, class Op, class Value = detail::combined_t<Op, Number>>
struct chosen_rule : detail::scan_rule<Value, false, Op, Value, true> {
  static_assert(sizeof(Value) <= sizeof(partial));

  Number nothing;
  bits_of<Number> flip;
  bool is_exclusive;
  bool becomes_half;
  partial* unrounded_total;

  static chosen_rule of(const scan_call& call) {
    const std::optional<partial>& start = call.ends.start;
    chosen_rule rule{{Op{}, start ? detail::from_bytes<Value>(*start) : detail::neutral<Value>(Op{})},
                     identity_for<Number, Op>(call),
                     flip_for<Number>(call),
                     call.gives == outputs::exclusive,
                     facts(call.meaning).bytes == 2,
                     call.ends.total};
    if (start) rule.nothing = rule.rounded(rule.init);
    return rule;
  }

  UPSWEEP_INLINE Value turned(const Value& x) const {
    if constexpr (std::is_same_v<Op, maximum>) {
      return flipped(x, flip);
    } else {
      return x;
    }
  }

  // A product of halves leaves as a float, and must still round only once.
  UPSWEEP_INLINE Number rounded(const Value& x) const {
    if constexpr (std::is_same_v<Value, detail::product<float>>) {
      if (becomes_half) return detail::to_sticky_float(x.joined());
    }
    return detail::convert<Number>(turned(x));
  }

  template <class Item, class Access>
  UPSWEEP_INLINE Value to_accumulator(const Item& item, const detail::item_place& /*place*/,
                                      const Access& /*access*/) const {
    return turned(detail::convert<Value>(item));
  }

  template <class Item>
  UPSWEEP_INLINE Item to_output(Value before, Value after, const Value& /*own*/, bool starts_row) const {
    const auto result = rounded(is_exclusive ? before : after);
    return detail::convert<Item>(is_exclusive && starts_row ? nothing : result);
  }

  template <class Item>
  UPSWEEP_INLINE Item total(const Value& last) const {
    if (unrounded_total != nullptr) *unrounded_total = detail::from_bytes<partial>(last);
    return detail::convert<Item>(rounded(last));
  }

  template <class Item, class Access>
  UPSWEEP_INLINE Item empty_total(std::int64_t /*row*/, const Access& /*access*/) const {
    return detail::convert<Item>(nothing);
  }
};

template <class Op, class In, class Out = In>
void run_chosen_scan(const char* verb, executor& who, const scan_call& call) {
  const auto in = input_of<In>(call.in);
  const auto out = detail::view_of(static_cast<Out*>(call.out.data));
  const auto rule = chosen_rule<detail::promoted_t<Out>, Op>::of(call);
  const auto run = [&](const auto& job, const auto& shape) {
    detail::run_scan(who, verb, job, detail::check_shape<detail::plain_t<executor>>(verb, shape),
                     detail::direction_of<detail::plain_t<decltype(shape)>>{});
  };
  if constexpr (std::is_same_v<In, detail::promoted_t<Out>>) {
    if (call.in_place != nullptr) {
      const converting_view<In> items(*call.in_place);
      return run(detail::make_job(rule, items, items),
                 axis{call.shape.outer, call.shape.length, call.shape.inner});
    }
  }
  with_shape(call.shape, [&](const auto& shape) {
    if (call.gives == outputs::totals) return run(detail::make_job(rule, in, discard, out), shape);
    with_direction(shape, call.shape.is_reversed,
                   [&](const auto& directed) { run(detail::make_job(rule, in, out), directed); });
  });
}

// A plain flat sum is the commonest call, so it gets the library's own kernels, with tiles for every size.
template <class In, class Out = In>
void run_sum(const char* verb, executor& who, const scan_call& call) {
  const lines& shape = call.shape;
  if (call.gives != outputs::inclusive || call.ends.start || shape.is_reversed || shape.offsets != nullptr ||
      shape.size() != shape.length || call.in_place != nullptr)
    return run_chosen_scan<plus, In, Out>(verb, who, call);
  inclusive_scan(who, input_of<In>(call.in), static_cast<Out*>(call.out.data), shape.length);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
