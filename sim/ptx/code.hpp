// A kernel as the interpreter runs it. Each instruction acts on the 32 lanes of a warp at once.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "check/variables.hpp"
#include "host/launch.hpp"
#include "ptx/syntax.hpp"
#include "runtime/executable.hpp"

namespace upsweep::sim::ptx {

// NOLINTNEXTLINE(google-build-using-namespace): this route is a part of the simulator.
using namespace detail;

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

inline constexpr int warp_lanes = 32;
// A register holds 4 or 8 bytes for each lane. A predicate is all ones or all zeros, and above a narrower
// value lies anything.
inline constexpr std::size_t narrow_bytes = std::size_t{4} * warp_lanes;

struct alignas(64) narrow_register {
  std::array<u32, warp_lanes> lanes;
};

// The offset of a register in its frame. With the top bit, that of a constant in the kernel's pool.
using slot = s32;

struct context;
struct instruction;
// Returns the instruction to run next.
using handler = const instruction* (*)(const instruction&, context&);

struct instruction {
  handler run;
  const slot* operands;  // results first
  s64 number;            // an offset, a count or a distance to jump, as the handler likes
  const void* detail;    // the same
  const std::vector<source_line>* lines;
  u32 unread;              // a bit for each result that nothing reads
  mutable u32 region = 0;  // which memory it used last

  template <class T>
  [[nodiscard]] const T& detail_as() const {
    return *static_cast<const T*>(detail);
  }
};

// Some bytes of a thread's local memory, from the start of a function's part.
struct local_place {
  u32 offset;
  u32 bytes;
};

struct function_code {
  std::vector<instruction> instructions;
  std::vector<slot> operands;
  std::size_t frame_bytes = 0;
  std::vector<u32> wide_offsets;  // which registers have 8 bytes
  u32 local_bytes = 0;
  std::vector<local_place> results;
  std::vector<local_place> parameters;
};

// The sizes that special registers give, which follow the arguments among a launch's constants.
struct launch_sizes {
  dim3 block, grid, cluster, clusters;
  u32 cluster_blocks, is_clustered, dynamic_shared_bytes, shared_bytes;
  u32 workspace_low, workspace_high;
};

// A constant that each launch fills in.
struct launch_constant {
  u32 pool_offset;
  u32 source_offset;
  type of;
  bool is_a_size;
};

// In a block's shared memory, variables lie this far apart. What `extern __shared__` names comes first.
inline constexpr u32 shared_gap = 2048;

struct kernel_code {
  const function_code* entry = nullptr;
  std::unordered_map<const function*, function_code> functions;
  std::vector<narrow_register> constants;
  std::vector<launch_constant> launch_constants;
  std::vector<local_place> parameters;
  u32 parameter_bytes = 0;
  bool makes_calls = false;
  variable_list shared_variables;
  u32 shared_window_bytes = 0;
  kernel_needs needs;
  std::string symbol;

  // What instructions point to.
  std::deque<std::vector<source_line>> lines;
  std::vector<std::shared_ptr<const void>> details;
};

// Where shared, local and parameter addresses lie among generic ones. Linux maps nothing there.
inline constexpr u64 shared_window = u64{0x1000} << 32;
inline constexpr u64 local_window = u64{0x1001} << 32;
inline constexpr u64 parameter_window = u64{0x1002} << 32;
// A shared address names another block of the cluster with its rank plus one, from this bit up.
inline constexpr int cluster_shift = 24;

}  // namespace upsweep::sim::ptx
