// Where a view's items lie, by their positions in row-major order.
#pragma once

#include "../view.hpp"
#include "types.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

// Divides numbers below 2^31 in one multiplication.
struct fast_divisor {
  static constexpr index limit = index{1} << 31;

  std::uint32_t magic;
  int shift;

  static fast_divisor of(index divisor) {
    int shift = 0;
    while (index{1} << shift < divisor) ++shift;
    return {static_cast<std::uint32_t>((((std::uint64_t{1} << shift) - divisor) << 32) / divisor + 1), shift};
  }

  UPSWEEP_INLINE std::uint32_t divide(std::uint32_t x) const {
    return (static_cast<std::uint32_t>(std::uint64_t{x} * magic >> 32) + x) >> shift;
  }
};

// With several axes, an offset is `position * step`, and a jump for each time that an inner axis has run out.
// That is reckoned in 32 bits from the lowest item, and may wrap on the way.
class item_walk {
 public:
  static constexpr int most_axes = 8;

  static bool can_walk(const view& x) {
    const int axes = x.merged().axes.count();
    const auto [low, high] = x.reach();
    return axes == 1 || (axes <= most_axes && x.size() <= fast_divisor::limit &&
                         (high - low) / x.item_bytes() <= 2 * fast_divisor::limit);
  }

  item_walk() = default;
  explicit item_walk(const view& given) : bytes_(given.item_bytes()) {
    const view x = given.merged();
    levels_ = x.axes.count() - 1;
    step_ = x.axes.last().stride;
    step_bytes_ = step_ * bytes_;
    const index lowest =
        levels_ == 0 ? 0 : (x.reach().first - reinterpret_cast<std::intptr_t>(x.data)) / bytes_;
    data_ = x.address(lowest);
    first_ = static_cast<std::uint32_t>(-lowest);
    for (int level = 0; level < levels_; ++level) {
      const int inner = levels_ - level;
      outer_[level] = {
          fast_divisor::of(x.size_of_axes(inner, levels_ + 1)),
          static_cast<std::uint32_t>(x.axes[inner - 1].stride - x.axes[inner].size * x.axes[inner].stride)};
    }
  }

  UPSWEEP_INLINE int item_bytes() const { return bytes_; }
  // From an item to its neighbour along the last axis.
  UPSWEEP_INLINE index step() const { return step_; }

  UPSWEEP_INLINE bool steps_evenly(index first, index last) const {
    return levels_ == 0 || outer_[0].period.divide(static_cast<std::uint32_t>(first)) ==
                               outer_[0].period.divide(static_cast<std::uint32_t>(last));
  }

  // Of items position(0) to position(Count - 1).
  UPSWEEP_EITHER_SIDE
  template <int Count, class Position>
  UPSWEEP_INLINE items<char*, Count> addresses(const Position& position) const {
    items<char*, Count> at;
    if (levels_ == 0) {
      UPSWEEP_UNROLL
      for (int k = 0; k < Count; ++k) at[k] = data_ + position(k) * step_bytes_;
      return at;
    }
    items<std::uint32_t, Count> positions;
    items<std::uint32_t, Count> offsets;
    UPSWEEP_UNROLL
    for (int k = 0; k < Count; ++k) {
      positions[k] = static_cast<std::uint32_t>(position(k));
      offsets[k] = first_ + positions[k] * static_cast<std::uint32_t>(step_);
    }
    UPSWEEP_KEEP_ROLLED
    for (int level = 0; level < levels_; ++level) {
      const outer_axis axis = outer_[level];
      UPSWEEP_UNROLL
      for (int k = 0; k < Count; ++k) offsets[k] += axis.period.divide(positions[k]) * axis.jump;
    }
    UPSWEEP_UNROLL
    for (int k = 0; k < Count; ++k)
      at[k] = data_ + std::uint64_t{offsets[k]} * static_cast<std::uint32_t>(bytes_);
    return at;
  }

  UPSWEEP_INLINE char* address(index i) const {
    return addresses<1>([i](int /*k*/) { return i; })[0];
  }

 private:
  struct outer_axis {
    fast_divisor period;
    std::uint32_t jump;
  };

  char* data_;
  index step_;
  index step_bytes_;
  int bytes_;
  int levels_;
  std::uint32_t first_;
  outer_axis outer_[most_axes - 1]{};
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
