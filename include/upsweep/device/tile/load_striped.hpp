// A tile held in registers, for kernels that rank their items. Each warp takes neighbouring items, 32 at a
// time, so a thread's own are 32 apart.
#pragma once

#include <upsweep/device/tile/access.hpp>
#include <upsweep/warp/lane_team.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <int Items>
class striped_tile {
 public:
  // The tile has `count` items from position `start`.
  UPSWEEP_DEVICE striped_tile(std::int64_t start, int count)
      : first_(start + skipped()), left_(count - skipped()) {}

  // Of the calling thread's k-th item.
  UPSWEEP_DEVICE bool has(int k) const { return k * warp_width < left_; }
  UPSWEEP_DEVICE std::int64_t position(int k) const { return first_ + k * warp_width; }

  // Gives the items' bytes as `T`s, and `padding` where there is no item.
  template <class In, class T>
  UPSWEEP_DEVICE void load(const In& in, T padding, items<T, Items>& x) const {
    // A view's work on an item stays behind the test for it, and then each load would wait for the last.
    if (!is_array<In> && has(Items - 1)) {
      UPSWEEP_UNROLL
      for (int k = 0; k < Items; ++k) x[k] = from_bytes<T>(device_access{}.read(in, position(k)));
      return;
    }
    UPSWEEP_UNROLL
    for (int k = 0; k < Items; ++k)
      x[k] = has(k) ? from_bytes<T>(device_access{}.read(in, position(k))) : padding;
  }

 private:
  static UPSWEEP_DEVICE int skipped() {
    return static_cast<int>(threadIdx.x) / warp_width * warp_width * Items + full_warp{}.rank();
  }

  std::int64_t first_;
  int left_;
};

// A block calls use(item) for each in [first, end).
template <int Threads, class In, class Use>
UPSWEEP_DEVICE void for_each_item(const In& in, std::int64_t first, std::int64_t end, const Use& use) {
  constexpr int batch = 16 / words_of<item_t<In>>;
  std::int64_t position = first + threadIdx.x;
  for (; position + (batch - 1) * Threads < end; position += batch * Threads) {
    items<item_t<In>, batch> some;
    UPSWEEP_UNROLL
    for (int k = 0; k < batch; ++k) some[k] = device_access{}.read(in, position + k * Threads);
    UPSWEEP_UNROLL
    for (int k = 0; k < batch; ++k) use(some[k]);
  }
  UPSWEEP_UNROLL_BY_4
  for (; position < end; position += Threads) use(device_access{}.read(in, position));
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
