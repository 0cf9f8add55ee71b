// How a warp gets its warp tile from any input. The tile waits in shared
// memory and is read twice, a packet of items at a time, which leaves the registers free.
#pragma once

#include <upsweep/device/tile/layout.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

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
template <class In, class WarpTile>
struct loader {
  using item = item_t<In>;
  using shape = typename WarpTile::shape;
  shared_tile_for<item, shape> shared;

  UPSWEEP_DEVICE auto& values() { return shared; }

  UPSWEEP_DEVICE void request(const In& in, const WarpTile& warp_tile) {
    if constexpr (shape::uses_shared && is_array<In>) {
      shared.request(warp_tile.template bytes<const char>(in.data));
    } else if constexpr (shape::uses_shared && is_converting<In>) {
      if (const item* const data = warp_tile.plain(in))
        return shared.request(warp_tile.template bytes<const char>(data));
      if (!warp_tile.is_full) {
        shared.clear();
        full_warp{}.sync();
      }
      warp_tile.share_out(in, shared, fetch_share{});
    } else if constexpr (shape::uses_shared) {
      fetch_one_by_one(in, warp_tile);
    }
  }

  UPSWEEP_DEVICE void settle(const In& in, const WarpTile& warp_tile) {
    if constexpr (shape::uses_shared && is_array<In>) {
      shared.settle(warp_tile.template bytes<const char>(in.data));
    } else if constexpr (shape::uses_shared && is_converting<In>) {
      if (const item* const data = warp_tile.plain(in))
        shared.settle(warp_tile.template bytes<const char>(data));
    }
  }

  UPSWEEP_DEVICE packet_of<item, WarpTile> read(const In& in, const WarpTile& warp_tile, int packet) {
    if constexpr (shape::uses_shared) {
      return warp_tile.template read<item>(shared, packet);
    } else {
      auto x = blank<packet_of<item, WarpTile>>();
      UPSWEEP_UNROLL
      for (int k = 0; k < shape::packet_items; ++k)
        if (k < warp_tile.items_from(packet)) x[k] = device_access{}.read(in, warp_tile.position(packet, k));
      return x;
    }
  }

 private:
  // Neighbouring lanes take neighbouring items, a batch of which is in flight at once.
  UPSWEEP_DEVICE void fetch_one_by_one(const In& in, const WarpTile& warp_tile) {
    constexpr int batch = smaller(int{shape::items}, power_of_two_down(32 / words_of<item>));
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
template <class In, class F, class WarpTile>
struct loader<transformed<In, F>, WarpTile> {
  using item = item_t<transformed<In, F>>;
  loader<In, WarpTile> inner;

  UPSWEEP_DEVICE auto& values() { return inner.values(); }

  UPSWEEP_DEVICE void request(const transformed<In, F>& in, const WarpTile& warp_tile) {
    inner.request(in.in, warp_tile);
  }

  UPSWEEP_DEVICE void settle(const transformed<In, F>& in, const WarpTile& warp_tile) {
    inner.settle(in.in, warp_tile);
  }

  UPSWEEP_DEVICE packet_of<item, WarpTile> read(const transformed<In, F>& in, const WarpTile& warp_tile,
                                                int packet) {
    const auto plain = inner.read(in.in, warp_tile, packet);
    auto x = blank<packet_of<item, WarpTile>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < WarpTile::packet_items; ++k)
      if (k < warp_tile.items_from(packet)) x[k] = in.f(plain[k]);
    return x;
  }
};

template <class First, class Second, class WarpTile>
struct loader<zipped<First, Second>, WarpTile> {
  using item = both<item_t<First>, item_t<Second>>;
  loader<First, WarpTile> first;
  loader<Second, WarpTile> second;

  UPSWEEP_DEVICE auto& values() { return second.values(); }

  UPSWEEP_DEVICE void request(const zipped<First, Second>& in, const WarpTile& warp_tile) {
    first.request(in.first, warp_tile);
    second.request(in.second, warp_tile);
  }

  UPSWEEP_DEVICE void settle(const zipped<First, Second>& in, const WarpTile& warp_tile) {
    first.settle(in.first, warp_tile);
    second.settle(in.second, warp_tile);
  }

  UPSWEEP_DEVICE packet_of<item, WarpTile> read(const zipped<First, Second>& in, const WarpTile& warp_tile,
                                                int packet) {
    const auto firsts = first.read(in.first, warp_tile, packet);
    const auto seconds = second.read(in.second, warp_tile, packet);
    auto x = blank<packet_of<item, WarpTile>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < WarpTile::packet_items; ++k) x[k] = {firsts[k], seconds[k]};
    return x;
  }
};

// Brings a warp tile in.
template <class Loader, class In, class WarpTile>
UPSWEEP_DEVICE void load_warp_tile(Loader& input, const In& in, const WarpTile& warp_tile) {
  warp_tile.prefetch(in);
  input.request(in, warp_tile);
  backend::wait_for_copies();
  full_warp{}.sync();
  input.settle(in, warp_tile);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
