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

// A multiprocessor with less has room for too few large tiles, and always takes small ones.
constexpr int least_shared_bytes_for_large_tiles(chip which) {
  return which == chip::amd ? 64 << 10 : 128 << 10;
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
};

}  // namespace upsweep::detail
