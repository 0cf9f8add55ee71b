// Running sums to sample from.
#pragma once

#include <upsweep/scan.hpp>

namespace upsweep {
namespace detail {

// Sums the positive weights, and gives the others 0, for a running maximum to fill in.
template <class Value>
struct weight_rule : scan_rule<Value, false, plus, no_init, true> {
  template <class Item, class Access>
  UPSWEEP_INLINE Value to_accumulator(const Item& item, const item_place& /*place*/,
                                      const Access& /*access*/) const {
    const auto weight = convert<Value>(item);
    return weight > 0 ? weight : Value{0};
  }

  template <class Item>
  UPSWEEP_INLINE Item to_output(const Value& /*before*/, const Value& after, const Value& weight,
                                bool /*starts_row*/) const {
    return convert<Item>(weight > 0 ? after : Value{0});
  }
};

template <class Who, class In, class Out, class Totals, class Shape>
UPSWEEP_HIDDEN void call_cdf(Who& who, const In& weights, const totalled<Out, Totals>& outputs,
                             const Shape& given_shape) {
  const char* const verb = "cdf";
  using item = item_t<Out>;
  static_assert(is_number<item_t<In>> && is_number<item>,
                "upsweep: cdf needs numbers for its weights and its output");
  const auto shape = check_shape<Who>(verb, given_shape);
  [[maybe_unused]] const auto scope =
      begin_scan(who, verb, shape, outputs, {inspect<Who>(verb, "weights", weights, shape.items)});

  const auto by_way_of = [&](const auto& sums) {
    const weight_rule<typename scan_types<item_t<In>, Out, Totals>::value> sum{};
    const scan_rule<promoted_t<item>, false, maximum, no_init, true> level{};
    run_scan(who, verb, make_job(sum, weights, sums, outputs.totals), shape, direction_of<Shape>{});
    run_scan(who, verb, make_job(level, sums, outputs.out), shape, direction_of<Shape>{});
  };
  if constexpr (is_array<Out>) {
    by_way_of(outputs.out);
  } else {
    const auto memory = temporary<item>(who, verb, shape.items);
    by_way_of(view_of(memory.template as<item>()));
  }
}

}  // namespace detail

// Running sums that never fall, and stay level over a zero weight. Negative and NaN weights count as zero.
template <class Who, class Weights, class Out, class Shape, detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void cdf(Who&& who, Weights&& weights, Out&& out, const Shape& shape) {
  detail::call_cdf(who, detail::view_of(weights), detail::split_output(detail::view_of(out)), shape);
}

}  // namespace upsweep
