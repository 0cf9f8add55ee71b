// Compaction: the verbs that keep some items, in their order, and write how many to `count`.
#pragma once

#include <upsweep/device/select/dispatch.hpp>
#include <upsweep/host/compaction.hpp>
#include <upsweep/scan.hpp>

namespace upsweep {
namespace detail {

template <class Out>
auto bound_of(Out&& out) {
  return with_bound(view_of(out));
}

}  // namespace detail

template <class Who, class In, class Out, class Count, class N, class Predicate, detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void select(Who&& who, In&& in, Out&& out, Count&& count, const N& n, Predicate predicate) {
  using namespace detail;
  call_compaction<compacted::items>("select", who, view_of(in), keep_if<Predicate>{predicate}, "out",
                                    bound_of(out), bound_of(discard), view_of(count), n);
}

// Any flag that is not zero keeps its item.
template <class Who, class In, class Flags, class Out, class Count, class N, detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void select_flagged(Who&& who, In&& in, Flags&& flags, Out&& out, Count&& count, const N& n) {
  using namespace detail;
  call_compaction<compacted::items>("select_flagged", who, view_of(in),
                                    keep_flagged<view_t<Flags>>{{{}, view_of(flags)}}, "out", bound_of(out),
                                    bound_of(discard), view_of(count), n);
}

// The places of the items that are not zero. -0 is zero, and a NaN is not.
template <class Who, class In, class Indices, class Count, class N, detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void nonzero(Who&& who, In&& in, Indices&& indices, Count&& count, const N& n) {
  using namespace detail;
  call_compaction<compacted::places>("nonzero", who, view_of(in), keep_if<is_not_zero>{}, "indices",
                                     bound_of(indices), bound_of(discard), view_of(count), n);
}

// Both sides, each in order. `count` is of those kept.
template <class Who, class In, class Kept, class Rejected, class Count, class N, class Predicate,
          detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void partition(Who&& who, In&& in, Kept&& kept, Rejected&& rejected, Count&& count, const N& n,
                              Predicate predicate) {
  using namespace detail;
  call_compaction<compacted::items>("partition", who, view_of(in), keep_if<Predicate>{predicate}, "kept",
                                    bound_of(kept), bound_of(rejected), view_of(count), n);
}

// The first item of each run of equal neighbours.
template <class Who, class In, class Out, class Count, class N, detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void unique(Who&& who, In&& in, Out&& out, Count&& count, const N& n) {
  using namespace detail;
  constexpr bool fits = can_hold<Out, In>;
  static_assert(fits, "upsweep: out cannot hold every key; the order is unique(who, in, out, count, n)");
  if constexpr (fits && run_rules<item_t<view_t<In>>>::value)
    call_compaction<compacted::items>("unique", who, view_of(in), keep_changes{}, "out", bound_of(out),
                                      bound_of(discard), view_of(count), n);
}

// The first key of each run of equal keys, and the run's result, with the bits of a scan by_keys.
template <class Who, class Keys, class In, class KeysOut, class Out, class Count, class N, class Op = plus,
          detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void reduce_by_key(Who&& who, Keys&& keys, In&& in, KeysOut&& keys_out, Out&& out,
                                  Count&& count, const N& n, Op op = {}) {
  using namespace detail;
  constexpr bool fits = can_hold<KeysOut, Keys>;
  static_assert(fits,
                "upsweep: keys_out cannot hold every key; the order is "
                "reduce_by_key(who, keys, in, keys_out, out, count, n)");
  if constexpr (fits && run_rules<item_t<view_t<Keys>>>::value)
    call_reduce_by_key(who, view_of(keys), view_of(in), bound_of(keys_out), bound_of(out), view_of(count), n,
                       op);
}

// The first item and the length of each run of equal neighbours.
template <class Who, class In, class Values, class Lengths, class Count, class N,
          detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void run_lengths(Who&& who, In&& in, Values&& values, Lengths&& lengths, Count&& count,
                                const N& n) {
  using namespace detail;
  constexpr bool fits = can_hold<Values, In>;
  static_assert(fits,
                "upsweep: values cannot hold every key; the order is "
                "run_lengths(who, in, values, lengths, count, n)");
  if constexpr (fits && run_rules<item_t<view_t<In>>>::value)
    call_compaction<compacted::runs>("run_lengths", who, view_of(in), keep_changes{}, "values",
                                     bound_of(values), bound_of(lengths), view_of(count), n);
}

}  // namespace upsweep
