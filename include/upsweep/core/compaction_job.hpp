// One compaction, as the host and the device both run it: which items are kept, and where they go.
#pragma once

#include <upsweep/core/scan_call.hpp>

namespace upsweep {
namespace detail {

// An output that drops what does not fit.
template <class Out>
struct bounded_view : computed_view<item_t<Out>> {
  Out out;
  std::int64_t capacity;
  bool must_fit = false;  // of a container, whose caller did not ask for dropping

  template <class Access, class T>
  UPSWEEP_INLINE void put(const Access& access, std::int64_t i, const T& value) const {
    if (i < capacity) access.write(out, i, value);
  }

  UPSWEEP_INLINE bool overflows(std::int64_t count) const { return must_fit && count > capacity; }

  template <class Who>
  footprint inspect(const char* verb, const char* name, std::int64_t needed) const {
    return detail::inspect<Who>(verb, name, out, smaller(needed, capacity));
  }
};

// Every output of a compaction has a bound.
template <class Out>
bounded_view<Out> with_bound(const Out& out) {
  if constexpr (is_array<Out>) {
    if (out.size != unknown_size) return {{}, out, out.size, true};
  }
  return {{}, out, largest_size};
}

template <class Out>
bounded_view<Out> with_bound(const bounded_view<Out>& out) {
  return out;
}

inline constexpr const char* too_many_kept = "an output is too short for the %lld items that belong in it";

// ---- Which items are kept ----

template <class Predicate>
struct keep_if {
  mutable Predicate predicate;
};

template <class Flags>
struct keep_flagged {
  set_flags<Flags> flags;
};

struct keep_changes {};

template <class Keep>
inline constexpr bool keeps_flagged = false;
template <class Flags>
inline constexpr bool keeps_flagged<keep_flagged<Flags>> = true;

// What the first output gets. The second, if any, gets the rejected items, or the lengths of the runs.
enum class compacted : std::uint8_t { items, places, runs };

template <compacted Gives, class In, class Keep, class Kept, class Others, class Count>
struct compaction_job {
  using in_type = In;
  using keep_type = Keep;
  static constexpr compacted gives = Gives;
  static constexpr bool writes_others = !is_discard<Others>;

  In in;
  Keep keep;
  bounded_view<Kept> kept;
  bounded_view<Others> others;
  Count count;
  length n;

  // `last` is the position of the last item kept. Returns how many entries belong in an output that is too
  // short for them, or 0.
  template <class Access>
  UPSWEEP_INLINE std::int64_t finish(const Access& access, std::int64_t total,
                                     [[maybe_unused]] std::int64_t last, std::int64_t items) const {
    write_converted(access, count, 0, total);
    const std::int64_t rest = Gives == compacted::runs ? total : items - total;
    if constexpr (Gives == compacted::runs) {
      if (total > 0 && total <= others.capacity) write_converted(access, others.out, total - 1, items - last);
    }
    return kept.overflows(total) ? total : others.overflows(rest) ? rest : 0;
  }
};

template <class Who, class Count>
footprint inspect_count(const char* verb, const Count& count, std::int64_t n) {
  require_room<item_t<Count>>(verb, "count", n);
  return inspect_output<Who>(verb, "count", count, 1);
}

// Each output is apart from the others and from all that is read.
inline void require_all_apart(const char* verb, footprints outputs, footprints reads) {
  for (const footprint* out = outputs.begin(); out != outputs.end(); ++out) {
    for (const footprint* other = outputs.begin(); other != out; ++other) require_apart(verb, *out, *other);
    for (const footprint& read : reads) require_apart(verb, *out, read);
  }
}

template <class Who>
call_scope<Who> begin_call_apart(Who& who, const char* verb, footprints outputs, footprints reads) {
  require_all_apart(verb, outputs, reads);
  return call_scope<Who>(who, verb, reads, outputs);
}

// How the output of kept items lies to the input.
struct overwriting {
  footprint input;
  bool is_certain;
  bool is_possible;  // iterators hide where they point
};

template <class X>
inline constexpr bool is_iterator = !is_array<X> && !is_computed<X> && !is_discard<X>;
template <class In, class F>
inline constexpr bool is_iterator<transformed<In, F>> = is_iterator<In>;
template <class F>
inline constexpr bool is_iterator<generated<F>> = false;
template <class T, class F>
inline constexpr bool is_iterator<sunk<T, F>> = false;

template <class In, class Out>
overwriting overwriting_of(const footprint& in, const footprint& out) {
  return {in, overlap(in, out), overlap(in, out) || is_iterator<In> || is_iterator<Out>};
}

template <compacted Gives, class Who, class In, class Keep, class Kept, class Rejected, class Count, class N>
UPSWEEP_HIDDEN void call_compaction(const char* verb, Who& who, const In& in, const Keep& keep,
                                    const char* kept_name, const bounded_view<Kept>& kept,
                                    const bounded_view<Rejected>& rejected, const Count& count,
                                    const N& given_n) {
  static_assert(std::is_trivially_copyable_v<item_t<In>>,
                "upsweep: items are copied as bytes, so their type must be trivially copyable");
  const length n = check_length<Who>(verb, given_n);
  const footprint items = inspect<Who>(verb, "in", in, n.capacity);
  footprint flags;
  if constexpr (keeps_flagged<Keep>) flags = inspect<Who>(verb, "flags", keep.flags.in, n.capacity);
  const footprint front = inspect_output<Who>(verb, kept_name, kept, n.capacity);
  const footprint back =
      inspect_output<Who>(verb, Gives == compacted::runs ? "lengths" : "rejected", rejected, n.capacity);
  const footprint total = inspect_count<Who>(verb, count, n.capacity);
  if constexpr (Gives == compacted::places) require_room<item_t<Kept>>(verb, kept_name, n.capacity - 1);
  if constexpr (Gives == compacted::runs) require_room<item_t<Rejected>>(verb, "lengths", n.capacity);
  if (Gives != compacted::items) require_apart(verb, front, items);
  require_same_or_apart(verb, front, items);
  require_all_apart(verb, {back, total}, {items});
  require_all_apart(verb, {front, back, total}, {flags, n.reads()});
  const call_scope<Who> scope(who, verb, {items, flags, n.reads()}, {front, back, total});
  using job = compaction_job<Gives, In, Keep, Kept, Rejected, Count>;
  run_compaction(who, verb, job{in, keep, kept, rejected, count, n}, overwriting_of<In, Kept>(items, front));
}

// One result for each run of equal keys. `Rule` is that of the scan by_keys whose last results these are.
template <class Rule, class Keys, class In, class KeysOut, class Out, class Count>
struct runs_job {
  Rule rule;
  Keys keys;
  In in;
  bounded_view<KeysOut> keys_out;
  bounded_view<Out> out;
  Count count;
  length n;
};

template <class Who, class Keys, class In, class KeysOut, class Out, class Count, class N, class Op>
UPSWEEP_HIDDEN void call_reduce_by_key(Who& who, const Keys& keys, const In& in,
                                       const bounded_view<KeysOut>& keys_out, const bounded_view<Out>& out,
                                       const Count& count, const N& given_n, const Op& op) {
  const char* const verb = "reduce_by_key";
  using item = item_t<In>;
  using value = combined_t<Op, accumulator_t<item, item_t<Out>>>;
  if constexpr (scan_rules<item, unless_void<item_t<Out>, value>, Op, no_init, false>::value) {
    const length n = check_length<Who>(verb, given_n);
    [[maybe_unused]] const auto scope = begin_call_apart(
        who, verb,
        {inspect_output<Who>(verb, "keys_out", keys_out, n.capacity),
         inspect_output<Who>(verb, "out", out, n.capacity), inspect_count<Who>(verb, count, n.capacity)},
        {inspect<Who>(verb, "keys", keys, n.capacity), inspect<Who>(verb, "in", in, n.capacity), n.reads()});
    constexpr bool may_pad =
        allows_padding<Op, value> && converts_unseen<item, value> && converts_unseen<item_t<Out>, value>;
    using rule = scan_rule<value, false, Op, no_init, may_pad>;
    run_runs(who, verb,
             runs_job<rule, Keys, In, KeysOut, Out, Count>{{op, {}}, keys, in, keys_out, out, count, n});
  }
}

}  // namespace detail

// An output that drops what does not fit, while `count` stays the true count.
template <class Out>
detail::bounded_view<detail::view_t<Out>> bounded(Out&& out, detail::extent capacity) {
  return {{}, detail::view_of(out), capacity.checked("bounded", "capacity")};
}

}  // namespace upsweep
