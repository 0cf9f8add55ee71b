// How many items a thread of a tile takes, from the sizes of what is staged and combined.
#pragma once

#include <upsweep/core/fast_path.hpp>
#include <upsweep/device/tile/load.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <int Warps, int Items, int PacketItems, bool UsesShared, bool Swizzled = true>
struct tile_shape {
  static constexpr int warps = Warps;
  static constexpr int threads = Warps * warp_width;
  static constexpr int items = Items;  // of each thread
  static constexpr int packet_items = PacketItems;
  static constexpr int packets = Items / PacketItems;
  static constexpr int size = threads * Items;
  static constexpr bool uses_shared = UsesShared;
  static constexpr bool is_swizzled = Swizzled;
};

// The blocks to a multiprocessor that the compiler leaves registers for. Six large tiles fill its shared
// memory.
template <class TileShape, class Value>
inline constexpr int resident_tiles = !TileShape::uses_shared                           ? 1
                                      : sizeof(Value) > (has_fast_path<Value> ? 16 : 8) ? 5
                                                                                        : 6;

struct tile_sizes {
  int items;
  int packet_items;
  bool uses_shared;
};

constexpr tile_sizes fit_tile(shared_needs needs, int value_bytes, int thread_bytes) {
  // What a thread may have of a block's 48 KB.
  const auto room = [](int bytes) { return bytes * 21 / 16; };
  const bool uses_shared = needs.least_packet * needs.item_bytes <= room(256) &&
                           needs.alignment <= vector_bytes && value_bytes <= 64 &&
                           needs.least_packet * value_bytes <= 256;
  if (!uses_shared) {
    const int items = power_of_two_down(smaller(thread_bytes, 64) / larger(value_bytes, needs.item_bytes));
    return {items, items, false};
  }
  const int wanted = room(thread_bytes) / larger(needs.item_bytes, divide_up(value_bytes, 4));
  const int items = larger(needs.least_packet, power_of_two_down(wanted));
  // A thread holds one packet and every packet's total at a time, which is least at the square root.
  return {items, larger(needs.least_packet, 1 << log2_up(items) / 2), true};
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
