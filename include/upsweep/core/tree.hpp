// The promised order of operations, over the items that one thread holds.
//
// The up-sweep leaves in place i the balanced tree of the longest aligned subtree that ends there. The
// down-sweep appends that subtree to the result just before it. Lanes, warps and tiles repeat the same two
// steps over the totals of the level below.
#pragma once

#include <upsweep/core/items.hpp>
#include <upsweep/core/operator_traits.hpp>

namespace upsweep::detail {

// Whether a value has after_result(), for a result of which nobody needs all that the operator would give.
template <class T, class = void>
inline constexpr bool extends_results = false;
template <class T>
inline constexpr bool extends_results<T, std::void_t<decltype(&T::after_result)>> = true;
template <class T>
inline constexpr bool extends_results<flagged<T>> = extends_results<T>;

template <class Op>
inline constexpr bool is_fast_path = false;

template <class T>
UPSWEEP_INLINE T extend_result(const T& result, const T& next) {
  if constexpr (is_flagged<T>) {
    return next.head ? next : T{result.head, extend_result(result.value, next.value)};
  } else {
    return next.after_result(result);
  }
}

// The result of all that comes before some place. Unless it is `Certain`, there may be nothing.
template <class T, bool Certain>
struct prefix {
  T value;
  bool present = Certain;

  template <class Op>
  UPSWEEP_INLINE T then([[maybe_unused]] const Op& op, const T& next) const {
    if constexpr (extends_results<T> && !is_fast_path<Op>) {
      return Certain || present ? extend_result(value, next) : next;
    } else {
      return Certain || present ? op(value, next) : next;
    }
  }

  template <class Op>
  UPSWEEP_INLINE void append(const Op& op, const T& next) {
    *this = {then(op, next), true};
  }
};

// The prefix of the first item.
template <class T, class Op, class Init>
UPSWEEP_INLINE auto first_prefix([[maybe_unused]] const Op& op, [[maybe_unused]] const Init& init) {
  if constexpr (!std::is_same_v<Init, no_init>) {
    return prefix<T, true>{convert<T>(init)};
  } else if constexpr (allows_padding<Op, T>) {
    return prefix<T, true>{neutral<T>(op)};
  } else {
    return prefix<T, false>{blank<T>()};
  }
}

// The results at the two ends of an aligned subtree. `after` is not `before` then the subtree's total,
// because the subtree may complete a larger one, so it has to come down from the level above.
template <class T, bool Certain>
struct bounds {
  prefix<T, Certain> before;
  T after;
};

// Bounds from a level that learns the result at its own end for free.
template <class T, bool Certain>
struct bounds_and_total : bounds<T, Certain> {
  T total;
};

template <class Bounds>
inline constexpr bool has_total = false;
template <class T, bool Certain>
inline constexpr bool has_total<const bounds_and_total<T, Certain>> = true;

template <class T, int K, class Count, class Op>
UPSWEEP_INLINE void up_sweep(items<T, K>& x, Count count, const Op& op) {
  constexpr int levels = log2_up(K);
  UPSWEEP_UNROLL
  for (int level = 0; level != levels; ++level) {
    const int span = 1 << level;
    UPSWEEP_UNROLL
    for (int i = 2 * span - 1; i < K; i += 2 * span)
      if (i < count) x[i] = op(x[i - span], x[i]);
  }
}

// Turns what up_sweep left into inclusive results.
template <class T, int K, class Count, bool Certain, class Op>
UPSWEEP_INLINE void down_sweep(items<T, K>& x, Count count, const bounds<T, Certain>& ends, const Op& op) {
  UPSWEEP_UNROLL
  for (int i = 0; i != K - 1; ++i) {
    const int subtree_start = i & (i + 1);
    if (i < count) x[i] = subtree_start == 0 ? ends.before.then(op, x[i]) : op(x[subtree_start - 1], x[i]);
  }
  x[K - 1] = ends.after;
}

template <class T, int K>
UPSWEEP_INLINE items<T, K> to_exclusive(const items<T, K>& inclusive, const T& before) {
  auto result = inclusive;
  UPSWEEP_UNROLL
  for (int k = 0; k < K; ++k) result[k] = k == 0 ? before : inclusive[k - 1];
  return result;
}

}  // namespace upsweep::detail
