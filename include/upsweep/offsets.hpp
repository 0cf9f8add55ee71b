// From counts to offsets.
#pragma once

#include <upsweep/scan.hpp>

namespace upsweep {
namespace detail {

template <class T>
UPSWEEP_INLINE constexpr bool is_below_zero([[maybe_unused]] T x) {
  if constexpr (std::is_signed_v<T>) {
    return x < 0;
  } else {
    return false;
  }
}

// An exclusive sum that reports an offset which `Offset` cannot hold. Sums wrap, so the first that leaves
// their own range has moved the wrong way.
template <class Count, class Offset, class Fault>
struct offsets_rule : scan_rule<accumulator_t<Count, Offset>, true, plus, no_init, true> {
  using value = accumulator_t<Count, Offset>;

  Fault wrong;

  UPSWEEP_EITHER_SIDE
  template <class Item>
  UPSWEEP_INLINE Item to_output(value before, value /*after*/, value count, bool /*starts_row*/) const {
    // Padding counts 0, and the results beside it mean nothing.
    const value after = plus::apply(before, count);
    // A count of a narrower signed type keeps its sign bit in an unsigned sum.
    const bool is_negative = std::is_signed_v<Count> && static_cast<std::make_signed_t<value>>(count) < 0;
    const auto stored = static_cast<Offset>(after);
    const bool fits = static_cast<value>(stored) == after && is_below_zero(stored) == is_below_zero(after);
    if (count != 0 && (!fits || (after < before) != is_negative)) wrong.report(8 * sizeof(Offset));
    return static_cast<Item>(before);
  }
};

}  // namespace detail

// Writes n + 1 offsets, from 0 to the total of the counts.
template <class Who, class Counts, class Out, class N, detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void offsets(Who&& who, Counts&& counts, Out&& out, const N& n) {
  using namespace detail;
  using executor = plain_t<Who>;
  using count = item_t<view_t<Counts>>;
  using offset = item_t<view_t<Out>>;
  static_assert(std::is_integral_v<count> && is_integer<offset>,
                "upsweep: counts, offsets and indices must be integers");
  const char* const verb = "offsets";
  const length size = check_length<executor>(verb, n);
  if (size.capacity == largest_size)
    fail(verb, "n is %lld, which is more than memory can hold", printable(size.capacity));
  const footprint written = inspect_output<executor>(verb, "out", view_of(out), size.capacity + 1);
  const footprint read = inspect<executor>(verb, "counts", view_of(counts), size.capacity);
  require_same_or_apart(verb, written, read);
  require_apart(verb, written, size.reads());
  const call_scope<executor> scope(who, verb, {read, size.reads()}, {written});

  const auto wrong =
      prepare_fault(who, verb, "a sum of counts does not fit in out, whose items have %lld bits");
  const offsets_rule<count, offset, plain_t<decltype(wrong)>> rule{{}, wrong};
  const after_the_items<view_t<Out>> total{{}, view_of(out)};
  run_scan(who, verb, make_job(rule, view_of(counts), view_of(out), total), check_shape<executor>(verb, n),
           direction<false>{});
}

}  // namespace upsweep
