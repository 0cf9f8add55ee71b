// The compaction of one tile: mark the items to keep, look back for how many came before, and move them.
#pragma once

#include <upsweep/device/runtime/fault_log.hpp>
#include <upsweep/device/select/packed_tile.hpp>
#include <upsweep/device/tile/scheduler.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Job>
struct select_task {
  Job job;
  fault overflow;
  // In place, a warp before which all was kept leaves its last item alone: the next tile may be reading it.
  bool spares_unmoved = false;
};

struct add_tallies {
  UPSWEEP_DEVICE run_tally operator()(const run_tally& earlier, const run_tally& later) const {
    return {earlier.count + later.count, larger(earlier.last, later.last)};
  }
};

template <class TileShape, class Job>
struct select_agent {
  using in_type = typename Job::in_type;
  using keep_type = typename Job::keep_type;
  using team_type = typename TileShape::team;
  using warp_tile_type = warp_tile_place<TileShape, false>;
  using held_type = held_items<in_type, warp_tile_type>;
  using item = typename held_type::item;
  static constexpr bool gives_runs = Job::gives == compacted::runs;
  static constexpr bool compares = std::is_same_v<keep_type, keep_changes>;
  using sum = std::conditional_t<gives_runs, add_tallies, plus>;
  using shape = TileShape;
  using state = std::conditional_t<gives_runs, run_tally, std::int64_t>;
  using tile_type = scheduled_tile<TileShape, false>;
  using look_back_type = tree_look_back<team_type, state, TileShape::radix_bits>;
  static constexpr bool all_tiles_write = true;

  struct storage {
    loader<in_type, warp_tile_type> inputs[TileShape::warps];
    tile_flags<TileShape> marks[TileShape::warps];
    typename look_back_type::storage look_back;
  };

  const team_type& team;
  storage& shared;
  const select_task<Job>& task;
  const tile_type& tile;
  const Job& job = task.job;
  const warp_tile_type& warp_tile = tile.warp_tile;
  tile_flags<TileShape>& marks = shared.marks[team.warp_index()];
  warp_tree<team_type, state> tree{};

  UPSWEEP_DEVICE void consume(const tile_states& states) {
    warp_tile.prefetch(job.in);
    const held_type held(shared.inputs[team.warp_index()], job.in, warp_tile);
    mark(held);
    const packed_tile<Job, TileShape> packed{held, marks.count()};
    const state total = reduce(packed.count);

    const look_back_type look_back{team, shared.look_back, states, 0, tile.plan};
    const state published = look_back.publish(total, sum{});
    if (!tile.plan.looks_back) return;
    if (packed.suits()) packed.pack(marks);
    const auto ends = look_back.wait_for_prefix(published, prefix<state, true>{}, sum{});

    const auto tallies = tree.down_sweep(team, ends.before, every_item{}, sum{});
    store(packed, from_bytes<run_tally>(tallies.before.value));
    if (tile.is_last() && team.rank() == 0) finish(from_bytes<run_tally>(tallies.total));
  }

 private:
  // Whatever needs no item goes ahead while the items are on their way.
  UPSWEEP_DEVICE void mark(const held_type& held) const {
    const device_access access;
    const std::int64_t origin = warp_tile.origin;
    if constexpr (keeps_flagged<keep_type>) {
      warp_tile.prefetch(job.keep.flags);
      marks.template mark<true>(warp_tile, 0, [&](int j) { return access.read(job.keep.flags, origin + j); });
    }
    [[maybe_unused]] auto previous = blank<item>();
    if constexpr (compares) {
      if (warp_tile.count > 0) previous = access.read(job.in, origin - !warp_tile.opens_row);
    }
    backend::wait_for_copies();
    full_warp{}.sync();
    if constexpr (compares) {
      marks.mark(warp_tile, 0, [&](int j) {
        if constexpr (TileShape::uses_shared) {
          return !are_equal(held.at(larger(j - 1, 0)), held.at(j));
        } else {
          return j > 0 && !are_equal(access.read(job.in, origin + j - 1), held.at(j));
        }
      });
      if (full_warp{}.rank() == 0 && warp_tile.count > 0)
        marks.words[0] =
            (marks.words[0] & ~word{1}) | word{warp_tile.opens_row || !are_equal(previous, held.at(0))};
    } else if constexpr (!keeps_flagged<keep_type>) {
      marks.mark(warp_tile, 0, [&](int j) {
        const item one = held.at(j);
        return static_cast<bool>(job.keep.predicate(one));
      });
    }
    full_warp{}.sync();
  }

  // From each warp's count to the tile's tally, in the first warp.
  UPSWEEP_DEVICE state reduce(int count) {
    const run_tally own{count, gives_runs && count > 0 ? warp_tile.origin + marks.last() : 0};
    tree.up_sweep(team, from_bytes<state>(own), every_item{}, sum{});
    return team.warp_index() == 0 ? tree.total(team) : state{};
  }

  UPSWEEP_DEVICE void store(const packed_tile<Job, TileShape>& packed, const run_tally& before) const {
    const int count = packed.count;
    const std::int64_t origin = warp_tile.origin;
    const bool spares = compares && task.spares_unmoved && before.count == origin;
    if (packed.suits()) {
      packed.send(job, warp_tile, before, spares);
    } else if constexpr (Job::gives == compacted::places) {
      const int room = room_in(job.kept, before.count);
      marks.for_each(
          count, [](bool /*is_set*/, int j) { return j; },
          [&](const marked_place& place, int j) {
            write_if<true>(place.is_set && place.rank < room, job.kept.out, before.count, place.rank,
                           [&] { return origin + j; });
          });
    } else if constexpr (gives_runs) {
      // Each head writes the length of the run before it.
      const int room = room_in(job.others, before.count - 1);
      const int least_rank = warp_tile.opens_row;
      move_marked(packed.held, count, job.kept, before.count, false, [&](const marked_place& head) {
        write_if<true>(head.is_set && head.rank < room && head.rank >= least_rank, job.others.out,
                       before.count - 1, head.rank,
                       [&] { return head.j - (head.rank > 0 ? head.previous : before.last - origin); });
      });
    } else {
      const auto nothing_more = [](const marked_place& /*place*/) {};
      move_marked(packed.held, count, job.kept, before.count, spares, nothing_more);
      if constexpr (Job::writes_others) {
        marks.flip(warp_tile.count);
        move_marked(packed.held, warp_tile.count - count, job.others, origin - before.count, false,
                    nothing_more);
      }
    }
  }

  // Moves the `count` marked items to out[start] and on, and calls also(place) for each.
  template <class Out, class Also>
  UPSWEEP_DEVICE void move_marked(const held_type& held, int count, const bounded_view<Out>& out,
                                  std::int64_t start, bool spares_unmoved, const Also& also) const {
    const int room = room_in(out, start);
    marks.template for_each<gives_runs>(
        count, [&](bool is_set, int j) { return held_type::is_plain || is_set ? held.at(j) : blank<item>(); },
        [&](const marked_place& place, const item& one) {
          const bool moves = place.is_set && place.rank < room && (!spares_unmoved || place.rank != place.j);
          write_if<is_number<item>>(moves, out.out, start, place.rank, [&] { return one; });
          also(place);
        });
  }

  UPSWEEP_DEVICE void finish(const run_tally& all) const {
    if (const std::int64_t excess = job.finish(device_access{}, all.count, all.last, tile.row_length))
      task.overflow.report(excess);
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
