// The shape of a tile: how many threads take how many items each, and whether those wait in shared memory.
#pragma once

#include <upsweep/block/block_team.hpp>
#include <upsweep/core/fast_path.hpp>
#include <upsweep/device/tile/shared_tile.hpp>
#include <upsweep/tuning/policy.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

enum class tile_memory : std::uint8_t { registers, shared, swizzled };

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

// What a policy comes to for some item types.
struct tile_fit {
  int threads;
  int items;
  int packet_items;
  tile_memory memory;

  constexpr int size() const { return threads * items; }
};

// The size by which a value's policy is chosen. An exponent is left out, as a thread's own items have none.
template <class Value>
inline constexpr int tuned_bytes =
    has_fast_path<Value> ? power_of_two_down(bytes_of<Value> - 1) : bytes_of<Value>;

// What the arrays of a kernel need of shared memory. A packet of each must be a whole number of vectors.
struct shared_needs {
  int item_bytes = 0;
  int least_packet = 1;
  int alignment = 1;

  template <class T>
  static constexpr shared_needs of() {
    if constexpr (std::is_void_v<T>) {
      return {};
    } else {
      return {bytes_of<T>, vector_bytes / smaller(int{vector_bytes}, bytes_of<T> & -bytes_of<T>), alignof(T)};
    }
  }

  constexpr shared_needs operator+(const shared_needs& other) const {
    return {item_bytes + other.item_bytes, larger(least_packet, other.least_packet),
            larger(alignment, other.alignment)};
  }
};

constexpr tile_fit fit_tile(tile_policy policy, shared_needs needs, int value_bytes, tile_memory memory) {
  // A block has 48 KB, of which the flags and the look-back keep some.
  constexpr int usual_tile_bytes = 32 << 10;
  constexpr int most_tile_bytes = 42 << 10;
  constexpr int fewest_threads = 128;
  // Larger values, or larger packets of them, would not stay in registers.
  constexpr int most_value_bytes = 64;
  constexpr int most_packet_bytes = 256;

  const bool fits_shared = needs.least_packet * needs.item_bytes * fewest_threads <= most_tile_bytes &&
                           needs.alignment <= vector_bytes;
  const bool fits_registers =
      value_bytes <= most_value_bytes && needs.least_packet * value_bytes <= most_packet_bytes;
  if (!fits_shared || !fits_registers) {
    const int items = power_of_two_down(smaller(policy.thread_bytes, most_value_bytes) /
                                        larger(value_bytes, needs.item_bytes));
    return {policy.threads, items, items, tile_memory::registers};
  }
  // A chunk has a power of two of items, so it may go over its bytes as far as the largest tile can. With 256
  // bytes to a thread, items of 5 bytes come 64 to a chunk (320 bytes), and not 32.
  const int chunk_bytes = policy.thread_bytes * most_tile_bytes / usual_tile_bytes;
  const int items =
      larger(needs.least_packet,
             power_of_two_down(chunk_bytes / larger(needs.item_bytes, divide_up(value_bytes, 4))));
  const int threads =
      smaller(policy.threads, power_of_two_down(most_tile_bytes / (items * needs.item_bytes)));
  // A thread holds one packet and every packet's total at a time, which is least at the square root.
  return {threads, items, larger(needs.least_packet, 1 << log2_up(items) / 2), memory};
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
