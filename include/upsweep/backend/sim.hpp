// The seam on the CPU simulator, whose warps have 32 or 64 lanes, as chosen at run time.
#pragma once

#include <upsweep/backend/lane_moves.hpp>
#include <upsweep/backend/runtime.hpp>

#if defined(UPSWEEP_SIMULATOR)
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace upsweep {
inline namespace UPSWEEP_BACKEND {
namespace backend {

inline constexpr const char* name = "simulator";
#if defined(UPSWEEP_SIMULATE_AMD)
inline constexpr bool is_like_amd = true;
#else
inline constexpr bool is_like_amd = false;
#endif

using mask_word = std::uint64_t;
inline constexpr int max_lanes = 64;

struct alignas(16) vector {
  std::uint32_t x, y, z, w;
};

template <class... Parameters>
UPSWEEP_HIDDEN status launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, int shared_bytes,
                             stream queue, Parameters... arguments) {
  return sim::launch(kernel, blocks, threads, shared_bytes, queue, arguments...);
}

template <class Kernel>
UPSWEEP_HIDDEN status allow_shared_bytes(Kernel kernel, int bytes) {
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

// ---- Threads ----

inline int thread_rank() {
  return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}

inline int lane() { return thread_rank() & (warpSize - 1); }

inline void* launch_shared_memory() { return sim::detail::dynamic_shared_memory(); }

inline void expect(bool promise, const char* complaint) {
  if (promise) return;
  std::fprintf(stderr, "upsweep: %s (block %u, thread %d)\n", complaint, blockIdx.x, thread_rank());
  std::abort();
}

inline void insist(bool promise, const char* complaint) { expect(promise, complaint); }

inline void sync_lanes(mask_word mask) { sim::sync_lanes(mask); }
inline void sync_block() { __syncthreads(); }

// ---- Across lanes ----

inline mask_word active_lanes() { return sim::active_mask(); }
inline mask_word ballot(mask_word mask, bool vote) { return sim::ballot(mask, vote); }
inline mask_word match(mask_word mask, std::uint32_t word) { return sim::match(mask, word); }
inline mask_word match_byte(mask_word mask, std::uint32_t byte) { return sim::match(mask, byte); }
inline bool block_any(bool vote) { return __syncthreads_or(vote) != 0; }
inline int block_count(bool vote) { return __syncthreads_count(vote); }

inline std::uint32_t shuffle(mask_word mask, std::uint32_t word, int source_lane) {
  return sim::shuffle(mask, word, source_lane);
}

inline constexpr bool has_lane_moves = is_like_amd;
template <detail::lane_move Move>
std::uint32_t move_lanes(mask_word mask, std::uint32_t word, int span) {
  return shuffle(mask, word, detail::source_of(Move, lane(), span));
}

inline constexpr bool reduces_words = false;
template <class Word>
Word lanes_sum(mask_word mask, Word x);
template <class Word>
Word lanes_minimum(mask_word mask, Word x);
template <class Word>
Word lanes_maximum(mask_word mask, Word x);

// ---- Across blocks ----

inline std::uint64_t load_relaxed(const std::uint64_t* address) { return sim::load_relaxed(address); }
inline void store_relaxed(std::uint64_t* address, std::uint64_t word) { sim::store_relaxed(address, word); }

inline void load_two_relaxed(const std::uint64_t* address, std::uint64_t* words) {
  for (int w = 0; w < 2; ++w) words[w] = load_relaxed(address + w);
}

inline void store_two_relaxed(std::uint64_t* address, const std::uint64_t* words) {
  for (int w = 0; w < 2; ++w) store_relaxed(address + w, words[w]);
}

inline constexpr int patient_reads = 64;

inline void fence() { __threadfence(); }

inline std::uint32_t count_up_to(std::uint32_t* counter, std::uint32_t last) {
  return atomicInc(counter, last);
}

inline void set_bits(std::uint32_t* word, std::uint32_t bits) { atomicOr(word, bits); }

inline std::uint32_t add(std::uint32_t* counter, std::uint32_t x) { return atomicAdd(counter, x); }
inline std::uint64_t add(std::uint64_t* counter, std::uint64_t x) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(counter), static_cast<unsigned long long>(x));
}

// ---- Moving tiles ----

inline void start_copy(vector* shared, const vector* global) { sim::copy_async(shared, global, 16); }
template <class T>
void start_item_copy(T* shared, const T* global) {
  sim::copy_async(shared, global, sizeof(T));
}
inline void wait_for_copies() { sim::wait_for_copies(); }
inline void prefetch(const vector* /*global*/, int /*vectors*/) {}
inline void prefetch_line(const void* /*global*/) {}
inline void store_streaming(vector* global, vector value) { *global = value; }

template <class T>
void store_if(bool condition, T* address, const T& value) {
  if (condition) *address = value;
}

inline std::uint32_t funnel_shift(std::uint32_t low, std::uint32_t high, int bits) {
  return static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) >> bits);
}

}  // namespace backend
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep
#endif
