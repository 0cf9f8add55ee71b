// Turns the addresses that a kernel holds into the host's. None that it gives can crash the simulator.
#pragma once

#include "check/access.hpp"
#include "ptx/context.hpp"
#include "runtime/allocations.hpp"

namespace upsweep::sim::ptx {

enum class use : u8 { reads = 1, writes = 2, both = 3 };

struct located_one {
  char* at;
  bool is_private;  // local memory or a kernel's parameters, which no check follows
};

// An address near an allocation or a variable is passed, for the checks to judge. Any other stops the launch.
located_one locate_one(const instruction& in, const context& c, int lane, space in_space, u64 address,
                       std::size_t bytes, use how);

// Each lane's number times 1, 2, 4, 8 and 16.
template <class Word>
inline constexpr std::array<std::array<Word, warp_lanes>, 5> strides = [] {
  std::array<std::array<Word, warp_lanes>, 5> all{};
  for (int size = 0; size < 5; ++size) {
    for (int lane = 0; lane < warp_lanes; ++lane) all[size][lane] = static_cast<Word>(lane) << size;
  }
  return all;
}();

// What the lanes of one instruction access.
struct located {
  enum class pattern : u8 {
    uniform,     // all use `base`
    contiguous,  // all 32 follow each other from `base`
    indexed,     // each lies `offsets[lane]` from `base`; those that are not active repeat another
    scattered,  // only the active ones have `addresses`, which may lie in different memories or be misaligned
  };
  pattern is;
  char* base;
  allocation* within;  // null for shared or private memory, or if scattered
  u32 checked;         // the active lanes that do not use private memory
  alignas(64) u32 offsets[warp_lanes];
  char* addresses[warp_lanes];

  // Fills in `addresses`.
  void spell_out(std::size_t bytes);
};

// `base` is a register, and the instruction's number is added to it. `bytes` is a power of two.
void locate(const instruction& in, const context& c, space in_space, slot base, std::size_t bytes, use how,
            located& found);

inline u64 address_in(const context& c, space in_space, slot base, int lane) {
  return in_space == space::shared || in_space == space::local ? c.at<u32>(base)[lane]
                                                               : c.at<u64>(base)[lane];
}

// Checks a plain read or write by the lanes. A write is also made, from each lane's bytes in turn.
void check_read(const instruction& in, const context& c, located& found, std::size_t bytes,
                std::size_t element_bytes);
void check_and_write(const instruction& in, const context& c, located& found, std::size_t bytes,
                     bool is_aggregate, const char* values);

void begin_regions();
std::vector<allocation_use> used_allocations();

}  // namespace upsweep::sim::ptx
