// Which items a tile takes. Tiles are counted from the start of each row, so a row's tree is its own.
#pragma once

#include <upsweep/core/length.hpp>
#include <upsweep/device/tile/load.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

struct tile_place {
  std::int64_t row;
  std::int64_t row_start;
  std::int64_t row_length;
  int index;
  std::int64_t array_length;
};

// One row of `n` items.
struct flat_layout {
  std::int64_t n;

  std::int64_t rows() const { return 1; }
  std::int64_t longest_row() const { return n; }

  UPSWEEP_DEVICE tile_place locate(int tile, int /*tiles_per_row*/, bool /*reversed*/) const {
    return {0, 0, n, tile, n};
  }
};

// One row, whose length may be on the device. There are tiles for its capacity.
struct counted_layout {
  length n;

  std::int64_t rows() const { return 1; }
  std::int64_t longest_row() const { return n.capacity; }

  UPSWEEP_DEVICE tile_place locate(int tile, int tiles_per_row, bool reversed) const {
    return flat_layout{n.get()}.locate(tile, tiles_per_row, reversed);
  }
};

struct rows_layout {
  std::int64_t count;
  std::int64_t length;

  std::int64_t rows() const { return count; }
  std::int64_t longest_row() const { return length; }

  // Reversed rows are taken from the last, so that tiles pass through memory in one direction.
  UPSWEEP_DEVICE tile_place locate(unsigned tile, unsigned tiles_per_row, bool reversed) const {
    const std::int64_t row = reversed ? count - 1 - tile / tiles_per_row : tile / tiles_per_row;
    return {row, row * length, length, static_cast<int>(tile % tiles_per_row), count * length};
  }
};

// An empty row still has a tile, to write its total.
template <class TileShape>
UPSWEEP_INLINE std::int64_t tiles_in_row(std::int64_t length) {
  return larger<std::int64_t>(
      1, static_cast<std::int64_t>((static_cast<std::uint64_t>(length) + TileShape::size - 1) /
                                   TileShape::size));
}

template <class TileShape>
UPSWEEP_DEVICE int items_in_tile(const tile_place& tile) {
  // Tiles far past a length on the device get any count: they are idle.
  return static_cast<int>(
      smaller<std::int64_t>(tile.row_length - std::int64_t{tile.index} * TileShape::size, TileShape::size));
}

// One warp's share of a tile. It prefetches the warp tile `ahead` items on, if the array has one.
template <class TileShape, bool Reversed>
UPSWEEP_DEVICE warp_tile_place<TileShape, Reversed> warp_tile_of(const tile_place& tile, int warp,
                                                                 int ahead) {
  constexpr int size = warp_tile_place<TileShape, Reversed>::size;
  const std::int64_t skipped = std::int64_t{tile.index} * TileShape::size + std::int64_t{warp} * size;
  const std::int64_t origin = tile.row_start + (Reversed ? tile.row_length - skipped - size : skipped);
  const int step = Reversed ? -ahead : ahead;
  const bool is_inside = origin + step >= 0 && origin + step + size <= tile.array_length;
  const int rest = items_in_tile<TileShape>(tile) - warp * size;
  return {origin, clamp(rest, 0, size), rest >= size, skipped == 0, is_inside && rest > 0 ? step : 0};
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
