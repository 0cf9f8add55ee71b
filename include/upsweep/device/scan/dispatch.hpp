// Scans of arrays, rows and axes on a device: which agent runs, and on what tiles.
#pragma once

#include <upsweep/core/scan_call.hpp>
#include <upsweep/device/scan/agent.hpp>
#include <upsweep/device/scan/batched_agent.hpp>
#include <upsweep/device/segments/launch_flat.hpp>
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

template <class Job>
inline constexpr bool has_narrow_items = sizeof(typename staged_types<typename Job::in_type>::reused) < 4;

// If so, it writes the totals.
template <class Job>
bool takes_no_items(context& gpu, const char* verb, const Job& job, const axis_shape& lines) {
  if constexpr (Job::writes_totals) {
    if (lines.items == 0) for_each_index(gpu, verb, lines.results, total_of_empty_line<Job>{job});
  }
  return lines.items == 0;
}

template <class Tuning, bool Reversed, bool AreRows, class Job, chip Which>
class batched_lines {
  using value = typename Job::value;
  static constexpr int slot_bytes = bytes_of<batched_slot<Job>>;
  static constexpr batched_policy policy =
      Tuning::batched(Which, tuned_bytes<value>, has_fast_path<value>, AreRows);
  static constexpr tile_fit fit = fit_batched_tile(policy.tile, slot_bytes, tuned_bytes<value>);
  static constexpr int most_threads = AreRows || slot_bytes > 16 ? fit.threads : policy.tile.threads;
  using shape =
      batched_shape<most_threads, fit.items, fit.packet_items, policy.tile.resident, policy.radix_bits>;
  using agent = batched_agent<shape, Reversed, AreRows, Job>;

 public:
  static constexpr int longest_row = fit.size();

  batched_lines(context& gpu, const axis_shape& lines) : gpu_(gpu), lines_(lines), layout_(best_layout()) {}

  bool looks_back() const { return layout_.tiles_down > 1; }

  void run(const char* verb, const Job& job) const {
    const int bytes = agent::launch_bytes(layout_);
    const block_size block{AreRows ? agent::most_threads : layout_.threads(), bytes,
                           bytes + sizeof(typename agent::storage) > 47 << 10};
    const int columns = static_cast<int>(layout_.width.value);
    const tile_grid grid{layout_.tiles,   layout_.tiles_down, columns,
                         words_of<value>, shape::radix_bits,  block};

    // Prefetching in the order of memory helps only if the tiles that lie side by side cover little of it.
    const double items_each = static_cast<double>(lines_.items) / static_cast<double>(layout_.tiles);
    const auto ahead =
        static_cast<int>(policy.prefetch_bytes / (items_each * bytes_of<item_t<typename Job::in_type>>));
    const bool prefetches = Job::writes_along_the_row && 4 * layout_.tiles_across <= ahead;
    tile_launch(gpu_, verb, grid)
        .run(consume_batched_tiles<agent, Job>, job, layout_,
             batched_prefetch{prefetches ? ahead : 0, items_each});
  }

 private:
  // Each column has a tile state, so there is one column of words to a KiB of tile.
  batched_layout layout_for(int threads, int pitch) const {
    const int kibibytes = threads * larger(policy.tile.thread_bytes, 128) / 1024;
    const int widest = power_of_two_down(kibibytes / divide_up(int{tuned_bytes<value>}, 4));
    return plan_batched_tiles<shape>(lines_, {threads, pitch, widest});
  }

  // The policy's threads may be more than fit the usual tile. Short lines have room for them. Where a tile's
  // edges cut sectors of memory, or its width wastes threads, a larger tile pays for its size.
  batched_layout best_layout() const {
    const int short_pitch = (fit.size() / most_threads) | 1;
    if (lines_.length <= short_pitch) return layout_for(most_threads, short_pitch);
    const batched_layout usual = layout_for(fit.threads, shape::pitch);
    const bool is_aligned = lines_.inner * slot_bytes % 32 == 0 || usual.width.value == lines_.inner;
    if (usual.tiles_down == 1 ||
        (is_aligned && 8 * usual.width.value * usual.stride.value >= 7 * fit.threads))
      return usual;
    const batched_layout large = layout_for(most_threads, shape::pitch);
    return agent::launch_bytes(large) <= spare_shared_bytes(gpu_) ? large : usual;
  }

  context& gpu_;
  axis_shape lines_;
  batched_layout layout_;
};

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

// Rows that fill at least half a large tile get tiles of their own, and shorter ones share one. A batched
// tile moves items singly, so those of under a word take a ragged tile.
template <class Context, class Job, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const rows_shape& shape,
              direction<Reversed> /*way*/) {
  using tuning = typename Context::tuning;
  using own = scan_tiling<tuning, Job>;
  if (takes_no_items(gpu, verb, job, shape)) return;
  with_chip(gpu, [&](auto which) {
    using ragged = flat_segments<tuning, Reversed, Job, decltype(which)::value>;
    using batched = batched_lines<tuning, Reversed, true, Job, decltype(which)::value>;
    const bool is_short = shape.length <= own::fit(own::policy(which).large).size() / 2;
    if constexpr (has_narrow_items<Job> && ragged::is_possible) {
      if (is_short && shape.length <= ragged::longest_row) return ragged::run(gpu, verb, job, shape);
    } else {
      if (is_short && shape.length <= batched::longest_row) return batched(gpu, shape).run(verb, job);
    }
    scan_in_tiles<tuning, Reversed, tile_size::large>(gpu, verb, job, rows_layout{shape.outer, shape.length});
  });
}

// Where there are enough columns, a walk down them saves the look-back, and moves narrow items in vectors.
template <class Context, class Job, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const axis_shape& shape,
              direction<Reversed> way) {
  using tuning = typename Context::tuning;
  if (shape.inner == 1) return run_scan(gpu, verb, job, rows_shape{shape}, way);
  if (takes_no_items(gpu, verb, job, shape)) return;
  with_chip(gpu, [&](auto which) {
    const batched_lines<tuning, Reversed, false, Job, decltype(which)::value> batched(gpu, shape);
    const column_walk<tuning, Reversed, false, Job, decltype(which)::value> walk(
        gpu, verb, job, shape.outer * shape.length, shape.inner);
    const bool gains = batched.looks_back() || (has_narrow_items<Job> && shape.inner % 16 == 0);
    if (gains && walk.suits(shape)) return walk.run(shape);
    batched.run(verb, job);
  });
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
