// Which keys each block of a sort takes. Short segments share a segment batch, and long ones are cut into
// tiles.
#pragma once

#include <upsweep/device/runtime/launch.hpp>
#include <upsweep/device/segments/search.hpp>
#include <upsweep/device/tile/layout.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// What the kernels of one sort tell each other. It starts as zeros.
struct sort_control {
  std::uint64_t claims;     // long segments in the upper half, and their tiles in the lower
  std::uint32_t differ[2];  // the bits in which some key differs from the first of its segment
  std::uint32_t ticket;
  std::uint32_t has_wrong_offsets;
  std::uint64_t spreads;  // the passes that spread the keys into buckets, or 0 where none run
  std::uint64_t has_too_many_claims;

  // Then the plain passes take only the buckets that are too large, and otherwise all the keys.
  UPSWEEP_DEVICE bool takes_buckets() const { return spreads != 0 && has_too_many_claims == 0; }
};

// Whole segments, side by side.
struct segment_batch {
  std::int64_t first;
  int count;
  int start_bits;  // no two segments' starts agree above these
  std::int64_t first_segment;
  std::int64_t end_segment;
};

struct row_batches {
  length total;
  int row_length;
  int rows_each;

  UPSWEEP_DEVICE segment_batch locate(std::int64_t block) const {
    const std::int64_t first = block * rows_each * row_length;
    return {first, static_cast<int>(smaller<std::int64_t>(total.get() - first, rows_each * row_length)),
            highest_one(row_length), 0, 0};
  }

  UPSWEEP_DEVICE int start_of(const segment_batch& /*batch*/, unsigned j) const {
    return static_cast<int>(j - j % row_length);
  }
};

// A segment batch has the segments of up to `limit` items that start in a warp tile of `limit`.
template <class Offsets>
struct ragged_batches {
  segment_table<Offsets> table;
  std::int64_t n;
  int limit;
  const sort_control* control;

  UPSWEEP_DEVICE segment_batch locate(std::int64_t block) const {
    if (control->has_wrong_offsets != 0) return {};
    const device_access access;
    const std::int64_t begin = block * limit;
    const std::int64_t head = search_together(table, begin, 0, table.segments);
    const std::int64_t tail = search_together(table, smaller(begin + limit, n) - 1, head, table.segments);
    const std::int64_t first_segment = head + (table.start(access, head) < begin);
    const std::int64_t end_segment =
        tail + (table.start(access, tail + 1) - table.start(access, tail) <= limit);
    if (first_segment >= end_segment) return {};
    const std::int64_t first = table.start(access, first_segment);
    return {first, static_cast<int>(table.start(access, end_segment) - first), 0, first_segment, end_segment};
  }

  UPSWEEP_DEVICE int start_of(const segment_batch& batch, int j) const {
    const std::int64_t segment =
        table.segment_of(device_access{}, batch.first + j, batch.first_segment, batch.end_segment);
    return static_cast<int>(table.start(device_access{}, segment) - batch.first);
  }
};

// The positions that some passes cover.
struct item_span {
  std::int64_t first;
  std::int64_t count;
};

struct long_segment {
  std::int64_t start;
  std::int64_t length;
  std::int64_t first_tile;
};

struct tile_claims {
  sort_control* control;
  long_segment* claimed;
  std::int64_t room;
  int tile_size;

  UPSWEEP_DEVICE void claim(std::int64_t start, std::int64_t length) const {
    const std::uint64_t before =
        backend::add(&control->claims, (std::uint64_t{1} << 32) + divide_up<std::int64_t>(length, tile_size));
    if (static_cast<std::int64_t>(before >> 32) < room) {
      claimed[before >> 32] = {start, length, static_cast<std::uint32_t>(before)};
    } else {
      backend::store_relaxed(&control->has_too_many_claims, 1);
    }
  }
};

// Rows of equal length, or segments or buckets that have claimed their tiles. One type serves all, to compile
// one kernel.
struct sort_tiles {
  length row_length;
  std::int64_t array_length;
  unsigned tiles_per_row;
  const long_segment* claimed;
  std::int64_t first_row = 0;

  // Segments have no row length.
  UPSWEEP_DEVICE bool are_claimed(const sort_control& control) const {
    return claimed != nullptr && (row_length.capacity == 0 || control.takes_buckets());
  }

  // An idle tile gets a row of no items.
  UPSWEEP_DEVICE tile_place locate(unsigned tile, const sort_control& control) const {
    if (!are_claimed(control)) {
      const std::int64_t row = tile / tiles_per_row;
      return {row, (first_row + row) * row_length.capacity, row_length.get(),
              static_cast<int>(tile % tiles_per_row), array_length};
    }
    if (control.has_wrong_offsets != 0 || tile >= static_cast<std::uint32_t>(control.claims)) return {};
    unsigned low = 0;
    for (auto high = static_cast<unsigned>(control.claims >> 32); high - low > 1;) {
      const unsigned middle = (low + high) / 2;
      const bool is_before = claimed[middle].first_tile <= tile;
      low = is_before ? middle : low;
      high = is_before ? high : middle;
    }
    return {low, claimed[low].start, claimed[low].length, static_cast<int>(tile - claimed[low].first_tile),
            array_length};
  }
};

// The segments that one round of passes takes.
struct segment_class {
  item_span starts;
  std::int64_t longer_than;
  std::int64_t longest;

  UPSWEEP_DEVICE bool has(std::int64_t start, std::int64_t length) const {
    return start >= starts.first && start - starts.first < starts.count && length > longer_than &&
           length <= longest;
  }
};

// Checks one offset, and claims tiles for the segment that ends there if it is of the class.
template <class Offsets>
struct claim_tiles {
  segment_table<Offsets> table;
  std::int64_t n;
  segment_class wanted;
  tile_claims claims;
  fault wrong;

  UPSWEEP_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t begin = table.start(device_access{}, larger<std::int64_t>(index - 1, 0));
    const std::int64_t end = table.start(device_access{}, index);
    if (table.is_wrong(index, begin, end, n)) {
      wrong.report(index);
      backend::set_bits(&claims.control->has_wrong_offsets, 1);
    } else if (wanted.has(begin, end - begin)) {
      claims.claim(begin, end - begin);
    }
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
