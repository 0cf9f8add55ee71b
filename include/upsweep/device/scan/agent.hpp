// The scan of one tile: up through packets, lanes and warps, across tiles, and down again.
#pragma once

#include <upsweep/core/scan_job.hpp>
#include <upsweep/device/look_back/tree.hpp>
#include <upsweep/device/scan/chunk.hpp>
#include <upsweep/device/tile/layout.hpp>
#include <upsweep/device/tile/shape.hpp>
#include <upsweep/device/tile/store.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// The output takes over the input's shared tile where their items are as large.
template <class Job>
struct scan_memory {
  using in = loader_traits<typename Job::in_type>;
  using out_item = item_t<typename Job::out_type>;

  static constexpr bool has_own_output =
      shared_needs::of<out_item>().tiles != 0 && shared_needs::of<out_item>().item_bytes != in::value_bytes;
  static constexpr shared_needs needs =
      in::needs + (has_own_output ? shared_needs::of<out_item>()
                                  : shared_needs{0, 0, 1, shared_needs::of<out_item>().alignment});
};

template <class Job, int Warps, int ThreadBytes>
struct scan_tile_for {
  static constexpr tile_sizes sizes =
      fit_tile(scan_memory<Job>::needs, bytes_of<typename Job::value>, ThreadBytes);
  using type = tile_shape<Warps, sizes.items, sizes.packet_items, sizes.uses_shared>;
};

// A warp's shared memory.
template <class Job, class TileShape>
struct scan_warp_storage {
  using memory = scan_memory<Job>;

  loader<typename Job::in_type, TileShape> in;
  shared_tile_for<std::conditional_t<memory::has_own_output, typename memory::out_item, char>,
                  std::conditional_t<memory::has_own_output, TileShape, tile_shape<1, 1, 1, false>>>
      own_out;

  UPSWEEP_DEVICE auto& out() {
    if constexpr (memory::has_own_output) {
      return own_out;
    } else {
      return in.values();
    }
  }
};

// One thread's items of a tile.
template <class Job, class TileShape, class WarpTile, class Op>
struct scan_thread {
  using value = typename Job::value;
  using packet_values = items<value, TileShape::packet_items>;
  using chunk = chunk_scan<value, TileShape::packet_items, TileShape::packets, Job::allows_padding>;

  const Job& job;
  const Op& op;
  scan_warp_storage<Job, TileShape>& warps;
  const tile_place& tile;
  WarpTile warp_tile;
  bool starts_row;
  reach_test<value> range{};

  // How many items from the start of a packet are real, if anybody could tell.
  UPSWEEP_DEVICE auto real_items(int packet) const {
    return count_if_it_matters<!Job::allows_padding>(warp_tile.items_from(packet));
  }

  UPSWEEP_DEVICE packet_values read(int packet) const {
    const auto given = warps.in.read(job.in, warp_tile, packet);
    auto x = blank<packet_values>();
    UPSWEEP_UNROLL
    for (int k = 0; k < TileShape::packet_items; ++k) {
      const item_place place{starts_row && packet == 0 && k == 0, tile.row,
                             warp_tile.position(warp_tile.packet_start(packet) + k)};
      if (k < real_items(packet)) x[k] = job.to_accumulator(given[k], place, device_access{});
    }
    return x;
  }

  UPSWEEP_DEVICE value total() {
    return chunk::total([&](int packet) { return read(packet); }, real_items(0), op, range);
  }

  template <bool Certain>
  UPSWEEP_DEVICE void scan(const bounds<value, Certain>& ends, bool ends_row) const {
    const auto finish = [&](int packet, const value& before, const packet_values& after,
                            const packet_values& own_values) {
      if constexpr (!is_discard<typename Job::out_type>) put_results(packet, before, after, own_values);
      if constexpr (Job::writes_totals) {
        const int last = warp_tile.items_from(packet) - 1;
        if (ends_row && last >= 0 && last < TileShape::packet_items)
          job.write_total(device_access{}, tile.row, tile.row_length, pick(after, last));
      }
    };
    chunk::scan([&](int packet) { return read(packet); }, real_items(0), ends.before, {ends.after, true}, op,
                range, finish);
    if constexpr (!is_discard<typename Job::out_type>) store_warp_tile(warps.out(), job.out, warp_tile);
  }

  UPSWEEP_DEVICE void put_results(int packet, const value& before, const packet_values& after,
                                  const packet_values& own_values) const {
    using item = item_t<typename Job::out_type>;
    const auto previous = to_exclusive(after, before);
    auto results = blank<items<item, TileShape::packet_items>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < TileShape::packet_items; ++k)
      if (k < real_items(packet))
        results[k] = job.template to_output<item>(previous[k], after[k], own_values[k],
                                                  starts_row && packet == 0 && k == 0);
    put_packet(warps.out(), job.out, warp_tile, packet, results);
  }
};

// The lanes' subtrees of large values would take the registers that another resident tile needs.
template <class TileShape, class Value>
using tile_tree =
    block_tree<block_team<TileShape::threads>, Value, (has_fast_path<Value> && sizeof(Value) > 12)>;

struct scan_steps {
  int tiles_per_row;
  int prefetch_items;
};

template <class TileShape, int RadixBits, bool Reversed, class Job, class Layout>
__global__ void UPSWEEP_LAUNCH_BOUNDS(TileShape::threads, resident_tiles<TileShape, typename Job::value>)
    scan_tiles(Job job, Layout layout, scan_steps steps, tile_states states) {
  __shared__ scan_warp_storage<Job, TileShape> warps[TileShape::warps];
  const block_team<TileShape::threads> block{};
  const int warp = block.warp_index();

  const int number = draw_tile(states.ticket);
  const tile_place tile = layout.locate(number, steps.tiles_per_row, Reversed);
  const int last_tile = static_cast<int>(tiles_in_row<TileShape>(tile.row_length)) - 1;
  const bool is_last = tile.index == last_tile;
  const int count = items_in_tile<TileShape>(tile);
  const look_back_plan<RadixBits> plan(states.pass, tile.index, last_tile, count == TileShape::size,
                                       is_last || Job::writes_along_the_row);
  if (plan.is_idle()) return;

  const auto op = on_this_device(job.op);
  const auto warp_tile = warp_tile_of<TileShape, Reversed>(tile, warp, steps.prefetch_items);
  scan_thread<Job, TileShape, warp_tile_place<TileShape, Reversed>, plain_t<decltype(op)>> thread{
      job, op, warps[warp], tile, warp_tile, tile.index == 0 && block.rank() == 0};
  load_warp_tile(warps[warp].in, job.in, warp_tile);

  const auto full_threads = count_if_it_matters<!Job::allows_padding>(count) / TileShape::items;
  const auto own = thread.total();
  tile_tree<TileShape, typename Job::value> tree;
  tree.up_sweep(block, own, full_threads, op);

  const auto total = warp == 0 ? tree.total(block) : own;
  const auto ends = look_back(block, states, number - tile.index, plan, total, job.start(), op);
  if (!plan.looks_back) return;

  const bool ends_row = is_last && (count - 1) / warp_tile.size == warp;
  thread.scan(tree.down_sweep(block, ends, full_threads, op), ends_row);
  if (count == 0 && block.rank() == 0) job.write_empty_total(device_access{}, tile.row);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
