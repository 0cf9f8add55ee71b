// What a policy is: the sizes that one family of kernels takes on one chip. It changes the speed, and never
// the bits.
#pragma once

#include <cstdint>

namespace upsweep::detail {

// AMD's policies fit 64 KB of shared memory without spilling. They have not been timed.
enum class chip : std::uint8_t { h100, h200, amd };

// The H100 and the H200 have the same cores, and differ in memory: a bus of 5,120 bits, or of over 6,000. Any
// other card takes the one whose memory is nearer. The memory's clock would say more, but is slow to ask for.
constexpr chip nearest_nvidia_chip(int memory_bus_bits) {
  return memory_bus_bits > 5120 ? chip::h200 : chip::h100;
}

struct tile_policy {
  int threads;
  int thread_bytes;  // of the tile, for each thread
  int resident;      // the blocks to a multiprocessor that the compiler leaves registers for
  // A sort stores whole aligned lines, which takes more instructions and fewer requests to memory.
  bool stores_in_lines = false;
};

// Large tiles keep more bytes in flight, which hides the look-back. Small ones keep every multiprocessor
// busy.
struct tiling_policy {
  tile_policy small;
  tile_policy large;
  int large_from;      // how many large tiles each multiprocessor must get
  int prefetch_bytes;  // how far ahead of its own a tile asks for input, which keeps memory busy while it
                       // waits
  int radix_bits =
      5;  // each level of the tree look-back has 2^radix_bits times fewer states than the one below
  // One more size, and one more kernel to compile, where it pays. It is not taken unless `huge_from` is set,
  // and counts the tiles of one row, since short rows would leave much of it empty.
  tile_policy huge{};
  int huge_from = 0;
};

enum class tile_size : std::uint8_t { small, large, huge, best };

constexpr tile_policy tile_of(const tiling_policy& policy, tile_size size) {
  if (size == tile_size::small) return policy.small;
  return size == tile_size::huge && policy.huge_from != 0 ? policy.huge : policy.large;
}

// The most that a kernel declares, which asks for more shared memory at launch.
inline constexpr int declared_shared_bytes = 28 << 10;

// What the choice of a size needs to know of the card.
struct card {
  chip nearest;
  int multiprocessors;
  int shared_bytes;  // of each
};

struct row_sizes {
  std::int64_t all;
  std::int64_t each;
};

// items_in(tile) says how many items a tile_policy comes to.
template <class ItemsIn>
constexpr tile_size best_tile_size(const tiling_policy& policy, card at_hand, row_sizes rows,
                                   const ItemsIn& items_in) {
  const auto tiles_each = [&](std::int64_t items, tile_policy tile) {
    return items / items_in(tile) / at_hand.multiprocessors;
  };
  const bool huge_fits =
      policy.huge.threads * policy.huge.thread_bytes + declared_shared_bytes <= at_hand.shared_bytes;
  if (policy.huge_from != 0 && huge_fits && tiles_each(rows.each, policy.huge) >= policy.huge_from)
    return tile_size::huge;
  // With less shared memory, too few large tiles are resident.
  const bool large_fits = at_hand.shared_bytes >= (at_hand.nearest == chip::amd ? 64 << 10 : 128 << 10);
  return large_fits && tiles_each(rows.all, policy.large) >= policy.large_from ? tile_size::large
                                                                               : tile_size::small;
}

}  // namespace upsweep::detail
