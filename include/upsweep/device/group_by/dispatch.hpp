// group_by on a device: directly for a batch of tokens, and through the sort for more ids or more groups.
#pragma once

#include <upsweep/device/group_by/direct.hpp>
#include <upsweep/device/group_by/sorted.hpp>
#include <upsweep/device/scan/dispatch.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Says whether the ids and the groups were few enough.
template <class Tuning, class Job>
bool try_grouping_directly(context& gpu, const char* verb, const Job& job) {
  const group_by_policy limits = Tuning::group_by(chip_of(gpu));
  const std::int64_t tile_size = std::int64_t{limits.threads} * limits.thread_items;
  if (job.n.capacity > limits.most_tiles * tile_size || job.groups > limits.most_groups) return false;
  const auto groups = static_cast<int>(job.groups);
  const auto tiles = larger(static_cast<int>(divide_up(job.n.capacity, tile_size)), 1);
  const block_size block{limits.threads, (groups + 1) * shared_bytes_of_a_group(limits.threads), true};
  if (tiles * groups > limits.most_counts || block.shared_bytes > spare_shared_bytes(gpu)) return false;

  const lease table = temporary<word>(gpu, verb, tiles == 1 ? 0 : (tiles + 1) * groups);
  const bool scans = tiles > 1 && tiles * divide_up(groups, limits.threads) > limits.most_reads;
  word* const totals = scans ? table.as<word>() + std::ptrdiff_t{tiles} * groups : nullptr;
  const tile_counts counts{table.as<word>(), totals, tiles};
  with_chip(gpu, [&](auto which) {
    constexpr group_by_policy policy = Tuning::group_by(decltype(which)::value);
    const auto kernel = group_directly<policy.threads, policy.thread_items, Job>;
    if (tiles > 1) launch_blocks(gpu, verb, tiles, block, kernel, job, counts, true);
    const auto sums = make_job(scan_rule<word, true, plus, no_init, true>{}, view_of(counts.table),
                               view_of(counts.table), view_of(totals));
    if (scans)
      batched_lines<Tuning, false, false, plain_t<decltype(sums)>, decltype(which)::value>(
          gpu, check_shape<context>(verb, axis{1, tiles, groups}))
          .run(verb, sums);
    launch_blocks(gpu, verb, tiles, block, kernel, job, counts, false);
  });
  return true;
}

template <class Context, class Job, if_context<Context> = true>
void run_group_by(Context& gpu, const char* verb, const Job& job) {
  using tuning = typename Context::tuning;
  if (try_grouping_directly<tuning>(gpu, verb, job)) return;

  const std::int64_t bins = job.groups + 1;
  using index = unless_void<item_t<decltype(job.order)>, std::int64_t>;
  using steps = sorted_groups<Job, index>;
  // With no padding, the sorted indices are the order.
  index* order_itself = nullptr;
  if constexpr (is_array<decltype(job.order)> && is_discard<decltype(job.block_ids)>)
    order_itself = job.pad == 1 ? job.order.data : nullptr;
  const bool is_in_place = order_itself != nullptr;
  const lease own_indices = temporary<index>(gpu, verb, is_in_place ? 0 : job.n.capacity);
  const lease tables = temporary<std::int64_t>(gpu, verb, is_in_place ? 0 : 2 * bins);
  index* const indices = is_in_place ? order_itself : own_indices.as<index>();
  const sorted_ids<tuning, decltype(job.ids)> sorted(gpu, verb, job.ids, job.n, job.groups,
                                                     places_in_segment<index>{}, indices);
  const steps all{job, sorted.keys(), indices, tables.as<std::int64_t>(),
                  tables.as<std::int64_t>() + (is_in_place ? 0 : bins)};
  if (is_in_place) {
    const std::int64_t threads = larger(bins, smaller<std::int64_t>(job.n.capacity, 1 << 16));
    return for_each_index(gpu, verb, threads, typename steps::finish_in_place{all, threads});
  }
  sorted.find_firsts(gpu, verb, job.groups, all.firsts);
  const scan_rule<std::int64_t, true, plus, no_init, true> sum{};
  scan_in_tiles<tuning, false, tile_size::small>(
      gpu, verb, make_job(sum, upsweep::generate(typename steps::room_of{all}), view_of(all.starts)),
      flat_layout{bins});
  const std::int64_t per_warp = warp_width * steps::fill_entries::each;
  for_each_index(gpu, verb, larger(bins, divide_up(job.entries(job.n.capacity), per_warp) * warp_width),
                 typename steps::fill_entries{all});
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
