// `half` and `bfloat16`: the vendor's types where there is a vendor, and plain storage types elsewhere.
#pragma once

#include <upsweep/backend/compiler.hpp>

#if defined(__HIP__)
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>

namespace upsweep {
inline namespace UPSWEEP_BACKEND {
using half = __half;
using bfloat16 = hip_bfloat16;
}  // namespace UPSWEEP_BACKEND

namespace detail {
UPSWEEP_INLINE float to_float(half x) { return __half2float(x); }
UPSWEEP_INLINE float to_float(bfloat16 x) { return x; }
UPSWEEP_INLINE void round_into(half& out, float x) { out = __float2half_rn(x); }
UPSWEEP_INLINE void round_into(bfloat16& out, float x) { out = bfloat16(x); }
}  // namespace detail
}  // namespace upsweep

#elif UPSWEEP_HAS_DEVICE
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace upsweep {
inline namespace UPSWEEP_BACKEND {
using half = __half;
using bfloat16 = __nv_bfloat16;
}  // namespace UPSWEEP_BACKEND

// By name, because PyTorch builds its extensions with the vendor's conversion operators switched off.
namespace detail {
UPSWEEP_INLINE float to_float(half x) { return __half2float(x); }
UPSWEEP_INLINE float to_float(bfloat16 x) { return __bfloat162float(x); }
UPSWEEP_INLINE void round_into(half& out, float x) { out = __float2half_rn(x); }
UPSWEEP_INLINE void round_into(bfloat16& out, float x) { out = __float2bfloat16_rn(x); }
#if __CUDA_ARCH__ >= 900 && !defined(UPSWEEP_SIMULATOR)
#define UPSWEEP_ROUNDS_DOUBLES_TO_HALVES
UPSWEEP_INLINE void round_into(half& out, double x) { out = __double2half(x); }
UPSWEEP_INLINE void round_into(bfloat16& out, double x) { out = __double2bfloat16(x); }
#endif
}  // namespace detail
}  // namespace upsweep

#else
#include <upsweep/backend/soft_float.hpp>

namespace upsweep {
inline namespace UPSWEEP_BACKEND {
using half = detail::soft_float<5>;
using bfloat16 = detail::soft_float<8>;
}  // namespace UPSWEEP_BACKEND

namespace detail {
template <int ExponentBits>
float to_float(soft_float<ExponentBits> x) {
  return x;
}
template <int ExponentBits>
void round_into(soft_float<ExponentBits>& out, float x) {
  out = x;
}
}  // namespace detail
}  // namespace upsweep
#endif

namespace upsweep::detail {
#if defined(UPSWEEP_ROUNDS_DOUBLES_TO_HALVES)
inline constexpr bool rounds_doubles_to_halves = true;
#else
inline constexpr bool rounds_doubles_to_halves = false;
#endif
}  // namespace upsweep::detail
