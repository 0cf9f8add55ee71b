// group_by on a device. A batch of tokens takes one or two launches in which no block waits. More ids, or
// more groups, go through the sort.
#pragma once

#include <upsweep/core/grouping_job.hpp>
#include <upsweep/device/radix_sort/dispatch.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

struct direct_grouping {
  static constexpr int threads = 256;
  static constexpr int warps = threads / warp_width;
  static constexpr int items = 8;
  static constexpr int size = threads * items;
  static constexpr int most_groups = 767;

  // Each group's start and size, and its next entry in each warp. The last group is of the ids out of range.
  static constexpr int bytes_each = 8 + 4 + 4 * warps;
};

// Writes each tile's counts to `table` if `only_counts`, and otherwise everything else, given that table.
template <class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(direct_grouping::threads)
    group_directly(Job job, word* table, int tiles, bool only_counts) {
  using shape = direct_grouping;
  const device_access access;
  const full_warp warp{};
  const int thread = static_cast<int>(threadIdx.x);
  const int tile = static_cast<int>(blockIdx.x);
  const int bins = static_cast<int>(job.groups) + 1;
  const std::int64_t n = job.n.get();
  auto* const starts = static_cast<std::int64_t*>(backend::launch_shared_memory());
  auto* const sizes = reinterpret_cast<word*>(starts + bins);
  word* const all_next = sizes + bins;
  word* const next = all_next + thread / warp_width * bins;

  const int first = tile * shape::size + thread / warp_width * warp_width * shape::items + warp.rank();
  items<word, shape::items> groups;
  UPSWEEP_UNROLL
  for (int k = 0; k < shape::items; ++k)
    groups[k] = static_cast<word>(first + k * warp_width < n ? job.group_of(access, first + k * warp_width)
                                                             : job.groups);
  for (int g = warp.rank(); g < bins; g += warp_width) next[g] = 0;
  warp.sync();
  UPSWEEP_UNROLL
  for (int k = 0; k < shape::items; ++k) backend::add(&next[groups[k]], 1);
  backend::sync_block();

  std::int64_t room_before = 0;
  for (int g = thread; g - thread < bins; g += shape::threads) {
    word size = 0;
    if (g < bins - 1) {
      word before = 0;
      UPSWEEP_UNROLL_BY_8
      for (int other = 0; other < (only_counts || tiles == 1 ? 0 : tiles); ++other) {
        const word count = table[other * bins + g];
        size += count;
        before += other < tile ? count : 0;
      }
      for (int w = 0; w < shape::warps; ++w) {
        const word count = all_next[w * bins + g];
        all_next[w * bins + g] = before;
        before += count;
      }
      if (only_counts) table[tile * bins + g] = before;
      if (tiles == 1) size = before;
    }
    if (only_counts) continue;
    const auto room = upsweep::scan(block<shape::threads>{}, job.padded(size), plus{}, room_before);
    room_before = room.total;
    if (g >= bins) continue;
    starts[g] = room.exclusive;
    sizes[g] = size;
    if (tile == 0) write_converted(access, job.starts, g, room.exclusive);
  }
  if (only_counts) return;
  backend::sync_block();

  UPSWEEP_UNROLL
  for (int k = 0; k < shape::items; ++k) {
    const auto peers = static_cast<word>(warp.lanes.by_rank(warp.peers(groups[k])));
    const word rank = next[groups[k]] + count_ones(peers & ((word{1} << warp.rank()) - 1));
    warp.sync();
    if (peers >> warp.rank() == 1) next[groups[k]] = rank + 1;
    warp.sync();
    if (groups[k] < job.groups)
      write_converted(access, job.order, starts[groups[k]] + rank, first + k * warp_width);
  }

  // A warp fills the unused entries of a group, and all share those after the last.
  const int all_warps = static_cast<int>(gridDim.x) * shape::warps;
  const int my_warp = tile * shape::warps + thread / warp_width;
  for (int g = my_warp; g < bins - 1; g += all_warps)
    for (std::int64_t entry = starts[g] + sizes[g] + warp.rank(); entry < starts[g + 1]; entry += warp_width)
      write_converted(access, job.order, entry, n);
  const std::int64_t rank = tile * shape::threads + thread;
  for (std::int64_t entry = starts[bins - 1] + rank; entry < job.entries(n); entry += all_warps * warp_width)
    write_converted(access, job.order, entry, n);
  if constexpr (!is_discard<decltype(job.block_ids)>) {
    for (std::int64_t block = rank; block < divide_up(job.entries(n), job.pad);
         block += all_warps * warp_width)
      job.label_block(access, block * job.pad, job.group_at(access, starts, block * job.pad));
  }
}

template <class Job>
struct group_keys : computed_view<word> {
  Job job;

  UPSWEEP_DEVICE word at(const device_access& access, std::int64_t i) const {
    return static_cast<word>(job.group_of(access, i));
  }
};

// What follows the sort, as three steps over the groups and the entries.
template <class Job, class Index>
struct sorted_groups {
  Job job;
  word* keys;
  Index* indices;
  std::int64_t* firsts;  // of each group, among the sorted
  std::int64_t* starts;

  struct find_first {
    sorted_groups all;
    UPSWEEP_DEVICE void operator()(std::int64_t group) const {
      const std::int64_t n = all.job.n.get();
      const std::int64_t last_before =
          segment_table<array<word>>{{all.keys, n}, n}.segment_of(device_access{}, group - 1);
      all.firsts[group] = n > 0 && all.keys[last_before] < group ? last_before + 1 : 0;
    }
  };

  struct room_of {
    sorted_groups all;
    UPSWEEP_INLINE std::int64_t operator()(std::int64_t group) const {
      return group == all.job.groups ? 0 : all.job.padded(all.firsts[group + 1] - all.firsts[group]);
    }
  };

  // A thread takes several entries, far apart, and searches again only when it leaves its group.
  struct fill_entries {
    static constexpr int each = 8;
    sorted_groups all;

    UPSWEEP_DEVICE void operator()(std::int64_t i) const {
      const device_access access;
      const std::int64_t n = all.job.n.get();
      if (i <= all.job.groups) write_converted(access, all.job.starts, i, all.starts[i]);
      const std::int64_t first = i / warp_width * warp_width * each + i % warp_width;
      items<std::int64_t, each> found;
      std::int64_t group = 0;
      UPSWEEP_UNROLL
      for (int k = 0; k < each; ++k) {
        const std::int64_t entry = first + k * warp_width;
        if (group < all.job.groups && entry >= all.starts[group + 1])
          group = all.job.group_at(access, all.starts, entry);
        const std::int64_t source = all.firsts[group] + entry - all.starts[group];
        found[k] = group < all.job.groups && source < all.firsts[group + 1]
                       ? static_cast<std::int64_t>(all.indices[source])
                       : n;
        if (entry < all.job.entries(n)) all.job.label_block(access, entry, group);
      }
      UPSWEEP_UNROLL
      for (int k = 0; k < each; ++k)
        if (first + k * warp_width < all.job.entries(n))
          write_converted(access, all.job.order, first + k * warp_width, found[k]);
    }
  };
};

template <class Context, class Job, if_context<Context> = true>
void run_group_by(Context& gpu, const char* verb, const Job& job) {
  using tuning = typename Context::tuning;
  const std::int64_t bins = job.groups + 1;
  const std::int64_t tiles = tiles_in_row<direct_grouping>(job.n.capacity);
  if (tiles <= tuning::most_direct_group_tiles && job.groups <= direct_grouping::most_groups) {
    const lease table = temporary<word>(gpu, verb, tiles == 1 ? 0 : tiles * bins);
    const block_size block{direct_grouping::threads, static_cast<int>(bins) * direct_grouping::bytes_each};
    if (tiles > 1)
      launch_blocks(gpu, verb, tiles, block, group_directly<Job>, job, table.as<word>(), tiles, true);
    return launch_blocks(gpu, verb, tiles, block, group_directly<Job>, job, table.as<word>(), tiles, false);
  }

  using index = unless_void<item_t<decltype(job.order)>, std::int64_t>;
  using steps = sorted_groups<Job, index>;
  const lease keys = temporary<word>(gpu, verb, job.n.capacity);
  const lease indices = temporary<index>(gpu, verb, job.n.capacity);
  const lease tables = temporary<std::int64_t>(gpu, verb, 2 * bins);
  const steps all{job, keys.as<word>(), indices.as<index>(), tables.as<std::int64_t>(),
                  tables.as<std::int64_t>() + bins};
  const auto order =
      key_order<word>::of(ascending.bits(0, highest_one(static_cast<word>(job.groups) | 1) + 1));
  sort_rows<tuning>(gpu, verb,
                    make_sort(group_keys<Job>{{}, job}, places_in_segment<index>{}, view_of(all.keys),
                              view_of(all.indices), order),
                    1, job.n, false);
  for_each_index(gpu, verb, bins, typename steps::find_first{all});
  const scan_rule<std::int64_t, true, plus, no_init, true> sum{};
  using rooms = decltype(make_job(sum, upsweep::generate(typename steps::room_of{all}), view_of(all.starts)));
  launch_scan<tuning, typename scan_tiling<tuning, rooms>::small, false>(
      gpu, verb, make_job(sum, upsweep::generate(typename steps::room_of{all}), view_of(all.starts)),
      flat_layout{bins});
  const std::int64_t per_warp = warp_width * steps::fill_entries::each;
  for_each_index(gpu, verb, larger(bins, divide_up(job.entries(job.n.capacity), per_warp) * warp_width),
                 typename steps::fill_entries{all});
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
