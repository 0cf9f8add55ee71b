#include "source/stacks.hpp"

#include <sys/mman.h>

#include <vector>

#include "runtime/fail.hpp"
#include "runtime/pages.hpp"

namespace upsweep::sim::detail {
namespace {

constexpr std::size_t guard_bytes = std::size_t{64} << 10;
constexpr std::size_t stride = guard_bytes + stack_bytes + guard_bytes;
constexpr std::size_t stacks_per_mapping = 64;
// Each guard costs two of the 65,530 mappings that Linux allows a process.
constexpr std::size_t most_guards = 16384;

std::vector<char*>& spare_stacks() {
  static auto& spare = *new std::vector<char*>;
  return spare;
}

void add_stacks() {
  static std::size_t made = 0;
  char* mapping = map_pages(stacks_per_mapping * stride);
  if (!mapping) fail(program_failed, "no memory is left for the stacks of the resident threads");
  for (std::size_t i = 0; i < stacks_per_mapping; ++i, ++made) {
    char* low = mapping + i * stride;
    if (made < most_guards) mprotect(low, guard_bytes, PROT_NONE);
    // Staggered tops keep the stacks out of each other's cache sets.
    spare_stacks().push_back(low + stride - made * 17 * 64 % guard_bytes);
  }
}

}  // namespace

char* take_stack() {
  auto& spare = spare_stacks();
  if (spare.empty()) add_stacks();
  char* top = spare.back();
  spare.pop_back();
  return top;
}

void give_back_stack(char* top) { spare_stacks().push_back(top); }

}  // namespace upsweep::sim::detail
