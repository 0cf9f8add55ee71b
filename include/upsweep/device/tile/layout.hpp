// The shape of a tile, and which items it takes. Tiles are counted from the start of each row, so a row's
// tree is its own.
#pragma once

#include <upsweep/block/block_team.hpp>
#include <upsweep/core/length.hpp>
#include <upsweep/device/tile/access.hpp>
#include <upsweep/device/tile/shared_tile.hpp>
#include <upsweep/tuning/fit.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// A thread's neighbouring items are its chunk. It has one packet of them in registers at a time.
template <int Threads, int Items, int PacketItems, tile_memory Memory, int Resident, int RadixBits,
          bool StoresInLines>
struct tile_shape {
  using team = block_team<Threads>;
  static constexpr int threads = Threads;
  static constexpr int warps = Threads / warp_width;
  static constexpr int items = Items;
  static constexpr int packet_items = PacketItems;
  static constexpr int packets = Items / PacketItems;
  static constexpr int size = Threads * Items;
  static constexpr bool uses_shared = Memory != tile_memory::registers;
  static constexpr bool is_swizzled = Memory == tile_memory::swizzled;
  static constexpr int resident = uses_shared ? Resident : 1;
  static constexpr int radix_bits = RadixBits;
  static constexpr bool stores_in_lines = StoresInLines;
};

template <class T, class TileShape>
using packet_of = items<T, TileShape::packet_items>;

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

// A warp tile, which is one warp's share of a tile. Index j counts in the order of the scan, and a place
// counts upwards in memory.
template <class TileShape, bool Reversed>
struct warp_tile_place {
  using shape = TileShape;
  static constexpr int size = warp_width * TileShape::items;
  static constexpr int packet_items = TileShape::packet_items;
  static constexpr bool is_reversed = Reversed;

  std::int64_t origin;  // the position of place 0, which may lie outside the array
  int count;
  bool is_full;  // kept apart, since ptxas 13.0 gets `count == size` wrong after the clamp that gives count
  bool opens_row;
  int ahead;  // the distance to a warp tile worth prefetching, or 0

  static UPSWEEP_DEVICE int place(int j) { return Reversed ? size - 1 - j : j; }
  UPSWEEP_DEVICE std::int64_t position(int j) const { return origin + place(j); }

  template <class In>
  UPSWEEP_DEVICE void prefetch(const In& in) const {
    if (ahead != 0 && full_warp{}.rank() == 0) prefetch_items(in, origin + ahead, size);
  }

  // The index of the first item of one of the calling lane's packets, and how many real items follow.
  static UPSWEEP_DEVICE int packet_start(int packet) {
    return full_warp{}.rank() * TileShape::items + packet * TileShape::packet_items;
  }
  UPSWEEP_DEVICE std::int64_t position(int packet, int k) const { return position(packet_start(packet) + k); }
  UPSWEEP_DEVICE int items_from(int packet) const { return count - packet_start(packet); }

  template <class Byte, class T>
  UPSWEEP_DEVICE byte_span<Byte, alignof(T)> bytes(T* data) const {
    const int begin = Reversed ? size - count : 0;
    return {reinterpret_cast<Byte*>(data) + origin * bytes_of<T>, begin * bytes_of<T>,
            (begin + count) * bytes_of<T>, is_full};
  }

  // The array that a converting view is here, or null.
  template <class View>
  UPSWEEP_DEVICE auto* plain(const View& view) const {
    return count > 0 ? view.plain(position(Reversed ? count - 1 : 0), count) : nullptr;
  }

  // Calls move(view, count, position, place) with the lane's share. Neighbouring lanes get neighbouring
  // items.
  template <class View, class SharedTile, class Move>
  UPSWEEP_DEVICE void share_out(const View& view, SharedTile& shared, const Move& move) const {
    const int lane = full_warp{}.rank();
    const int share = (count - lane + warp_width - 1) / warp_width;
    const std::int64_t first = position(lane);
    const auto position_of = [&](int k) { return first + k * (Reversed ? -warp_width : warp_width); };
    for_each_zipped(
        view,
        [&](int k, int byte) {
          return &shared.byte_at(place(lane + k * warp_width) * bytes_of<item_t<View>> + byte);
        },
        [&](const auto& one, const auto& place_of) { move(one, share, position_of, place_of); });
  }

  template <class T, class SharedTile>
  static UPSWEEP_DEVICE packet_of<T, TileShape> read(SharedTile& shared, int packet) {
    const auto x = shared.template read_packet<T, TileShape::packet_items>(
        owner(), Reversed ? TileShape::packets - 1 - packet : packet);
    return Reversed ? flip_items(x) : x;
  }

  template <class T, class SharedTile>
  static UPSWEEP_DEVICE void write(SharedTile& shared, int packet, const packet_of<T, TileShape>& x) {
    shared.write_packet(owner(), Reversed ? TileShape::packets - 1 - packet : packet,
                        Reversed ? flip_items(x) : x);
  }

 private:
  static UPSWEEP_DEVICE int owner() {
    return Reversed ? warp_width - 1 - full_warp{}.rank() : full_warp{}.rank();
  }
};

// It prefetches the warp tile `ahead` items on, if the array has one.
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
