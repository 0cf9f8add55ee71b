// A warp's items for a compaction, all read before the look-back, so that the output may then overwrite them.
#pragma once

#include <upsweep/device/tile/load.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// In shared memory. They are there after the warp's next wait_for_copies() and barrier.
template <class In, class WarpTile, bool UsesShared = WarpTile::shape::uses_shared>
class held_items {
 public:
  using item = item_t<In>;
  // Whether at() may be asked for any j, with nobody the wiser.
  static constexpr bool is_plain = is_number<item>;

  UPSWEEP_DEVICE held_items(loader<In, WarpTile>& input, const In& in, const WarpTile& warp_tile) {
    input.request(in, warp_tile);
    int skew = 0;
    if constexpr (is_array<In>) skew = warp_tile.template bytes<const char>(in.data).skew();
    items_ = input.shared.template landed<item>(skew);
  }

  UPSWEEP_DEVICE item at(int j) const { return items_[j]; }

  UPSWEEP_DEVICE item* memory() const { return items_; }

 private:
  item* items_;
};

template <class In, class F, class WarpTile>
class held_items<transformed<In, F>, WarpTile, true> {
 public:
  using item = item_t<transformed<In, F>>;
  static constexpr bool is_plain = false;

  UPSWEEP_DEVICE held_items(loader<transformed<In, F>, WarpTile>& input, const transformed<In, F>& in,
                            const WarpTile& warp_tile)
      : inner_(input.inner, in.in, warp_tile), f_(in.f) {}

  UPSWEEP_DEVICE item at(int j) const {
    const item_t<In> plain = inner_.at(j);
    return f_(plain);
  }

 private:
  held_items<In, WarpTile> inner_;
  F& f_;
};

// Items too large for shared tiles stay with lane j % 32.
template <class In, class WarpTile>
class held_items<In, WarpTile, false> {
 public:
  using item = item_t<In>;
  static constexpr bool is_plain = false;

  UPSWEEP_DEVICE held_items(loader<In, WarpTile>& /*input*/, const In& in, const WarpTile& warp_tile) {
    for (int j = full_warp{}.rank(); j < warp_tile.count; j += warp_width)
      mine_[j / warp_width] = device_access{}.read(in, warp_tile.origin + j);
  }

  UPSWEEP_DEVICE item at(int j) const { return mine_[j / warp_width]; }

 private:
  items<item, WarpTile::shape::items> mine_ = blank<items<item, WarpTile::shape::items>>();
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
