// The seam on AMD GPUs. Masks have 64 bits on every chip, so one binary can hold code for both wave sizes.
//
// A wave's lanes run in lockstep, so a mask says only whose answers matter. For the same reason, a lane must
// never spin on what another lane of its wave will write. Tiles wait only for other blocks.
#pragma once

#include <upsweep/backend/lane_moves.hpp>
#include <upsweep/backend/runtime.hpp>

#if defined(__HIP__)
#include <cstdint>

namespace upsweep {
inline namespace UPSWEEP_BACKEND {
namespace backend {

inline constexpr const char* name = "HIP";
inline constexpr bool is_like_amd = true;

using mask_word = std::uint64_t;
inline constexpr int max_lanes = 64;

struct alignas(16) vector {
  std::uint32_t x, y, z, w;
};

template <class... Parameters>
UPSWEEP_HIDDEN status launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, int shared_bytes,
                             stream queue, Parameters... arguments) {
  // The hardware counts a grid in threads, and in 32 bits.
  if (std::uint64_t{blocks.x} * threads.x >> 32 != 0) return hipErrorInvalidConfiguration;
  void* addresses[] = {static_cast<void*>(&arguments)..., nullptr};
  return hipLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, threads, addresses, shared_bytes,
                         queue);
}

// A block may have all of it without asking.
template <class Kernel>
UPSWEEP_HIDDEN status allow_shared_bytes(Kernel /*kernel*/, int /*bytes*/) {
  return success;
}

// ---- Threads ----

UPSWEEP_DEVICE int thread_rank() {
  return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}

UPSWEEP_DEVICE int lane() {
  const unsigned id = __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
  __builtin_assume(id < max_lanes);
  return static_cast<int>(id);
}

UPSWEEP_DEVICE void* launch_shared_memory() {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it has no initializer
  extern __shared__ __attribute__((aligned(128))) unsigned char upsweep_launch_shared[];
  return upsweep_launch_shared;
}

UPSWEEP_DEVICE void expect(bool /*promise*/, const char* /*complaint*/) {}

UPSWEEP_DEVICE void insist(bool promise, const char* /*complaint*/) {
  if (!promise) __builtin_trap();
}

// No instruction is needed, but the compiler must not move memory accesses across it.
UPSWEEP_DEVICE void sync_lanes(mask_word /*mask*/) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

UPSWEEP_DEVICE void sync_block() { __syncthreads(); }

// ---- Across lanes ----

UPSWEEP_DEVICE mask_word active_lanes() { return __builtin_amdgcn_ballot_w64(true); }
UPSWEEP_DEVICE mask_word ballot(mask_word mask, bool vote) {
  return __builtin_amdgcn_ballot_w64(vote) & mask;
}
UPSWEEP_DEVICE bool block_any(bool vote) { return __syncthreads_or(vote ? 1 : 0) != 0; }
UPSWEEP_DEVICE int block_count(bool vote) { return __syncthreads_count(vote ? 1 : 0); }

// One turn for each distinct word. The whole wave takes every turn, so that no vote sits in a branch.
UPSWEEP_DEVICE mask_word match(mask_word mask, std::uint32_t word) {
  mask_word peers = 0;
  for (mask_word rest = active_lanes(); rest != 0;) {
    const auto theirs = __builtin_amdgcn_readlane(static_cast<int>(word), __builtin_ctzll(rest));
    const bool is_mine = word == static_cast<std::uint32_t>(theirs);
    const mask_word same = __builtin_amdgcn_ballot_w64(is_mine);
    if (is_mine) peers = same;
    rest &= ~same;
  }
  return peers & mask;
}

UPSWEEP_DEVICE mask_word match_byte(mask_word mask, std::uint32_t byte) {
  UPSWEEP_UNROLL
  for (int bit = 0; bit < 8; ++bit) {
    const bool is_set = (byte >> bit & 1) != 0;
    const mask_word set = __builtin_amdgcn_ballot_w64(is_set);
    mask &= is_set ? set : ~set;
  }
  return mask;
}

// The instruction takes the source as an address in bytes.
UPSWEEP_DEVICE std::uint32_t shuffle(mask_word /*mask*/, std::uint32_t word, int source_lane) {
  return __builtin_amdgcn_ds_bpermute(4 * source_lane, static_cast<int>(word));
}

// Among four lanes, the move is part of an ordinary instruction (DPP). Among 32, it needs no address.
template <detail::lane_move Move, int Span = 1>
UPSWEEP_DEVICE std::uint32_t move_lanes(mask_word mask, std::uint32_t word, int span) {
  constexpr auto from = [](int lane) { return detail::source_of(Move, lane, Span); };
  if constexpr (Span == 32) {
    return shuffle(mask, word, from(lane()));
  } else if (span != Span) {
    return move_lanes<Move, 2 * Span>(mask, word, span);
  } else if constexpr (Span < 4) {
    constexpr int four_sources = from(0) | from(1) << 2 | from(2) << 4 | from(3) << 6;
    return __builtin_amdgcn_update_dpp(0, static_cast<int>(word), four_sources, 0xf, 0xf, true);
  } else {
    constexpr int kept_bits = from(0) ^ from(31);
    constexpr int flipped_bits = from(0);
    return __builtin_amdgcn_ds_swizzle(static_cast<int>(word), kept_bits | flipped_bits << 10);
  }
}
inline constexpr bool has_lane_moves = true;

inline constexpr bool reduces_words = false;
template <class Word>
__device__ Word lanes_sum(mask_word mask, Word x);
template <class Word>
__device__ Word lanes_minimum(mask_word mask, Word x);
template <class Word>
__device__ Word lanes_maximum(mask_word mask, Word x);

// ---- Across blocks. "Agent" is the whole device, with all its dies and their caches. ----

UPSWEEP_DEVICE std::uint64_t load_relaxed(const std::uint64_t* address) {
  return __hip_atomic_load(address, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

UPSWEEP_DEVICE void store_relaxed(std::uint64_t* address, std::uint64_t word) {
  __hip_atomic_store(address, word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

UPSWEEP_DEVICE void load_two_relaxed(const std::uint64_t* address, std::uint64_t* words) {
  for (int w = 0; w < 2; ++w) words[w] = load_relaxed(address + w);
}

UPSWEEP_DEVICE void store_two_relaxed(std::uint64_t* address, const std::uint64_t* words) {
  for (int w = 0; w < 2; ++w) store_relaxed(address + w, words[w]);
}

inline constexpr int patient_reads = 1 << 14;

UPSWEEP_DEVICE void fence() { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "agent"); }

UPSWEEP_DEVICE std::uint32_t count_up_to(std::uint32_t* counter, std::uint32_t last) {
  return __builtin_amdgcn_atomic_inc32(counter, last, __ATOMIC_RELAXED, "agent");
}

UPSWEEP_DEVICE void set_bits(std::uint32_t* word, std::uint32_t bits) {
  __hip_atomic_fetch_or(word, bits, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

UPSWEEP_DEVICE std::uint32_t add(std::uint32_t* counter, std::uint32_t x) {
  return __hip_atomic_fetch_add(counter, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
UPSWEEP_DEVICE std::uint64_t add(std::uint64_t* counter, std::uint64_t x) {
  return __hip_atomic_fetch_add(counter, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// ---- Moving tiles ----

// As one instruction. A struct would be copied as bytes.
using four_words = std::uint32_t __attribute__((vector_size(16), may_alias));

UPSWEEP_DEVICE void start_copy(vector* shared, const vector* global) {
  *reinterpret_cast<four_words*>(shared) = *reinterpret_cast<const four_words*>(global);
}
template <class T>
UPSWEEP_DEVICE void start_item_copy(T* shared, const T* global) {
  *shared = *global;
}
UPSWEEP_DEVICE void wait_for_copies() {}
UPSWEEP_DEVICE void prefetch(const vector* /*global*/, int /*vectors*/) {}
UPSWEEP_DEVICE void prefetch_line(const void* /*global*/) {}

UPSWEEP_DEVICE void store_streaming(vector* global, vector value) {
  __builtin_nontemporal_store(four_words{value.x, value.y, value.z, value.w},
                              reinterpret_cast<four_words*>(global));
}

template <class T>
UPSWEEP_DEVICE void store_if(bool condition, T* address, const T& value) {
  if (condition) *address = value;
}

UPSWEEP_DEVICE std::uint32_t funnel_shift(std::uint32_t low, std::uint32_t high, int bits) {
  return __builtin_amdgcn_alignbit(high, low, bits);
}

}  // namespace backend
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep
#endif
