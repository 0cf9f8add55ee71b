// Arithmetic that rounds alike on every back end, on the host and on the device.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <upsweep/backend/compiler.hpp>

namespace upsweep::detail {

// Hides where a value came from, so that a host compiler cannot fuse its multiply into our add.
template <class T>
inline T already_rounded(T x) {
#if defined(__GNUC__) && defined(__x86_64__)
  if constexpr (sizeof(T) <= sizeof(double)) asm("" : "+x"(x));
#elif defined(__GNUC__) && defined(__aarch64__)
  asm("" : "+w"(x));
#elif defined(__GNUC__)
  asm("" : "+m"(x));
#endif
  return x;
}

// The same for many values at once, which leaves the adds free to become vector instructions.
template <class Values>
inline void round_in_memory([[maybe_unused]] Values& values) {
#if defined(__GNUC__)
  asm("" : "+m"(values));
#endif
}

template <class T>
UPSWEEP_INLINE T unfused_add(T a, T b) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::is_same_v<T, float>) {
    return __fadd_rn(a, b);
  } else {
    return __dadd_rn(a, b);
  }
#elif defined(__HIP_DEVICE_COMPILE__)
  // HIP's own __fadd_rn is a plain add, which may fuse.
#pragma clang fp contract(off)
  return a + b;
#else
  return already_rounded(a) + already_rounded(b);
#endif
}

template <class T>
UPSWEEP_INLINE T unfused_multiply(T a, T b) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::is_same_v<T, float>) {
    return __fmul_rn(a, b);
  } else {
    return __dmul_rn(a, b);
  }
#elif defined(__HIP_DEVICE_COMPILE__)
#pragma clang fp contract(off)
  return a * b;
#else
  return already_rounded(a * b);
#endif
}

// Without -mfma, std::fma is a call that costs many times the instruction, which nearly every processor has.
template <class T>
UPSWEEP_INLINE T fused_multiply_add(T a, T b, T c) {
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__FMA__) && !defined(__CUDA_ARCH__) && \
    !defined(__HIP_DEVICE_COMPILE__) && !defined(UPSWEEP_SIMULATOR)
  if constexpr (sizeof(T) <= sizeof(double)) {
    if (__builtin_expect(__builtin_cpu_supports("fma") != 0, 1)) {
      if constexpr (sizeof(T) == sizeof(float)) {
        asm volatile("vfmadd231ss %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
      } else {
        asm volatile("vfmadd231sd %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
      }
      return c;
    }
  }
#endif
  return std::fma(a, b, c);
}

UPSWEEP_INLINE unsigned distance(int a, int b) {
#if defined(__CUDA_ARCH__) && !defined(UPSWEEP_SIMULATOR)
  return __sad(a, b, 0);
#else
  return a < b ? b - a : a - b;
#endif
}

template <class Word>
UPSWEEP_INLINE int count_ones(Word bits) {
#if defined(__CUDA_ARCH__)
  return sizeof(Word) <= 4 ? __popc(static_cast<std::uint32_t>(bits)) : __popcll(bits);
#else
  return __builtin_popcountll(static_cast<std::make_unsigned_t<Word> >(bits));
#endif
}

// -1 if no bit is set.
template <class Word>
UPSWEEP_INLINE int lowest_one(Word bits) {
#if defined(__CUDA_ARCH__)
  return (sizeof(Word) <= 4 ? __ffs(static_cast<int>(bits)) : __ffsll(static_cast<long long>(bits))) - 1;
#else
  return __builtin_ffsll(static_cast<long long>(bits)) - 1;
#endif
}

// For a word that is not 0.
template <class Word>
UPSWEEP_INLINE int highest_one(Word bits) {
#if defined(__CUDA_ARCH__)
  return sizeof(Word) <= 4 ? 31 - __clz(static_cast<int>(bits)) : 63 - __clzll(static_cast<long long>(bits));
#else
  return 63 - __builtin_clzll(static_cast<std::make_unsigned_t<Word> >(bits));
#endif
}

// How many bits it takes to write the number.
template <class Word>
UPSWEEP_INLINE int bit_width(Word x) {
  return x == 0 ? 0 : highest_one(x) + 1;
}

// Feeds the simulator's cost model.
UPSWEEP_INLINE void count_operation() {
#if defined(UPSWEEP_SIMULATOR)
  sim::count_operation();
#endif
}

}  // namespace upsweep::detail
