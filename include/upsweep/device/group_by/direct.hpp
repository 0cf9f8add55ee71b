// group_by of a batch of tokens, which counts each tile's ids and then ranks them.
#pragma once

#include <upsweep/block/radix_rank.hpp>
#include <upsweep/core/grouping_job.hpp>
#include <upsweep/device/tile/load_striped.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Job>
struct group_keys : computed_view<word> {
  Job job;

  UPSWEEP_DEVICE word at(const device_access& access, std::int64_t i) const {
    return static_cast<word>(job.group_of(access, i));
  }
};

// Each group's start and size, where the tile's first slot would go, and its next slot in each warp. The last
// group is of the ids out of range.
constexpr int shared_bytes_of_a_group(int threads) { return 8 + 4 + 4 + 4 * threads / warp_width; }

// [tile][group]. Unless `totals` is null, a scan has made each count that of all earlier tiles.
struct tile_counts {
  word* table;
  const word* totals;
  int tiles;
};

// Writes each tile's counts if `only_counts`, and otherwise everything else, given those.
template <int Threads, int Items, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads) group_directly(Job job, tile_counts counts, bool only_counts) {
  constexpr int warps = Threads / warp_width;
  constexpr int place_bits = 16;
  const device_access access;
  const full_warp warp{};
  const int thread = static_cast<int>(threadIdx.x);
  const int tile = static_cast<int>(blockIdx.x);
  const int bins = static_cast<int>(job.groups) + 1;
  const std::int64_t n = job.n.get();
  const int rows_to_sum = counts.tiles == 1 || counts.totals != nullptr ? 0 : counts.tiles;
  auto* const starts = static_cast<std::int64_t*>(backend::launch_shared_memory());
  auto* const sizes = reinterpret_cast<word*>(starts + bins);
  word* const slot_to_rank = sizes + bins;
  const radix_rank<Threads> ranker(slot_to_rank + bins, bins);
  // A group above a place in the tile. In the order of the groups, neighbours go to neighbouring entries.
  __shared__ word sorted[Threads * Items];

  const int start = tile * Threads * Items;
  const striped_tile<Items> mine(start, static_cast<int>(n) - start);
  items<word, Items> groups;
  mine.load(group_keys<Job>{{}, job}, static_cast<word>(job.groups), groups);
  ranker.clear();
  UPSWEEP_UNROLL
  for (int k = 0; k < Items; ++k) ranker.add(groups[k]);
  backend::sync_block();

  std::int64_t room_before = 0;
  word slots_before = 0;
  for (int g = thread; g - thread < bins; g += Threads) {
    const word own = g < bins ? ranker.total(g) : 0;
    word size = counts.tiles == 1 && g < bins - 1 ? own : 0;
    word before = 0;
    if (only_counts) {
      if (g < bins - 1) counts.table[tile * (bins - 1) + g] = own;
      continue;
    }
    if (g < bins - 1 && counts.totals != nullptr) {
      before = counts.table[tile * (bins - 1) + g];
      size = counts.totals[g];
    }
    UPSWEEP_UNROLL_BY_8
    for (int other = 0; other < (g < bins - 1 ? rows_to_sum : 0); ++other) {
      const word count = counts.table[other * (bins - 1) + g];
      size += count;
      before += other < tile ? count : 0;
    }
    const auto room = upsweep::scan(block<Threads>{}, job.padded(size), plus{}, room_before);
    const auto slots = upsweep::scan(block<Threads>{}, own, plus{}, slots_before);
    room_before = room.total;
    slots_before = slots.total;
    if (g >= bins) continue;
    starts[g] = room.exclusive;
    sizes[g] = size;
    slot_to_rank[g] = before - slots.exclusive;
    ranker.start_bin(g, slots.exclusive);
    if (tile == 0) write_converted(access, job.starts, g, room.exclusive);
  }
  if (only_counts) return;
  backend::sync_block();

  UPSWEEP_UNROLL
  for (int k = 0; k < Items; ++k) {
    auto peers = backend::match_byte(warp.lanes.mask(), groups[k] % 256);
    if (bins > 256) peers &= backend::match_byte(warp.lanes.mask(), groups[k] / 256);
    sorted[ranker.take_slot(groups[k], peers)] =
        groups[k] << place_bits | static_cast<word>(mine.position(k) - start);
  }
  backend::sync_block();
  UPSWEEP_UNROLL
  for (word slot = thread; slot < Threads * Items; slot += Threads) {
    const word group = sorted[slot] >> place_bits;
    if (group < job.groups)
      write_converted(access, job.order, starts[group] + (slot_to_rank[group] + slot),
                      start + sorted[slot] % (1 << place_bits));
  }

  // A warp fills the unused entries of a group, and all share those after the last.
  const int all_warps = static_cast<int>(gridDim.x) * warps;
  const int my_warp = tile * warps + thread / warp_width;
  for (int g = my_warp; g < bins - 1; g += all_warps)
    for (std::int64_t entry = starts[g] + sizes[g] + warp.rank(); entry < starts[g + 1]; entry += warp_width)
      write_converted(access, job.order, entry, n);
  const std::int64_t rank = tile * Threads + thread;
  for (std::int64_t entry = starts[bins - 1] + rank; entry < job.entries(n); entry += all_warps * warp_width)
    write_converted(access, job.order, entry, n);
  if constexpr (!is_discard<decltype(job.block_ids)>) {
    for (std::int64_t block = rank; block < divide_up(job.entries(n), job.pad);
         block += all_warps * warp_width)
      job.label_block(access, block * job.pad, job.group_at(access, starts, block * job.pad));
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
