// group_by on a device: directly for a batch of tokens, and through the sort for more ids or more groups.
#pragma once

#include <upsweep/device/group_by/direct.hpp>
#include <upsweep/device/group_by/sorted.hpp>
#include <upsweep/device/radix_sort/dispatch.hpp>
#include <upsweep/device/scan/dispatch.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Context, class Job, if_context<Context> = true>
void run_group_by(Context& gpu, const char* verb, const Job& job) {
  using tuning = typename Context::tuning;
  const std::int64_t bins = job.groups + 1;
  const group_by_policy limits = tuning::group_by(chip_of(gpu));
  const std::int64_t tiles =
      larger<std::int64_t>(1, divide_up<std::int64_t>(job.n.capacity, limits.threads * limits.thread_items));
  if (tiles <= limits.most_tiles && job.groups <= limits.most_groups) {
    const lease table = temporary<word>(gpu, verb, tiles == 1 ? 0 : tiles * bins);
    const block_size block{limits.threads, static_cast<int>(bins) * shared_bytes_of_a_group(limits.threads)};
    return with_chip(gpu, [&](auto which) {
      constexpr group_by_policy policy = tuning::group_by(decltype(which)::value);
      const auto kernel = group_directly<policy.threads, policy.thread_items, Job>;
      if (tiles > 1) launch_blocks(gpu, verb, tiles, block, kernel, job, table.as<word>(), tiles, true);
      launch_blocks(gpu, verb, tiles, block, kernel, job, table.as<word>(), tiles, false);
    });
  }

  using index = unless_void<item_t<decltype(job.order)>, std::int64_t>;
  using steps = sorted_groups<Job, index>;
  using key = typename steps::key;
  // With no padding, the sorted indices are the order.
  index* order_itself = nullptr;
  if constexpr (is_array<decltype(job.order)> && is_discard<decltype(job.block_ids)>)
    order_itself = job.pad == 1 ? job.order.data : nullptr;
  const bool is_in_place = order_itself != nullptr;
  const auto to_key = key_of_id<item_t<decltype(job.ids)>>::among(job.groups);
  const lease keys = temporary<key>(gpu, verb, job.n.capacity);
  const lease indices = temporary<index>(gpu, verb, is_in_place ? 0 : job.n.capacity);
  const lease tables = temporary<std::int64_t>(gpu, verb, is_in_place ? 0 : 2 * bins);
  const steps all{job,
                  to_key.valid,
                  keys.as<key>(),
                  is_in_place ? order_itself : indices.as<index>(),
                  tables.as<std::int64_t>(),
                  tables.as<std::int64_t>() + (is_in_place ? 0 : bins)};
  const auto order =
      key_order<key>::of(ascending.bits(0, smaller(bit_width(to_key.valid | 1), 8 * bytes_of<key>)));
  sort_rows<tuning>(gpu, verb,
                    make_sort(view_of(upsweep::transform(job.ids, to_key)), places_in_segment<index>{},
                              view_of(all.keys), view_of(all.indices), order),
                    1, job.n, false);
  if (is_in_place) {
    const std::int64_t threads = larger(bins, smaller<std::int64_t>(job.n.capacity, 1 << 16));
    return for_each_index(gpu, verb, threads, typename steps::finish_in_place{all, threads});
  }
  for_each_index(gpu, verb, bins, typename steps::find_first{all});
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
