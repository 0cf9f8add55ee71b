// Scans of every shape on a device: which kernel runs, and on what size of tile.
#pragma once

#include <upsweep/core/scan_call.hpp>
#include <upsweep/device/scan/agent.hpp>
#include <upsweep/device/scan/batched_agent.hpp>
#include <upsweep/device/segments/offsets.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

inline constexpr int largest_item_bytes = 1024;

template <class Tuning, class TileShape, bool Reversed, class Job, class Layout>
void launch_scan(context& gpu, const char* verb, const Job& job, const Layout& layout) {
  constexpr int item_bytes = loader_traits<typename Job::in_type>::needs.item_bytes;
  const std::int64_t tiles_per_row = tiles_in_row<TileShape>(layout.longest_row());
  const std::int64_t tiles = layout.rows() * tiles_per_row;
  const tile_grid grid{tiles,
                       tiles_per_row,
                       tiles,
                       spaced_state_words<typename Job::value>(TileShape::size * item_bytes),
                       Tuning::radix_bits,
                       {TileShape::threads}};
  const scan_steps steps{static_cast<int>(tiles_per_row),
                         (Job::writes_along_the_row ? Tuning::prefetch_bytes : 0) / item_bytes /
                             TileShape::size * TileShape::size};
  launch_tiles(gpu, verb, grid, scan_tiles<TileShape, Tuning::radix_bits, Reversed, Job, Layout>, job, layout,
               steps);
}

template <class Tuning>
bool suits_large_tiles(const context& gpu, std::int64_t large_tiles) {
  const backend::device_facts& chip = gpu.detail_facts();
  return chip.shared_bytes_per_multiprocessor >= Tuning::least_shared_bytes_for_large_tiles &&
         large_tiles >= std::int64_t{chip.multiprocessors} * Tuning::least_large_tiles_per_multiprocessor;
}

// The two sizes of tile for a job.
template <class Tuning, class Job>
struct scan_tiling {
  static_assert(sizeof(typename Job::value) <= largest_item_bytes,
                "upsweep: on a device, an item has at most 1024 bytes");
  using large = typename scan_tile_for<Job, Tuning::warps, Tuning::thread_bytes>::type;
  using small = typename scan_tile_for<Job, Tuning::warps, Tuning::small_thread_bytes>::type;

  static bool is_large(const context& gpu, std::int64_t items) {
    return suits_large_tiles<Tuning>(gpu, items / large::size);
  }
  static int warp_tile_size(const context& gpu, std::int64_t items) {
    return (is_large(gpu, items) ? large::items : small::items) * warp_width;
  }
};

template <class Tuning, bool Reversed, class Job, class Layout>
void scan_in_tiles(context& gpu, const char* verb, const Job& job, const Layout& layout) {
  using tiling = scan_tiling<Tuning, Job>;
  if (layout.longest_row() == 0 && !Job::writes_totals) return;
  if (tiling::is_large(gpu, layout.rows() * layout.longest_row())) {
    launch_scan<Tuning, typename tiling::large, Reversed>(gpu, verb, job, layout);
  } else {
    launch_scan<Tuning, typename tiling::small, Reversed>(gpu, verb, job, layout);
  }
}

template <class Job>
struct total_of_empty_line {
  Job job;
  UPSWEEP_DEVICE void operator()(std::int64_t line) const { job.write_empty_total(device_access{}, line); }
};

template <class Tuning, bool Reversed, bool AreRows, class Job>
void scan_in_batched_tiles(context& gpu, const char* verb, const Job& job, const axis_shape& lines) {
  if (lines.items == 0) {
    if constexpr (Job::writes_totals) for_each_index(gpu, verb, lines.results, total_of_empty_line<Job>{job});
    return;
  }
  using shape = typename batched_shape_for<Job, Tuning>::type;
  const batched_layout layout = plan_batched_tiles<shape>(lines);
  const block_size block{AreRows ? larger(int{shape::threads}, warp_width) : layout.threads(),
                         layout.slots() * bytes_of<batched_slot<Job>>, has_fast_path<typename Job::value>};
  const tile_grid grid{layout.tiles,
                       layout.tiles_down,
                       layout.tiles * layout.width.value,
                       words_of<typename Job::value>,
                       Tuning::box_radix_bits,
                       block};

  // Prefetching in the order of memory helps only if the batched tiles that lie side by side cover little of
  // it.
  const double items_each = static_cast<double>(lines.items) / static_cast<double>(layout.tiles);
  const auto ahead =
      static_cast<int>(Tuning::prefetch_bytes / (items_each * bytes_of<item_t<typename Job::in_type>>));
  const bool prefetches = Job::writes_along_the_row && 4 * layout.tiles_across <= ahead;
  launch_tiles(gpu, verb, grid, scan_batched_tiles<shape, Tuning::box_radix_bits, Reversed, AreRows, Job>,
               job, layout, batched_prefetch{prefetches ? ahead : 0, items_each});
}

template <class Context, class Job, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const flat_shape& shape,
              direction<Reversed> /*way*/) {
  scan_in_tiles<typename Context::tuning, Reversed>(gpu, verb, job, flat_layout{shape.items});
}

template <class Context, class Job, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const counted_shape& shape,
              direction<Reversed> /*way*/) {
  scan_in_tiles<typename Context::tuning, Reversed>(gpu, verb, job, counted_layout{shape.n});
}

// Rows that fill at least half a tile get tiles of their own, and shorter ones share a batched tile.
template <class Context, class Job, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const rows_shape& shape,
              direction<Reversed> /*way*/) {
  using tuning = typename Context::tuning;
  using tile = typename scan_tiling<tuning, Job>::large;
  using batched = typename batched_shape_for<Job, tuning>::type;
  if (shape.length <= smaller(tile::size / 2, batched::threads * batched::chunk))
    return scan_in_batched_tiles<tuning, Reversed, true>(gpu, verb, job, shape);
  launch_scan<tuning, tile, Reversed>(gpu, verb, job, rows_layout{shape.outer, shape.length});
}

template <class Context, class Job, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const axis_shape& shape,
              direction<Reversed> way) {
  if (shape.inner == 1) return run_scan(gpu, verb, job, rows_shape{shape}, way);
  scan_in_batched_tiles<typename Context::tuning, Reversed, false>(gpu, verb, job, shape);
}

template <class Context, class Job, class Starts, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const marked_shape<Starts>& shape,
              direction<Reversed> /*way*/) {
  const headed<typename Job::in_type, Starts> in{{}, job.in, shape.starts};
  scan_in_tiles<typename Context::tuning, Reversed>(gpu, verb, segmented_job(job, in, job.out),
                                                    counted_layout{shape.n});
}

// Totals take a scan of their own, which goes first in case the other works in place.
template <class Context, class Job, class Offsets, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const ragged_shape<Offsets>& shape,
              direction<Reversed> /*way*/) {
  using tuning = typename Context::tuning;
  using table_type = indexed_table<Offsets>;
  using input = headed<typename Job::in_type, table_type>;
  const auto for_totals = [&](const table_type& table) {
    if constexpr (Job::writes_totals) {
      const segment_ends<typename Job::totals_type, table_type, Reversed> ends{{}, job.totals, table};
      return segmented_job<true>(job, input{{}, job.in, table}, ends, shape.table);
    } else {
      return segmented_job(job, input{{}, job.in, table}, job.out, shape.table);
    }
  };
  const auto for_items = [&](const table_type& table) {
    return segmented_job(job, input{{}, job.in, table}, job.out, shape.table);
  };
  const int step =
      smaller(scan_tiling<tuning, std::invoke_result_t<decltype(for_totals), table_type>>::warp_tile_size(
                  gpu, shape.items),
              scan_tiling<tuning, std::invoke_result_t<decltype(for_items), table_type>>::warp_tile_size(
                  gpu, shape.items));
  if (shape.table.segments == 0) return;
  with_indexed_table<Reversed>(gpu, verb, job, shape, step, [&](const table_type& table) {
    if constexpr (Job::writes_totals)
      scan_in_tiles<tuning, Reversed>(gpu, verb, for_totals(table), flat_layout{shape.items});
    if constexpr (Job::writes_along_the_row)
      scan_in_tiles<tuning, Reversed>(gpu, verb, for_items(table), flat_layout{shape.items});
  });
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
