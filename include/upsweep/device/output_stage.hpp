// How a warp puts its part of a tile to any output.
#pragma once

#include <upsweep/device/stage.hpp>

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

template <class Slice, class Out, class Stretch, class T, int Run>
UPSWEEP_DEVICE void put_run([[maybe_unused]] Slice& slice, [[maybe_unused]] const Out& out,
                            const Stretch& part, int run, const items<T, Run>& x) {
  if constexpr (std::is_same_v<Slice, no_slice>) {
    UPSWEEP_UNROLL
    for (int k = 0; k < Run; ++k)
      if (k < part.items_from(run)) device_access{}.write(out, part.position(part.run_start(run) + k), x[k]);
  } else {
    part.write(slice, run, x);
  }
}

template <class Slice, class Out, class Stretch>
UPSWEEP_DEVICE void send_slice(Slice& slice, const Out& out, const Stretch& part) {
  if constexpr (is_array<Out>) {
    slice.send(part.template bytes<char>(out.data));
  } else {
    UPSWEEP_UNROLL_TWICE
    for (int j = full_warp{}.rank(); j < part.count; j += warp_width)
      device_access{}.write(out, part.position(j), slice.template read_item<item_t<Out>>(part.place(j)));
  }
}

// Sends what the warp has put. An output may have a send_slice of its own.
template <class Slice, class Out, class Stretch>
UPSWEEP_DEVICE void send_stage([[maybe_unused]] Slice& slice, [[maybe_unused]] const Out& out,
                               [[maybe_unused]] const Stretch& part) {
  if constexpr (!std::is_same_v<Slice, no_slice>) {
    full_warp{}.sync();
    send_slice(slice, out, part);
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
