// Picks a scan's kernels, and does the small steps around them.
#include <upsweep/core/shard_subtrees.hpp>

#include "scan_rule.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

// The scan would name a place among the repeated offsets, which means nothing to the caller.
template <class Fault>
struct repeated_offset {
  lines row;
  std::int64_t* out;
  Fault wrong;

  UPSWEEP_EITHER_SIDE
  UPSWEEP_INLINE void operator()(std::int64_t i) const {
    const std::int64_t before = i == 0 ? 0 : (i - 1) / row.segments;
    const std::int64_t own = i - before * row.segments;
    const std::int64_t given = row.offsets[own];
    const bool is_in_order = own == 0 ? given == 0 : given >= row.offsets[own - 1];
    if (!is_in_order || (own == row.segments && given != row.length)) wrong.report(row.length);
    out[i] = plus::apply(before * row.length, given);
  }
};

template <class Number, class Op>
struct partial_operator {
  using value = detail::combined_t<Op, Number>;

  UPSWEEP_INLINE partial operator()(const partial& a, const partial& b) const {
    return detail::from_bytes<partial>(Op{}(detail::from_bytes<value>(a), detail::from_bytes<value>(b)));
  }
};

void backend_engine::scan(const scan_call& call) {
  switch (call.op) {
    case operation::add:
      return is_float(call.meaning) ? sum_floats(call) : sum_integers(call);
    case operation::multiply:
      return multiply(call);
    case operation::logaddexp:
      return sum_logarithms(call);
    default:
      return take_extremes(call);
  }
}

void backend_engine::repeat_offsets(const lines& row, std::int64_t rows, std::int64_t* out) {
  const auto wrong = detail::prepare_fault(who_, verb_, "offsets must run from 0 to %lld, and never fall");
  for_each(rows * row.segments + 1, repeated_offset<detail::plain_t<decltype(wrong)>>{row, out, wrong});
}

void backend_engine::fold_subtrees(operation op, dtype type, partial* sums, const std::int64_t* stops,
                                   partial* results, std::int64_t count) {
  with_accumulator(accumulator_of(type), [&](auto item) {
    using number = decltype(item);
    const auto fold = [&](auto chosen) {
      using joined = partial_operator<number, decltype(chosen)>;
      for_each(1, detail::fold_shard_subtrees<partial, joined, detail::prefix<partial, false>>{
                      stops, sums, results, count, {}, {partial{}, false}});
    };
    if (op == operation::add) return fold(plus{});
    if (op == operation::multiply) return fold(times{});
    if (op != operation::logaddexp) return fold(maximum{});
    if constexpr (std::is_floating_point_v<number>) fold(log_add_exp{});
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
