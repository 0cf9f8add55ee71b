// From a policy, which speaks of bytes, to a tile of some item types.
#pragma once

#include <upsweep/core/fast_path.hpp>
#include <upsweep/tuning/policy.hpp>

namespace upsweep::detail {

// The unit in which tiles move between global and shared memory.
inline constexpr int vector_bytes = 16;

enum class tile_memory : std::uint8_t { registers, shared, swizzled };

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

// `slot_bytes` is an item's room in shared memory.
constexpr tile_fit fit_batched_tile(tile_policy policy, int slot_bytes, int value_bytes) {
  const int chunk =
      power_of_two_down(smaller(policy.thread_bytes / slot_bytes, policy.thread_bytes * 4 / value_bytes));
  // A block has 48 KB, and large items leave room for few threads beside the look-back's 33 subtrees.
  const int room = (46 << 10) - 33 * larger(value_bytes, 128);
  const int threads = power_of_two_down(room / ((chunk | 1) * slot_bytes + value_bytes));
  return {smaller(policy.threads, threads), chunk, smaller(chunk, 4), tile_memory::shared};
}

// Keys that are nearly in order take slots a thread's items apart, and an even distance would put them on few
// banks.
constexpr tile_fit fit_onesweep_tile(tile_policy policy, int item_bytes) {
  const int odd_items = (larger(policy.thread_bytes / larger(4, item_bytes), 1) - 1) | 1;
  return {policy.threads, odd_items, odd_items, tile_memory::shared};
}

}  // namespace upsweep::detail
