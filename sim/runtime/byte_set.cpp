#include "runtime/byte_set.hpp"

#include <algorithm>

namespace upsweep::sim::detail {

void byte_set::add_words(std::uintptr_t first, std::size_t count, std::uint64_t mask) {
  if (mask == 0 || count == 0) return;
  // The last word may gain more bytes.
  if (!runs_.empty() && runs_.back().end > first) {
    mask |= runs_.back().mask;
    if (--runs_.back().end == runs_.back().first) runs_.pop_back();
  }
  if (!runs_.empty() && runs_.back().end == first && runs_.back().mask == mask) {
    runs_.back().end += count;
  } else {
    runs_.push_back({first, first + count, mask});
  }
}

void byte_set::add_range(const void* first, std::size_t bytes) {
  const auto start = reinterpret_cast<std::uintptr_t>(first);
  const std::size_t head = std::min<std::size_t>(bytes, -start % 64);
  const std::size_t tail = (bytes - head) % 64;
  add_words(start / 64, 1, bit_range(start % 64, head));
  add_words((start + head) / 64, (bytes - head) / 64, ~std::uint64_t{0});
  add_words((start + bytes) / 64, 1, bit_range(0, tail));
}

void byte_set::erase_words(std::uintptr_t first, std::uintptr_t end) {
  const auto from = [&](std::uintptr_t word) {
    return std::partition_point(runs_.begin(), runs_.end(),
                                [&](const run& next) { return next.first < word; });
  };
  runs_.erase(from(first), from(end));
}

const char* byte_set::first_in_common(const byte_set& other) const {
  if (runs_.empty() || other.runs_.empty() || runs_.back().end <= other.runs_[0].first) return nullptr;
  auto b = std::partition_point(other.runs_.begin(), other.runs_.end(),
                                [&](const run& theirs) { return theirs.end <= runs_[0].first; });
  for (auto a = runs_.begin(); a != runs_.end() && b != other.runs_.end(); ++(a->end < b->end ? a : b)) {
    const std::uintptr_t word = std::max(a->first, b->first);
    if (word >= std::min(a->end, b->end) || (a->mask & b->mask) == 0) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the set holds addresses.
    return reinterpret_cast<const char*>(word * 64 + __builtin_ctzll(a->mask & b->mask));
  }
  return nullptr;
}

}  // namespace upsweep::sim::detail
