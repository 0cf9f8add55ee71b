// The scan of one tile: up through runs, lanes and warps, across tiles, and down again.
#pragma once

#include <upsweep/core/scan_job.hpp>
#include <upsweep/device/chunk.hpp>
#include <upsweep/device/look_back.hpp>
#include <upsweep/device/output_stage.hpp>
#include <upsweep/device/tile_layout.hpp>
#include <upsweep/device/tile_shape.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// The output takes over the input's slice where their items are as large.
template <class Job>
struct scan_staging {
  using in = input_layout<typename Job::in_type>;
  using out_item = item_t<typename Job::out_type>;

  static constexpr bool has_out_slice =
      stage_needs::of<out_item>().slices != 0 && stage_needs::of<out_item>().item_bytes != in::value_bytes;
  static constexpr stage_needs needs =
      in::needs + (has_out_slice ? stage_needs::of<out_item>()
                                 : stage_needs{0, 0, 1, stage_needs::of<out_item>().alignment});
};

template <class Job, int Warps, int ThreadBytes>
struct scan_tile_for {
  static constexpr tile_sizes sizes =
      fit_tile(scan_staging<Job>::needs, bytes_of<typename Job::value>, ThreadBytes);
  using type = tile_shape<Warps, sizes.items, sizes.run, sizes.is_staged>;
};

// A warp's shared memory.
template <class Job, class Shape>
struct scan_stages {
  using staging = scan_staging<Job>;

  input_stage<typename Job::in_type, Shape> in;
  slice_for<std::conditional_t<staging::has_out_slice, typename staging::out_item, char>,
            std::conditional_t<staging::has_out_slice, Shape, tile_shape<1, 1, 1, false>>>
      own_out;

  UPSWEEP_DEVICE auto& out() {
    if constexpr (staging::has_out_slice) {
      return own_out;
    } else {
      return in.values();
    }
  }
};

// One thread's items of a tile.
template <class Job, class Shape, class Stretch, class Op>
struct scan_thread {
  using value = typename Job::value;
  using run_values = items<value, Shape::run>;
  using chunk = chunk_scan<value, Shape::run, Shape::runs, Job::is_unobservable>;

  const Job& job;
  const Op& op;
  scan_stages<Job, Shape>& stages;
  const tile_place& tile;
  Stretch part;
  bool starts_row;
  reach_test<value> range{};

  // How many items from the start of a run are real, if anybody could tell.
  UPSWEEP_DEVICE auto real_items(int run) const {
    return count_if_it_matters<!Job::is_unobservable>(part.items_from(run));
  }

  UPSWEEP_DEVICE run_values enter(int run) const {
    const auto given = stages.in.read(job.in, part, run);
    auto x = blank<run_values>();
    UPSWEEP_UNROLL
    for (int k = 0; k < Shape::run; ++k) {
      const item_place place{starts_row && run == 0 && k == 0, tile.row,
                             part.position(part.run_start(run) + k)};
      if (k < real_items(run)) x[k] = job.enter(given[k], place, device_access{});
    }
    return x;
  }

  UPSWEEP_DEVICE value total() {
    return chunk::total([&](int run) { return enter(run); }, real_items(0), op, range);
  }

  template <bool Certain>
  UPSWEEP_DEVICE void scan(const bounds<value, Certain>& ends, bool ends_row) const {
    const auto finish = [&](int run, const value& before, const run_values& after,
                            const run_values& entered) {
      if constexpr (!is_discard<typename Job::out_type>) put_results(run, before, after, entered);
      if constexpr (Job::writes_totals) {
        const int last = part.items_from(run) - 1;
        if (ends_row && last >= 0 && last < Shape::run)
          job.write_total(device_access{}, tile.row, tile.row_length, pick(after, last));
      }
    };
    chunk::scan([&](int run) { return enter(run); }, real_items(0), ends.before, {ends.after, true}, op,
                range, finish);
    if constexpr (!is_discard<typename Job::out_type>) send_stage(stages.out(), job.out, part);
  }

  UPSWEEP_DEVICE void put_results(int run, const value& before, const run_values& after,
                                  const run_values& entered) const {
    using item = item_t<typename Job::out_type>;
    const auto previous = to_exclusive(after, before);
    auto results = blank<items<item, Shape::run>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < Shape::run; ++k)
      if (k < real_items(run))
        results[k] =
            job.template leave<item>(previous[k], after[k], entered[k], starts_row && run == 0 && k == 0);
    put_run(stages.out(), job.out, part, run, results);
  }
};

// The lanes' subtrees of large values would take the registers that another resident tile needs.
template <class Shape, class Value>
using tile_tree = block_tree<block_team<Shape::threads>, Value, (has_fast_path<Value> && sizeof(Value) > 12)>;

struct scan_steps {
  int tiles_per_row;
  int prefetch_items;
};

template <class Shape, int RadixBits, bool Reversed, class Job, class Layout>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Shape::threads, resident_tiles<Shape, typename Job::value>)
    scan_tiles(Job job, Layout layout, scan_steps steps, tile_cells cells) {
  __shared__ scan_stages<Job, Shape> stages[Shape::warps];
  const block_team<Shape::threads> block{};
  const int warp = block.warp_index();

  const int number = draw_tile(cells.ticket);
  const tile_place tile = layout.locate(number, steps.tiles_per_row, Reversed);
  const int last_tile = static_cast<int>(tiles_in_row<Shape>(tile.row_length)) - 1;
  const bool is_last = tile.index == last_tile;
  const int count = items_in_tile<Shape>(tile);
  const tile_role<RadixBits> role(cells.pass, tile.index, last_tile, count == Shape::size,
                                  is_last || Job::writes_along_the_row);
  if (role.is_idle()) return;

  const auto op = on_this_device(job.op);
  const auto part = stretch_of<Shape, Reversed>(tile, warp, steps.prefetch_items);
  scan_thread<Job, Shape, stretch<Shape, Reversed>, plain_t<decltype(op)>> thread{
      job, op, stages[warp], tile, part, tile.index == 0 && block.rank() == 0};
  load_stage(stages[warp].in, job.in, part);

  const auto full_threads = count_if_it_matters<!Job::is_unobservable>(count) / Shape::items;
  const auto own = thread.total();
  tile_tree<Shape, typename Job::value> tree;
  tree.up_sweep(block, own, full_threads, op);

  const auto total = warp == 0 ? tree.total(block) : own;
  const auto ends = look_back(block, cells, number - tile.index, role, total, job.start(), op);
  if (!role.looks_back) return;

  const bool ends_row = is_last && (count - 1) / part.size == warp;
  thread.scan(tree.down_sweep(block, ends, full_threads, op), ends_row);
  if (count == 0 && block.rank() == 0) job.write_empty_total(device_access{}, tile.row);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
