// How a warp puts its warp tile to any output.
#pragma once

#include <upsweep/device/tile/load.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Writes out[start + offset] = make(), in the lanes that have something to write. Making a number is
// harmless.
template <bool MakesNumbers, class Out, class Make>
UPSWEEP_DEVICE void write_if([[maybe_unused]] bool condition, [[maybe_unused]] const Out& out,
                             [[maybe_unused]] std::int64_t start, [[maybe_unused]] int offset,
                             [[maybe_unused]] const Make& make) {
  using item = std::conditional_t<is_discard<Out>, char, item_t<Out>>;
  if constexpr (MakesNumbers && is_array<Out> && is_number<item> &&
                (sizeof(item) == 4 || sizeof(item) == 8)) {
    backend::store_if(condition, out.data + start + offset, convert<item>(make()));
  } else if constexpr (!is_discard<Out>) {
    if (condition) write_converted(device_access{}, out, start + offset, make());
  }
}

template <class SharedTile, class Out, class WarpTile, class T, int PacketItems>
UPSWEEP_DEVICE void put_packet([[maybe_unused]] SharedTile& shared, [[maybe_unused]] const Out& out,
                               const WarpTile& warp_tile, int packet, const items<T, PacketItems>& x) {
  if constexpr (std::is_same_v<SharedTile, no_shared_tile>) {
    UPSWEEP_UNROLL
    for (int k = 0; k < PacketItems; ++k)
      if (k < warp_tile.items_from(packet)) device_access{}.write(out, warp_tile.position(packet, k), x[k]);
  } else {
    warp_tile.write(shared, packet, x);
  }
}

template <class SharedTile, class Out, class WarpTile>
UPSWEEP_DEVICE void store_shared_tile(SharedTile& shared, const Out& out, const WarpTile& warp_tile) {
  if constexpr (is_array<Out>) {
    shared.send(warp_tile.template bytes<char>(out.data));
  } else if constexpr (moves_in_batches<Out>) {
    if constexpr (is_converting<Out>) {
      if (auto* const data = warp_tile.plain(out)) return shared.send(warp_tile.template bytes<char>(data));
    }
    warp_tile.share_out(out, shared, deliver_share{});
  } else {
    UPSWEEP_UNROLL_TWICE
    for (int j = full_warp{}.rank(); j < warp_tile.count; j += warp_width)
      device_access{}.write(out, warp_tile.position(j),
                            shared.template read_item<item_t<Out>>(warp_tile.place(j)));
  }
}

// Sends what the warp has put. An output may have a store_shared_tile of its own.
template <class SharedTile, class Out, class WarpTile>
UPSWEEP_DEVICE void store_warp_tile([[maybe_unused]] SharedTile& shared, [[maybe_unused]] const Out& out,
                                    [[maybe_unused]] const WarpTile& warp_tile) {
  if constexpr (!std::is_same_v<SharedTile, no_shared_tile>) {
    full_warp{}.sync();
    store_shared_tile(shared, out, warp_tile);
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
