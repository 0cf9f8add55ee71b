// The launches in which a block sorts a whole row or segment by bins.
#pragma once

#include <upsweep/device/radix_sort/block_sorter.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Tuning, class Job, chip Which>
class sort_by_bins {
  static constexpr row_sort_policy policy = Tuning::row_sort(Which);
  // Only wide keys save enough passes for many rows.
  static constexpr bool takes_many = bytes_of<typename Job::key> >= policy.many_rows.passes;

  template <bool IsSmall>
  struct kernel {
    static constexpr block_policy block = IsSmall ? policy.small : policy.large;
    static constexpr int each = block.items / block.threads;
    using sorter = row_sorter<block.threads, each, Job>;

    static bool fits(const context& gpu, std::int64_t items) {
      return items <= sorter::capacity &&
             sorter::launch_bytes(sorter::room_for(static_cast<int>(items))) <= spare_shared_bytes(gpu);
    }
    static void launch(context& gpu, const char* verb, const Job& job, const sorter_rows& rows,
                       std::int64_t blocks, std::int64_t longest) {
      const int room = sorter::room_for(static_cast<int>(longest));
      launch_blocks(gpu, verb, blocks, {block.threads, sorter::launch_bytes(room), true},
                    sort_each_row<block.threads, each, block.resident, Job>, job, rows, room);
    }
  };

 public:
  // Says whether it took the rows.
  static bool try_rows(context& gpu, const char* verb, const Job& job, std::int64_t rows, const length& row) {
    const bool are_few = rows <= gpu.detail_facts().multiprocessors;
    const row_sort_limit least = are_few ? policy.few_rows : policy.many_rows;
    if (row.capacity < least.length || job.order.passes() < least.passes) return false;
    const auto try_kernel = [&](auto chosen) {
      if (!chosen.fits(gpu, row.capacity)) return false;
      chosen.launch(gpu, verb, job, {row, rows}, rows, row.capacity);
      return true;
    };
    return (!are_few && try_kernel(kernel<takes_many>{})) || try_kernel(kernel<false>{});
  }

  // Sorts the segments of middle length, and returns the lengths that it took. Batches can take up to
  // `batch_limit`.
  template <class Offsets>
  static segment_class take_segments([[maybe_unused]] context& gpu, [[maybe_unused]] const char* verb,
                                     [[maybe_unused]] const Job& job, const ragged_shape<Offsets>& ragged,
                                     int batch_limit, [[maybe_unused]] fault wrong) {
    segment_class taken{{0, ragged.items}, batch_limit, batch_limit};
    if constexpr (takes_many) {
      if (job.order.passes() < policy.many_rows.passes || !kernel<true>::fits(gpu, policy.small.items))
        return taken;
      taken.longer_than = taken.longest = smaller(int{policy.many_rows.length}, batch_limit);
      const auto take = [&](auto chosen) {
        const segment_class wanted{taken.starts, taken.longest, chosen.block.items};
        if (!chosen.fits(gpu, wanted.longest)) return;
        taken.longest = wanted.longest;
        const std::int64_t most = smaller(ragged.table.segments, ragged.items / (wanted.longer_than + 1));
        if (most == 0) return;
        const lease control = temporary<sort_control>(gpu, verb, 1);
        const lease claimed = temporary<long_segment>(gpu, verb, most);
        const tile_claims claims{control.as<sort_control>(), claimed.as<long_segment>(), most,
                                 chosen.block.items};
        require_success(verb, backend::zero(claims.control, sizeof(sort_control), gpu.stream()));
        for_each_index(gpu, verb, ragged.table.segments + 1,
                       claim_tiles<Offsets>{ragged.table, ragged.items, wanted, claims, wrong});
        const int blocks = 8 * chosen.block.resident * gpu.detail_facts().multiprocessors;
        chosen.launch(gpu, verb, job, {{0}, 0, claims}, smaller<std::int64_t>(most, blocks), wanted.longest);
      };
      take(kernel<true>{});
      take(kernel<false>{});
    }
    return taken;
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
