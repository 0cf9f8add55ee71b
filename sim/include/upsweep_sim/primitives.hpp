// The few operations on which CUDA's and HIP's intrinsics and Upsweep's own back end rest.
// Masks go by hardware lane. Lanes that have exited, or do not exist, count in no mask.
#pragma once

#include <cstddef>
#include <cstdint>

// The simulator names a call by its return address, which must therefore lie in the caller's code.
#define UPSWEEP_SIM_INLINE inline __attribute__((always_inline))

namespace upsweep::sim {
namespace detail {

// Lanes meet only in collectives of one kind, as on a GPU.
enum class collective : std::uint8_t {
  shuffle,
  shuffle_up,
  shuffle_down,
  shuffle_xor,
  ballot,
  any,
  all,
  uniform,
  match_any,
  match_all,
  reduce_add,
  reduce_min,
  reduce_max,
  reduce_and,
  reduce_or,
  reduce_xor,
  sync,
  matrix,
  active_mask,
};
enum class barrier : std::uint8_t { plain, count, all, any };
enum class scope : std::uint8_t { block, device };

// `source` is a hardware lane, and matters only to shuffles.
std::uint64_t meet(collective kind, std::uint64_t mask, std::uint64_t word, int source = 0);
// The same among the lanes that arrive together, for intrinsics that take no mask.
std::uint64_t meet_converged(collective kind, std::uint64_t word, int source = 0);
// Reports a shuffle among groups of lanes that a warp cannot be cut into.
void reject_width(int width);
int sync_block(barrier kind, bool vote);
void fence(scope reach);
[[noreturn]] void trap();
// Ends the program with an error that names the construct and the caller's line.
[[noreturn]] void refuse(const char* construct);
long long device_clock();

std::uint64_t atomic_load(const volatile void* address, int bytes);
void atomic_store(volatile void* address, int bytes, std::uint64_t bits);
// No other thread runs between these two.
std::uint64_t begin_update(volatile void* address, int bytes, scope reach);
void end_update(volatile void* address, int bytes, std::uint64_t bits);

}  // namespace detail

UPSWEEP_SIM_INLINE std::uint32_t shuffle(std::uint64_t mask, std::uint32_t word, int source_lane) {
  return static_cast<std::uint32_t>(detail::meet(detail::collective::shuffle, mask, word, source_lane));
}
UPSWEEP_SIM_INLINE std::uint64_t ballot(std::uint64_t mask, bool p) {
  return detail::meet(detail::collective::ballot, mask, p);
}
UPSWEEP_SIM_INLINE std::uint64_t match(std::uint64_t mask, std::uint32_t word) {
  return detail::meet(detail::collective::match_any, mask, word);
}
UPSWEEP_SIM_INLINE std::uint64_t active_mask() {
  return detail::meet_converged(detail::collective::active_mask, 0);
}
UPSWEEP_SIM_INLINE void sync_lanes(std::uint64_t mask) { detail::meet(detail::collective::sync, mask, 0); }

// Atomic over the device, and points at which other threads get to run.
UPSWEEP_SIM_INLINE std::uint64_t load_relaxed(const std::uint64_t* address) {
  return detail::atomic_load(address, 8);
}
UPSWEEP_SIM_INLINE std::uint32_t load_relaxed(const std::uint32_t* address) {
  return static_cast<std::uint32_t>(detail::atomic_load(address, 4));
}
UPSWEEP_SIM_INLINE void store_relaxed(std::uint64_t* address, std::uint64_t value) {
  detail::atomic_store(address, 8, value);
}
UPSWEEP_SIM_INLINE void store_relaxed(std::uint32_t* address, std::uint32_t value) {
  detail::atomic_store(address, 4, value);
}

// Copies 4, 8 or 16 bytes, aligned to their number, which no thread may use until the calling thread waits.
void copy_async(void* shared, const void* global, std::size_t bytes);
void wait_for_copies();

}  // namespace upsweep::sim

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
UPSWEEP_SIM_INLINE void __syncthreads() {
  upsweep::sim::detail::sync_block(upsweep::sim::detail::barrier::plain, false);
}
UPSWEEP_SIM_INLINE int __syncthreads_count(int p) {
  return upsweep::sim::detail::sync_block(upsweep::sim::detail::barrier::count, p != 0);
}
UPSWEEP_SIM_INLINE int __syncthreads_and(int p) {
  return upsweep::sim::detail::sync_block(upsweep::sim::detail::barrier::all, p != 0);
}
UPSWEEP_SIM_INLINE int __syncthreads_or(int p) {
  return upsweep::sim::detail::sync_block(upsweep::sim::detail::barrier::any, p != 0);
}

UPSWEEP_SIM_INLINE void __threadfence_block() {
  upsweep::sim::detail::fence(upsweep::sim::detail::scope::block);
}
UPSWEEP_SIM_INLINE void __threadfence() { upsweep::sim::detail::fence(upsweep::sim::detail::scope::device); }
UPSWEEP_SIM_INLINE void __threadfence_system() { __threadfence(); }
// NOLINTEND(bugprone-reserved-identifier)
