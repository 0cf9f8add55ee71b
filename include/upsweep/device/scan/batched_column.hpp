// The column of a batched tile that a thread belongs to: where its items lie, and the promised order along
// it.
#pragma once

#include <upsweep/device/look_back/tree.hpp>
#include <upsweep/device/scan/batched_layout.hpp>
#include <upsweep/device/tile/access.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// The tree over the totals of a line's chunks, which lie `spacing` apart in shared memory.
template <class T>
struct chunk_tree {
  as_words<T>* totals;
  int spacing;
  int index;

  UPSWEEP_DEVICE T subtree_ending_at(int chunk) const { return from_bytes<T>(totals[chunk * spacing]); }

  template <class Op>
  UPSWEEP_DEVICE void up_sweep(T total, bool is_full, int chunks, const Op& op) const {
    totals[index * spacing] = to_words(total);
    backend::sync_block();
    UPSWEEP_KEEP_ROLLED
    for (int span = 1; 2 * span <= chunks; span *= 2) {
      if (is_full && ((index + 1) & (2 * span - 1)) == 0) {
        total = op(subtree_ending_at(index - span), total);
        totals[index * spacing] = to_words(total);
      }
      backend::sync_block();
    }
  }

  // The result after the first `chunks`.
  template <bool Certain, class Op>
  UPSWEEP_DEVICE prefix<T, Certain> fold(prefix<T, Certain> result, int chunks, const Op& op) const {
    UPSWEEP_KEEP_ROLLED
    for (int done = 0; done < chunks;) {
      done += 1 << highest_one(chunks - done);
      result.append(op, subtree_ending_at(done - 1));
    }
    return result;
  }
};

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
    UPSWEEP_KEEP_ROLLED
    for (int step = 0; first_slab + step < slabs; step += stride()) {
      const int slot = (rank + step) * layout_.pitch * width() + index;
      std::int64_t position = flip(first_ + first_row * inner() +
                                   (first_slab + step) * (lie_across() ? width() : layout_.length * inner()));
      UPSWEEP_UNROLL_BY_8
      for (int k = 0; k < count; ++k, position += sign * inner()) move(slot + k * width(), position);
    }
  }

  // Batched tiles pass through memory at `size` items each, on average.
  template <class In>
  UPSWEEP_DEVICE void prefetch(const In& in, int tiles_ahead, double size) const {
    const auto first = static_cast<std::int64_t>(static_cast<double>(tile_ + tiles_ahead) * size);
    const int count = static_cast<int>(size) + 8;
    if (first + count <= layout_.outer * layout_.length * inner())
      prefetch_items(in, flip(first + (Reversed ? count - 1 : 0)), count);
  }

  // Called by the whole block. The column's threads share out the levels, and each gets the bounds.
  template <int RadixBits, class T, bool Certain, class Op>
  UPSWEEP_DEVICE bounds<T, Certain> look_back(const tile_states& states,
                                              const look_back_plan<RadixBits>& plan,
                                              const chunk_tree<T>& tree, const prefix<T, Certain>& start,
                                              const Op& op) const {
    __shared__ as_words<T> subtrees[TileShape::widest][look_back_plan<RadixBits>::most_subtrees];
    const int chunks = static_cast<int>(layout_.chunks.value);
    const bool takes_part = slabs > 0 && rank < chunks;
    const auto state_of = [&](unsigned tile_down) {
      return (tile_ + (std::int64_t{tile_down} - down) * layout_.tiles_across) * width() + index;
    };
    if (takes_part) {
      plan.climb(
          rank, chunks, tree.subtree_ending_at(chunks - 1),
          [&](int level, const T& own) {
            return gather_alone(states, state_of, plan, level, own, subtrees[index], op);
          },
          [&](const T& own) { states.publish(state_of(down), own); });
    }
    if (!plan.looks_back) return {start, blank<T>()};
    backend::sync_block();
    if (takes_part && rank == 0) {
      const auto ends = plan.fold([&](int b) { return from_bytes<T>(subtrees[index][b]); }, start, op);
      subtrees[index][0] = to_words(ends.before.value);
      subtrees[index][1] = to_words(ends.after);
    }
    backend::sync_block();
    if (!takes_part) return {start, blank<T>()};
    return {{from_bytes<T>(subtrees[index][0]), Certain || down > 0}, from_bytes<T>(subtrees[index][1])};
  }

 private:
  static constexpr int sign = Reversed ? -1 : 1;

  // Where the batched tile is contiguous in memory, the threads walk it together, whoever scans what.
  template <class Move>
  UPSWEEP_DEVICE void for_each_contiguous(const Move& move) const {
    const bool has_gaps = layout_.chunks.value > 1 && TileShape::pitch > TileShape::chunk;
    const int slab_rows = static_cast<int>(layout_.rows.value);
    const int holes = (layout_.chunks.value > 1 ? static_cast<int>(layout_.chunks.value) * TileShape::chunk
                                                : layout_.pitch) -
                      slab_rows;
    const int gap_bits = has_gaps ? log2_up(TileShape::chunk) : 30;
    const int step = AreRows ? larger(int{TileShape::threads}, warp_width) : stride();
    const int left = (AreRows ? slabs_of_tile_ : slabs) * rows - rank + step - 1;
    const int count = AreRows ? left / step : layout_.stride.divide(larger(left, 0));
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
