// One scan or reduction, as the host and the device both run it: what is read, combined and written.
#pragma once

#include <cstdint>
#include <upsweep/core/adaptors.hpp>
#include <upsweep/core/tree.hpp>

namespace upsweep::detail {

// Where an item lies.
struct item_place {
  bool starts_row;
  std::int64_t row;
};

// A rule says how items become values, how those combine, and how results become outputs. This is the rule
// of the plain scans, and the base of the others. `Init` is `Value` or `no_init`.
template <class Value, bool Exclusive, class Op, class Init, bool AllowsPadding>
struct scan_rule {
  using value = Value;

  // Whether padding may go through to_accumulator, the operator and to_output with no effect that shows.
  static constexpr bool allows_padding = AllowsPadding;
  static constexpr bool has_init = !std::is_same_v<Init, no_init>;
  static constexpr bool needs_row = false;

  Op op;
  Init init;

  UPSWEEP_INLINE auto start() const { return first_prefix<Value>(op, init); }

  template <class Item, class Access>
  UPSWEEP_INLINE Value to_accumulator(const Item& item, const item_place& /*place*/,
                                      const Access& /*access*/) const {
    return convert<Value>(item);
  }

  // From the results on either side of an item, and its own value, to its output.
  template <class Item>
  UPSWEEP_INLINE Item to_output(const Value& before, const Value& after, const Value& /*own*/,
                                bool starts_row) const {
    if constexpr (Exclusive) {
      return starts_row ? result_of_nothing<Item, Op>(init) : convert<Item>(before);
    } else {
      return convert<Item>(after);
    }
  }

  template <class Item>
  UPSWEEP_INLINE Item total(const Value& last) const {
    return convert<Item>(last);
  }

  template <class Item, class Access>
  UPSWEEP_INLINE Item empty_total(std::int64_t /*row*/, const Access& /*access*/) const {
    return result_of_nothing<Item, Op>(init);
  }
};

// Totals that go just past a row's last item, whose place may only be known on the device.
template <class Out>
struct after_the_items : computed_view<item_t<Out>> {
  Out out;
};

template <class X>
inline constexpr bool follows_the_items = false;
template <class Out>
inline constexpr bool follows_the_items<after_the_items<Out>> = true;

template <class Rule, class In, class Out, class Totals>
struct scan_job : Rule {
  using rule_type = Rule;
  using in_type = In;
  using out_type = Out;
  using totals_type = Totals;

  // A reduction writes at the end of a row alone.
  static constexpr bool writes_along_the_row = !is_discard<Out>;
  static constexpr bool writes_totals = !is_discard<Totals>;

  In in;
  Out out;
  Totals totals;

  template <class Access>
  UPSWEEP_INLINE void write_total(const Access& access, std::int64_t row, std::int64_t length,
                                  const typename Rule::value& last) const {
    if constexpr (follows_the_items<Totals>) {
      access.write(totals.out, length, Rule::template total<item_t<Totals>>(last));
    } else if constexpr (writes_totals) {
      access.write(totals, row, Rule::template total<item_t<Totals>>(last));
    }
  }

  template <class Access>
  UPSWEEP_INLINE void write_empty_total(const Access& access, std::int64_t row) const {
    if constexpr (follows_the_items<Totals>) {
      access.write(totals.out, 0, Rule::template empty_total<item_t<Totals>>(row, access));
    } else if constexpr (writes_totals) {
      access.write(totals, row, Rule::template empty_total<item_t<Totals>>(row, access));
    }
  }
};

template <class Rule, class In, class Out, class Totals = discard_t>
UPSWEEP_INLINE scan_job<Rule, In, Out, Totals> make_job(const Rule& rule, const In& in, const Out& out,
                                                        const Totals& totals = {}) {
  return {rule, in, out, totals};
}

}  // namespace upsweep::detail
