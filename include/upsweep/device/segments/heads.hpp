// The loader of items that carry their heads, which mark where segments start.
#pragma once

#include <upsweep/core/segmented_job.hpp>
#include <upsweep/device/tile/flags.hpp>
#include <upsweep/device/tile/load.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class In, class Starts>
struct loader_traits<headed<In, Starts>> : loader_traits<In> {};

// Calls request_items() as well, when that suits the kind of `starts`.
// The first item of the row is left out: it is always a head. Going backwards, a segment starts just before
// the next one does going forwards.
template <class TileShape, class Starts, class WarpTile, class Request>
UPSWEEP_DEVICE void mark_heads(tile_flags<TileShape>& heads, const Starts& starts, const WarpTile& warp_tile,
                               const Request& request_items) {
  request_items();
  warp_tile.prefetch(starts);
  heads.template mark<true>(warp_tile, warp_tile.opens_row, [&](int j) {
    return device_access{}.read(starts, warp_tile.position(j) + WarpTile::is_reversed);
  });
}

template <class In, class Starts, class WarpTile>
struct loader<headed<In, Starts>, WarpTile> {
  using item = flagged<item_t<In>>;
  loader<In, WarpTile> inner;
  tile_flags<typename WarpTile::shape> heads;

  UPSWEEP_DEVICE auto& values() { return inner.values(); }

  UPSWEEP_DEVICE void request(const headed<In, Starts>& in, const WarpTile& warp_tile) {
    mark_heads(heads, in.starts, warp_tile, [&] { inner.request(in.in, warp_tile); });
  }

  UPSWEEP_DEVICE void settle(const headed<In, Starts>& in, const WarpTile& warp_tile) {
    inner.settle(in.in, warp_tile);
  }

  UPSWEEP_DEVICE packet_of<item, WarpTile> read(const headed<In, Starts>& in, const WarpTile& warp_tile,
                                                int packet) {
    const auto plain = inner.read(in.in, warp_tile, packet);
    const word bits = heads.from(warp_tile.packet_start(packet));
    auto x = blank<packet_of<item, WarpTile>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < WarpTile::packet_items; ++k) x[k] = {(bits >> k & 1) != 0, plain[k]};
    return x;
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
