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
class select_agent {
  using in_type = typename Job::in_type;
  using keep_type = typename Job::keep_type;
  using team_type = typename TileShape::team;
  using held_type = held_items<in_type, TileShape>;
  using item = typename held_type::item;
  static constexpr bool gives_runs = Job::gives == compacted::runs;
  static constexpr bool compares = std::is_same_v<keep_type, keep_changes>;
  using sum = std::conditional_t<gives_runs, add_tallies, plus>;

 public:
  using shape = TileShape;
  using task = select_task<Job>;
  using state = std::conditional_t<gives_runs, run_tally, std::int64_t>;
  using tile_type = scheduled_tile<TileShape, false>;
  using look_back_type = tree_look_back<team_type, state, TileShape::radix_bits>;
  static constexpr int item_bytes = loader_traits<in_type>::needs.item_bytes;
  static constexpr bool all_tiles_write = true;

  struct storage {
    loader<in_type, TileShape> inputs[TileShape::warps];
    tile_flags<TileShape> marks[TileShape::warps];
    typename look_back_type::storage look_back;
  };

  UPSWEEP_DEVICE select_agent(const team_type& team, storage& shared, const task& given,
                              const tile_type& tile)
      : team_(team),
        shared_(shared),
        task_(given),
        job_(given.job),
        tile_(tile),
        warp_tile_(tile.warp_tile),
        marks_(shared.marks[team.warp_index()]) {}

  UPSWEEP_DEVICE void consume(const tile_states& states) {
    warp_tile_.prefetch(job_.in);
    const held_type held(shared_.inputs[team_.warp_index()], job_.in, warp_tile_);
    mark(held);
    const packed_tile<Job, TileShape> packed{held, marks_.count()};
    const state total = reduce(packed.count);

    const look_back_type look_back{team_, shared_.look_back, states, 0, tile_.plan};
    const state published = look_back.publish(total, sum{});
    if (!tile_.plan.looks_back) return;
    if (packed.suits()) packed.pack(marks_);
    const auto ends = look_back.wait_for_prefix(published, prefix<state, true>{}, sum{});

    const auto tallies = tree_.down_sweep(team_, ends.before, every_item{}, sum{});
    store(packed, from_bytes<run_tally>(tallies.before.value));
    if (tile_.is_last() && team_.rank() == 0) finish(from_bytes<run_tally>(tallies.total));
  }

 private:
  // Whatever needs no item goes ahead while the items are on their way.
  UPSWEEP_DEVICE void mark(const held_type& held) const {
    const device_access access;
    const std::int64_t origin = warp_tile_.origin;
    if constexpr (keeps_flagged<keep_type>) {
      warp_tile_.prefetch(job_.keep.flags);
      marks_.template mark<true>(warp_tile_, 0,
                                 [&](int j) { return access.read(job_.keep.flags, origin + j); });
    }
    [[maybe_unused]] auto previous = blank<item>();
    if constexpr (compares) {
      if (warp_tile_.count > 0) previous = access.read(job_.in, origin - !warp_tile_.opens_row);
    }
    backend::wait_for_copies();
    full_warp{}.sync();
    if constexpr (compares) {
      marks_.mark(warp_tile_, 0, [&](int j) {
        if constexpr (TileShape::uses_shared) {
          return !are_equal(held.at(larger(j - 1, 0)), held.at(j));
        } else {
          return j > 0 && !are_equal(access.read(job_.in, origin + j - 1), held.at(j));
        }
      });
      if (full_warp{}.rank() == 0 && warp_tile_.count > 0)
        marks_.words[0] =
            (marks_.words[0] & ~word{1}) | word{warp_tile_.opens_row || !are_equal(previous, held.at(0))};
    } else if constexpr (!keeps_flagged<keep_type>) {
      marks_.mark(warp_tile_, 0, [&](int j) {
        const item one = held.at(j);
        return static_cast<bool>(job_.keep.predicate(one));
      });
    }
    full_warp{}.sync();
  }

  // From each warp's count to the tile's tally, in the first warp.
  UPSWEEP_DEVICE state reduce(int count) {
    const run_tally own{count, gives_runs && count > 0 ? warp_tile_.origin + marks_.last() : 0};
    tree_.up_sweep(team_, from_bytes<state>(own), every_item{}, sum{});
    return team_.warp_index() == 0 ? tree_.total(team_) : state{};
  }

  UPSWEEP_DEVICE void store(const packed_tile<Job, TileShape>& packed, const run_tally& before) const {
    const int count = packed.count;
    const std::int64_t origin = warp_tile_.origin;
    const bool spares = compares && task_.spares_unmoved && before.count == origin;
    if (packed.suits()) {
      packed.send(job_, warp_tile_, before, spares);
    } else if constexpr (Job::gives == compacted::places) {
      const int room = room_in(job_.kept, before.count);
      marks_.for_each(
          count, [](bool /*is_set*/, int j) { return j; },
          [&](const marked_place& place, int j) {
            write_if<true>(place.is_set && place.rank < room, job_.kept.out, before.count, place.rank,
                           [&] { return origin + j; });
          });
    } else if constexpr (gives_runs) {
      // Each head writes the length of the run before it.
      const int room = room_in(job_.others, before.count - 1);
      const int least_rank = warp_tile_.opens_row;
      move_marked(packed.held, count, job_.kept, before.count, false, [&](const marked_place& head) {
        write_if<true>(head.is_set && head.rank < room && head.rank >= least_rank, job_.others.out,
                       before.count - 1, head.rank,
                       [&] { return head.j - (head.rank > 0 ? head.previous : before.last - origin); });
      });
    } else {
      const auto nothing_more = [](const marked_place& /*place*/) {};
      move_marked(packed.held, count, job_.kept, before.count, spares, nothing_more);
      if constexpr (Job::writes_others) {
        marks_.flip(warp_tile_.count);
        move_marked(packed.held, warp_tile_.count - count, job_.others, origin - before.count, false,
                    nothing_more);
      }
    }
  }

  // Moves the `count` marked items to out[start] and on, and calls also(place) for each.
  template <class Out, class Also>
  UPSWEEP_DEVICE void move_marked(const held_type& held, int count, const bounded_view<Out>& out,
                                  std::int64_t start, bool spares_unmoved, const Also& also) const {
    const int room = room_in(out, start);
    marks_.template for_each<gives_runs>(
        count, [&](bool is_set, int j) { return held_type::is_plain || is_set ? held.at(j) : blank<item>(); },
        [&](const marked_place& place, const item& one) {
          const bool moves = place.is_set && place.rank < room && (!spares_unmoved || place.rank != place.j);
          write_if<is_number<item>>(moves, out.out, start, place.rank, [&] { return one; });
          also(place);
        });
  }

  UPSWEEP_DEVICE void finish(const run_tally& all) const {
    if (const std::int64_t excess = job_.finish(device_access{}, all.count, all.last, tile_.row_length))
      task_.overflow.report(excess);
  }

  const team_type& team_;
  storage& shared_;
  const task& task_;
  const Job& job_;
  const tile_type& tile_;
  const warp_tile_place<TileShape, false>& warp_tile_;
  tile_flags<TileShape>& marks_;
  warp_tree<team_type, state> tree_;
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
