// The seam on NVIDIA GPUs, from sm_75 on. Newer chips' instructions are chosen here and nowhere else.
#pragma once

#include <upsweep/backend/lane_moves.hpp>
#include <upsweep/backend/runtime.hpp>

#if defined(__CUDACC__) && !defined(UPSWEEP_SIMULATOR)
#include <cstdint>

namespace upsweep {
inline namespace UPSWEEP_BACKEND {
namespace backend {

inline constexpr const char* name = "CUDA";
inline constexpr bool is_like_amd = false;

using mask_word = std::uint32_t;
inline constexpr int max_lanes = 32;

using vector = uint4;

template <class... Parameters>
UPSWEEP_HIDDEN status launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, int shared_bytes,
                             stream queue, Parameters... arguments) {
  void* addresses[] = {static_cast<void*>(&arguments)..., nullptr};
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, threads, addresses, shared_bytes,
                          queue);
}

template <class Kernel>
UPSWEEP_HIDDEN status allow_shared_bytes(Kernel kernel, int bytes) {
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

// ---- Threads ----

UPSWEEP_DEVICE int thread_rank() {
  return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}

UPSWEEP_DEVICE int lane() {
  unsigned id = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(id));
  __builtin_assume(id < max_lanes);
  return static_cast<int>(id);
}

UPSWEEP_DEVICE void* launch_shared_memory() {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it has no initializer
  extern __shared__ __align__(128) unsigned char upsweep_launch_shared[];
  return upsweep_launch_shared;
}

UPSWEEP_DEVICE void expect(bool /*promise*/, const char* /*complaint*/) {}

// Every chip has 32 lanes, so the compiler has checked already.
UPSWEEP_DEVICE void insist(bool /*promise*/, const char* /*complaint*/) {}

UPSWEEP_DEVICE void sync_lanes(mask_word mask) { __syncwarp(mask); }
UPSWEEP_DEVICE void sync_block() { __syncthreads(); }

// ---- Across lanes ----

UPSWEEP_DEVICE mask_word active_lanes() { return __activemask(); }
UPSWEEP_DEVICE mask_word ballot(mask_word mask, bool vote) { return __ballot_sync(mask, vote); }
UPSWEEP_DEVICE mask_word match(mask_word mask, std::uint32_t word) { return __match_any_sync(mask, word); }
UPSWEEP_DEVICE bool block_any(bool vote) { return __syncthreads_or(vote) != 0; }
UPSWEEP_DEVICE int block_count(bool vote) { return __syncthreads_count(vote); }

UPSWEEP_DEVICE std::uint32_t shuffle(mask_word mask, std::uint32_t word, int source_lane) {
  return __shfl_sync(mask, word, source_lane);
}

inline constexpr bool has_lane_moves = false;
template <detail::lane_move Move>
__device__ std::uint32_t move_lanes(mask_word mask, std::uint32_t word, int span);

// Eight votes are much faster than one match.
UPSWEEP_DEVICE mask_word match_byte(mask_word mask, std::uint32_t byte) {
  UPSWEEP_UNROLL
  for (int bit = 0; bit < 8; ++bit) {
    mask_word same = 0;
    asm volatile(
        "{ .reg .pred set; .reg .b32 one; and.b32 one, %1, %2; setp.ne.b32 set, one, 0;"
        "  vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
        : "=r"(same)
        : "r"(byte), "r"(1 << bit));
    mask &= same;
  }
  return mask;
}

#if __CUDA_ARCH__ >= 800
inline constexpr bool reduces_words = true;
template <class Word>
UPSWEEP_DEVICE Word lanes_sum(mask_word mask, Word x) {
  return __reduce_add_sync(mask, x);
}
template <class Word>
UPSWEEP_DEVICE Word lanes_minimum(mask_word mask, Word x) {
  return __reduce_min_sync(mask, x);
}
template <class Word>
UPSWEEP_DEVICE Word lanes_maximum(mask_word mask, Word x) {
  return __reduce_max_sync(mask, x);
}
#else
inline constexpr bool reduces_words = false;
template <class Word>
__device__ Word lanes_sum(mask_word mask, Word x);
template <class Word>
__device__ Word lanes_minimum(mask_word mask, Word x);
template <class Word>
__device__ Word lanes_maximum(mask_word mask, Word x);
#endif

// ---- Across blocks ----

UPSWEEP_DEVICE std::uint64_t load_relaxed(const std::uint64_t* address) {
  std::uint64_t word = 0;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address) : "memory");
  return word;
}

UPSWEEP_DEVICE void store_relaxed(std::uint64_t* address, std::uint64_t word) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address), "l"(word) : "memory");
}

UPSWEEP_DEVICE void load_two_relaxed(const std::uint64_t* address, std::uint64_t* words) {
  asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(words[0]), "=l"(words[1])
               : "l"(address)
               : "memory");
}

UPSWEEP_DEVICE void store_two_relaxed(std::uint64_t* address, const std::uint64_t* words) {
  asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(address), "l"(words[0]), "l"(words[1])
               : "memory");
}

inline constexpr int patient_reads = 1 << 14;

// __threadfence is sequentially consistent, which takes longer.
UPSWEEP_DEVICE void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

UPSWEEP_DEVICE std::uint32_t count_up_to(std::uint32_t* counter, std::uint32_t last) {
  return atomicInc(counter, last);
}

UPSWEEP_DEVICE void set_bits(std::uint32_t* word, std::uint32_t bits) { atomicOr(word, bits); }

UPSWEEP_DEVICE std::uint32_t add(std::uint32_t* counter, std::uint32_t x) { return atomicAdd(counter, x); }
UPSWEEP_DEVICE std::uint64_t add(std::uint64_t* counter, std::uint64_t x) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(counter), static_cast<unsigned long long>(x));
}

// ---- Moving tiles ----

UPSWEEP_DEVICE void start_copy(vector* shared, const vector* global) {
#if __CUDA_ARCH__ >= 800
  const auto target = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target), "l"(global) : "memory");
#else
  *shared = *global;
#endif
}

template <class T>
UPSWEEP_DEVICE void start_item_copy(T* shared, const T* global) {
#if __CUDA_ARCH__ >= 800
  const auto target = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(target), "l"(global), "n"(sizeof(T))
               : "memory");
#else
  *shared = *global;
#endif
}

UPSWEEP_DEVICE void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

UPSWEEP_DEVICE void prefetch([[maybe_unused]] const vector* global, [[maybe_unused]] int vectors) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(vectors * 16));
#endif
}

UPSWEEP_DEVICE void prefetch_line(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

UPSWEEP_DEVICE void store_streaming(vector* global, vector value) {
  asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(global), "r"(value.x), "r"(value.y),
               "r"(value.z), "r"(value.w));
}

// Left to itself, the compiler branches around each store, and works out every address afresh inside the
// branch.
template <class T>
UPSWEEP_DEVICE void store_if(bool condition, T* address, const T& value) {
  if constexpr (sizeof(T) == 4) {
    std::uint32_t bits = 0;
    memcpy(&bits, &value, 4);
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.cs.b32 [%1], %2; }" ::"r"(+condition),
                 "l"(address), "r"(bits));
  } else {
    std::uint64_t bits = 0;
    memcpy(&bits, &value, 8);
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.cs.b64 [%1], %2; }" ::"r"(+condition),
                 "l"(address), "l"(bits));
  }
}

UPSWEEP_DEVICE std::uint32_t funnel_shift(std::uint32_t low, std::uint32_t high, int bits) {
  return __funnelshift_r(low, high, bits);
}

}  // namespace backend
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep
#endif
