// Segments given by offsets. A first kernel checks them and finds the segment in which each warp tile
// begins, so that the scan can share out items, however they are cut.
#pragma once

#include <upsweep/core/segmented_job.hpp>
#include <upsweep/device/runtime/launch.hpp>
#include <upsweep/device/segments/heads.hpp>
#include <upsweep/device/tile/store.hpp>
#include <upsweep/warp/lane_tree.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// A warp's search for the last segment in [low, high) that starts at or before a position, or else `low`.
template <class Offsets>
UPSWEEP_DEVICE std::int64_t search_together(const segment_table<Offsets>& table, std::int64_t position,
                                            std::int64_t low, std::int64_t high) {
  const full_warp warp{};
  while (high - low > 1) {
    const std::int64_t step = divide_up<std::int64_t>(high - low, warp_width);
    const std::int64_t probe = low + warp.rank() * step;
    const bool is_before = warp.rank() > 0 && probe < high && table.start(device_access{}, probe) <= position;
    low += count_ones(warp.votes(is_before)) * step;
    high = smaller(high, low + step);
  }
  return low;
}

// The array cut into steps of 2^step_bits items, of which a warp tile is a whole number.
template <class Offsets>
struct indexed_table : segment_table<Offsets> {
  std::int64_t* first_segments;  // of each step, and of the end
  std::int64_t steps;
  int step_bits;
  int shift;  // how far before the array the first step starts, since reversed tiles are counted from the end

  UPSWEEP_DEVICE const std::int64_t& segment_at(std::int64_t position) const {
    return first_segments[clamp<std::int64_t>((position + shift) >> step_bits, 0, steps)];
  }

  struct segment_range {
    std::int64_t first;
    std::int64_t last;
  };

  template <class WarpTile>
  UPSWEEP_DEVICE segment_range segments_in(const WarpTile& warp_tile) const {
    return {segment_at(warp_tile.origin), segment_at(warp_tile.origin + WarpTile::size)};
  }

  // Calls visit(segment, first, last) for the segments that have items in the warp tile, with the places of
  // their first and last items, or -1 for one that is outside it. A lane's segments are `Apart`, 1 or 32.
  template <int Apart, class WarpTile, class Visit>
  UPSWEEP_DEVICE void for_each_segment(const WarpTile& warp_tile, segment_range range,
                                       const Visit& visit) const {
    constexpr int batch = 8;
    const full_warp warp{};
    if (warp_tile.count == 0) return;
    const int lowest = WarpTile::is_reversed ? WarpTile::size - warp_tile.count : 0;
    const auto place_of = [&](std::uint64_t position) {
      const std::uint64_t place = position - (warp_tile.origin + lowest);
      return place < static_cast<unsigned>(warp_tile.count) ? static_cast<int>(place) + lowest : -1;
    };
    const int mine = Apart == 1 ? warp.rank() * batch : warp.rank();
    const std::int64_t last = range.last;
    for (std::int64_t next = range.first; next <= last;) {
      const int left = static_cast<int>(smaller<std::int64_t>(last + 1 - next, batch * warp_width));
      const auto offset = [&](int k) {
        return device_access{}.read(this->offsets, next + smaller(mine + k, left));
      };
      items<item_t<Offsets>, batch> begins;
      items<item_t<Offsets>, batch> ends;
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k) {
        begins[k] = offset(k * Apart);
        ends[k] = offset(k * Apart + 1);
      }
      bool has_items = false;
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (begins[k] >= ends[k]) continue;
        has_items = true;
        visit(next + mine + k * Apart, place_of(begins[k]), place_of(ends[k] - 1));
      }
      next += left;
      // A crowd of empty segments costs one search.
      if (next <= last && !any_member(warp, has_items))
        next = search_together(*this, static_cast<std::int64_t>(warp.fetch(begins[0], 0)), next, last + 1);
    }
  }

  // Asks for the offsets of a later warp tile, and for the entries that say where those of the next one lie.
  template <class WarpTile>
  UPSWEEP_DEVICE void prefetch(const WarpTile& warp_tile) const {
    const std::int64_t first = segment_at(warp_tile.origin + warp_tile.ahead);
    const std::int64_t count = segment_at(warp_tile.origin + warp_tile.ahead + WarpTile::size) - first + 8;
    prefetch_items(
        this->offsets, first,
        static_cast<int>(smaller(smaller<std::int64_t>(count, WarpTile::size), this->segments - first)));
    const std::int64_t entry =
        &segment_at(warp_tile.origin + 2 * std::int64_t{warp_tile.ahead}) - first_segments;
    if (entry + 4 <= steps) prefetch_items(array<std::int64_t>{first_segments, steps}, entry, 4);
  }
};

template <class TileShape, class Offsets, class WarpTile, class Request>
UPSWEEP_DEVICE void mark_heads(tile_flags<TileShape>& heads, const indexed_table<Offsets>& table,
                               const WarpTile& warp_tile, const Request& request_items) {
  // Reading the offsets depends on this, so it must not queue behind the items.
  const auto range = table.segments_in(warp_tile);
  request_items();
  heads.clear();
  full_warp{}.sync();
  // Lanes far apart in the offsets seldom meet on one word.
  table.template for_each_segment<1>(warp_tile, range, [&](std::int64_t /*segment*/, int first, int last) {
    const int place = WarpTile::is_reversed ? last : first;
    const unsigned j = warp_tile.place(place);
    if (place >= 0) backend::set_bits(&heads.words[j / warp_width], word{1} << j % warp_width);
  });
  if (warp_tile.ahead != 0 && full_warp{}.rank() == 0) table.prefetch(warp_tile);
}

template <class SharedTile, class Totals, class Offsets, bool Reversed, class WarpTile>
UPSWEEP_DEVICE void store_shared_tile(SharedTile& shared,
                                      const segment_ends<Totals, indexed_table<Offsets>, Reversed>& out,
                                      const WarpTile& warp_tile) {
  out.table.template for_each_segment<warp_width>(
      warp_tile, out.table.segments_in(warp_tile), [&](std::int64_t segment, int first, int last) {
        const int place = Reversed ? first : last;
        if (place >= 0)
          device_access{}.write(out.totals, segment, shared.template read_item<item_t<Totals>>(place));
      });
}

inline constexpr int index_threads = 256;
inline constexpr int offsets_per_thread = 8;

// Also writes the totals of the empty segments, which no warp tile has.
template <class Offsets, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(index_threads)
    index_segments(indexed_table<Offsets> table, std::int64_t n, Job job, fault wrong) {
  const device_access access;
  const std::int64_t step = std::int64_t{blockIdx.x} * index_threads + threadIdx.x;
  if (step <= table.steps)
    table.first_segments[step] =
        table.segment_of(access, smaller((step << table.step_bits) - table.shift, n - 1));

  const std::int64_t first = std::int64_t{blockIdx.x} * index_threads * offsets_per_thread + threadIdx.x;
  if (first > table.segments) return;
  // Most threads have nothing to report or write, which is quick to see.
  constexpr int reach = (offsets_per_thread - 1) * index_threads;
  if (first > 0 && first + reach < table.segments) {
    bool are_plain = true;
    UPSWEEP_UNROLL
    for (int k = 0; k <= reach; k += index_threads) {
      const std::int64_t offset = table.start(access, first + k);
      const std::int64_t before = table.start(access, first + k - 1);
      are_plain &= Job::writes_totals ? before < offset : before <= offset;
      are_plain &= offset <= n;
    }
    if (are_plain) return;
  }
  items<std::int64_t, offsets_per_thread> previous;
  items<std::int64_t, offsets_per_thread> offsets;
  UPSWEEP_UNROLL
  for (int k = 0; k < offsets_per_thread; ++k) {
    const std::int64_t index = smaller(first + k * index_threads, table.segments);
    previous[k] = table.start(access, larger<std::int64_t>(index - 1, 0));
    offsets[k] = table.start(access, index);
  }
  UPSWEEP_UNROLL
  for (int k = 0; k < offsets_per_thread; ++k) {
    const std::int64_t index = first + k * index_threads;
    if (index > table.segments) break;
    if (table.is_wrong(index, previous[k], offsets[k], n)) wrong.report(index);
    if (index > 0 && previous[k] == offsets[k]) job.write_empty_total(access, index - 1);
  }
}

// Calls scan(table) once the first kernel is queued. `step` is the smallest warp tile that the scan may use.
template <bool Reversed, class Job, class Offsets, class Scan>
void with_indexed_table(context& gpu, const char* verb, const Job& job, const ragged_shape<Offsets>& shape,
                        int step, const Scan& scan) {
  const std::int64_t steps = divide_up<std::int64_t>(shape.items, step);
  const lease memory = temporary<std::int64_t>(gpu, verb, steps + 1);
  const indexed_table<Offsets> table{shape.table, memory.as<std::int64_t>(), steps, log2_up(step),
                                     Reversed ? static_cast<int>(steps * step - shape.items) : 0};
  const std::int64_t threads =
      larger(steps + 1, divide_up<std::int64_t>(shape.table.segments + 1, offsets_per_thread));
  launch_blocks(gpu, verb, divide_up<std::int64_t>(threads, index_threads), {index_threads},
                index_segments<Offsets, Job>, table, shape.items, job,
                prepare_fault(gpu, verb, wrong_offset));
  scan(table);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
