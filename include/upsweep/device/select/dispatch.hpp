// Compactions on a device: which agent runs, and on what tiles.
#pragma once

#include <upsweep/device/runtime/input_copy.hpp>
#include <upsweep/device/scan/dispatch.hpp>
#include <upsweep/device/select/agent.hpp>
#include <upsweep/device/select/reduce_by_key.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class First, class Second>
fault prepare_overflow(context& gpu, const char* verb, const bounded_view<First>& first,
                       const bounded_view<Second>& second, const length& n) {
  return first.overflows(n.capacity) || second.overflows(n.capacity) ? prepare_fault(gpu, verb, too_many_kept)
                                                                     : fault{};
}

template <class Tuning, class Job>
struct select_tiling {
  template <class TileShape>
  using agent = select_agent<TileShape, Job>;
  static constexpr shared_needs needs = loader_traits<typename Job::in_type>::needs;
  static constexpr tiling_policy policy(chip which) { return Tuning::select(which, needs.item_bytes); }
  static constexpr tile_fit fit(tile_policy tile) { return fit_tile(tile, needs, 1, tile_memory::shared); }
};

template <class Context, class Job, if_context<Context> = true>
void run_compaction(Context& gpu, const char* verb, const Job& job, const overwriting& in_place) {
  using in_type = typename Job::in_type;
  using tiling = select_tiling<typename Context::tuning, Job>;
  constexpr bool compares = std::is_same_v<typename Job::keep_type, keep_changes>;
  constexpr bool writes_what_it_reads =
      is_array<in_type> && std::is_same_v<item_t<in_type>, item_t<decltype(job.kept)>>;
  const fault overflow = prepare_overflow(gpu, verb, job.kept, job.others, job.n);

  // A tile that does not wait cannot know that earlier ones have read their items.
  const bool copies = in_place.is_certain &&
                      (gpu.options().progress == progress::never_wait || (compares && !writes_what_it_reads));
  const input_copy copy(gpu, verb, in_place.input, copies);
  const Job moved{copy.of(job.in), job.keep, job.kept, job.others, job.count, job.n};
  const select_task<Job> task{moved, overflow, in_place.is_certain && !copies};
  dispatch_agent<tiling>(gpu, verb, task, counted_layout{job.n}, in_place.is_possible && !copies);
}

template <class Tuning, class Runs, class Types = runs_types<Runs>>
struct runs_tiling : scan_fitting<typename Types::input, typename Types::rule::value, typename Types::item> {
  template <class TileShape>
  using agent = reduce_by_key_agent<TileShape, Runs>;
  static constexpr tiling_policy policy(chip which) {
    return Tuning::reduce_by_key(which, tuned_bytes<typename Types::item>);
  }
};

template <class Context, class Runs, if_context<Context> = true>
void run_runs(Context& gpu, const char* verb, const Runs& runs) {
  const select_task<Runs> task{runs, prepare_overflow(gpu, verb, runs.out, runs.keys_out, runs.n)};
  dispatch_agent<runs_tiling<typename Context::tuning, Runs>>(gpu, verb, task, counted_layout{runs.n});
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
