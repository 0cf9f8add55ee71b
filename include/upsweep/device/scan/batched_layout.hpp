// How short rows and the lines of a middle axis are cut into batched tiles, of which a block scans one.
//
// A batched tile has `slabs` slabs of `rows` rows of `width` neighbouring columns. Each column of a slab is a
// line, or a power-of-two part of a long one, and each thread scans one chunk of it at a time.
#pragma once

#include <upsweep/core/checked_shapes.hpp>
#include <upsweep/core/small_divisor.hpp>

namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <int Threads, int Chunk, int PacketItems, int Resident, int RadixBits>
struct batched_shape {
  static constexpr int threads = Threads;
  static constexpr int chunk = Chunk;
  static constexpr int packet_items = PacketItems;
  static constexpr int resident = Resident;
  static constexpr int radix_bits = RadixBits;
  // An odd number of rows from chunk to chunk keeps neighbouring threads off one bank.
  static constexpr int pitch = Chunk | 1;
};

struct batched_layout {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
  small_divisor width;
  small_divisor rows;
  small_divisor chunks;  // of a slab's column
  small_divisor stride;  // the threads of each column
  int slabs;
  int pitch;
  bool slabs_lie_across;  // side by side in the columns, and not one after the other
  std::int64_t tiles_across;
  std::int64_t tiles_down;
  std::int64_t tiles;

  int threads() const { return divide_up(static_cast<int>(stride.value * width.value), 32) * 32; }
  UPSWEEP_INLINE int slots() const { return slabs * static_cast<int>(chunks.value * width.value) * pitch; }
};

struct batched_limits {
  int threads;
  int pitch;   // the slots of each thread
  int widest;  // of a tile that looks back, since a wider and shorter one would take more scratch
};

template <class TileShape>
batched_layout plan_batched_tiles(const axis_shape& shape, batched_limits limits) {
  const std::int64_t inner = shape.inner;
  const std::int64_t line_chunks = divide_up<std::int64_t>(shape.length, TileShape::chunk);
  const bool holds_lines = line_chunks <= limits.threads / smaller<std::int64_t>(inner, limits.widest);
  const int most = holds_lines ? limits.threads / static_cast<int>(line_chunks) : limits.widest;
  // A few groups of columns share them evenly. Many stay aligned, as a narrow last one then costs little.
  const int width =
      inner < 8 * most
          ? static_cast<int>(divide_up<std::int64_t>(inner, divide_up<std::int64_t>(inner, most)))
          : power_of_two_down(most);
  const int chunks = holds_lines ? static_cast<int>(line_chunks) : power_of_two_down(limits.threads / width);
  const int stride = holds_lines ? limits.threads / width / chunks * chunks : chunks;
  const int rows = holds_lines ? static_cast<int>(shape.length) : chunks * TileShape::chunk;
  const int pitch = smaller(rows | 1, int{TileShape::pitch});
  const int slabs = holds_lines ? stride / chunks * (limits.pitch / pitch) : 1;

  const std::int64_t groups = divide_up<std::int64_t>(inner, width);
  const std::int64_t if_across = divide_up<std::int64_t>(groups, slabs) * shape.outer;
  const std::int64_t if_stacked = groups * divide_up<std::int64_t>(shape.outer, slabs);
  const bool lie_across = if_across < if_stacked;
  const std::int64_t down = divide_up<std::int64_t>(shape.length, rows);
  const std::int64_t across = lie_across ? divide_up<std::int64_t>(groups, slabs) : groups;
  const std::int64_t tiles = smaller(if_across, if_stacked) * down;
  return {shape.outer, shape.length, inner,      width,  rows, chunks, stride,
          slabs,       pitch,        lie_across, across, down, tiles};
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
