// A thread's own items, where values have an exponent of their own. If their reach shows that no partial
// product can leave the range, plain arithmetic gives the same bits.
#pragma once

#include <upsweep/core/tree.hpp>

namespace upsweep::detail {

template <class T>
inline constexpr bool has_fast_path<flagged<T>> = has_fast_path<T>;

template <class T>
struct fast_path;

template <class T>
inline constexpr bool is_fast_path<fast_path<T>> = true;

template <class T>
struct fast_path {
  static constexpr int band = T::band;
  static constexpr int measured_together = T::measured_together;
  static UPSWEEP_INLINE void extend(reach& sum, const T& x) { x.extend(sum); }
  static UPSWEEP_INLINE T in_band(const T& x) { return x.in_band(); }

  UPSWEEP_INLINE T operator()(const T& earlier, const T& later) const {
    count_operation();
    return earlier.then_in_reach(later);
  }
};

template <class T>
struct fast_path<flagged<T>> : segmented_operator<fast_path<T>> {
  static constexpr int band = fast_path<T>::band;
  static constexpr int measured_together = fast_path<T>::measured_together;
  static UPSWEEP_INLINE void extend(reach& sum, const flagged<T>& x) { fast_path<T>::extend(sum, x.value); }
  static UPSWEEP_INLINE flagged<T> in_band(const flagged<T>& x) {
    return {x.head, fast_path<T>::in_band(x.value)};
  }
};

// Measures a thread's items. It is nothing for other values, whose operator is their fast path.
template <class T, bool = has_fast_path<T>>
struct reach_test {
  template <int K>
  UPSWEEP_INLINE void add(const items<T, K>& /*x*/) {}
  static UPSWEEP_INLINE constexpr bool passes() { return true; }

  template <class Op>
  static UPSWEEP_INLINE const Op& fast(const Op& op) {
    return op;  // NOLINT(bugprone-return-const-ref-from-parameter): a user's operator may be large
  }
  template <bool Certain>
  static UPSWEEP_INLINE const prefix<T, Certain>& in_band(const prefix<T, Certain>& before) {
    return before;  // NOLINT(bugprone-return-const-ref-from-parameter): and so may an item
  }
};

template <class T>
struct reach_test<T, true> {
  reach sum;

  template <int K>
  UPSWEEP_INLINE void add(const items<T, K>& x) {
    constexpr int span = smaller(K, fast_path<T>::measured_together);
    UPSWEEP_UNROLL
    for (int first = 0; first < K; first += span) {
      auto some = blank<items<T, span>>();
      UPSWEEP_UNROLL
      for (int k = 0; k < span; ++k) some[k] = x[first + k];
      up_sweep(some, every_item{}, fast_path<T>{});  // which the compiler shares with the caller's
      fast_path<T>::extend(sum, some[span - 1]);
    }
  }
  UPSWEEP_INLINE bool passes() const { return sum.is_within(fast_path<T>::band); }

  template <class Op>
  static UPSWEEP_INLINE fast_path<T> fast(const Op& /*op*/) {
    return {};
  }
  template <bool Certain>
  static UPSWEEP_INLINE prefix<T, Certain> in_band(const prefix<T, Certain>& before) {
    return {fast_path<T>::in_band(before.value), before.present};
  }
};

// A cheaper test for `Count` maps of a recurrence. With g the greatest of 1 and their factors' sizes, no
// partial product is above g^Count, or below the whole product over g^Count. A factor of zero fails it.
template <class Map, int Count>
struct gate_test {
  decltype(Map::b) greatest = 1;

  template <int K>
  UPSWEEP_INLINE void add(const items<Map, K>& x) {
    UPSWEEP_UNROLL
    for (int k = 0; k < K; ++k) greatest = std::fmax(greatest, std::fabs(x[k].a.digits));
  }

  template <class Op>
  static UPSWEEP_INLINE fast_path<Map> fast(const Op& /*op*/) {
    return {};
  }

  UPSWEEP_INLINE reach_test<Map> reach_with(const Map& total) const {
    reach_test<Map> range;
    Map::from(greatest, 0).extend(range.sum);
    range.sum.parts = total.a.digits == 0 ? ~0U : range.sum.parts * Count;
    if (total.a.digits != 0) total.extend(range.sum);
    return range;
  }
};

// Calls use(op, test) with the fastest operator that is right for one packet. test.in_band() readies a prefix
// for it.
UPSWEEP_EITHER_SIDE
template <class T, int K, class Op, class Use>
UPSWEEP_INLINE void with_operator_for(const items<T, K>& x, const Op& op, const Use& use) {
  reach_test<T> range;
  range.add(x);
  if (range.passes()) {
    use(range.fast(op), range);
  } else if constexpr (has_fast_path<T>) {
    use(op, reach_test<T, false>{});
  }
}

}  // namespace upsweep::detail
