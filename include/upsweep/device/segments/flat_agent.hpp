// One window of segments whose rows are single items. A window is as large as a scan's tile, so a piece is a
// tile of its segment, and looks back as a long row's does. The short segments share a ragged tile.
#pragma once

#include <upsweep/device/scan/agent.hpp>
#include <upsweep/device/segments/ragged_tile.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// A ragged tile that has room for `Slots` chunks of whole segments.
template <class TileShape, int Slots, bool Reversed, class Job, class Lines>
struct flat_batch {
  using tile_type = ragged_tile<TileShape, Reversed, Job, Lines>;
  static constexpr int room = Slots * TileShape::chunk - tile_type::alignment;

  static UPSWEEP_INLINE constexpr ragged_tile_size size() {
    return {1, TileShape::threads, Slots, TileShape::widest_gap};
  }

  struct alignas(128) storage {
    char bytes[ragged_memory<TileShape, Job>(size(), 0).end];
  };

  static UPSWEEP_DEVICE void consume(storage& shared, const Job& job, const Lines& lines,
                                     const ragged_span& span, int prefetch_items) {
    const ragged_tile_place place{
        size(), tile_type::best_gap(size(), span), static_cast<int>(threadIdx.x), 0, 1, 0, 1, 1};
    const walk_facts no_walk;
    tile_type tile(&shared, job, lines, place, no_walk);
    if (threadIdx.x == 0 && span.last - span.first > TileShape::threads)
      lines.prefetch(span.first, span.last);
    tile.request(span.begin, span.end);
    if (threadIdx.x == 0 && prefetch_items != 0 && span.end + prefetch_items <= lines.rows)
      detail::prefetch_items(job.in,
                             Reversed ? lines.rows - span.end - prefetch_items : span.begin + prefetch_items,
                             static_cast<int>(span.end - span.begin));
    tile.clear_slots();
    backend::sync_block();
    tile.mark_and_wait(span);
    tile.reduce();
    tile.scan(span);
    if constexpr (Job::writes_along_the_row) {
      backend::sync_block();
      tile.store(span.begin, span.end);
    }
  }
};

// Windows of whole rows.
template <class Batch, class TileShape, class Job, class Lines>
__global__ void UPSWEEP_LAUNCH_BOUNDS(TileShape::threads, TileShape::resident)
    consume_short_rows(Job job, Lines lines, int rows_each, int prefetch_items) {
  __shared__ typename Batch::storage storage;
  const std::int64_t first = std::int64_t{blockIdx.x} * rows_each;
  const std::int64_t end = smaller(first + rows_each, lines.table.segments);
  const std::int64_t length = lines.table.offsets.length;
  Batch::consume(storage, job, lines, {first * length, end * length, first, end - 1}, prefetch_items);
}

struct known_tile {
  tile_place place;

  UPSWEEP_DEVICE tile_place locate(int /*tile*/, int /*tiles_per_row*/, bool /*reversed*/) const {
    return place;
  }
};

template <class TileShape, class Batch, bool Reversed, class Job, class Lines>
struct flat_segments_agent {
  using shape = TileShape;
  using piece_agent = scan_agent<TileShape, Reversed, Job>;

  static constexpr int longest_batched = TileShape::size / 2;

  union storage {
    typename piece_agent::storage piece;
    typename Batch::storage batch;
  };

  storage& shared;
  const Job& job;
  const Lines& lines;
  int prefetch_items;
  int number;

  UPSWEEP_DEVICE void consume(const tile_states& states) const {
    const window own = lines.window_at(number);
    if (lines.are_wrong()) return;
    const window_head& last = own.next;
    // The last segment that starts here may end in a later window.
    const bool overhangs =
        last.start >= own.first_row && last.start < own.first_row + TileShape::size && last.start < last.end;
    const bool stands_alone =
        overhangs && (last.end - last.start > longest_batched || last.end - own.first_start() > Batch::room);
    const bool takes_last = overhangs && !stands_alone;
    const ragged_span whole{own.first_start(), takes_last ? last.end : last.start, own.first_segment(),
                            last.segment - !takes_last};
    const bool has_batch = whole.begin < whole.end && states.pass < 0;
    const auto later_piece = static_cast<int>(own.later_piece());

    // The steps after the first then find their items in the cache.
    if (threadIdx.x == 0 && !Job::writes_along_the_row && (stands_alone || (later_piece != 0 && has_batch))) {
      const std::int64_t begin =
          stands_alone && later_piece != 0 ? own.start_of_piece(later_piece) : whole.begin;
      if (begin < whole.end)
        detail::prefetch_items(job.in, Reversed ? lines.rows - whole.end : begin,
                               static_cast<int>(whole.end - begin));
    }

    // A first piece goes first, or its segment would wait for the one before it, and that for the one before.
    UPSWEEP_KEEP_ROLLED
    for (bool is_first = stands_alone; is_first || later_piece != 0; is_first = false) {
      consume_piece(is_first ? last : own.head, is_first ? 0 : later_piece, states);
      if (has_batch || (is_first && later_piece != 0)) backend::sync_block();
      if (!is_first) break;
    }
    if (has_batch) Batch::consume(shared.batch, job, lines, whole, prefetch_items);
  }

 private:
  UPSWEEP_DEVICE void consume_piece(const window_head& segment, int index, const tile_states& states) const {
    const typename TileShape::team team{};
    const tile_place place{lines.number(segment.segment), Reversed ? lines.rows - segment.end : segment.start,
                           segment.end - segment.start, index, lines.rows};
    const typename piece_agent::tile_type tile(
        tiled_rows<known_tile>{{place}, 0, Job::writes_along_the_row ? prefetch_items : 0}, number,
        team.warp_index(), states.pass, piece_agent::all_tiles_write);
    if (!tile.plan.is_idle()) piece_agent{team, shared.piece, job, tile}.consume(states);
  }
};

template <class Agent, class Job, class Lines>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Agent::shape::threads, Agent::shape::resident)
    consume_flat_segments(Job job, Lines lines, int prefetch_items, tile_scheduler scheduler,
                          tile_states states) {
  __shared__ typename Agent::storage storage;
  __shared__ tile_scheduler::storage schedule;
  Agent{storage, job, lines, prefetch_items, scheduler.next_tile(schedule)}.consume(states);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
