// From counts to offsets.
#pragma once

#include <upsweep/scan.hpp>

namespace upsweep {

// Writes n + 1 offsets, from 0 to the total of the counts.
template <class Who, class Counts, class Out, class N, detail::if_executor<Who> = 0>
void offsets(Who&& who, Counts&& counts, Out&& out, const N& n) {
  using namespace detail;
  using executor = plain_t<Who>;
  using value = accumulator_t<item_t<view_t<Counts>>, item_t<view_t<Out>>>;
  static_assert(std::is_integral_v<value>, "upsweep: counts, offsets and indices must be integers");
  const char* const verb = "offsets";
  const length size = check_length<executor>(verb, n);
  if (size.capacity == largest_size)
    fail(verb, "n is %lld, which is more than memory can hold", printable(size.capacity));
  const footprint written = inspect_output<executor>(verb, "out", view_of(out), size.capacity + 1);
  const footprint read = inspect<executor>(verb, "counts", view_of(counts), size.capacity);
  require_same_or_apart(verb, written, read);
  require_apart(verb, written, size.reads());
  const call_scope<executor> scope(who, verb, {read, size.reads()}, {written});

  const scan_rule<value, true, plus, no_init, true> rule{};
  const after_the_items<view_t<Out>> total{{}, view_of(out)};
  run_scan(who, verb, make_job(rule, view_of(counts), view_of(out), total), check_shape<executor>(verb, n),
           direction<false>{});
}

}  // namespace upsweep
