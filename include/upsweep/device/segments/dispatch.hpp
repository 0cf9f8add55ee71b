// Scans of ragged segments on a device. Flags and keys make a flat scan of items that carry their heads.
#pragma once

#include <upsweep/device/scan/dispatch.hpp>
#include <upsweep/device/segments/offset_heads.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Context, class Job, class Starts, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const marked_shape<Starts>& shape,
              direction<Reversed> /*way*/) {
  const headed<typename Job::in_type, Starts> in{{}, job.in, shape.starts};
  scan_in_tiles<typename Context::tuning, Reversed>(gpu, verb, segmented_job(job, in),
                                                    counted_layout{shape.n});
}

template <class Context, class Job, class Offsets, bool Reversed, if_context<Context> = true>
void walk_segments(Context& gpu, const char* verb, const Job& job, const ragged_shape<Offsets>& shape,
                   std::int64_t inner, direction<Reversed> /*way*/) {
  if (shape.results == 0) return;
  with_chip(gpu, [&](auto which) {
    column_walk<typename Context::tuning, Reversed, true, Job, decltype(which)::value>(
        gpu, verb, job, shape.rows.capacity, inner)
        .run(shape.table, shape.rows);
  });
}

template <class Tuning, bool Reversed, class Job, class Offsets>
void scan_with_offset_heads(context& gpu, const char* verb, const Job& job,
                            const ragged_shape<Offsets>& shape) {
  using input = headed<typename Job::in_type, indexed_lines<Offsets, Reversed>>;
  using tiling = scan_tiling<Tuning, decltype(segmented_job(job, std::declval<input>()))>;
  const tile_policy tile =
      tile_of(tiling::policy(chip_of(gpu)), best_tile_size<tiling>(gpu, {shape.items, shape.items}));
  const segment_index<Offsets, Reversed> index(gpu, verb, job, shape.table, shape.rows,
                                               tiling::fit(tile).items * warp_width, {});
  scan_in_tiles<Tuning, Reversed>(gpu, verb, segmented_job(job, input{{}, job.in, index.lines()}),
                                  flat_layout{shape.items});
}

template <class Context, class Job, class Offsets, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const ragged_shape<Offsets>& shape,
              direction<Reversed> way) {
  using tuning = typename Context::tuning;
  if (shape.results == 0) return;
  with_chip(gpu, [&](auto which) {
    using flat = flat_segments<tuning, Reversed, Job, decltype(which)::value>;
    if constexpr (is_exact<decltype(Job::op), typename Job::value> && !Job::writes_totals) {
      scan_with_offset_heads<tuning, Reversed>(gpu, verb, job, shape);
    } else if constexpr (flat::is_possible) {
      flat::run(gpu, verb, job, shape.table, shape.rows);
    } else {
      walk_segments(gpu, verb, job, shape, 1, way);
    }
  });
}

template <class Context, class Job, class Offsets, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const wide_ragged_shape<Offsets>& shape,
              direction<Reversed> way) {
  if (shape.inner == 1) return run_scan(gpu, verb, job, ragged_shape<Offsets>{shape}, way);
  walk_segments(gpu, verb, job, shape, shape.inner, way);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
