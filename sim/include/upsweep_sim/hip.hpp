// HIP's language extensions and runtime, as the CPU simulator supplies them.
#pragma once

#include <cuda_runtime.h>

#include <upsweep_sim/hip_names.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the names are HIP's, and some
// arguments are types.
#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1
#define __HIP_PLATFORM_AMD__ 1

#ifdef UPSWEEP_SIM_REWRITING
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...) \
  (kernel<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__))
#else
// For editors and linters, which see the file as plain C++.
#define hipLaunchKernelGGL upsweep::sim::launch
#endif
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(variable) variable
#define HIP_DYNAMIC_SHARED(T, name) extern __shared__ T name[];

// HIP's masks have 64 bits on every chip.
#define __ballot __ballot<unsigned long long>
#define __ballot_sync __ballot_sync<unsigned long long>
#define __activemask __activemask<unsigned long long>
#define __match_any_sync __match_any_sync<unsigned long long>
#define __match_all_sync __match_all_sync<unsigned long long>

inline const bool upsweep_sim_is_hip = upsweep::sim::detail::allow_all_shared_memory();

inline unsigned __lane_id() { return upsweep::sim::detail::own_lane(); }
inline unsigned long long __lanemask_eq() { return 1ULL << __lane_id(); }
inline unsigned long long __lanemask_lt() { return __lanemask_eq() - 1; }
inline unsigned long long __lanemask_gt() {
  return ~(2 * __lanemask_eq() - 1) << (64 - warpSize) >> (64 - warpSize);
}

// A wavefront moves as one, so this orders the lanes that reach it together.
UPSWEEP_SIM_INLINE void __builtin_amdgcn_wave_barrier() {
  upsweep::sim::detail::meet_converged(upsweep::sim::detail::collective::sync, 0);
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
