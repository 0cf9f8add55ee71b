// A function between lowering and layout: its instructions have virtual registers, and jump to labels.
#pragma once

#include "ptx/code.hpp"

namespace upsweep::sim::ptx {

inline u64 round_up(u64 bytes, u64 alignment) { return (bytes + alignment - 1) / alignment * alignment; }

// A virtual register, or a constant.
struct value {
  u32 number = 0;  // for a constant, its offset in the pool
  u8 bytes = 4;
  bool is_constant = false;
};

struct draft_instruction {
  enum class flow : u8 { goes_on, label, may_jump, jumps, ends };

  handler run = nullptr;
  std::vector<value> results;
  std::vector<value> arguments;
  s64 number = 0;  // for a label or a jump, the label
  const void* detail = nullptr;
  flow then = flow::goes_on;
  bool is_move = false;
  bool is_pure = false;  // its one result could go to any register
  const std::vector<source_line>* lines = nullptr;
};

struct draft {
  std::vector<draft_instruction> instructions;  // the last ends the function
  std::vector<u8> register_bytes;
  int labels = 0;
};

// Puts the blocks in an order in which lanes that part meet again if those furthest behind run first: no
// block before one that leads to it, except around a loop, and each loop in one piece. Drops what nothing
// reaches.
void order_blocks(draft& function);
// Gives registers their slots, sharing them where their lives do not overlap, so that a warp's stay in cache.
void assemble(draft function, u32 zero_constant, function_code& code);

// The handlers that layout adds. For a jump, `number` becomes the distance.
const instruction* jump(const instruction& in, context& c);
handler move_of(int bytes);

}  // namespace upsweep::sim::ptx
