// The memory that kernels may use: where each allocation lies, and which of its bytes have been written.
#pragma once

#include <upsweep_sim/runtime_types.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace upsweep::sim::detail {

// What each aligned word holds before it is written: far from zero as any type, and unlike real data.
inline constexpr std::uint32_t dirty_word = 0xdba5c39e;
// Unused, but mapped, on each side of an allocation.
inline constexpr std::size_t margin_bytes = std::size_t{1} << 20;

inline char dirty_byte_at(const char* address) {
  return static_cast<char>(dirty_word >> reinterpret_cast<std::uintptr_t>(address) % 4 * 8);
}
void make_dirty(char* start, std::size_t bytes);

struct allocation {
  char* start = nullptr;
  std::size_t bytes = 0;
  cudaMemoryType type{};
  // One bit for each byte. Null for registered host memory, which counts as written and has no margins.
  std::uint64_t* written = nullptr;
  int device = 0;
  bool freed = false;
  bool has_unchecked_writes = false;
  bool is_of_graph = false;  // it has the same address in every replay, so it is never given back
  // For a variable on the PTX route.
  std::string name{};
  bool is_constant = false;
  std::optional<std::size_t> known_hash{};  // of its bytes, until something writes them

  // The devices are not peers, but share one copy of each variable.
  [[nodiscard]] bool is_reached_by(int user) const {
    return type != cudaMemoryTypeDevice || user == device || !name.empty();
  }

  [[nodiscard]] bool holds(const void* first, std::size_t count) const {
    const auto offset = static_cast<std::size_t>(static_cast<const char*>(first) - start);
    return !freed && offset <= bytes && count <= bytes - offset;
  }

  [[nodiscard]] bool is_written(const char* byte) const {
    return !written || (written[(byte - start) / 64] >> (byte - start) % 64 & 1) != 0;
  }
};

// Null if there is no room.
allocation* allocate(std::size_t bytes, cudaMemoryType type, int device);
void register_host_memory(void* start, std::size_t bytes);
// False unless a live allocation starts here.
bool release(void* start);
std::size_t bytes_in_use();

// The allocation, live or lately freed, that holds this address or has it in a margin.
allocation* allocation_near(const void* address);
// The live allocations that overlap a range.
std::vector<allocation*> allocations_within(const char* start, std::size_t bytes);
std::vector<allocation*> live_allocations();

// These keep track of what is written. Either side may be the host's own memory.
void fill_memory(void* to, int byte, std::size_t bytes);
void copy_memory(void* to, const void* from, std::size_t bytes);
void mark_written(allocation& owner, std::size_t offset, std::size_t bytes);

}  // namespace upsweep::sim::detail
