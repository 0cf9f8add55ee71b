// From a scan's or a reduction's arguments to a checked job, which the context or the host then runs.
#pragma once

#include <upsweep/core/checked_shapes.hpp>
#include <upsweep/core/scan_job.hpp>
#include <upsweep/core/strided.hpp>

namespace upsweep::detail {

template <class Who, class = void>
inline constexpr bool is_executor = false;
template <class Who>
inline constexpr bool is_executor<Who, std::void_t<decltype(Who::memory)>> = true;

template <class Who>
using if_executor = std::enable_if_t<is_executor<plain_t<Who>>, int>;

template <class T, class Otherwise>
using unless_void = std::conditional_t<std::is_void_v<T>, Otherwise, T>;

// The type that a scan of `Item` combines in. Its totals count as an output.
template <class Item, class Out, class Totals>
struct scan_types {
  using written = unless_void<item_t<Out>, item_t<Totals>>;
  using value = accumulator_t<Item, wider_t<written, unless_void<item_t<Totals>, written>>>;
};

// Whether converting between `T` and `Value` runs no user's code.
template <class T, class Value>
inline constexpr bool converts_unseen = std::is_same_v<T, Value> || is_number<T> || std::is_void_v<T>;
template <class T, class Value>
inline constexpr bool converts_unseen<flagged<T>, flagged<Value>> = converts_unseen<T, Value>;

// What a scan reads beside its shape. Its output may be the same as either of the first two.
struct scan_inputs {
  footprint items;
  footprint more_items{};
  footprint states{};
};

// Checks the outputs.
template <class Who, class Shape, class Out, class Totals>
call_scope<Who> begin_scan(Who& who, const char* verb, const Shape& shape,
                           const totalled<Out, Totals>& outputs, const scan_inputs& inputs) {
  static_assert(!is_marked<Shape> || is_discard<Totals>,
                "upsweep: by_flags and by_keys give no totals; use by_offsets, or reduce_by_key");
  const footprint items = inspect_output<Who>(verb, "out", outputs.out, shape.items);
  const footprint results =
      inspect_output<Who>(verb, is_discard<Out> ? "out" : "totals", outputs.totals, shape.results);
  const footprint may_be_output[] = {inputs.items, inputs.more_items};
  for (const footprint& in : may_be_output) {
    require_same_or_apart(verb, items, in);
    require_apart(verb, results, in);
  }
  require_apart(verb, results, items);
  const footprint reads[] = {shape.reads, shape.count, inputs.states};
  for (const footprint& read : reads) {
    require_apart(verb, items, read);
    require_apart(verb, results, read);
  }
  return call_scope<Who>(who, verb,
                         {inputs.items, inputs.more_items, inputs.states, shape.reads, shape.count},
                         {items, results});
}

// Lets a call find the host's or the device's run_scan, which come later, by its arguments.
template <bool Reversed>
struct direction {};

template <class Shape>
using direction_of = direction<is_reversed<Shape>>;

template <bool Exclusive, bool NeedsInit, class Who, class In, class Out, class Totals, class Shape, class Op,
          class Init>
UPSWEEP_HIDDEN void call_scan(const char* verb, Who& who, const In& in, const totalled<Out, Totals>& outputs,
                              const Shape& given_shape, const Op& op, const Init& init) {
  using item = item_t<In>;
  using types = scan_types<item, Out, Totals>;
  using value = combined_t<Op, typename types::value>;

  if constexpr (scan_rules<item, unless_void<typename types::written, value>, Op, Init, NeedsInit>::value) {
    const auto shape = check_shape<Who>(verb, given_shape);
    [[maybe_unused]] const auto scope =
        begin_scan(who, verb, shape, outputs, {inspect<Who>(verb, "in", in, shape.items)});

    constexpr bool has_init = !std::is_same_v<Init, no_init>;
    if (!is_discard<Totals> && !has_init && !has_identity<Op> && shape.may_have_empty_rows)
      fail(verb, "init is missing, but the total of 0 items needs one");

    using start = std::conditional_t<has_init, value, no_init>;
    constexpr bool may_pad = allows_padding<Op, value> && converts_unseen<item, value> &&
                             converts_unseen<item_t<Out>, value> && converts_unseen<item_t<Totals>, value>;
    const scan_rule<value, Exclusive, Op, start, may_pad> rule{op, convert<start>(init)};
    run_scan(who, verb, make_job(rule, in, outputs.out, outputs.totals), shape, direction_of<Shape>{});
  }
}

}  // namespace upsweep::detail
