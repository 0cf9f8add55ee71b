#include <algorithm>
#include <numeric>

#include "ptx/draft.hpp"

namespace upsweep::sim::ptx {
namespace {

using flow = draft_instruction::flow;

struct basic_block {
  std::size_t first = 0;
  std::size_t end = 0;
  int label = -1;
  std::vector<int> next;  // where it falls through to comes last
  std::vector<int> previous;
  int rank = -1;           // in reverse postorder
  std::vector<int> loops;  // the ranks of their heads, outermost first
};

bool falls_through(flow then) { return then != flow::jumps && then != flow::ends; }

std::vector<basic_block> cut_into_blocks(draft& function) {
  const auto& all = function.instructions;
  std::vector<basic_block> blocks;
  std::vector<int> block_at(function.labels);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool is_label = all[i].then == flow::label;
    if (i == 0 || is_label || all[i - 1].then > flow::label)
      blocks.push_back({.first = i, .label = is_label ? static_cast<int>(all[i].number) : function.labels++});
    if (is_label) block_at[all[i].number] = static_cast<int>(blocks.size() - 1);
    blocks.back().end = i + 1;
  }
  for (int b = 0; b < std::ssize(blocks); ++b) {
    const draft_instruction& last = all[blocks[b].end - 1];
    if (last.then == flow::may_jump || last.then == flow::jumps)
      blocks[b].next.push_back(block_at[last.number]);
    if (falls_through(last.then)) blocks[b].next.push_back(b + 1);
    for (const int next : blocks[b].next) blocks[next].previous.push_back(b);
  }
  return blocks;
}

std::vector<int> reverse_postorder(std::vector<basic_block>& blocks) {
  std::vector<int> order;
  std::vector<std::pair<int, std::size_t>> path{{0, 0}};
  blocks[0].rank = 0;
  while (!path.empty()) {
    auto& [at, taken] = path.back();
    if (taken == blocks[at].next.size()) {
      order.push_back(at);
      path.pop_back();
    } else if (const int next = blocks[at].next[taken++]; blocks[next].rank < 0) {
      blocks[next].rank = 0;
      path.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order);
  for (int i = 0; i < std::ssize(order); ++i) blocks[order[i]].rank = i;
  return order;
}

// A loop holds the later blocks that lead back to its head.
void mark_loop(std::vector<basic_block>& blocks, int head) {
  const int rank = blocks[head].rank;
  for (std::vector<int> open = blocks[head].previous; !open.empty();) {
    basic_block& member = blocks[open.back()];
    open.pop_back();
    if (member.rank < rank || (!member.loops.empty() && member.loops.back() == rank)) continue;
    member.loops.push_back(rank);
    if (member.rank > rank) open.insert(open.end(), member.previous.begin(), member.previous.end());
  }
}

}  // namespace

void order_blocks(draft& function) {
  std::vector<basic_block> blocks = cut_into_blocks(function);
  std::vector<int> order = reverse_postorder(blocks);
  for (const int head : order) mark_loop(blocks, head);
  for (basic_block& each : blocks) each.loops.push_back(each.rank);
  std::ranges::sort(order, [&](int a, int b) { return blocks[a].loops < blocks[b].loops; });

  std::vector<draft_instruction> ordered;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const basic_block& each = blocks[order[i]];
    const int follower = i + 1 < order.size() ? order[i + 1] : -1;
    const auto* lines = function.instructions[each.end - 1].lines;
    const flow then = function.instructions[each.end - 1].then;
    ordered.push_back({.number = each.label, .then = flow::label});
    // A plain jump is dropped here, and put back if it is still needed.
    for (std::size_t k = each.first; k < each.end - (then == flow::jumps); ++k) {
      if (function.instructions[k].then != flow::label)
        ordered.push_back(std::move(function.instructions[k]));
    }
    if (then != flow::ends && each.next.back() != follower)
      ordered.push_back(
          {.run = jump, .number = blocks[each.next.back()].label, .then = flow::jumps, .lines = lines});
  }
  function.instructions = std::move(ordered);
}

}  // namespace upsweep::sim::ptx
