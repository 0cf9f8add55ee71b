#include <algorithm>
#include <limits>
#include <numeric>
#include <queue>

#include "ptx/draft.hpp"

namespace upsweep::sim::ptx {
namespace {

using flow = draft_instruction::flow;

// A register whose only value is a constant becomes that constant. Most arguments of a kernel are such.
void propagate_constants(draft& function) {
  std::vector<int> writes(function.register_bytes.size());
  for (const draft_instruction& in : function.instructions) {
    for (const value& result : in.results) ++writes[result.number];
  }
  std::vector<std::optional<value>> known(writes.size());
  std::vector<draft_instruction> kept;
  for (draft_instruction& in : function.instructions) {
    for (value& argument : in.arguments) {
      if (!argument.is_constant) argument = known[argument.number].value_or(argument);
    }
    if (in.is_move && in.arguments[0].is_constant && writes[in.results[0].number] == 1) {
      known[in.results[0].number] = in.arguments[0];
    } else {
      kept.push_back(std::move(in));
    }
  }
  // A loop may read a register above the place where it is set.
  for (draft_instruction& in : kept) {
    for (value& argument : in.arguments) {
      if (!argument.is_constant) argument = known[argument.number].value_or(argument);
    }
  }
  function.instructions = std::move(kept);
}

struct life {
  int first = std::numeric_limits<int>::max();
  int last = -1;
  bool is_read = false;
  bool is_read_unset = false;  // on some path from the function's start
  std::vector<int> entered;    // the blocks that read it before they write it
  std::vector<int> set_in;

  void cover(int place) {
    first = std::min(first, place);
    last = std::max(last, place);
  }
};

// A stretch of instructions that is entered only at its start, and left only at its end.
struct stretch {
  int first;
  int last;
  std::vector<int> previous;
};

std::vector<stretch> stretches_of(const draft& function) {
  const auto& all = function.instructions;
  std::vector<stretch> found;
  std::vector<int> stretch_at(function.labels);
  for (int i = 0; i < std::ssize(all); ++i) {
    if (i == 0 || all[i].then == flow::label || all[i - 1].then > flow::label) {
      const bool is_fallen_into = i > 0 && all[i - 1].then < flow::jumps;
      found.push_back({i, i, std::vector<int>(is_fallen_into, static_cast<int>(found.size()) - 1)});
    }
    if (all[i].then == flow::label) stretch_at[all[i].number] = static_cast<int>(found.size() - 1);
    found.back().last = i;
  }
  for (int s = 0; s < std::ssize(found); ++s) {
    const draft_instruction& last = all[found[s].last];
    if (last.then == flow::may_jump || last.then == flow::jumps)
      found[stretch_at[last.number]].previous.push_back(s);
  }
  return found;
}

std::vector<life> lives_of(const draft& function) {
  const std::vector<stretch> stretches = stretches_of(function);
  std::vector<life> lives(function.register_bytes.size());
  const auto ends_with = [](const std::vector<int>& list, int s) {
    return !list.empty() && list.back() == s;
  };
  for (int s = 0; s < std::ssize(stretches); ++s) {
    for (int i = stretches[s].first; i <= stretches[s].last; ++i) {
      for (const value& argument : function.instructions[i].arguments) {
        if (argument.is_constant) continue;
        life& read = lives[argument.number];
        read.cover(i);
        read.is_read = true;
        if (!ends_with(read.set_in, s) && !ends_with(read.entered, s)) read.entered.push_back(s);
      }
      for (const value& result : function.instructions[i].results) {
        lives[result.number].cover(i);
        if (!ends_with(lives[result.number].set_in, s)) lives[result.number].set_in.push_back(s);
      }
    }
  }
  // From each read, back along every path until a write.
  std::vector<const life*> visited(stretches.size());
  for (life& each : lives) {
    for (std::vector<int>& open = each.entered; !open.empty();) {
      const int s = open.back();
      open.pop_back();
      if (std::exchange(visited[s], &each) == &each) continue;
      each.cover(stretches[s].first);
      each.is_read_unset |= s == 0;
      for (const int before : stretches[s].previous) {
        each.cover(stretches[before].last);
        if (!std::ranges::binary_search(each.set_in, before)) open.push_back(before);
      }
    }
  }
  return lives;
}

// Narrow and wide registers never share a slot, since their lanes lie at different places.
std::vector<slot> place_registers(const draft& function, const std::vector<life>& lives,
                                  function_code& code) {
  std::vector<u32> order(lives.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](u32 number) { return lives[number].first; });
  std::vector<slot> slots(lives.size());
  std::array<std::vector<slot>, 2> spare;
  std::priority_queue<std::pair<int, u32>, std::vector<std::pair<int, u32>>, std::greater<>> in_use;
  for (const u32 number : order) {
    if (lives[number].last < 0) break;
    for (; !in_use.empty() && in_use.top().first < lives[number].first; in_use.pop())
      spare[function.register_bytes[in_use.top().second] / 8].push_back(slots[in_use.top().second]);
    const int bytes = function.register_bytes[number];
    std::vector<slot>& fitting = spare[bytes / 8];
    if (fitting.empty()) {
      fitting.push_back(static_cast<slot>(code.frame_bytes));
      if (bytes == 8) code.wide_offsets.push_back(fitting.back());
      code.frame_bytes += narrow_bytes * bytes / 4;
    }
    slots[number] = fitting.back();
    fitting.pop_back();
    in_use.emplace(lives[number].last, number);
  }
  return slots;
}

}  // namespace

void assemble(draft function, u32 zero_constant, function_code& code) {
  propagate_constants(function);
  const std::vector<life> lives = lives_of(function);
  const std::vector<slot> slots = place_registers(function, lives, code);

  // What an earlier block left in a register must not show, or two runs of a launch would differ.
  std::vector<draft_instruction> all;
  for (u32 number = 0; number < lives.size(); ++number) {
    const u8 bytes = function.register_bytes[number];
    if (lives[number].is_read_unset)
      all.push_back({.run = move_of(bytes),
                     .results = {{number, bytes}},
                     .arguments = {{zero_constant, bytes, true}},
                     .lines = function.instructions.back().lines});
  }
  std::ranges::move(function.instructions, std::back_inserter(all));

  std::vector<s64> place_of_label(function.labels);
  s64 count = 0;
  std::size_t operands = 0;
  for (const draft_instruction& in : all) {
    if (in.then == flow::label) place_of_label[in.number] = count;
    count += in.then != flow::label;
    operands += in.results.size() + in.arguments.size();
  }
  code.operands.reserve(operands);
  for (const draft_instruction& in : all) {
    if (in.then == flow::label) continue;
    const bool jumps = in.then == flow::may_jump || in.then == flow::jumps;
    instruction made{in.run,
                     code.operands.data() + code.operands.size(),
                     jumps ? place_of_label[in.number] - std::ssize(code.instructions) : in.number,
                     in.detail,
                     in.lines,
                     0};
    for (std::size_t i = 0; i < in.results.size(); ++i) {
      code.operands.push_back(slots[in.results[i].number]);
      made.unread |= u32{!lives[in.results[i].number].is_read} << i % 32;
    }
    for (const value& argument : in.arguments)
      code.operands.push_back(argument.is_constant ? static_cast<slot>(argument.number | 1U << 31)
                                                   : slots[argument.number]);
    code.instructions.push_back(made);
  }
}

}  // namespace upsweep::sim::ptx
