// The shuffles, votes, matches and reductions of CUDA and HIP, with a mask and without one.
#pragma once

#include <upsweep_sim/atomics.hpp>
#include <upsweep_sim/keywords.hpp>

#include <type_traits>

namespace upsweep::sim::detail {

// CUDA's masks have 32 bits. upsweep-check widens them for a warp of 64 lanes.
#ifdef UPSWEEP_SIM_WIDE_MASKS
using cuda_mask = unsigned long long;
#else
using cuda_mask = unsigned;
#endif

inline int rank_in_block() {
  return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}
inline int own_lane() { return rank_in_block() & (warpSize - 1); }

// As PTX's `shfl` picks it: a source outside the caller's segment is the caller.
UPSWEEP_SIM_INLINE int source_lane(collective kind, int operand, int width) {
  if ((width & (width - 1)) != 0) reject_width(width);
  const int lane = own_lane();
  const int all = warpSize - 1;
  const int segment_bits = (warpSize - width) & all;
  const int first = lane & segment_bits;
  const int last = first | (all & ~segment_bits);
  operand &= all;
  if (kind == collective::shuffle) return first | (operand & ~segment_bits);
  if (kind == collective::shuffle_up) return lane - operand >= first ? lane - operand : lane;
  const int source = kind == collective::shuffle_down ? lane + operand : lane ^ operand;
  return source <= last ? source : lane;
}

}  // namespace upsweep::sim::detail

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the names are CUDA's, and some
// arguments are types.
#define UPSWEEP_SIM_SHUFFLE(name, kind)                                                                \
  template <class T>                                                                                   \
  UPSWEEP_SIM_INLINE T name##_sync(std::uint64_t mask, T value, int operand, int width = warpSize) {   \
    namespace sim = upsweep::sim::detail;                                                              \
    const int source = sim::source_lane(sim::collective::kind, operand, width);                        \
    return sim::from_bits<T>(sim::meet(sim::collective::kind, mask, sim::to_bits(value), source));     \
  }                                                                                                    \
  template <class T>                                                                                   \
  UPSWEEP_SIM_INLINE T name(T value, int operand, int width = warpSize) {                              \
    namespace sim = upsweep::sim::detail;                                                              \
    const int source = sim::source_lane(sim::collective::kind, operand, width);                        \
    return sim::from_bits<T>(sim::meet_converged(sim::collective::kind, sim::to_bits(value), source)); \
  }

UPSWEEP_SIM_SHUFFLE(__shfl, shuffle)
UPSWEEP_SIM_SHUFFLE(__shfl_up, shuffle_up)
UPSWEEP_SIM_SHUFFLE(__shfl_down, shuffle_down)
UPSWEEP_SIM_SHUFFLE(__shfl_xor, shuffle_xor)

// The result's type is a parameter so that HIP's header can widen it.
#define UPSWEEP_SIM_VOTE(name, kind, Usual)                                                       \
  template <class Result = Usual>                                                                 \
  UPSWEEP_SIM_INLINE Result name##_sync(std::uint64_t mask, int vote) {                           \
    return static_cast<Result>(                                                                   \
        upsweep::sim::detail::meet(upsweep::sim::detail::collective::kind, mask, vote != 0));     \
  }                                                                                               \
  template <class Result = Usual>                                                                 \
  UPSWEEP_SIM_INLINE Result name(int vote) {                                                      \
    return static_cast<Result>(                                                                   \
        upsweep::sim::detail::meet_converged(upsweep::sim::detail::collective::kind, vote != 0)); \
  }

UPSWEEP_SIM_VOTE(__ballot, ballot, upsweep::sim::detail::cuda_mask)
UPSWEEP_SIM_VOTE(__any, any, int)
UPSWEEP_SIM_VOTE(__all, all, int)
UPSWEEP_SIM_VOTE(__uni, uniform, int)

#define UPSWEEP_SIM_REDUCTION(kind)                                                                          \
  template <class T>                                                                                         \
  UPSWEEP_SIM_INLINE auto __##kind##_sync(std::uint64_t mask, T value) {                                     \
    namespace sim = upsweep::sim::detail;                                                                    \
    using word = std::conditional_t<std::is_signed_v<decltype(+value)>, int, unsigned>;                      \
    return static_cast<word>(sim::meet(sim::collective::kind, mask,                                          \
                                       static_cast<std::uint64_t>(std::int64_t{static_cast<word>(value)}))); \
  }

UPSWEEP_SIM_REDUCTION(reduce_add)
UPSWEEP_SIM_REDUCTION(reduce_min)
UPSWEEP_SIM_REDUCTION(reduce_max)
UPSWEEP_SIM_REDUCTION(reduce_and)
UPSWEEP_SIM_REDUCTION(reduce_or)
UPSWEEP_SIM_REDUCTION(reduce_xor)

#undef UPSWEEP_SIM_SHUFFLE
#undef UPSWEEP_SIM_VOTE
#undef UPSWEEP_SIM_REDUCTION

template <class Mask = upsweep::sim::detail::cuda_mask, class T>
UPSWEEP_SIM_INLINE Mask __match_any_sync(std::uint64_t mask, T value) {
  namespace sim = upsweep::sim::detail;
  return static_cast<Mask>(sim::meet(sim::collective::match_any, mask, sim::to_bits(value)));
}

template <class Mask = upsweep::sim::detail::cuda_mask, class T>
UPSWEEP_SIM_INLINE Mask __match_all_sync(std::uint64_t mask, T value, int* all_agree) {
  namespace sim = upsweep::sim::detail;
  *all_agree = static_cast<int>(sim::meet(sim::collective::match_all, mask, sim::to_bits(value)));
  return *all_agree != 0 ? static_cast<Mask>(mask) : 0;
}

template <class Mask = upsweep::sim::detail::cuda_mask>
UPSWEEP_SIM_INLINE Mask __activemask() {
  return static_cast<Mask>(upsweep::sim::active_mask());
}

UPSWEEP_SIM_INLINE void __syncwarp(std::uint64_t mask = ~std::uint64_t{0}) { upsweep::sim::sync_lanes(mask); }
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
