// The depth sort of Gaussian splatting. Each splat gets one entry for each screen tile that it covers, and
// one sort orders them by tile and then from near to far. Only the device knows how many there are, and the
// host never waits to ask.
#include <cstdint>
#include <stdexcept>
#include <string>
#include <tuple>

#include "support.hpp"

namespace {

constexpr int splat_count = on_simulator ? 1500 : 1'000'000;
constexpr int capacity = 8 * splat_count;  // of entries
constexpr int threads = 256;

// 2560 x 1440 pixels in tiles of 16 x 16.
constexpr int tiles_across = 160;
constexpr int tiles_down = 90;
constexpr int tile_bits = 14;
constexpr int depth_bits = 32;
constexpr int tile_count = tiles_across * tiles_down;
static_assert(tile_count <= 1 << tile_bits);

// It covers the tiles [left, right) x [top, bottom), which are none if it was culled.
struct splat {
  int left, right, top, bottom;
  float depth;
};

struct tiles_covered {
  UPSWEEP_HOST_DEVICE int operator()(const splat& s) const { return (s.right - s.left) * (s.bottom - s.top); }
};

// The bits of positive floats sort as the floats do.
__global__ void write_entries(const splat* splats, const int* starts, std::uint64_t* keys, int* ids) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= splat_count) return;
  const splat s = splats[id];
  int entry = starts[id];
  for (int y = s.top; y < s.bottom; ++y) {
    for (int x = s.left; x < s.right && entry < capacity; ++x, ++entry) {
      const std::uint64_t tile = y * tiles_across + x;
      keys[entry] = tile << depth_bits | __float_as_uint(s.depth);
      ids[entry] = id;
    }
  }
}

struct least_key_of_tile {
  UPSWEEP_HOST_DEVICE std::uint64_t operator()(std::uint64_t tile) const { return tile << depth_bits; }
};

std::vector<splat> random_splats() {
  const std::vector<int> tiles = random_ints(splat_count, tile_count, /*seed=*/1);
  const std::vector<int> sizes = random_ints(splat_count, 5, /*seed=*/2);
  const std::vector<float> depths = random_floats(splat_count, 0.2F, 100, /*seed=*/3);
  std::vector<splat> splats(splat_count);
  for (int id = 0; id < splat_count; ++id) {
    const int x = tiles[id] % tiles_across;
    const int y = tiles[id] / tiles_across;
    splats[id] = {x, std::min(x + sizes[id], +tiles_across), y, std::min(y + sizes[id], +tiles_down),
                  depths[id]};
  }
  return splats;
}

bool check(const std::vector<splat>& splats, const std::vector<int>& ranges, const std::vector<int>& ids) {
  std::vector<std::tuple<int, float, int>> right;
  for (int id = 0; id < splat_count; ++id) {
    const splat& s = splats[id];
    for (int y = s.top; y < s.bottom; ++y)
      for (int x = s.left; x < s.right; ++x) right.emplace_back(y * tiles_across + x, s.depth, id);
  }
  std::sort(right.begin(), right.end());

  bool matches = ranges[0] == 0 && ranges[tile_count] == static_cast<int>(right.size()) &&
                 std::is_sorted(ranges.begin(), ranges.end());
  for (int tile = 0; matches && tile < tile_count; ++tile)
    for (int i = ranges[tile]; i < ranges[tile + 1]; ++i)
      matches &= std::get<0>(right[i]) == tile && std::get<2>(right[i]) == ids[i];
  return report_match("tiles and splats", matches);
}

}  // namespace

int main() try {
  const std::vector<splat> scene = random_splats();
  up::context gpu;
  const up::buffer<splat> splats(gpu, scene);
  up::buffer<int> starts(gpu, splat_count + 1), ids(gpu, capacity), ranges(gpu, tile_count + 1);
  up::buffer<std::uint64_t> keys(gpu, capacity);

  up::offsets(gpu, up::transform(splats, tiles_covered{}), starts, splat_count);
  up::launch(gpu, write_entries, (splat_count + threads - 1) / threads, threads, splats, starts, keys, ids);

  // The last offset is the number of entries. Naming the bits in use saves passes.
  const auto all = up::on_device(starts.data() + splat_count, capacity);
  up::sort_pairs(gpu, keys, ids, keys, ids, all, up::ascending.bits(0, tile_bits + depth_bits));

  // Tile t draws the entries from ranges[t] to ranges[t + 1].
  up::search_sorted(gpu, keys, up::generate(least_key_of_tile{}), ranges, all, tile_count + 1);

  // on_device clamps the length, so a scene that is too large can be caught after the fact.
  const int entries = starts.to_host().back();
  if (entries > capacity)
    throw std::length_error("the scene has " + std::to_string(entries) + " entries, but there is room for " +
                            std::to_string(capacity));

  std::printf("%d splats make %d entries, on %s\n", splat_count, entries, up::backend::name);
  return check(scene, ranges.to_host(), ids.to_host()) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "depth_sort: %s\n", error.what());
  return 2;
}
