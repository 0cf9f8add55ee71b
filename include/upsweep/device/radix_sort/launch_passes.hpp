// The launches of the plain onesweep passes.
#pragma once

#include <upsweep/device/radix_sort/digit_counts.hpp>
#include <upsweep/device/radix_sort/onesweep.hpp>
#include <upsweep/device/tile/dispatch.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Tuning, class Job>
struct onesweep_tiling {
  static constexpr int item_bytes = bytes_of<typename Job::key> + Job::value_bytes;

  static constexpr tiling_policy policy(chip which) {
    return Tuning::onesweep(which, bytes_of<typename Job::key>, Job::value_bytes);
  }
  static constexpr tile_fit fit(tile_policy tile) { return fit_onesweep_tile(tile, item_bytes); }
};

// One for each multiprocessor, or more since a block's counts have 32 bits.
inline std::int64_t counting_blocks(const context& gpu, std::int64_t tiles, int tile_size) {
  const std::int64_t each = smaller<std::int64_t>(
      divide_up<std::int64_t>(tiles, gpu.detail_facts().multiprocessors), (1U << 31) / tile_size);
  return divide_up(tiles, each);
}

// Of each counter, as far as they fit and a block has the keys to pay for clearing them.
inline int counter_copies(const context& gpu, int passes, std::int64_t keys) {
  const auto bytes = static_cast<int>(smaller<std::int64_t>(spare_shared_bytes(gpu), keys));
  return smaller(32, power_of_two_down(bytes / larger(passes * digit_values * bytes_of<word>, 1)));
}

template <class Tuning, class Job>
onesweep_plan<Job> plan_passes(const context& gpu, const onesweep_memory<Job>& memory,
                               const sort_tiles& tiles) {
  using tiling = onesweep_tiling<Tuning, Job>;
  return memory.plan(tiles, tiling::policy(chip_of(gpu)).prefetch_bytes / tiling::item_bytes,
                     gpu.options().progress == progress::ticket);
}

// Calls launch(step) once, or where no tile may wait, before and after a kernel that sums their states.
template <class Job, class Launch>
void launch_pass(context& gpu, const char* verb, const onesweep_plan<Job>& plan, std::int64_t tiles, int pass,
                 const Launch& launch) {
  if (gpu.options().progress != progress::never_wait) return launch(onesweep_step::all);
  launch(onesweep_step::only_count);
  launch_blocks(gpu, verb, 1, {digit_values}, run_through_states<digit_values>, plan.states, tiles,
                plan.earlier_passes + pass);
  launch(onesweep_step::only_move);
}

// `tile_count` is the most that there can be, and `row_tiles` how many there are unless they are claimed.
template <class Tuning, class TileShape, class Job>
void onesweep(context& gpu, const char* verb, const Job& job, const onesweep_memory<Job>& memory,
              const sort_tiles& tiles, std::int64_t tile_count, std::int64_t row_tiles) {
  if (tile_count == 0) return;
  const onesweep_plan<Job> plan = plan_passes<Tuning>(gpu, memory, tiles);
  const std::int64_t blocks = counting_blocks(gpu, tile_count, TileShape::size);
  const int copies = counter_copies(
      gpu, job.order.passes(),
      smaller<std::int64_t>(divide_up(tile_count, blocks), tiles.tiles_per_row) * TileShape::size);
  const counting_plan counting{
      tiles, static_cast<unsigned>(row_tiles), TileShape::size, copies, memory.control(), memory.counts()};
  with_chip(gpu, [&](auto which) {
    constexpr int threads = Tuning::digit_counting_threads(decltype(which)::value);
    launch_blocks(gpu, verb, blocks,
                  {threads, job.order.passes() * digit_values * bytes_of<word> * copies, true},
                  count_digits<threads, decltype(job.keys)>, job.keys,
                  plan.keys.written_before(plan.earlier_passes), job.order, counting);
  });

  const block_size block{TileShape::threads, TileShape::size * onesweep_tiling<Tuning, Job>::item_bytes,
                         true};
  for (int pass = 0; pass < memory.launches; ++pass)
    launch_pass(gpu, verb, plan, tile_count, pass, [&](onesweep_step step) {
      launch_blocks(gpu, verb, tile_count, block, onesweep_tiles<TileShape, Job>, job, plan,
                    onesweep_pass<typename Job::key>{pass, step, job.order.last_key(pass),
                                                     job.order.digit(pass), job.order.digit(pass)});
    });
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
