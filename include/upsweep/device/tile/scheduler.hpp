// Which tile a block takes, and what it has to do there.
#pragma once

#include <upsweep/device/look_back/tree.hpp>
#include <upsweep/device/tile/layout.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Tiles wait for those with lower numbers, so those must have started. With no `ticket` to draw from, that
// rests on blocks starting in the order of their indices.
struct tile_scheduler {
  struct storage {
    std::uint32_t drawn;
  };

  std::uint32_t* ticket;

  // Called once by the whole block.
  UPSWEEP_DEVICE int next_tile(storage& shared) const {
    if (ticket == nullptr) return static_cast<int>(blockIdx.x);
    if (threadIdx.x == 0) shared.drawn = backend::count_up_to(ticket, gridDim.x - 1);
    backend::sync_block();
    return static_cast<int>(shared.drawn);
  }
};

// Rows cut into tiles, which are numbered row by row.
template <class Layout>
struct tiled_rows {
  Layout layout;
  int tiles_per_row;
  int prefetch_items;
};

template <class TileShape, bool Reversed>
struct scheduled_tile : tile_place {
  unsigned first_state;  // of the row
  int last_index;        // likewise
  int count;
  look_back_plan<TileShape::radix_bits> plan;
  warp_tile_place<TileShape, Reversed> warp_tile;  // the calling warp's

  // Unless `all_write`, only the last tile of a row needs its prefix.
  template <class Layout>
  UPSWEEP_DEVICE scheduled_tile(const tiled_rows<Layout>& rows, int number, int warp, int pass,
                                bool all_write)
      : tile_place(rows.layout.locate(number, rows.tiles_per_row, Reversed)),
        first_state(number - index),
        last_index(static_cast<int>(tiles_in_row<TileShape>(row_length)) - 1),
        count(items_in_tile<TileShape>(*this)),
        plan(pass, index, last_index, count == TileShape::size, is_last() || all_write),
        warp_tile(warp_tile_of<TileShape, Reversed>(*this, warp, rows.prefetch_items)) {}

  UPSWEEP_DEVICE bool is_last() const { return index == last_index; }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
