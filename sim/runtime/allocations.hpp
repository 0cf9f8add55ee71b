// The memory that kernels may use: where each allocation lies, and which of its bytes have been written.
#pragma once

#include <upsweep_sim/runtime_types.hpp>

#include <cstdint>
#include <vector>

namespace upsweep::sim::detail {

// What each aligned word holds before it is written: far from zero as any type, and unlike real data.
inline constexpr std::uint32_t dirty_word = 0xdba5c39e;

inline char dirty_byte_at(const char* address) {
  return static_cast<char>(dirty_word >> reinterpret_cast<std::uintptr_t>(address) % 4 * 8);
}
void make_dirty(char* start, std::size_t bytes);

struct allocation {
  char* start = nullptr;
  std::size_t bytes = 0;
  cudaMemoryType type{};
  // One flag for each byte; null for registered host memory, which counts as written.
  std::uint8_t* written = nullptr;
  int device = 0;
  bool freed = false;

  // The devices are not peers.
  [[nodiscard]] bool is_reached_by(int user) const { return type != cudaMemoryTypeDevice || user == device; }

  [[nodiscard]] bool holds(const void* first, std::size_t count) const {
    const auto offset = static_cast<std::size_t>(static_cast<const char*>(first) - start);
    return !freed && offset <= bytes && count <= bytes - offset;
  }
};

// Null if there is no room.
char* allocate(std::size_t bytes, cudaMemoryType type, int device);
void register_host_memory(void* start, std::size_t bytes);
// False unless a live allocation starts here.
bool release(void* start);
std::size_t bytes_in_use();

// The allocation, live or lately freed, that holds this address or has it in the unused margin around it.
const allocation* allocation_near(const void* address);
// The live allocations that overlap a range.
std::vector<const allocation*> allocations_within(const char* start, std::size_t bytes);

}  // namespace upsweep::sim::detail
