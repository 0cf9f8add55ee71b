// Scans of ragged segments on a device, as flat scans of items that carry their heads.
#pragma once

#include <upsweep/device/scan/dispatch.hpp>
#include <upsweep/device/segments/offsets.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Context, class Job, class Starts, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const marked_shape<Starts>& shape,
              direction<Reversed> /*way*/) {
  const headed<typename Job::in_type, Starts> in{{}, job.in, shape.starts};
  scan_in_tiles<typename Context::tuning, Reversed>(gpu, verb, segmented_job(job, in, job.out),
                                                    counted_layout{shape.n});
}

template <class Tiling>
int warp_tile_size(const context& gpu, std::int64_t items) {
  const tile_policy tile = tile_of(Tiling::policy(chip_of(gpu)), best_tile_size<Tiling>(gpu, {items, items}));
  return Tiling::fit(tile).items * warp_width;
}

// Totals take a scan of their own, which goes first in case the other works in place.
template <class Context, class Job, class Offsets, bool Reversed, if_context<Context> = true>
void run_scan(Context& gpu, const char* verb, const Job& job, const ragged_shape<Offsets>& shape,
              direction<Reversed> /*way*/) {
  using tuning = typename Context::tuning;
  using table_type = indexed_table<Offsets>;
  using input = headed<typename Job::in_type, table_type>;
  const auto for_items = [&](const table_type& table) {
    return segmented_job(job, input{{}, job.in, table}, job.out, shape.table);
  };
  const auto for_totals = [&](const table_type& table) {
    if constexpr (Job::writes_totals) {
      const segment_ends<typename Job::totals_type, table_type, Reversed> ends{{}, job.totals, table};
      return segmented_job<true>(job, input{{}, job.in, table}, ends, shape.table);
    } else {
      return for_items(table);
    }
  };
  const int step =
      smaller(warp_tile_size<scan_tiling<tuning, std::invoke_result_t<decltype(for_totals), table_type>>>(
                  gpu, shape.items),
              warp_tile_size<scan_tiling<tuning, std::invoke_result_t<decltype(for_items), table_type>>>(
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
