// A block walks down some columns of one window, a ragged tile at a time, and waits for no other block.
//
// Where a segment is longer than a window, a first launch totals its full pieces, and short ones merge those
// totals into subtrees. The walk then folds them into each piece's prefix.
#pragma once

#include <upsweep/device/segments/ragged_tile.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// The full piece of a long segment that starts in a window.
struct full_piece {
  window_head of;
  std::int64_t index;  // -1 if there is none

  static UPSWEEP_DEVICE full_piece in(const window& own) {
    const std::int64_t later = own.later_piece();
    if (later != 0 && own.start_of_piece(later + 1) <= own.head.end) return {own.head, later};
    const window_head& last = own.next;
    const bool starts_here = last.start >= own.first_row && last.start < own.first_row + own.piece_rows;
    return {last, starts_here && last.end - last.start > own.piece_rows ? 0 : -1};
  }
};

template <class Value>
struct walk_plan {
  ragged_tile_size size;
  small_divisor width;
  std::int64_t inner;
  unsigned groups;  // of columns
  int levels;
  as_words<Value>* pieces;  // [window][column]: the subtree that ends with its full piece
};

template <class TileShape, bool Reversed, class Job, class Lines>
class walk_agent {
  using value = typename Job::value;
  using tile_type = ragged_tile<TileShape, Reversed, Job, Lines>;

 public:
  using shape = TileShape;

  UPSWEEP_DEVICE walk_agent(const Job& job, const Lines& lines, const walk_plan<value>& plan)
      : job_(job), lines_(lines), plan_(plan), number_(blockIdx.x / plan.groups) {}

  UPSWEEP_DEVICE void consume(bool totals_pieces) const {
    const window own = lines_.window_at(number_);
    if (lines_.are_wrong()) return;
    const full_piece piece = full_piece::in(own);
    if (totals_pieces && piece.index < 0) return;
    const std::int64_t index = totals_pieces ? piece.index : own.later_piece();
    ragged_span rest = totals_pieces ? span_of(piece) : span_of(own, index);
    const walk_facts walk{rest.begin, index != 0, plan_.levels};
    const ragged_tile_place place = place_for(rest);
    tile_type tile(backend::launch_shared_memory(), job_, lines_, place, walk);
    const bool leads_column = place.rank == 0 && place.has_column();

    if (!totals_pieces && index != 0 && leads_column)
      bound_piece(tile, place, own, index, piece.index == index);
    // A reduction has read the full pieces already.
    if (!totals_pieces && !Job::writes_along_the_row && piece.index >= 0)
      rest.end = piece.index == 0 ? piece.of.start : rest.begin;
    tile.clear_slots();
    for (std::int64_t reach = warp_width; rest.begin < rest.end;) {
      backend::sync_block();
      consume_tile(tile, place, rest, reach, !totals_pieces);
    }
    if (!totals_pieces) return;
    backend::sync_block();
    if (leads_column) subtree(place, number_) = tile.carried(plan_.levels - 1);
  }

 private:
  // Moves the start of `rest` past the tile. `reach` guesses how many segments a tile has.
  UPSWEEP_DEVICE void consume_tile(tile_type& tile, const ragged_tile_place& place, ragged_span& rest,
                                   std::int64_t& reach, bool finishes) const {
    const device_access access;
    const std::int64_t limit = smaller(rest.begin + place.slots * TileShape::chunk, rest.end);
    tile.request(rest.begin, limit);
    const auto& table = lines_.table;
    std::int64_t last = rest.first;
    if (table.start(access, last + 1) < limit) {
      const bool is_near = last + reach <= rest.last && table.start(access, last + reach) >= limit;
      last = search_together(table, limit - 1, last, is_near ? last + reach : rest.last + 1);
      if (threadIdx.x == 0) lines_.prefetch(last, smaller(2 * last - rest.first, rest.last));
      reach = 2 * (last - rest.first) + warp_width / 2;
    }
    const std::int64_t start = table.start(access, last);
    const bool is_cut = table.start(access, last + 1) > limit;
    const ragged_span span{rest.begin, limit, rest.first, last};
    const auto prefetch_next = [&] {
      const auto rows =
          static_cast<int>(smaller<std::int64_t>(rest.end - limit, place.slots * TileShape::chunk));
      if (rows > 0) prefetch_rows(job_.in, place, Reversed ? lines_.rows - limit - rows : limit, rows);
    };
    // A scan of some columns is faster with none: on an H200, 88% of a copy against 79%.
    if (!Job::writes_along_the_row) prefetch_next();
    tile.mark_and_wait(span);
    if (Job::writes_along_the_row && place.width == place.inner) prefetch_next();
    tile.reduce();
    if (finishes) tile.scan(span);
    backend::sync_block();

    // The next tile starts with a chunk.
    const std::int64_t end = is_cut ? limit - ((limit - start) & (TileShape::chunk - 1)) : limit;
    tile.carry(start, end);
    if (finishes) tile.store(rest.begin, end);
    rest.begin = end;
    rest.first = last + !is_cut;
  }

  UPSWEEP_DEVICE void bound_piece(const tile_type& tile, const ragged_tile_place& place, const window& own,
                                  std::int64_t index, bool is_full) const {
    tile.result_before_piece() = to_words(fold(place, index, index));
    if (!is_full) return;
    const value after = fold(place, index, index + 1);
    tile.result_after_piece() = to_words(after);
    if (!Job::writes_along_the_row && own.start_of_piece(index + 1) == own.head.end)
      job_.write_total(device_access{}, tile.line_of(own.head.segment), 0, after);
  }

  // The result after `pieces` of the segment whose piece `index` starts here.
  UPSWEEP_DEVICE value fold(const ragged_tile_place& place, std::int64_t index, std::int64_t pieces) const {
    auto result = job_.start();
    UPSWEEP_KEEP_ROLLED
    for (std::int64_t done = 0; done < pieces;) {
      done += std::int64_t{1} << highest_one(pieces - done);
      result.append(on_this_device(job_.op), from_words(subtree(place, number_ - index + done - 1)));
    }
    return result.value;
  }

  UPSWEEP_DEVICE ragged_span span_of(const full_piece& piece) const {
    const std::int64_t begin = piece.of.start + piece.index * lines_.piece_rows;
    return {begin, begin + lines_.piece_rows, piece.of.segment, piece.of.segment};
  }

  // It ends where the next window's begins.
  UPSWEEP_DEVICE ragged_span span_of(const window& own, std::int64_t later_piece) const {
    const window next{own.first_row + lines_.window_rows, own.piece_rows, own.next, own.next};
    const std::int64_t next_piece = next.later_piece();
    return {later_piece != 0 ? own.start_of_piece(later_piece) : own.first_start(),
            next_piece != 0 ? next.start_of_piece(next_piece) : next.first_start(),
            later_piece != 0 ? own.head.segment : own.first_segment(),
            smaller(own.next.segment, lines_.table.segments - 1)};
  }

  UPSWEEP_DEVICE ragged_tile_place place_for(const ragged_span& span) const {
    ragged_tile_size size = plan_.size;
    if constexpr (TileShape::width != 0) size.width = TileShape::width;
    const int width = size.width;
    const int rank = plan_.width.divide(threadIdx.x);
    const std::int64_t first_column = std::int64_t{blockIdx.x - number_ * plan_.groups} * width;
    return {size,
            tile_type::best_gap(plan_.size, span),
            rank,
            static_cast<int>(threadIdx.x) - rank * width,
            static_cast<int>(smaller<std::int64_t>(plan_.inner - first_column, width)),
            first_column,
            plan_.inner,
            plan_.width};
  }

  UPSWEEP_DEVICE as_words<value>& subtree(const ragged_tile_place& place, std::int64_t number) const {
    return plan_.pieces[number * plan_.inner + place.first_column + place.column];
  }

  const Job& job_;
  const Lines& lines_;
  const walk_plan<value>& plan_;
  unsigned number_;  // of the window
};

template <class Agent, class Job, class Lines>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Agent::shape::threads, Agent::shape::resident)
    walk_windows(Job job, Lines lines, walk_plan<typename Job::value> plan, bool totals_pieces) {
  Agent(job, lines, plan).consume(totals_pieces);
}

// Some levels of the up-sweep over a segment's pieces, from subtrees of `step` pieces. The thread of the
// first in each group of `radix` merges them.
template <class Value, class Op, class Lines>
struct merge_pieces {
  static constexpr int radix = sizeof(Value) <= 8 ? 16 : sizeof(Value) <= 32 ? 8 : 2;

  Op op;
  Lines lines;
  as_words<Value>* pieces;
  std::int64_t inner;
  std::int64_t step;

  UPSWEEP_DEVICE void operator()(std::int64_t i) const {
    if (lines.are_wrong()) return;
    const full_piece piece = full_piece::in(lines.window_at(i / inner));
    if (piece.index < 0 || ((piece.index + 1) & (radix * step - 1)) != step) return;
    const std::int64_t later =
        ((piece.of.end - piece.of.start) >> highest_one(lines.piece_rows)) - 1 - piece.index;
    const auto count = static_cast<int>(smaller<std::int64_t>((later >> highest_one(step)) + 1, radix));
    auto totals = blank<items<Value, radix>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < radix; ++k)
      if (k < count) totals[k] = from_words(pieces[i + k * step * inner]);
    up_sweep(totals, count, on_this_device(op));
    UPSWEEP_UNROLL
    for (int k = 1; k < radix; k += 2)
      if (k < count) pieces[i + k * step * inner] = to_words(totals[k]);
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
