// The scan of one tile: up through each thread's chunk, the lanes and the warps, across the tiles, and down
// again.
#pragma once

#include <upsweep/core/scan_job.hpp>
#include <upsweep/device/tile/scheduler.hpp>
#include <upsweep/device/tile/store.hpp>
#include <upsweep/warp/chunk_scan.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// The output reuses the input's shared tile where their items are as large.
template <class In, class OutItem>
struct scan_memory {
  static constexpr shared_needs out = shared_needs::of<OutItem>();
  static constexpr bool has_own_output =
      out.item_bytes != 0 && out.item_bytes != loader_traits<In>::value_bytes;
  static constexpr shared_needs needs =
      loader_traits<In>::needs + (has_own_output ? out : shared_needs{0, 1, out.alignment});

  template <class TileShape, bool Reversed>
  struct of_warp {
    loader<In, warp_tile_place<TileShape, Reversed>> input;
    using own_item = std::conditional_t<has_own_output, OutItem, char>;
    std::conditional_t<has_own_output, shared_tile_for<own_item, TileShape>, no_shared_tile> own_output;

    UPSWEEP_DEVICE auto& output() {
      if constexpr (has_own_output) {
        return own_output;
      } else {
        return input.values();
      }
    }
  };
};

// `State` is what a tile publishes. An agent that adds to the total calls the phases itself.
template <class TileShape, bool Reversed, class Job, class State = typename Job::value>
struct scan_agent {
  using value = typename Job::value;
  using out_item = item_t<typename Job::out_type>;
  using memory = scan_memory<typename Job::in_type, out_item>;
  using team_type = typename TileShape::team;
  using shape = TileShape;
  using state = State;
  using tile_type = scheduled_tile<TileShape, Reversed>;
  using look_back_type = tree_look_back<team_type, State, TileShape::radix_bits>;
  static constexpr bool all_tiles_write = Job::writes_along_the_row;

  struct storage {
    typename memory::template of_warp<TileShape, Reversed> warps[TileShape::warps];
    typename look_back_type::storage look_back;
  };

  const team_type& team;
  storage& shared;
  const Job& job;
  const tile_type& tile;
  reach_test<value> range{};
  // The lanes' subtrees of large values would take the registers that another resident tile needs.
  static constexpr bool saves_registers = sizeof(value) > 12 && (has_fast_path<value> || shape::resident > 5);
  block_tree<team_type, value, saves_registers> tree{};

  UPSWEEP_DEVICE void consume(const tile_states& states) {
    load();
    const value total = reduce();

    const look_back_type look_back{team, shared.look_back, states, tile.first_state, tile.plan};
    const value published = look_back.publish(total, op());
    if (!tile.plan.looks_back) return;
    const auto tile_bounds = look_back.wait_for_prefix(published, job.start(), op());

    scan_chunk(scan_threads(tile_bounds), tile.row);
    store();
    if (tile.count == 0 && team.rank() == 0) job.write_empty_total(device_access{}, tile.row);
  }

  // Each warp brings its own part into shared memory.
  UPSWEEP_DEVICE void load() const { load_warp_tile(mine().input, job.in, tile.warp_tile); }

  // The up-sweep. Returns the tile's total in the first warp.
  UPSWEEP_DEVICE value reduce() {
    const value own = chunk::total([&](int packet) { return read(packet); }, real_items(0), op(), range);
    tree.up_sweep(team, own, full_threads(), op());
    return team.warp_index() == 0 ? tree.total(team) : own;
  }

  // The down-sweep from the results at the two ends of the tile, in the first warp, to those of each thread's
  // chunk.
  template <bool Certain>
  UPSWEEP_DEVICE bounds<value, Certain> scan_threads(const bounds<value, Certain>& ends) const {
    return tree.down_sweep(team, ends, full_threads(), op());
  }

  // Reads the chunk again, and leaves its results in shared memory. The last item's is also the total of
  // `row`.
  template <bool Certain>
  UPSWEEP_DEVICE void scan_chunk(const bounds<value, Certain>& ends, std::int64_t row) const {
    const bool ends_row = tile.is_last() && (tile.count - 1) / tile.warp_tile.size == team.warp_index();
    const auto finish = [&](int packet, const value& before, const packet_values& results,
                            const packet_values& own) {
      if constexpr (Job::writes_along_the_row) put(packet, to_exclusive(results, before), results, own);
      const int last = tile.warp_tile.items_from(packet) - 1;
      if (Job::writes_totals && ends_row && last >= 0 && last < TileShape::packet_items)
        job.write_total(device_access{}, row, tile.row_length, pick(results, last));
    };
    chunk::scan([&](int packet) { return read(packet); }, real_items(0), ends.before, {ends.after, true},
                op(), range, finish);
  }

  UPSWEEP_DEVICE void store() const {
    if constexpr (Job::writes_along_the_row) store_warp_tile(mine().output(), job.out, tile.warp_tile);
  }

  UPSWEEP_DEVICE auto op() const { return on_this_device(job.op); }
  UPSWEEP_DEVICE auto& mine() const { return shared.warps[team.warp_index()]; }

 private:
  using packet_values = packet_of<value, TileShape>;
  using chunk = chunk_scan<value, TileShape::packet_items, TileShape::packets, Job::allows_padding>;

  // Where padding is allowed, these two are `every_item`, and the tests against them compile to nothing.
  UPSWEEP_DEVICE auto full_threads() const {
    return count_if_it_matters<!Job::allows_padding>(tile.count) / TileShape::items;
  }
  UPSWEEP_DEVICE auto real_items(int from_packet) const {
    return count_if_it_matters<!Job::allows_padding>(tile.warp_tile.items_from(from_packet));
  }

  UPSWEEP_DEVICE bool starts_row(int packet, int k) const {
    return tile.index == 0 && team.rank() == 0 && packet == 0 && k == 0;
  }

  UPSWEEP_DEVICE packet_values read(int packet) const {
    const auto given = mine().input.read(job.in, tile.warp_tile, packet);
    auto x = blank<packet_values>();
    UPSWEEP_UNROLL
    for (int k = 0; k < TileShape::packet_items; ++k) {
      const item_place place{starts_row(packet, k), tile.row};
      if (k < real_items(packet)) x[k] = job.to_accumulator(given[k], place, device_access{});
    }
    return x;
  }

  UPSWEEP_DEVICE void put(int packet, const packet_values& before, const packet_values& after,
                          const packet_values& own) const {
    auto outputs = blank<packet_of<out_item, TileShape>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < TileShape::packet_items; ++k)
      if (k < real_items(packet))
        outputs[k] = job.template to_output<out_item>(before[k], after[k], own[k], starts_row(packet, k));
    put_packet(mine().output(), job.out, tile.warp_tile, packet, outputs);
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
