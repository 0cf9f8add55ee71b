// The column of a batched tile that a thread belongs to, and where its items lie.
#pragma once

#include <upsweep/device/scan/batched_layout.hpp>
#include <upsweep/device/tile/access.hpp>
#include <upsweep/warp/lanes.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// A reversed scan sees the whole array flipped.
template <class TileShape, bool Reversed, bool AreRows>
class batched_column {
 public:
  int rank;   // the thread's, among the column's
  int index;  // the column's, in the batched tile
  int down;   // the batched tile's, along its lines
  int rows;   // of each slab
  int slabs;  // in which the column exists, and 0 for a thread left over

  UPSWEEP_DEVICE batched_column(const batched_layout& layout, unsigned tile) : layout_(layout), tile_(tile) {
    const int thread = static_cast<int>(threadIdx.x);
    rank = AreRows ? thread : layout.width.divide(thread);
    index = thread - rank * width();
    const unsigned across = AreRows ? 1 : static_cast<unsigned>(layout.tiles_across);
    const unsigned along = AreRows ? 1 : static_cast<unsigned>(layout.tiles_down);
    down = static_cast<int>(tile / across % along);
    outer_ = std::int64_t{tile / across / along} * (lie_across() ? 1 : layout.slabs);
    column_ = std::int64_t{tile % across} * width() * (lie_across() ? layout.slabs : 1) + index;

    const std::int64_t first_row = std::int64_t{down} * layout.rows.value;
    rows = static_cast<int>(smaller<std::int64_t>(layout.length - first_row, layout.rows.value));
    first_ = (outer_ * layout.length + first_row) * inner() + column_;
    const int columns_left =
        static_cast<int>(clamp<std::int64_t>(inner() - column_, 0, layout.slabs * width()));
    slabs = lie_across() ? layout.width.divide(columns_left + width() - 1)
                         : static_cast<int>(smaller<std::int64_t>(layout.outer - outer_, layout.slabs));
    slabs_of_tile_ = slabs;
    if (rank >= stride() || columns_left == 0) slabs = 0;
  }

  UPSWEEP_DEVICE int width() const { return AreRows ? 1 : static_cast<int>(layout_.width.value); }
  UPSWEEP_DEVICE int stride() const { return static_cast<int>(layout_.stride.value); }

  UPSWEEP_DEVICE std::int64_t line(int slab) const {
    const std::int64_t forwards = outer_ * inner() + column_ + slab * (lie_across() ? width() : inner());
    return Reversed ? layout_.outer * inner() - 1 - forwards : forwards;
  }

  // Calls move(slot, position) for the thread's share of the batched tile. Neighbouring threads get
  // neighbouring items.
  template <class Move>
  UPSWEEP_DEVICE void for_each_item(const Move& move) const {
    if (AreRows || width() == inner()) return for_each_contiguous(move);
    const int first_slab = layout_.chunks.divide(rank);
    const int first_row = (rank - first_slab * static_cast<int>(layout_.chunks.value)) * TileShape::chunk;
    const int count = smaller(rows - first_row, int{TileShape::chunk});
    const std::int64_t slab_step = sign * (lie_across() ? width() : layout_.length * inner());
    std::int64_t start = flip(first_ + first_row * inner()) + first_slab * slab_step;
    int slot = rank * layout_.pitch * width() + index;
    UPSWEEP_KEEP_ROLLED
    for (int slab = first_slab; slab < slabs; slab += stride(), start += stride() * slab_step) {
      std::int64_t position = start;
      UPSWEEP_UNROLL_BY_8
      for (int k = 0; k < count; ++k, position += sign * inner()) move(slot + k * width(), position);
      slot += stride() * layout_.pitch * width();
    }
  }

  // The same share as one sequence. Calls use(count, position(k), slot(k)).
  template <class Use>
  UPSWEEP_DEVICE void with_share(const Use& use) const {
    const bool is_contiguous = AreRows || width() == inner();
    const contiguous_share all = share_of_contiguous();
    const int first_slab = layout_.chunks.divide(rank);
    const int first_row = (rank - first_slab * static_cast<int>(layout_.chunks.value)) * TileShape::chunk;
    const int own_slabs = layout_.stride.divide(larger(slabs - first_slab, 0) + stride() - 1);
    const int count = is_contiguous ? all.count : own_slabs * clamp(rows - first_row, 0, TileShape::chunk);

    // Item k is `row` rows on, and crosses into a later slab after each slab's rows.
    const int slab_rows = static_cast<int>(layout_.rows.value);
    const std::int64_t slab_step = lie_across() ? width() : layout_.length * inner();
    const std::int64_t start = first_ + (is_contiguous ? 0 : first_row * inner() + first_slab * slab_step);
    const std::int64_t jump = is_contiguous ? 0 : stride() * slab_step - slab_rows * inner();
    const int holes = is_contiguous ? all.holes : stride() * layout_.pitch - slab_rows;
    const int first_slot = index + (is_contiguous ? 0 : rank * layout_.pitch * width());
    const auto row = [&](int k) { return is_contiguous ? rank + k * all.step : k; };
    use(
        count, [&](int k) { return flip(start + row(k) * inner() + layout_.rows.divide(row(k)) * jump); },
        [&](int k) {
          const int spread = row(k) + layout_.rows.divide(row(k)) * holes;
          return (spread + (spread >> all.gap_bits)) * width() + first_slot;
        });
  }

  // Batched tiles pass through memory at `size` items each, on average.
  template <class In>
  UPSWEEP_DEVICE void prefetch(const In& in, int tiles_ahead, double size) const {
    const auto first = static_cast<std::int64_t>(static_cast<double>(tile_ + tiles_ahead) * size);
    const int count = static_cast<int>(size) + 8;
    if (first + count <= layout_.outer * layout_.length * inner())
      prefetch_items(in, flip(first + (Reversed ? count - 1 : 0)), count);
  }

  // A tile has a state for each column. This is the same column's in another tile of its lines.
  UPSWEEP_DEVICE std::uint64_t state_at(unsigned tile_down) const {
    const unsigned tile = tile_ + (tile_down - down) * static_cast<unsigned>(layout_.tiles_across);
    return std::uint64_t{tile} * layout_.width.value + static_cast<unsigned>(index);
  }

 private:
  static constexpr int sign = Reversed ? -1 : 1;

  // Where the batched tile is contiguous in memory, the threads walk it together, whoever scans what.
  struct contiguous_share {
    int count;
    int step;   // in rows
    int holes;  // after each slab
    int gap_bits;
  };

  UPSWEEP_DEVICE contiguous_share share_of_contiguous() const {
    const bool has_gaps = layout_.chunks.value > 1 && TileShape::pitch > TileShape::chunk;
    const int slab_rows = static_cast<int>(layout_.rows.value);
    const int holes = (layout_.chunks.value > 1 ? static_cast<int>(layout_.chunks.value) * TileShape::chunk
                                                : layout_.pitch) -
                      slab_rows;
    const int step = AreRows ? larger(int{TileShape::threads}, warp_width) : stride();
    const int left = (AreRows ? slabs_of_tile_ : slabs) * rows - rank + step - 1;
    return {AreRows ? left / step : layout_.stride.divide(larger(left, 0)), step, holes,
            has_gaps ? log2_up(TileShape::chunk) : 30};
  }

  template <class Move>
  UPSWEEP_DEVICE void for_each_contiguous(const Move& move) const {
    const auto [count, step, holes, gap_bits] = share_of_contiguous();
    std::int64_t position = flip(first_ + rank * width());
    UPSWEEP_UNROLL_BY_8
    for (int k = 0; k < count; ++k, position += sign * step * width()) {
      const int row = rank + k * step;
      const int spread = row + layout_.rows.divide(row) * holes;
      move((spread + (spread >> gap_bits)) * width() + index, position);
    }
  }

  UPSWEEP_DEVICE std::int64_t inner() const { return AreRows ? 1 : layout_.inner; }
  UPSWEEP_DEVICE bool lie_across() const { return !AreRows && layout_.slabs_lie_across; }

  UPSWEEP_DEVICE std::int64_t flip(std::int64_t position) const {
    return Reversed ? layout_.outer * layout_.length * inner() - 1 - position : position;
  }

  const batched_layout& layout_;
  unsigned tile_;
  int slabs_of_tile_;
  std::int64_t outer_;
  std::int64_t column_;
  std::int64_t first_;
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
