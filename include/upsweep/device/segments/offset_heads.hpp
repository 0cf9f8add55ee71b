// Heads from offsets, for a scan whose order cannot show. It runs as one flat scan, whose speed depends least
// on the lengths.
#pragma once

#include <upsweep/device/segments/heads.hpp>
#include <upsweep/device/segments/windows.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// A warp tile is a whole number of windows. The offsets may be wrong.
template <class TileShape, class Offsets, bool Reversed, class WarpTile, class Request>
UPSWEEP_DEVICE void mark_heads(tile_flags<TileShape>& heads, const indexed_lines<Offsets, Reversed>& lines,
                               const WarpTile& warp_tile, const Request& request_items) {
  const auto segment_at = [&](std::int64_t row) {
    const std::int64_t number =
        (smaller(row, lines.rows) + lines.window_rows - 1) >> highest_one(lines.window_rows);
    return smaller(lines.heads[number].segment, lines.table.segments - 1);
  };
  const std::int64_t begin = Reversed ? lines.rows - warp_tile.origin - WarpTile::size : warp_tile.origin;
  // Reading the offsets depends on these, so they must not queue behind the items.
  const std::int64_t first = segment_at(begin);
  const std::int64_t last = segment_at(begin + WarpTile::size);
  request_items();
  heads.clear();
  full_warp{}.sync();
  const auto mark = [&](std::int64_t /*segment*/, std::int64_t start, std::int64_t /*end*/) {
    const std::uint64_t j = static_cast<std::uint64_t>(start) - begin;
    if (j < static_cast<unsigned>(warp_tile.count))
      backend::set_bits(&heads.words[j / warp_width], word{1} << j % warp_width);
  };
  for_each_segment<8, segment_visits::in_runs>(lines.table, first, last, begin, begin + warp_tile.count,
                                               full_warp{}.rank(), warp_width, mark);
  if (warp_tile.ahead == 0 || full_warp{}.rank() != 0) return;
  const std::int64_t later = begin + (Reversed ? -warp_tile.ahead : warp_tile.ahead);
  lines.prefetch(segment_at(later), segment_at(later + WarpTile::size));
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
