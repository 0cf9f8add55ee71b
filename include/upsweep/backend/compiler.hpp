// Which back end this file is being compiled for, and the marks that functions need on it.
#pragma once

#include <type_traits>
#include <utility>

// Each shared library has its own kernels, and with nvcc's defaults its own runtime, which knows no others.
// So the dynamic linker must not swap any code that leads to a launch for another library's copy.
#if defined(__GNUC__)
#define UPSWEEP_HIDDEN __attribute__((visibility("hidden")))
#define UPSWEEP_ONE_PER_PROCESS __attribute__((visibility("default")))
#else
#define UPSWEEP_HIDDEN
#define UPSWEEP_ONE_PER_PROCESS
#endif

// nvcc would warn of that attribute wherever a user's type is local to its file. It crashes on a pragma
// within a declaration, so this one holds for the whole file.
#if defined(__NVCC__)
#pragma nv_diag_suppress 1407
#endif

// Two inline namespaces keep back ends apart: one for what users may hold, and a hidden one for the kernels.
#if defined(UPSWEEP_SIMULATOR)
#include <cuda_runtime.h>
#define UPSWEEP_BACKEND sim_backend
#define UPSWEEP_KERNELS sim_kernels UPSWEEP_HIDDEN
#define UPSWEEP_HAS_DEVICE 1
#elif defined(__HIP__)
#include <hip/hip_runtime.h>
#define UPSWEEP_BACKEND hip_backend
#define UPSWEEP_KERNELS hip_kernels UPSWEEP_HIDDEN
#define UPSWEEP_HAS_DEVICE 1
#elif defined(__CUDACC__)
#define UPSWEEP_BACKEND cuda_backend
#define UPSWEEP_KERNELS cuda_kernels UPSWEEP_HIDDEN
#define UPSWEEP_HAS_DEVICE 1
#else
#define UPSWEEP_BACKEND host_backend
#define UPSWEEP_KERNELS host_kernels UPSWEEP_HIDDEN
#define UPSWEEP_HAS_DEVICE 0
#endif

#if UPSWEEP_HAS_DEVICE && !defined(UPSWEEP_SIMULATOR)
#define UPSWEEP_HOST_DEVICE __host__ __device__
#define UPSWEEP_INLINE __host__ __device__ __forceinline__
#define UPSWEEP_DEVICE __device__ __forceinline__
#define UPSWEEP_DEVICE_CALL __device__ __noinline__
#else
#define UPSWEEP_HOST_DEVICE
#define UPSWEEP_INLINE inline
#define UPSWEEP_DEVICE inline
#define UPSWEEP_DEVICE_CALL inline
#endif

// A constant that both sides may name.
#if defined(__CUDA_ARCH__) && !defined(UPSWEEP_SIMULATOR)
#define UPSWEEP_CONSTANT static __device__ constexpr
#else
#define UPSWEEP_CONSTANT inline constexpr
#endif

// An array stays in registers only if every loop over it is unrolled.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define UPSWEEP_UNROLL _Pragma("unroll")
#define UPSWEEP_KEEP_ROLLED _Pragma("unroll 1")
#elif UPSWEEP_HAS_DEVICE
#define UPSWEEP_UNROLL
#define UPSWEEP_KEEP_ROLLED
#else
#define UPSWEEP_UNROLL _Pragma("GCC unroll 16")
#define UPSWEEP_KEEP_ROLLED
#endif

// These only tune nvcc's code. Clang cannot follow them in a loop that votes, and warns.
#if defined(__CUDA_ARCH__) && defined(__NVCC__)
#define UPSWEEP_UNROLL_TWICE _Pragma("unroll 2")
#define UPSWEEP_UNROLL_BY_4 _Pragma("unroll 4")
#define UPSWEEP_UNROLL_BY_8 _Pragma("unroll 8")
#else
#define UPSWEEP_UNROLL_TWICE
#define UPSWEEP_UNROLL_BY_4
#define UPSWEEP_UNROLL_BY_8
#endif

// A kernel's threads, and the blocks to a multiprocessor that the compiler should leave registers for. HIP's
// own second bound counts waves. There shared memory runs out first, so it gets only the threads.
#if defined(__HIP__)
#define UPSWEEP_LAUNCH_BOUNDS(...) \
  __attribute__((amdgpu_flat_work_group_size(1, ::upsweep::detail::bound_on_threads(__VA_ARGS__))))
#else
#define UPSWEEP_LAUNCH_BOUNDS(...)                                    \
  __launch_bounds__(::upsweep::detail::bound_on_threads(__VA_ARGS__), \
                    ::upsweep::detail::bound_on_blocks(__VA_ARGS__))
#endif

// Goes before a two-sided template that may call a function which exists on one side only.
#if defined(__NVCC__)
#define UPSWEEP_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define UPSWEEP_EITHER_SIDE
#endif

namespace upsweep::detail {

constexpr int bound_on_threads(int threads, int /*blocks*/ = 0) { return threads; }

// ptxas warns of more threads than the chip's multiprocessor holds. No blocks is no bound.
constexpr int bound_on_blocks(int threads, int blocks = 0) {
#if defined(__CUDA_ARCH__)
  constexpr int chip = __CUDA_ARCH__;
#else
  constexpr int chip = 900;
#endif
  constexpr int most = chip == 750                                                   ? 1024
                       : chip == 800 || (chip >= 900 && chip < 1010) || chip == 1030 ? 2048
                                                                                     : 1536;
  return blocks * threads <= most ? blocks : most / threads;
}

// Clang finds a device-only function only from inside a function that the device can run.
#if defined(__HIP__) || (defined(__clang__) && defined(__CUDA__))
template <class F, class Argument>
__host__ __device__ decltype(auto) call_on_either_side(F& f, Argument argument) {
  return f(static_cast<Argument&&>(argument));
}
template <class F, class Argument>
using call_result_t =
    decltype(call_on_either_side<F, Argument>(std::declval<F&>(), std::declval<Argument>()));
#else
template <class F, class Argument>
using call_result_t = std::invoke_result_t<F&, Argument>;
#endif

// nvcc's host pass takes the result of such a lambda for `int`, and the device pass does not.
template <class F>
inline constexpr bool hides_its_result_type =
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__)
    __nv_is_extended_device_lambda_closure_type(F) &&
    !__nv_is_extended_device_lambda_with_preserved_return_type(F);
#else
    false;
#endif

}  // namespace upsweep::detail
