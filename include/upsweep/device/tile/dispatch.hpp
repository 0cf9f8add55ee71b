// From a family's policy to a launch: picks the tile, sizes the tile states, and starts a block on each tile.
//
// A `Tiling` is a family's policy for some item types: policy(chip) gives a tiling_policy, and fit() the tile
// that one of its tile_policies comes to. Chips whose tiles come out the same share one kernel.
#pragma once

#include <upsweep/device/runtime/launch.hpp>
#include <upsweep/device/tile/scheduler.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Calls use(constant) with the context's chip as a compile-time constant.
template <class Use>
void with_chip([[maybe_unused]] const context& gpu, const Use& use) {
  if constexpr (backend::is_like_amd) {
    use(std::integral_constant<chip, chip::amd>{});
  } else if (chip_of(gpu) == chip::h200) {
    use(std::integral_constant<chip, chip::h200>{});
  } else {
    use(std::integral_constant<chip, chip::h100>{});
  }
}

inline card card_of(const context& gpu) {
  const backend::device_facts& facts = gpu.detail_facts();
  return {chip_of(gpu), facts.multiprocessors, facts.shared_bytes_per_multiprocessor};
}

template <class Tiling>
tile_size best_tile_size(const context& gpu, row_sizes rows) {
  const card at_hand = card_of(gpu);
  const auto items_in = [](tile_policy tile) { return Tiling::fit(tile).size(); };
  return best_tile_size(Tiling::policy(at_hand.nearest), at_hand, rows, items_in);
}

// Calls use(shape) with the tile_shape for such rows. Each size that may be taken is a kernel to compile.
template <class Tiling, tile_size Size = tile_size::best, class Use>
void with_tile_shape(const context& gpu, row_sizes rows, const Use& use) {
  if constexpr (Size == tile_size::best) {
    const tile_size size = best_tile_size<Tiling>(gpu, rows);
    if (size == tile_size::huge) return with_tile_shape<Tiling, tile_size::huge>(gpu, rows, use);
    if (size == tile_size::large) return with_tile_shape<Tiling, tile_size::large>(gpu, rows, use);
    with_tile_shape<Tiling, tile_size::small>(gpu, rows, use);
  } else {
    with_chip(gpu, [&](auto which) {
      constexpr tiling_policy policy = Tiling::policy(decltype(which)::value);
      constexpr tile_policy tile = tile_of(policy, Size);
      constexpr tile_fit fit = Tiling::fit(tile);
      use(tile_shape<fit.threads, fit.items, fit.packet_items, fit.memory, tile.resident, policy.radix_bits,
                     tile.stores_in_lines>{});
    });
  }
}

// A launch of tiles that wait for each other.
struct tile_grid {
  std::int64_t tiles;
  std::int64_t longest_row;  // in tiles
  int states_per_tile;
  int state_words;
  int radix_bits;
  block_size block;
  bool orders_memory = false;
};

// States far apart keep readers and writers from queueing, so each gets up to a 128-byte line, as far as that
// stays well under 1% of the input.
template <class State>
constexpr int state_words(int tile_bytes) {
  return larger(int{words_of<State>}, power_of_two_down(smaller(tile_bytes / 1024, 16)));
}

// Holds the ticket and the tile states of a grid.
class tile_launch {
 public:
  tile_launch(context& gpu, const char* verb, const tile_grid& grid, bool has_spare_word = false)
      : gpu_(gpu),
        verb_(verb),
        grid_(grid),
        waits_(grid.longest_row > 1 && grid.tiles <= most_blocks),
        ticket_words_(smaller(grid.state_words, 16)),
        words_(ticket_words_ + (waits_ ? grid.tiles * grid.states_per_tile * grid.state_words : 0)),
        memory_(gpu.detail_scratch().tagged(
            verb, waits_ || has_spare_word ? (words_ + has_spare_word) * sizeof(std::uint64_t) : 0)) {}

  // For a word tagged with the epoch.
  std::uint64_t* spare_word() const { return memory_.as<std::uint64_t>() + words_; }
  std::uint32_t epoch() const { return memory_.epoch(); }

  // Launches kernel(arguments..., scheduler, states) once, or under never_wait once for each level and once
  // more.
  template <class... Parameters, class... Arguments>
  void run(void (*kernel)(Parameters...), const Arguments&... arguments) const {
    const progress mode = waits_ ? gpu_.options().progress : progress::launch_order;
    const tile_scheduler scheduler{mode == progress::ticket ? memory_.as<std::uint32_t>() : nullptr};
    const auto launch_pass = [&](int pass) {
      const tile_states states{waits_ ? memory_.as<std::uint64_t>() + ticket_words_ : nullptr, epoch(),
                               static_cast<std::uint32_t>(grid_.state_words), pass, grid_.orders_memory};
      launch_blocks(gpu_, verb_, grid_.tiles, grid_.block, kernel, arguments..., scheduler, states);
    };
    if (mode != progress::never_wait) return launch_pass(tile_states::only_pass);
    for (int level = 0; (grid_.longest_row - 1) >> level * grid_.radix_bits != 0; ++level) launch_pass(level);
    launch_pass(tile_states::last_pass);
  }

 private:
  context& gpu_;
  const char* verb_;
  tile_grid grid_;
  bool waits_;
  int ticket_words_;
  std::int64_t words_;
  lease memory_;
};

// The kernel of every agent that takes tiles of rows: scan_agent, select_agent and reduce_by_key_agent.
template <class Agent, class Task, class Layout>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Agent::shape::threads, Agent::shape::resident)
    consume_tiles(Task task, tiled_rows<Layout> rows, tile_scheduler scheduler, tile_states states) {
  __shared__ typename Agent::storage storage;
  __shared__ tile_scheduler::storage schedule;
  const typename Agent::shape::team team{};
  const int number = scheduler.next_tile(schedule);
  const typename Agent::tile_type tile(rows, number, team.warp_index(), states.pass, Agent::all_tiles_write);
  if (!tile.plan.is_idle()) Agent{team, storage, task, tile}.consume(states);
}

// Runs Tiling::agent on every tile of the rows.
template <class Tiling, tile_size Size = tile_size::best, class Task, class Layout>
void dispatch_agent(context& gpu, const char* verb, const Task& task, const Layout& layout,
                    bool orders_memory = false) {
  with_tile_shape<Tiling, Size>(
      gpu, {layout.rows() * layout.longest_row(), layout.longest_row()}, [&](auto tile) {
        using shape = decltype(tile);
        using agent = typename Tiling::template agent<shape>;
        constexpr int tile_bytes = shape::size * Tiling::needs.item_bytes;
        constexpr int words = state_words<typename agent::state>(tile_bytes);
        const std::int64_t per_row = tiles_in_row<shape>(layout.longest_row());
        const std::int64_t tiles = layout.rows() * per_row;
        // Where all tiles can be resident at once, they ask for all the input at once anyway.
        const backend::device_facts& facts = gpu.detail_facts();
        const int resident = facts.multiprocessors * (facts.shared_bytes_per_multiprocessor / tile_bytes);
        const int ahead = tiles > resident ? Tiling::policy(chip_of(gpu)).prefetch_bytes / tile_bytes : 0;
        const tile_grid grid{tiles, per_row, 1, words, shape::radix_bits, {shape::threads}, orders_memory};
        const tiled_rows<Layout> rows{layout, static_cast<int>(per_row), ahead * shape::size};
        tile_launch(gpu, verb, grid).run(consume_tiles<agent, Task, Layout>, task, rows);
      });
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
