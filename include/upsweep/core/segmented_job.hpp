// A scan by flags or keys as a scan of one flat row, whose items carry their heads.
#pragma once

#include <upsweep/core/checked_shapes.hpp>
#include <upsweep/core/scan_job.hpp>

namespace upsweep::detail {

// An input with its heads, for a device. `starts` says where segments start going forwards.
template <class In, class Starts>
struct headed : computed_view<flagged<item_t<In>>> {
  In in;
  Starts starts;
};

template <class In, class Starts>
inline constexpr bool wraps_an_input<headed<In, Starts>> = true;

template <class Rule>
struct segmented_rule {
  using inner_value = typename Rule::value;
  using value = flagged<inner_value>;

  static_assert(!Rule::needs_row,
                "upsweep: flags and keys do not number their segments, so first_states needs by_offsets");
  static constexpr bool allows_padding = Rule::allows_padding;

  segmented_operator<decltype(Rule::op)> op;
  Rule inner;

  UPSWEEP_INLINE auto start() const { return first_prefix<value>(op, no_init{}); }

  template <class Item, class Access>
  UPSWEEP_INLINE value to_accumulator(const flagged<Item>& item, const item_place& place,
                                      const Access& access) const {
    const item_place in_segment{item.head || place.starts_row, 0};
    value own{in_segment.starts_row, inner.to_accumulator(item.value, in_segment, access)};
    if constexpr (Rule::has_init) {
      if (own.head) own.value = either_side_operator<decltype(Rule::op)>{inner.op}(inner.init, own.value);
    }
    return own;
  }

  template <class Item>
  UPSWEEP_INLINE Item to_output(const value& before, const value& after, const value& own,
                                bool /*starts_row*/) const {
    return inner.template to_output<Item>(before.value, after.value, own.value, own.head);
  }
};

// The job's scan over `headed`, its input with heads.
template <class Job, class Headed>
auto segmented_job(const Job& job, const Headed& headed) {
  using rule = typename Job::rule_type;
  return make_job(segmented_rule<rule>{{job.op}, static_cast<const rule&>(job)}, headed, job.out);
}

}  // namespace upsweep::detail
