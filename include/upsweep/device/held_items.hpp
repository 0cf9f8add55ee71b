// A warp's items for a compaction, all read before the look-back, so that the output may then overwrite them.
#pragma once

#include <upsweep/device/stage.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// In shared memory. They are there after the warp's next wait_for_copies() and barrier.
template <class In, class Shape, bool IsStaged = Shape::is_staged>
class held_items {
 public:
  using item = item_t<In>;
  // Whether at() may be asked for any j, with nobody the wiser.
  static constexpr bool is_plain = is_number<item>;

  template <class Stretch>
  UPSWEEP_DEVICE held_items(input_stage<In, Shape>& stage, const In& in, const Stretch& part) {
    stage.request(in, part);
    int skew = 0;
    if constexpr (is_array<In>) skew = part.template bytes<const char>(in.data).skew();
    items_ = stage.slice.template landed<item>(skew);
  }

  UPSWEEP_DEVICE item at(int j) const { return items_[j]; }

  UPSWEEP_DEVICE item* memory() const { return items_; }

 private:
  item* items_;
};

template <class In, class F, class Shape>
class held_items<transformed<In, F>, Shape, true> {
 public:
  using item = item_t<transformed<In, F>>;
  static constexpr bool is_plain = false;

  template <class Stretch>
  UPSWEEP_DEVICE held_items(input_stage<transformed<In, F>, Shape>& stage, const transformed<In, F>& in,
                            const Stretch& part)
      : inner_(stage.inner, in.in, part), f_(in.f) {}

  UPSWEEP_DEVICE item at(int j) const {
    const item_t<In> plain = inner_.at(j);
    return f_(plain);
  }

 private:
  held_items<In, Shape> inner_;
  F& f_;
};

// Items too large for slices stay with lane j % 32.
template <class In, class Shape>
class held_items<In, Shape, false> {
 public:
  using item = item_t<In>;
  static constexpr bool is_plain = false;

  template <class Stretch>
  UPSWEEP_DEVICE held_items(input_stage<In, Shape>& /*stage*/, const In& in, const Stretch& part) {
    for (int j = full_warp{}.rank(); j < part.count; j += warp_width)
      mine_[j / warp_width] = device_access{}.read(in, part.origin + j);
  }

  UPSWEEP_DEVICE item at(int j) const { return mine_[j / warp_width]; }

 private:
  items<item, Shape::items> mine_ = blank<items<item, Shape::items>>();
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
