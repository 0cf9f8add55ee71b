// Scans and reductions. One kernel serves what the library would compile several for: inclusive and
// exclusive, forwards and reversed, with a start or without, and many types.
#pragma once

#include "device_lines.hpp"
#include "host_lines.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

enum class outputs : std::uint8_t { inclusive, exclusive, totals };

// A result as the kernels combine it, which for a product has more digits and range than its type.
struct partial {
  std::uint64_t words[3];
};

struct scan_task {
  operation op;
  dtype meaning;  // the type that the items count as
  outputs gives;
  // What joins a flat scan to those of the items before and after it.
  std::optional<partial> start{};
  partial* unrounded_total = nullptr;
};

// Totals have the axes of `x`, with one item for each line or segment along the path's.
void scan_array(const call& c, const scan_task& task, const view& x, const view& out, const path& along);

// A task whose arrays are in the order of the scan.
struct arranged_scan : scan_task {
  const call& c;
  const lines& shape;
  view in;
  view out;  // it has the meaning's type, and totals are packed

  // A scan works in place, so items that must move anyway go straight to its output.
  void* room() const {
    return gives != outputs::totals && out.is_packed() && !out.may_overlap(in) ? out.data : nullptr;
  }

  // Whether the kernels for strided lines have done it. Each family tries them before the two below.
  template <class T, bool IsReduction, class Rule>
  bool try_strided([[maybe_unused]] const Rule& rule) const {
    if constexpr (has_strided_kernels<Rule>) {
      if (shape.offsets != nullptr || shape.size() == 0 ||
          !suits_strided_kernels<IsReduction, typename Rule::value>(shape, in))
        return false;
      const view given = readable<T>(c, in, meaning, room());
      const auto lines_of = [&](const view& x) {
        return strided_lines::of(x.as(read_as<T>(x.type)), shape, shape.length);
      };
      const auto to =
          strided_lines::of(out.as(written_as<T>(out.type)), shape, IsReduction ? 1 : shape.length);
      auto from = lines_of(given);
      // Item by item, a walk across the order of memory would take longer than the copy.
      if (!from && IsReduction && (shape.inner > 1 || given.fastest_axis() != given.axes.count() - 1))
        from = lines_of(c.copied(given, given.type));
      if (!from || !to) return false;
      const strided_job<T, Rule> job{rule,          *from,        *to,
                                     shape.count(), shape.length, gives == outputs::exclusive};
      return run_strided_job<IsReduction>(c, job);
    }
    return false;
  }

  template <class T, class Rule>
  bool try_strided_either(const Rule& rule) const {
    return gives == outputs::totals ? try_strided<T, true>(rule) : try_strided<T, false>(rule);
  }

  template <class T, class Rule>
  void scan_with(const Rule& rule) const {
    shape.scan(c, make_job(rule, reader<T>(c, in, meaning, room()), any_items<T>::to_write(out)));
  }

  template <class T, class Total, class Rule>
  void reduce_with(const Rule& rule) const {
    const auto job = make_job(rule, reader<T>(c, in, meaning), discard, packed_totals<Total>::of(out));
    if constexpr (has_strided_kernels<Rule>) {
      shape.scan_rows(c, job);
    } else {
      shape.scan(c, job);
    }
  }

  // A scan or a reduction, whichever the task is.
  template <class T, class Rule>
  void run(const Rule& rule) const {
    if (!try_strided_either<T>(rule)) gives == outputs::totals ? reduce_with<T, T>(rule) : scan_with<T>(rule);
  }
};

// Each family's kernels are in a file of their own, so that they build side by side.
void scan_float_sums(const arranged_scan& scan);
void reduce_float_sums(const arranged_scan& scan);
void run_integer_sums(const arranged_scan& scan);
void run_float_products(const arranged_scan& scan);
void run_other_products(const arranged_scan& scan);
void run_extremes(const arranged_scan& scan);
void run_log_sums(const arranged_scan& scan);

template <class Number, class Op, class Value = combined_t<Op, Number>>
struct chosen_rule : scan_rule<Value, false, Op, Value, true> {
  static_assert(sizeof(Value) <= sizeof(partial));

  Number nothing;
  std::uint8_t largest_byte;
  bool is_exclusive;
  bool becomes_half;
  partial* unrounded_total;

  static chosen_rule of(const arranged_scan& scan) {
    chosen_rule rule{{Op{}, scan.start ? from_bytes<Value>(*scan.start) : neutral<Value>(Op{})},
                     Op::template identity<Number>(),
                     static_cast<std::uint8_t>(scan.in.type == dtype::boolean ? 1 : 255),
                     scan.gives == outputs::exclusive,
                     is_half(scan.meaning),
                     scan.unrounded_total};
    if (scan.start) rule.nothing = rule.rounded(rule.init);
    return rule;
  }

  // A product of halves leaves as a float, and must still round only once.
  UPSWEEP_INLINE Number rounded(const Value& x) const {
    if constexpr (std::is_same_v<Value, product<float>>) {
      if (becomes_half) return to_sticky_float(x.joined());
    }
    return convert<Number>(x);
  }

  template <class Item, class Access>
  UPSWEEP_INLINE Value to_accumulator(const Item& item, const item_place& /*place*/,
                                      const Access& /*access*/) const {
    if constexpr (std::is_same_v<Item, std::uint8_t>) {
      return smaller(item, largest_byte);
    } else {
      return convert<Value>(item);
    }
  }

  template <class Item>
  UPSWEEP_INLINE Item to_output(Value before, Value after, const Value& /*own*/, bool starts_row) const {
    const auto result = rounded(is_exclusive ? before : after);
    return convert<Item>(is_exclusive && starts_row ? nothing : result);
  }

  template <class Item>
  UPSWEEP_INLINE Item total(const Value& last) const {
    if (unrounded_total != nullptr) *unrounded_total = from_bytes<partial>(last);
    return convert<Item>(rounded(last));
  }

  template <class Item, class Access>
  UPSWEEP_INLINE Item empty_total(index /*row*/, const Access& /*access*/) const {
    return convert<Item>(nothing);
  }
};

template <class T, class Op>
void run_chosen(const arranged_scan& scan) {
  scan.run<T>(chosen_rule<T, Op>::of(scan));
}

// The commonest call. It gets the library's own kernels, which have tiles for every size.
inline bool is_plain_flat_scan(const arranged_scan& scan) {
  return UPSWEEP_HAS_DEVICE && scan.gives == outputs::inclusive && !scan.start &&
         scan.shape.offsets == nullptr && scan.shape.count() == 1 && scan.in.is_packed() &&
         scan.out.is_packed();
}

// A GPU's kernels keep halves in their own width in shared memory. The CPU has nothing to gain by that.
template <class Visit>
void with_staged_float(dtype type, bool all_are_of_it, const Visit& visit) {
#if UPSWEEP_HAS_DEVICE
  if (is_half(type) && all_are_of_it) return with_type<half, bfloat16>(type, visit);
#endif
  static_cast<void>(all_are_of_it);
  with_type<float, double>(is_half(type) ? dtype::float32 : type, visit);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
