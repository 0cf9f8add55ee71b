// Compaction on a device. A tile marks the items to keep, looks back for how many came before, and moves
// them.
#pragma once

#include <upsweep/core/compaction_job.hpp>
#include <upsweep/device/runtime/input_copy.hpp>
#include <upsweep/device/scan/dispatch.hpp>
#include <upsweep/device/select/held_items.hpp>
#include <upsweep/device/select/packed_tile.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

struct compaction_steps {
  int prefetch_items;
  // In place, a warp tile before which all was kept leaves its last item alone: the next tile may be reading
  // it.
  bool spares_unmoved;
  fault overflow;
};

struct add_tallies {
  UPSWEEP_DEVICE run_tally operator()(const run_tally& earlier, const run_tally& later) const {
    return {earlier.count + later.count, larger(earlier.last, later.last)};
  }
};

template <class Job>
using tally_t = std::conditional_t<Job::gives == compacted::runs, run_tally, std::int64_t>;

template <class Job, class TileShape, class Held, class WarpTile>
UPSWEEP_DEVICE void mark_kept(const Job& job, const Held& held, const WarpTile& warp_tile,
                              tile_flags<TileShape>& marks) {
  using keep_type = typename Job::keep_type;
  const device_access access;
  if constexpr (keeps_flagged<keep_type>) {
    if (warp_tile.ahead != 0 && full_warp{}.rank() == 0)
      prefetch_items(job.keep.flags, warp_tile.origin + warp_tile.ahead, warp_tile.size);
    marks.template mark<true>(warp_tile, 0,
                              [&](int j) { return access.read(job.keep.flags, warp_tile.origin + j); });
  }
  [[maybe_unused]] auto previous = blank<typename Held::item>();
  if constexpr (std::is_same_v<keep_type, keep_changes>) {
    if (warp_tile.count > 0) previous = access.read(job.in, warp_tile.origin - !warp_tile.opens_row);
  }
  backend::wait_for_copies();
  full_warp{}.sync();
  if constexpr (std::is_same_v<keep_type, keep_changes>) {
    marks.mark(warp_tile, 0, [&](int j) {
      if constexpr (TileShape::uses_shared) {
        return !are_equal(held.at(larger(j - 1, 0)), held.at(j));
      } else {
        return j > 0 && !are_equal(access.read(job.in, warp_tile.origin + j - 1), held.at(j));
      }
    });
    if (full_warp{}.rank() == 0 && warp_tile.count > 0)
      marks.words[0] =
          (marks.words[0] & ~word{1}) | word{warp_tile.opens_row || !are_equal(previous, held.at(0))};
  } else if constexpr (!keeps_flagged<keep_type>) {
    marks.mark(warp_tile, 0, [&](int j) {
      const auto item = held.at(j);
      return static_cast<bool>(job.keep.predicate(item));
    });
  }
  full_warp{}.sync();
}

// Moves the `count` marked items to out[start] and on, and calls also(place) for each.
template <bool NeedsPrevious = false, class TileShape, class Held, class Out, class Also>
UPSWEEP_DEVICE void move_marked(const tile_flags<TileShape>& marks, int count, const Held& held,
                                const bounded_view<Out>& out, std::int64_t start, bool spares_unmoved,
                                const Also& also) {
  const int room = room_in(out, start);
  marks.template for_each<NeedsPrevious>(
      count,
      [&](bool is_set, int j) {
        return Held::is_plain || is_set ? held.at(j) : blank<typename Held::item>();
      },
      [&](const marked_place& place, const typename Held::item& item) {
        const bool moves = place.is_set && place.rank < room && (!spares_unmoved || place.rank != place.j);
        write_if<is_number<typename Held::item>>(moves, out.out, start, place.rank, [&] { return item; });
        also(place);
      });
}

template <class TileShape, int RadixBits, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(TileShape::threads, resident_tiles<TileShape, int>)
    compact_tiles(Job job, compaction_steps steps, tile_states states) {
  using in_type = typename Job::in_type;
  using tally = tally_t<Job>;
  __shared__ loader<in_type, TileShape> warps[TileShape::warps];
  __shared__ tile_flags<TileShape> all_marks[TileShape::warps];
  const block_team<TileShape::threads> block{};
  const int warp = block.warp_index();

  const tile_place tile = counted_layout{job.n}.locate(draw_tile(states.ticket), 0, false);
  const int last_tile = static_cast<int>(tiles_in_row<TileShape>(tile.row_length)) - 1;
  const look_back_plan<RadixBits> plan(states.pass, tile.index, last_tile,
                                       items_in_tile<TileShape>(tile) == TileShape::size, true);
  if (plan.is_idle()) return;

  const auto warp_tile = warp_tile_of<TileShape, false>(tile, warp, steps.prefetch_items);
  tile_flags<TileShape>& marks = all_marks[warp];
  if (warp_tile.ahead != 0 && full_warp{}.rank() == 0)
    prefetch_items(job.in, warp_tile.origin + warp_tile.ahead, warp_tile.size);
  const held_items<in_type, TileShape> held(warps[warp], job.in, warp_tile);
  mark_kept(job, held, warp_tile, marks);
  const int count = marks.count();
  const packed_tile<Job, TileShape> packed{held, count};

  using sum = std::conditional_t<Job::gives == compacted::runs, add_tallies, plus>;
  warp_tree<block_team<TileShape::threads>, tally> tree;
  tree.up_sweep(block,
                from_bytes<tally>(run_tally{
                    count, Job::gives == compacted::runs && count > 0 ? warp_tile.origin + marks.last() : 0}),
                every_item{}, sum{});
  const auto pack = [&] {
    if (plan.looks_back && packed.suits()) packed.pack(marks);
  };
  const auto ends = look_back(block, states, 0, plan, warp == 0 ? tree.total(block) : tally{},
                              prefix<tally, true>{}, sum{}, pack);
  if (!plan.looks_back) return;
  const auto tallies = tree.down_sweep(block, ends.before, every_item{}, sum{});
  const auto before = from_bytes<run_tally>(tallies.before.value);

  const bool spares = std::is_same_v<typename Job::keep_type, keep_changes> && steps.spares_unmoved &&
                      before.count == warp_tile.origin;
  if (packed.suits()) {
    packed.send(job, warp_tile, before, spares);
  } else if constexpr (Job::gives == compacted::places) {
    const int room = room_in(job.kept, before.count);
    marks.for_each(
        count, [](bool /*is_set*/, int j) { return j; },
        [&](const marked_place& place, int j) {
          write_if<true>(place.is_set && place.rank < room, job.kept.out, before.count, place.rank,
                         [&] { return warp_tile.origin + j; });
        });
  } else if constexpr (Job::gives == compacted::runs) {
    // Each head writes the length of the run before it.
    const int room = room_in(job.others, before.count - 1);
    const int least_rank = warp_tile.opens_row;
    move_marked<true>(marks, count, held, job.kept, before.count, false, [&](const marked_place& head) {
      write_if<true>(head.is_set && head.rank < room && head.rank >= least_rank, job.others.out,
                     before.count - 1, head.rank, [&] {
                       return head.j - (head.rank > 0 ? head.previous : before.last - warp_tile.origin);
                     });
    });
  } else {
    const auto nothing_more = [](const marked_place& /*place*/) {};
    move_marked(marks, count, held, job.kept, before.count, spares, nothing_more);
    if constexpr (Job::writes_others) {
      marks.flip(warp_tile.count);
      move_marked(marks, warp_tile.count - count, held, job.others, warp_tile.origin - before.count, false,
                  nothing_more);
    }
  }
  if (tile.index != last_tile || block.rank() != 0) return;
  const auto all = from_bytes<run_tally>(tallies.total);
  if (const std::int64_t excess = job.finish(device_access{}, all.count, all.last, tile.row_length))
    steps.overflow.report(excess);
}

template <class Out>
bool may_overflow(const bounded_view<Out>& out, const length& n) {
  return out.overflows(n.capacity);
}

template <class Tuning, int ThreadBytes, class Job>
struct compaction_tile_for {
  static constexpr tile_sizes sizes = fit_tile(loader_traits<typename Job::in_type>::needs, 1, ThreadBytes);
  using type = tile_shape<Tuning::warps, sizes.items, sizes.packet_items, sizes.uses_shared, false>;
};

template <class Context, class Job, if_context<Context> = true>
void run_compaction(Context& gpu, const char* verb, const Job& job, const overwriting& in_place) {
  using tuning = typename Context::tuning;
  using in_type = typename Job::in_type;
  constexpr bool compares = std::is_same_v<typename Job::keep_type, keep_changes>;
  constexpr bool writes_what_it_reads =
      is_array<in_type> && std::is_same_v<item_t<in_type>, item_t<decltype(job.kept)>>;
  const bool overflows = may_overflow(job.kept, job.n) || may_overflow(job.others, job.n);
  const fault overflow = overflows ? prepare_fault(gpu, verb, too_many_kept) : fault{};

  // A tile that does not wait cannot know that earlier ones have read their items.
  const bool copies = in_place.is_certain &&
                      (gpu.options().progress == progress::never_wait || (compares && !writes_what_it_reads));
  const input_copy copy(gpu, verb, in_place.input, copies);
  const Job moved{copy.of(job.in), job.keep, job.kept, job.others, job.count, job.n};

  const auto launch = [&](auto tile) {
    using shape = decltype(tile);
    constexpr int tile_bytes = shape::size * loader_traits<in_type>::needs.item_bytes;
    const std::int64_t tiles = tiles_in_row<shape>(job.n.capacity);
    const tile_grid grid{tiles,
                         tiles,
                         tiles,
                         spaced_state_words<tally_t<Job>>(tile_bytes),
                         tuning::radix_bits,
                         {shape::threads},
                         in_place.is_possible && !copies};
    const compaction_steps steps{tuning::prefetch_bytes / tile_bytes * shape::size,
                                 in_place.is_certain && !copies, overflow};
    launch_tiles(gpu, verb, grid, compact_tiles<shape, tuning::radix_bits, Job>, moved, steps);
  };
  using large = typename compaction_tile_for<tuning, tuning::thread_bytes, Job>::type;
  using small = typename compaction_tile_for<tuning, tuning::small_thread_bytes, Job>::type;
  if (suits_large_tiles<tuning>(gpu, job.n.capacity / large::size)) {
    launch(large{});
  } else {
    launch(small{});
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
