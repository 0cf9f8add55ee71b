// A scan of ragged segments as a scan of one flat row, whose items carry their heads.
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

// Flags and keys do not number their segments.
struct no_table {};

// With `GivesTotals`, every item's output is the total that its segment would have if it ended there.
template <class Rule, class Table, bool GivesTotals>
struct segmented_rule {
  using inner_value = typename Rule::value;
  using value = flagged<inner_value>;

  static_assert(!Rule::needs_row || !std::is_same_v<Table, no_table>,
                "upsweep: flags and keys do not number their segments, so first_states needs by_offsets");
  static constexpr bool allows_padding = Rule::allows_padding;

  segmented_operator<decltype(Rule::op)> op;
  Rule inner;
  Table table;

  UPSWEEP_INLINE auto start() const { return first_prefix<value>(op, no_init{}); }

  template <class Item, class Access>
  UPSWEEP_INLINE value to_accumulator(const flagged<Item>& item, const item_place& place,
                                      const Access& access) const {
    item_place in_segment{item.head || place.starts_row, 0, place.position};
    if constexpr (Rule::needs_row && !std::is_same_v<Table, no_table>) {
      if (in_segment.starts_row) in_segment.row = table.segment_of(access, place.position);
    }
    value own{in_segment.starts_row, inner.to_accumulator(item.value, in_segment, access)};
    if constexpr (Rule::has_init) {
      if (own.head) own.value = either_side_operator<decltype(Rule::op)>{inner.op}(inner.init, own.value);
    }
    return own;
  }

  template <class Item>
  UPSWEEP_INLINE Item to_output(const value& before, const value& after, const value& own,
                                bool /*starts_row*/) const {
    if constexpr (GivesTotals) {
      return inner.template total<Item>(after.value);
    } else {
      return inner.template to_output<Item>(before.value, after.value, own.value, own.head);
    }
  }
};

// An output that keeps the last item of each segment, as that segment's total.
template <class Totals, class Table, bool Reversed>
struct segment_ends : computed_view<item_t<Totals>> {
  Totals totals;
  Table table;

  template <class Access>
  UPSWEEP_INLINE void put(const Access& access, std::int64_t position, const item_t<Totals>& total) const {
    const std::int64_t segment = table.segment_of(access, position);
    const std::int64_t end = Reversed ? table.start(access, segment) : table.start(access, segment + 1) - 1;
    if (position == end) access.write(totals, segment, total);
  }
};

// The job's scan over `headed`, its input with heads.
template <bool GivesTotals = false, class Job, class Headed, class Out, class Table = no_table>
auto segmented_job(const Job& job, const Headed& headed, const Out& out, const Table& table = {}) {
  using rule = typename Job::rule_type;
  return make_job(segmented_rule<rule, Table, GivesTotals>{{job.op}, static_cast<const rule&>(job), table},
                  headed, out);
}

}  // namespace upsweep::detail
