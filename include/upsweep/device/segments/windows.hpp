// How blocks share out segments, however those are cut. The rows are cut into equal windows, and a segment
// longer than a window into pieces of that size, counted from its start. A block takes the segments and
// pieces that start in its window.
//
// So a segment's pieces lie in neighbouring windows, and no two full pieces start in one window: what a piece
// leaves for later ones needs only the window's number. Rows and segments count in the order of the scan.
#pragma once

#include <upsweep/device/segments/search.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// The segment that holds the first row of a window. Past the last row, it is an empty one after all others.
struct window_head {
  std::int64_t segment;
  std::int64_t start;
  std::int64_t end;
};

struct window {
  std::int64_t first_row;
  std::int64_t piece_rows;
  window_head head;
  window_head next;

  // Of the head's piece that starts here, where the head itself started earlier. 0 if there is none.
  UPSWEEP_DEVICE std::int64_t later_piece() const {
    const std::int64_t index =
        (larger<std::int64_t>(first_row - head.start, 0) + piece_rows - 1) >> highest_one(piece_rows);
    return start_of_piece(index) < head.end ? index : 0;
  }
  UPSWEEP_DEVICE std::int64_t start_of_piece(std::int64_t index) const {
    return head.start + index * piece_rows;
  }

  // The segments that start here begin with this one, and this row.
  UPSWEEP_DEVICE std::int64_t first_segment() const { return head.segment + (head.start != first_row); }
  UPSWEEP_DEVICE std::int64_t first_start() const { return head.start == first_row ? first_row : head.end; }
};

// Set by the kernel that checks the offsets, after which the others do nothing. It needs no clearing.
struct wrong_offsets_flag {
  std::uint64_t* tagged_word;  // null if no kernel asks
  std::uint32_t epoch;

  UPSWEEP_DEVICE void set() const {
    if (tagged_word != nullptr) backend::store_relaxed(tagged_word, std::uint64_t{epoch} << 32);
  }
  UPSWEEP_DEVICE bool is_set() const { return *tagged_word >> 32 == epoch; }
};

template <class Offsets>
struct mirrored_offsets : computed_view<std::int64_t> {
  segment_table<Offsets> table;
  std::int64_t rows;

  UPSWEEP_DEVICE std::int64_t at(const device_access& access, std::int64_t segment) const {
    // Wrong offsets may wrap.
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(rows) -
                                     table.start(access, table.segments - segment));
  }
};

template <class Starts, bool Reversed>
struct directed_lines {
  segment_table<Starts> table;
  std::int64_t rows;
  std::int64_t window_rows;
  std::int64_t piece_rows;  // a power of two, and the same as a window if any segment may be longer

  UPSWEEP_INLINE std::int64_t windows() const { return divide_up(rows, window_rows); }
  UPSWEEP_DEVICE std::int64_t number(std::int64_t segment) const {
    return Reversed ? table.segments - 1 - segment : segment;
  }
};

// Segments of one length.
template <bool Reversed>
struct even_lines : directed_lines<multiples, Reversed> {
  static UPSWEEP_DEVICE bool are_wrong() { return false; }
  UPSWEEP_DEVICE bool may_reach(int length) const { return this->table.offsets.length >= length; }
  static UPSWEEP_DEVICE void prefetch(std::int64_t /*first*/, std::int64_t /*last*/) {}

  UPSWEEP_DEVICE window window_at(std::int64_t number) const {
    return {number * this->window_rows, this->piece_rows, head_of(number), head_of(number + 1)};
  }

 private:
  UPSWEEP_DEVICE window_head head_of(std::int64_t number) const {
    const std::int64_t length = this->table.offsets.length;
    const std::int64_t segment = smaller(number * this->window_rows, this->rows) / length;
    return {segment, segment * length, smaller((segment + 1) * length, this->rows)};
  }
};

// Segments by offsets, whose heads a first kernel has found.
template <class Offsets, bool Reversed>
struct indexed_lines
    : directed_lines<std::conditional_t<Reversed, mirrored_offsets<Offsets>, Offsets>, Reversed> {
  window_head* heads;
  wrong_offsets_flag flag;

  UPSWEEP_DEVICE bool are_wrong() const { return flag.is_set(); }
  static UPSWEEP_DEVICE bool may_reach(int /*length*/) { return true; }

  // Asks the cache for the offsets of segments [first, last], unless they are a crowd.
  UPSWEEP_DEVICE void prefetch(std::int64_t first, std::int64_t last) const {
    if (last <= first || last - first > 1 << 15) return;
    if constexpr (Reversed) {
      prefetch_items(this->table.offsets.table.offsets, this->number(last), static_cast<int>(last - first));
    } else {
      prefetch_items(this->table.offsets, first, static_cast<int>(last - first));
    }
  }

  UPSWEEP_DEVICE window window_at(std::int64_t number) const {
    return {number * this->window_rows, this->piece_rows, heads[number], heads[number + 1]};
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
