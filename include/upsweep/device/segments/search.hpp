// Finding the segments of some rows in a table of offsets.
#pragma once

#include <upsweep/core/checked_shapes.hpp>
#include <upsweep/device/tile/access.hpp>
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

// How a thread visits a batch of segments: far apart, in a loop that is rolled for a long visit; or
// neighbouring ones, so that lanes seldom meet on a word of flags.
enum class segment_visits : std::uint8_t { rolled, unrolled, in_runs };

// `threads` threads call visit(segment, start, end) for each of the segments [first, last] that has some of
// the rows [begin, end). A thread reads the offsets of `Batch` at a time, and the next ones while it visits
// those. It ends whatever the offsets are.
template <int Batch, segment_visits Visits, class Offsets, class Visit>
UPSWEEP_DEVICE void for_each_segment(const segment_table<Offsets>& table, std::int64_t first,
                                     std::int64_t last, std::int64_t begin, std::int64_t end, int thread,
                                     int threads, const Visit& visit) {
  const device_access access;
  struct bounds {
    item_t<Offsets> start;
    item_t<Offsets> end;
  };
  const int apart = Visits == segment_visits::in_runs ? 1 : threads;
  const auto rows = static_cast<int>(end - begin);
  // In a crowd of empty segments, a thread takes a share of the rows, and searches for their segments.
  const bool is_crowded = last - first > 2 * rows;
  const int count = is_crowded || last < first ? 0 : static_cast<int>(last - first) + 1;
  int k = Visits == segment_visits::in_runs ? thread * Batch : thread;
  int stop = count;
  if (is_crowded) {
    k = thread * divide_up(rows, threads);
    stop = smaller(k + divide_up(rows, threads), rows);
  }
  if (k >= stop) return;
  const auto read = [&](int from) {
    items<bounds, Batch> some{};
    UPSWEEP_UNROLL
    for (int b = 0; b < Batch; ++b, from += apart)
      if (from < count)
        some[b] = {access.read(table.offsets, first + from), access.read(table.offsets, first + from + 1)};
    return some;
  };
  for (auto next = read(k); k < stop;) {
    auto some = next;
    std::int64_t segment = first + k;
    if (is_crowded) {
      // A crowd often lies between two long segments, which need no search.
      segment = begin + k < table.start(access, first + 1) ? first
                : begin + k >= table.start(access, last)
                    ? last
                    : table.segment_of(access, begin + k, first, last + 1);
      const bounds found{access.read(table.offsets, segment), access.read(table.offsets, segment + 1)};
      some[0] = k == 0 || static_cast<std::int64_t>(found.start) == begin + k ? found : bounds{};
      k = static_cast<int>(clamp(static_cast<std::int64_t>(found.end), begin + k + 1, end) - begin);
    } else {
      k += Batch * threads;
      next = read(k);
    }
    const auto visit_next = [&] {
      if (some[0].start < some[0].end)
        visit(segment, static_cast<std::int64_t>(some[0].start), static_cast<std::int64_t>(some[0].end));
      segment += apart;
      UPSWEEP_UNROLL
      for (int b = 1; b < Batch; ++b) some[b - 1] = some[b];
    };
    if constexpr (Visits == segment_visits::rolled) {
      UPSWEEP_KEEP_ROLLED
      for (int b = 0; b < Batch && segment <= last; ++b) visit_next();
    } else {
      UPSWEEP_UNROLL
      for (int b = 0; b < Batch; ++b) visit_next();
    }
  }
}

// The offsets of segments of one length.
struct multiples : computed_view<std::int64_t> {
  std::int64_t length;

  UPSWEEP_DEVICE std::int64_t at(const device_access& /*access*/, std::int64_t segment) const {
    return segment * length;
  }
};

template <int Batch, segment_visits Visits, class Visit>
UPSWEEP_DEVICE void for_each_segment(const segment_table<multiples>& table, std::int64_t first,
                                     std::int64_t last, std::int64_t /*begin*/, std::int64_t /*end*/,
                                     int thread, int threads, const Visit& visit) {
  const std::int64_t length = table.offsets.length;
  std::int64_t start = (first + thread) * length;
  UPSWEEP_KEEP_ROLLED
  for (int k = thread; k <= static_cast<int>(last - first); k += threads, start += threads * length)
    visit(first + k, start, start + length);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
