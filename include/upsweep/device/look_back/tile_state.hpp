// The tile states through which tiles pass totals to later tiles, and the order in which blocks take tiles.
//
// A tile state is a value cut into 32-bit pieces, each stored with the call's epoch in one atomic word. So a
// reader needs no fence, and a new epoch empties every tile state with no kernel to clear them.
#pragma once

#include <upsweep/block/block_tree.hpp>
#include <upsweep/device/runtime/launch.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Called once by the whole block. With no `ticket`, blocks take tiles in the order of their indices.
UPSWEEP_DEVICE int draw_tile(std::uint32_t* ticket) {
  __shared__ std::uint32_t drawn;
  if (ticket == nullptr) return static_cast<int>(blockIdx.x);
  if (threadIdx.x == 0) drawn = backend::count_up_to(ticket, gridDim.x - 1);
  backend::sync_block();
  return static_cast<int>(drawn);
}

struct tile_states {
  // A launch does everything, or only the publishing of one level (0 and up), or all but publishing.
  static constexpr int only_pass = -1;
  static constexpr int last_pass = -2;

  // Tile states of an even number of words are aligned to move two at a time.
  template <class T>
  static constexpr int at_once = 2 - words_of<T> % 2;

  std::uint64_t* words;
  std::uint32_t* ticket;  // null unless blocks draw their tiles
  std::uint32_t epoch;
  std::uint32_t stride;
  int pass;
  // Whether a tile may overwrite what earlier tiles have read, so that tile states must order other memory
  // too.
  bool orders_memory;

  template <class T>
  UPSWEEP_DEVICE void publish(std::uint64_t state, const T& value) const {
    const auto pieces = to_words(value);
    if (orders_memory) backend::fence();
    for (int w = 0; w < words_of<T>; w += at_once<T>) {
      const std::uint64_t tag = std::uint64_t{epoch} << 32;
      const std::uint64_t tagged[] = {tag | pieces.at[w], tag | pieces.at[w + at_once<T> - 1]};
      if constexpr (at_once<T> == 2) {
        backend::store_two_relaxed(words + state * stride + w, tagged);
      } else {
        backend::store_relaxed(words + state * stride + w, tagged[0]);
      }
    }
  }

  // False if some piece is not there yet.
  template <class T>
  UPSWEEP_DEVICE bool try_read(std::uint64_t state, as_words<T>& pieces) const {
    bool complete = true;
    for (int w = 0; w < words_of<T>; w += at_once<T>) {
      std::uint64_t tagged[at_once<T>];
      if constexpr (at_once<T> == 2) {
        backend::load_two_relaxed(words + state * stride + w, tagged);
      } else {
        tagged[0] = backend::load_relaxed(words + state * stride + w);
      }
      for (int k = 0; k < at_once<T>; ++k) {
        pieces.at[w + k] = static_cast<word>(tagged[k]);
        complete &= static_cast<word>(tagged[k] >> 32) == epoch;
      }
    }
    return complete;
  }
};

// A launch of tiles that wait for each other.
struct tile_grid {
  std::int64_t tiles;
  std::int64_t longest_row;  // in tiles
  std::int64_t states;
  int state_words;
  int radix_bits;
  block_size block;
  bool orders_memory = false;
};

// Tile states far apart keep readers and writers from queueing, so each gets up to a 128-byte line, as far as
// that stays well under 1% of the input.
template <class T>
constexpr int spaced_state_words(std::int64_t tile_input_bytes) {
  return larger(int{words_of<T>},
                power_of_two_down(static_cast<int>(smaller<std::int64_t>(tile_input_bytes / 1024, 16))));
}

// Launches kernel(arguments..., tile states) once, or under never_wait once for each level and once more.
template <class... Parameters, class... Arguments>
void launch_tiles(context& gpu, const char* verb, const tile_grid& grid, void (*kernel)(Parameters...),
                  const Arguments&... arguments) {
  const bool waits = grid.longest_row > 1 && grid.tiles <= most_blocks;
  const int ticket_words = smaller(grid.state_words, 16);
  const std::size_t bytes =
      waits ? (ticket_words + grid.states * grid.state_words) * sizeof(std::uint64_t) : 0;
  const lease memory = gpu.detail_scratch().tagged(verb, bytes);
  const progress mode = waits ? gpu.options().progress : progress::launch_order;

  const auto launch_pass = [&](int pass) {
    const tile_states states{waits ? memory.as<std::uint64_t>() + ticket_words : nullptr,
                             mode == progress::ticket ? memory.as<std::uint32_t>() : nullptr,
                             memory.epoch(),
                             static_cast<std::uint32_t>(grid.state_words),
                             pass,
                             grid.orders_memory};
    launch_blocks(gpu, verb, grid.tiles, grid.block, kernel, arguments..., states);
  };
  if (mode != progress::never_wait) return launch_pass(tile_states::only_pass);
  for (int level = 0; (grid.longest_row - 1) >> level * grid.radix_bits != 0; ++level) launch_pass(level);
  launch_pass(tile_states::last_pass);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
