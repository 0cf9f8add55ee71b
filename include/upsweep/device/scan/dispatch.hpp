// Scans of arrays, rows and axes on a device: which agent runs, and on what tiles.
#pragma once

#include <upsweep/core/scan_call.hpp>
#include <upsweep/device/scan/agent.hpp>
#include <upsweep/device/scan/batched_agent.hpp>
#include <upsweep/device/tile/dispatch.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// The tiles of an agent that scans `In` as `Value`s into `OutItem`s, but for their policy.
template <class In, class Value, class OutItem>
struct scan_fitting {
  static_assert(sizeof(Value) <= 1024, "upsweep: on a device, an item has at most 1024 bytes");
  static constexpr shared_needs needs = loader_traits<In>::needs;

  static constexpr tile_fit fit(tile_policy tile) {
    return fit_tile(tile, scan_memory<In, OutItem>::needs, bytes_of<Value>, tile_memory::swizzled);
  }
};

template <class Tuning, class Job, bool Reversed = false>
struct scan_tiling
    : scan_fitting<typename Job::in_type, typename Job::value, item_t<typename Job::out_type>> {
  template <class TileShape>
  using agent = scan_agent<TileShape, Reversed, Job>;
  static constexpr auto family = Job::writes_along_the_row ? Tuning::scan : Tuning::reduce;
  static constexpr tiling_policy policy(chip which) {
    return family(which, tuned_bytes<typename Job::value>);
  }
};

template <class Tuning, bool Reversed, tile_size Size = tile_size::best, class Job, class Layout>
void scan_in_tiles(context& gpu, const char* verb, const Job& job, const Layout& layout) {
  if (layout.longest_row() == 0 && !Job::writes_totals) return;
  dispatch_agent<scan_tiling<Tuning, Job, Reversed>, Size>(gpu, verb, job, layout);
}

template <class Job>
struct total_of_empty_line {
  Job job;
  UPSWEEP_DEVICE void operator()(std::int64_t line) const { job.write_empty_total(device_access{}, line); }
};

template <class Tuning, class Job>
struct batched_tiling {
  static constexpr int value_bytes = tuned_bytes<typename Job::value>;

  static constexpr batched_policy policy(chip which) {
    return Tuning::batched(which, value_bytes, has_fast_path<typename Job::value>);
  }
  static constexpr tile_fit fit(tile_policy tile) {
    return fit_batched_tile(tile, bytes_of<batched_slot<Job>>, value_bytes);
  }
};

template <class Agent, class Job>
void launch_batched(context& gpu, const char* verb, const Job& job, const axis_shape& lines,
                    int prefetch_bytes) {
  using shape = typename Agent::shape;
  using value = typename Job::value;
  const batched_layout layout = plan_batched_tiles<shape>(lines);
  const block_size block{Agent::are_rows ? Agent::most_threads : layout.threads(),
                         layout.slots() * bytes_of<batched_slot<Job>>, has_fast_path<value>};
  const int columns = static_cast<int>(layout.width.value);
  const tile_grid grid{layout.tiles, layout.tiles_down, columns, words_of<value>, shape::radix_bits, block};

  // Prefetching in the order of memory helps only if the tiles that lie side by side cover little of it.
  const double items_each = static_cast<double>(lines.items) / static_cast<double>(layout.tiles);
  const auto ahead =
      static_cast<int>(prefetch_bytes / (items_each * bytes_of<item_t<typename Job::in_type>>));
  const bool prefetches = Job::writes_along_the_row && 4 * layout.tiles_across <= ahead;
  launch_tiles(gpu, verb, grid, consume_batched_tiles<Agent, Job>, job, layout,
               batched_prefetch{prefetches ? ahead : 0, items_each});
}

template <class Tuning, bool Reversed, bool AreRows, class Job>
void scan_in_batched_tiles(context& gpu, const char* verb, const Job& job, const axis_shape& lines) {
  if (lines.items == 0) {
    if constexpr (Job::writes_totals) for_each_index(gpu, verb, lines.results, total_of_empty_line<Job>{job});
    return;
  }
  with_chip(gpu, [&](auto which) {
    using tiling = batched_tiling<Tuning, Job>;
    constexpr batched_policy policy = tiling::policy(decltype(which)::value);
    constexpr tile_fit fit = tiling::fit(policy.tile);
    // Each column has a tile state, so there is one column of words to a KiB of tile.
    constexpr int kibibytes = fit.threads * larger(policy.tile.thread_bytes, 128) / 1024;
    constexpr int widest = power_of_two_down(kibibytes / divide_up(int{tiling::value_bytes}, 4));
    using shape = batched_shape<fit.threads, fit.items, fit.packet_items, widest, policy.tile.resident,
                                policy.radix_bits>;
    launch_batched<batched_agent<shape, Reversed, AreRows, Job>>(gpu, verb, job, lines,
                                                                 policy.prefetch_bytes);
  });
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

// Rows that fill at least half a large tile get tiles of their own, and shorter ones share a batched tile.
template <class Context, class Job, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const rows_shape& shape,
              direction<Reversed> /*way*/) {
  using tuning = typename Context::tuning;
  using own = scan_tiling<tuning, Job>;
  using batched = batched_tiling<tuning, Job>;
  const chip which = chip_of(gpu);
  if (shape.length <= smaller(own::fit(own::policy(which).large).size() / 2,
                              batched::fit(batched::policy(which).tile).size()))
    return scan_in_batched_tiles<tuning, Reversed, true>(gpu, verb, job, shape);
  scan_in_tiles<tuning, Reversed, tile_size::large>(gpu, verb, job, rows_layout{shape.outer, shape.length});
}

template <class Context, class Job, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const axis_shape& shape,
              direction<Reversed> way) {
  if (shape.inner == 1) return run_scan(gpu, verb, job, rows_shape{shape}, way);
  scan_in_batched_tiles<typename Context::tuning, Reversed, false>(gpu, verb, job, shape);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
