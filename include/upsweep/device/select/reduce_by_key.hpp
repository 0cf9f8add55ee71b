// One result for each run of equal keys: a segmented scan whose look-back also counts the heads.
#pragma once

#include <upsweep/device/select/agent.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Gives each item the result just before it, which at a head is that of the whole run before.
template <class Rule>
struct run_rule : segmented_rule<Rule, no_table, false> {
  using value = flagged<typename Rule::value>;

  template <class Item>
  UPSWEEP_INLINE Item to_output(const value& before, const value& /*after*/, const value& /*own_values*/,
                                bool starts_row) const {
    return !Rule::allows_padding && starts_row ? blank<Item>() : total<Item>(before);
  }

  template <class Item>
  UPSWEEP_INLINE Item total(const value& last) const {
    return convert<Item>(last.value);
  }
};

// A warp tile's output, in which each head writes the result of the run before it.
template <class Item, class Out, class TileShape>
struct results_at_heads : computed_view<Item> {
  bounded_view<Out> out;
  const tile_flags<TileShape>& heads;  // without the head that opens the array
  std::int64_t origin;
  std::int64_t runs_ended;

  UPSWEEP_DEVICE void put(const device_access& access, std::int64_t position, const Item& result) const {
    const auto j = static_cast<int>(position - origin);
    int rank = count_ones(heads.words[j / warp_width] & ((word{1} << j % warp_width) - 1));
    for (int w = 0; w < j / warp_width; ++w) rank += count_ones(heads.words[w]);
    if ((heads.from(j) & 1) != 0) access.write(out, runs_ended + rank, result);
  }
};

// UsesShared results stay in their shared tile, and go out together with the keys.
template <class SharedTile, class Item, class Out, class TileShape, class WarpTile>
UPSWEEP_DEVICE void store_shared_tile(SharedTile& /*shared*/,
                                      const results_at_heads<Item, Out, TileShape>& /*out*/,
                                      const WarpTile& /*part*/) {}

template <class T>
struct with_heads {
  std::int64_t heads;
  T scanned;
};

template <class Op>
struct adding_heads {
  const Op& op;

  template <class T>
  UPSWEEP_DEVICE with_heads<T> operator()(const with_heads<T>& earlier, const with_heads<T>& later) const {
    return {earlier.heads + later.heads, op(earlier.scanned, later.scanned)};
  }
};

template <class Runs>
struct runs_types;

template <class Rule, class Keys, class In, class KeysOut, class Out, class Count>
struct runs_types<runs_job<Rule, Keys, In, KeysOut, Out, Count>> {
  using item = unless_void<item_t<Out>, typename Rule::value>;
  using input = headed<In, changes<Keys>>;
  template <class TileShape>
  using output = results_at_heads<item, Out, TileShape>;
  template <class TileShape>
  using job = scan_job<run_rule<Rule>, input, output<TileShape>,
                       std::conditional_t<is_discard<Out>, discard_t, bounded_view<Out>>>;
};

template <class TileShape, int RadixBits, class Runs>
__global__ void UPSWEEP_LAUNCH_BOUNDS(TileShape::threads,
                                      resident_tiles<TileShape, typename runs_types<Runs>::item>)
    reduce_runs(Runs runs, compaction_steps steps, tile_states states) {
  using types = runs_types<Runs>;
  using job_type = typename types::template job<TileShape>;
  using value = typename job_type::value;
  __shared__ scan_warp_storage<job_type, TileShape> warps[TileShape::warps];
  __shared__ int warp_heads[TileShape::warps];
  __shared__ std::int64_t heads_before_tile;
  const block_team<TileShape::threads> block{};
  const device_access access;
  const int warp = block.warp_index();

  tile_place tile = counted_layout{runs.n}.locate(draw_tile(states.ticket), 0, false);
  const int last_tile = static_cast<int>(tiles_in_row<TileShape>(tile.row_length)) - 1;
  const int count = items_in_tile<TileShape>(tile);
  const look_back_plan<RadixBits> plan(states.pass, tile.index, last_tile, count == TileShape::size, true);
  if (plan.is_idle()) return;

  const auto warp_tile = warp_tile_of<TileShape, false>(tile, warp, steps.prefetch_items);
  const tile_flags<TileShape>& heads = warps[warp].in.heads;
  std::int64_t runs_ended = 0;
  const auto last_result = [&] {
    if constexpr (job_type::writes_totals) {
      return runs.out;
    } else {
      return discard_t{};
    }
  };
  job_type job{{{{runs.rule.op}, runs.rule, {}}},
               {{}, runs.in, {{}, runs.keys}},
               {{}, runs.out, heads, warp_tile.origin, 0},
               last_result()};
  const auto op = on_this_device(job.op);
  scan_thread<job_type, TileShape, warp_tile_place<TileShape, false>, plain_t<decltype(op)>> thread{
      job, op, warps[warp], tile, warp_tile, tile.index == 0 && block.rank() == 0};
  load_warp_tile(warps[warp].in, job.in, warp_tile);
  const int my_heads = heads.count();
  if (full_warp{}.rank() == 0) warp_heads[warp] = my_heads;

  const auto full_threads = count_if_it_matters<!job_type::allows_padding>(count) / TileShape::items;
  const auto own = thread.total();
  tile_tree<TileShape, value> tree;
  tree.up_sweep(block, own, full_threads, op);

  int tile_heads = 0;
  for (int w = 0; w < TileShape::warps; ++w) {
    if (w == warp) runs_ended = tile_heads;
    tile_heads += warp_heads[w];
  }
  const auto start = job.start();
  constexpr bool is_certain = std::is_same_v<plain_t<decltype(start)>, prefix<value, true>>;
  const with_heads<value> total{tile_heads, warp == 0 ? tree.total(block) : own};
  const auto ends =
      look_back(block, states, 0, plan, total, prefix<with_heads<value>, is_certain>{{0, start.value}},
                adding_heads<plain_t<decltype(op)>>{op});
  if (!plan.looks_back) return;
  if (block.rank() == 0) heads_before_tile = ends.before.value.heads;
  const bounds<value, is_certain> scanned{{ends.before.value.scanned, ends.before.present},
                                          ends.after.scanned};
  const auto mine = tree.down_sweep(block, scanned, full_threads, op);
  runs_ended += heads_before_tile;
  job.out.runs_ended = runs_ended;

  // The last run ends with the array, as the total of the row that is numbered like it.
  tile.row = heads_before_tile + tile_heads;
  thread.scan(mine, tile.index == last_tile && (count - 1) / warp_tile.size == warp);

  [[maybe_unused]] const int room = room_in(runs.out, runs_ended);
  const int key_room = room_in(runs.keys_out, runs_ended + 1);
  using key = item_t<decltype(runs.keys)>;
  heads.for_each(
      my_heads,
      [&](bool is_set, int j) {
        return is_set ? access.read(runs.keys, warp_tile.origin + j) : blank<key>();
      },
      [&](const marked_place& head, const key& first) {
        write_if<is_number<key>>(head.is_set && head.rank < key_room, runs.keys_out.out, runs_ended + 1,
                                 head.rank, [&] { return first; });
        if constexpr (TileShape::uses_shared) {
          write_if<true>(head.is_set && head.rank < room, runs.out.out, runs_ended, head.rank,
                         [&] { return warps[warp].out().template read_item<typename types::item>(head.j); });
        }
      });
  if (block.rank() != 0) return;
  if (tile.index == 0 && count > 0 && runs.keys_out.capacity > 0)
    write_converted(access, runs.keys_out.out, 0, access.read(runs.keys, 0));
  if (tile.index != last_tile) return;
  const std::int64_t all = count > 0 ? tile.row + 1 : 0;
  write_converted(access, runs.count, 0, all);
  if (runs.out.overflows(all) || runs.keys_out.overflows(all)) steps.overflow.report(all);
}

template <class Context, class Runs, if_context<Context> = true>
void run_runs(Context& gpu, const char* verb, const Runs& runs) {
  using tuning = typename Context::tuning;
  using job = typename runs_types<Runs>::template job<tile_shape<1, 1, 1, false>>;
  using tiling = scan_tiling<tuning, job>;
  const bool overflows = may_overflow(runs.out, runs.n) || may_overflow(runs.keys_out, runs.n);
  const fault overflow = overflows ? prepare_fault(gpu, verb, too_many_kept) : fault{};

  const auto launch = [&](auto tile) {
    using shape = decltype(tile);
    constexpr int tile_bytes = shape::size * loader_traits<typename job::in_type>::needs.item_bytes;
    const std::int64_t tiles = tiles_in_row<shape>(runs.n.capacity);
    const tile_grid grid{tiles,
                         tiles,
                         tiles,
                         spaced_state_words<with_heads<typename job::value>>(tile_bytes),
                         tuning::radix_bits,
                         {shape::threads}};
    const compaction_steps steps{tuning::prefetch_bytes / tile_bytes * shape::size, false, overflow};
    launch_tiles(gpu, verb, grid, reduce_runs<shape, tuning::radix_bits, Runs>, runs, steps);
  };
  if (tiling::is_large(gpu, runs.n.capacity)) {
    launch(typename tiling::large{});
  } else {
    launch(typename tiling::small{});
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
