// How a warp gets its warp tile from any input. The tile waits in shared
// memory and is read twice, a packet of items at a time, which leaves the registers free.
#pragma once

#include <upsweep/device/tile/access.hpp>
#include <upsweep/device/tile/shared_tile.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// What some shared tiles need of a tile's shape.
struct shared_needs {
  int item_bytes = 0;
  int tiles = 0;
  int least_packet = 1;
  int alignment = 1;

  template <class T>
  static constexpr shared_needs of() {
    if constexpr (std::is_void_v<T>) {
      return {};
    } else {
      return {bytes_of<T>, 1, vector_bytes / smaller(int{vector_bytes}, bytes_of<T> & -bytes_of<T>),
              alignof(T)};
    }
  }

  constexpr shared_needs operator+(const shared_needs& other) const {
    return {item_bytes + other.item_bytes, tiles + other.tiles, larger(least_packet, other.least_packet),
            larger(alignment, other.alignment)};
  }
};

// A warp's items. Index j counts in the order of the scan, and a place counts upwards in memory.
template <class TileShape, bool Reversed>
struct warp_tile_place {
  static constexpr int size = warp_width * TileShape::items;
  static constexpr bool is_reversed = Reversed;

  std::int64_t origin;  // the position of place 0, which may lie outside the array
  int count;
  bool is_full;  // ptxas 13.0 gets `count == size` wrong when it folds the test into the clamp that gives
                 // count
  bool opens_row;
  int ahead;  // the distance to a warp tile worth prefetching, or 0

  static UPSWEEP_DEVICE int place(int j) { return Reversed ? size - 1 - j : j; }
  UPSWEEP_DEVICE std::int64_t position(int j) const { return origin + place(j); }

  // The index of the first item of one of the calling lane's packets, and how many real items follow.
  static UPSWEEP_DEVICE int packet_start(int packet) {
    return full_warp{}.rank() * TileShape::items + packet * TileShape::packet_items;
  }
  UPSWEEP_DEVICE int items_from(int packet) const { return count - packet_start(packet); }

  template <class Byte, class T>
  UPSWEEP_DEVICE byte_span<Byte, alignof(T)> bytes(T* data) const {
    const int begin = Reversed ? size - count : 0;
    return {reinterpret_cast<Byte*>(data) + origin * bytes_of<T>, begin * bytes_of<T>,
            (begin + count) * bytes_of<T>, is_full};
  }

  template <class T, class SharedTile>
  static UPSWEEP_DEVICE items<T, TileShape::packet_items> read(SharedTile& shared, int packet) {
    const auto x = shared.template read_packet<T, TileShape::packet_items>(
        owner(), Reversed ? TileShape::packets - 1 - packet : packet);
    return Reversed ? flip_items(x) : x;
  }

  template <class T, class SharedTile>
  static UPSWEEP_DEVICE void write(SharedTile& shared, int packet,
                                   const items<T, TileShape::packet_items>& x) {
    shared.write_packet(owner(), Reversed ? TileShape::packets - 1 - packet : packet,
                        Reversed ? flip_items(x) : x);
  }

 private:
  static UPSWEEP_DEVICE int owner() {
    return Reversed ? warp_width - 1 - full_warp{}.rank() : full_warp{}.rank();
  }
};

// Items too large or too oddly sized for shared tiles go straight between threads and global memory.
struct no_shared_tile {};

template <class T, class TileShape>
using shared_tile_for =
    std::conditional_t<TileShape::uses_shared,
                       shared_tile<TileShape::items * bytes_of<T>, TileShape::is_swizzled>, no_shared_tile>;

// What a loader keeps in shared memory. Its values() hold `value_bytes` an item, and an output may reuse
// them.
template <class In>
struct loader_traits {
  static constexpr shared_needs needs = shared_needs::of<item_t<In>>();
  static constexpr int value_bytes = bytes_of<item_t<In>>;
};

template <class In, class F>
struct loader_traits<transformed<In, F>> : loader_traits<In> {};

template <class First, class Second>
struct loader_traits<zipped<First, Second>> {
  static constexpr shared_needs needs = loader_traits<First>::needs + loader_traits<Second>::needs;
  static constexpr int value_bytes = loader_traits<Second>::value_bytes;
};

// The steps are request, wait_for_copies and a warp barrier, settle, and then any number of reads.
template <class In, class TileShape>
struct loader {
  using item = item_t<In>;
  shared_tile_for<item, TileShape> shared;

  UPSWEEP_DEVICE auto& values() { return shared; }

  template <class WarpTile>
  UPSWEEP_DEVICE void request([[maybe_unused]] const In& in, [[maybe_unused]] const WarpTile& warp_tile) {
    if constexpr (TileShape::uses_shared && is_array<In>) {
      shared.request(warp_tile.template bytes<const char>(in.data));
    } else if constexpr (TileShape::uses_shared) {
      fetch_one_by_one(in, warp_tile);
    }
  }

  template <class WarpTile>
  UPSWEEP_DEVICE void settle([[maybe_unused]] const In& in, [[maybe_unused]] const WarpTile& warp_tile) {
    if constexpr (TileShape::uses_shared && is_array<In>)
      shared.settle(warp_tile.template bytes<const char>(in.data));
  }

  template <class WarpTile>
  UPSWEEP_DEVICE items<item, TileShape::packet_items> read([[maybe_unused]] const In& in,
                                                           const WarpTile& warp_tile, int packet) {
    if constexpr (TileShape::uses_shared) {
      return warp_tile.template read<item>(shared, packet);
    } else {
      auto x = blank<items<item, TileShape::packet_items>>();
      UPSWEEP_UNROLL
      for (int k = 0; k < TileShape::packet_items; ++k)
        if (k < warp_tile.items_from(packet))
          x[k] = device_access{}.read(in, warp_tile.position(warp_tile.packet_start(packet) + k));
      return x;
    }
  }

 private:
  // Neighbouring lanes take neighbouring items, a batch of which is in flight at once.
  template <class WarpTile>
  UPSWEEP_DEVICE void fetch_one_by_one(const In& in, const WarpTile& warp_tile) {
    constexpr int batch = smaller(int{TileShape::items}, power_of_two_down(32 / words_of<item>));
    UPSWEEP_KEEP_ROLLED
    for (int first = full_warp{}.rank(); first < WarpTile::size; first += batch * warp_width) {
      auto x = blank<items<item, batch>>();
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k)
        if (first + k * warp_width < warp_tile.count)
          x[k] = device_access{}.read(in, warp_tile.position(first + k * warp_width));
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k) shared.write_item(warp_tile.place(first + k * warp_width), x[k]);
    }
  }
};

// Loads the plain input, which may move in vectors, and applies the function at each read.
template <class In, class F, class TileShape>
struct loader<transformed<In, F>, TileShape> {
  using item = item_t<transformed<In, F>>;
  loader<In, TileShape> inner;

  UPSWEEP_DEVICE auto& values() { return inner.values(); }

  template <class WarpTile>
  UPSWEEP_DEVICE void request(const transformed<In, F>& in, const WarpTile& warp_tile) {
    inner.request(in.in, warp_tile);
  }

  template <class WarpTile>
  UPSWEEP_DEVICE void settle(const transformed<In, F>& in, const WarpTile& warp_tile) {
    inner.settle(in.in, warp_tile);
  }

  template <class WarpTile>
  UPSWEEP_DEVICE items<item, TileShape::packet_items> read(const transformed<In, F>& in,
                                                           const WarpTile& warp_tile, int packet) {
    const auto plain = inner.read(in.in, warp_tile, packet);
    auto x = blank<items<item, TileShape::packet_items>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < TileShape::packet_items; ++k)
      if (k < warp_tile.items_from(packet)) x[k] = in.f(plain[k]);
    return x;
  }
};

template <class First, class Second, class TileShape>
struct loader<zipped<First, Second>, TileShape> {
  using item = both<item_t<First>, item_t<Second>>;
  loader<First, TileShape> first;
  loader<Second, TileShape> second;

  UPSWEEP_DEVICE auto& values() { return second.values(); }

  template <class WarpTile>
  UPSWEEP_DEVICE void request(const zipped<First, Second>& in, const WarpTile& warp_tile) {
    first.request(in.first, warp_tile);
    second.request(in.second, warp_tile);
  }

  template <class WarpTile>
  UPSWEEP_DEVICE void settle(const zipped<First, Second>& in, const WarpTile& warp_tile) {
    first.settle(in.first, warp_tile);
    second.settle(in.second, warp_tile);
  }

  template <class WarpTile>
  UPSWEEP_DEVICE items<item, TileShape::packet_items> read(const zipped<First, Second>& in,
                                                           const WarpTile& warp_tile, int packet) {
    const auto firsts = first.read(in.first, warp_tile, packet);
    const auto seconds = second.read(in.second, warp_tile, packet);
    auto x = blank<items<item, TileShape::packet_items>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < TileShape::packet_items; ++k) x[k] = {firsts[k], seconds[k]};
    return x;
  }
};

// Brings a warp tile in.
template <class Loader, class In, class WarpTile>
UPSWEEP_DEVICE void load_warp_tile(Loader& input, const In& in, const WarpTile& warp_tile) {
  if (warp_tile.ahead != 0 && full_warp{}.rank() == 0)
    prefetch_items(in, warp_tile.origin + warp_tile.ahead, WarpTile::size);
  input.request(in, warp_tile);
  backend::wait_for_copies();
  full_warp{}.sync();
  input.settle(in, warp_tile);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
