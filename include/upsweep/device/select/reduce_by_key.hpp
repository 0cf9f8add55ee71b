// One result for each run of equal keys: a segmented scan whose look-back also counts the heads.
#pragma once

#include <upsweep/device/scan/agent.hpp>
#include <upsweep/device/segments/heads.hpp>
#include <upsweep/device/select/agent.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Gives each item the result just before it, which at a head is that of the whole run before.
template <class Rule>
struct run_rule : segmented_rule<Rule> {
  using value = flagged<typename Rule::value>;

  template <class Item>
  UPSWEEP_INLINE Item to_output(const value& before, const value& /*after*/, const value& /*own*/,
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

// Results stay in their shared tile, and go out together with the keys.
template <class SharedTile, class Item, class Out, class TileShape, class WarpTile>
UPSWEEP_DEVICE void store_shared_tile(SharedTile& /*shared*/,
                                      const results_at_heads<Item, Out, TileShape>& /*out*/,
                                      const WarpTile& /*warp_tile*/) {}

template <class T>
struct with_heads {
  std::int64_t heads;
  T scanned;
};

template <class Op>
struct adding_heads {
  Op op;

  template <class T>
  UPSWEEP_DEVICE with_heads<T> operator()(const with_heads<T>& earlier, const with_heads<T>& later) const {
    return {earlier.heads + later.heads, op(earlier.scanned, later.scanned)};
  }
};

template <class Runs>
struct runs_types;

template <class Rule, class Keys, class In, class KeysOut, class Out, class Count>
struct runs_types<runs_job<Rule, Keys, In, KeysOut, Out, Count>> {
  using rule = run_rule<Rule>;
  using input = headed<In, changes<Keys>>;
  using key = item_t<Keys>;
  using item = unless_void<item_t<Out>, typename Rule::value>;
  template <class TileShape>
  using job = scan_job<rule, input, results_at_heads<item, Out, TileShape>,
                       std::conditional_t<is_discard<Out>, discard_t, bounded_view<Out>>>;
};

template <class TileShape, class Runs>
struct reduce_by_key_agent {
  using types = runs_types<Runs>;
  using job_type = typename types::template job<TileShape>;
  using value = typename job_type::value;
  using scanner = scan_agent<TileShape, false, job_type, with_heads<value>>;
  using shape = TileShape;
  using state = typename scanner::state;
  using tile_type = typename scanner::tile_type;
  static constexpr bool all_tiles_write = true;

  struct storage : scanner::storage {
    int warp_heads[TileShape::warps];
    std::int64_t heads_before_tile;
  };

  const typename TileShape::team& team;
  storage& shared;
  const select_task<Runs>& task;
  const tile_type& tile;
  const Runs& runs = task.job;
  const tile_flags<TileShape>& heads = shared.warps[team.warp_index()].input.heads;

  UPSWEEP_DEVICE void consume(const tile_states& states) const {
    job_type job = make_scan();
    scanner scan{team, shared, job, tile};
    scan.load();
    const int my_heads = heads.count();
    if (full_warp{}.rank() == 0) shared.warp_heads[team.warp_index()] = my_heads;
    const value total = scan.reduce();
    const int tile_heads = heads_in_warps(TileShape::warps);

    const typename scanner::look_back_type look_back{team, shared.look_back, states, 0, tile.plan};
    const adding_heads<decltype(scan.op())> op{scan.op()};
    const state published = look_back.publish({tile_heads, total}, op);
    if (!tile.plan.looks_back) return;
    constexpr bool is_certain = std::is_same_v<decltype(job.start()), prefix<value, true>>;
    const auto ends =
        look_back.wait_for_prefix(published, prefix<state, is_certain>{{0, job.start().value}}, op);
    if (team.rank() == 0) shared.heads_before_tile = ends.before.value.heads;

    const auto chunk_bounds = scan.scan_threads(
        bounds<value, is_certain>{{ends.before.value.scanned, ends.before.present}, ends.after.scanned});
    job.out.runs_ended = shared.heads_before_tile + heads_in_warps(team.warp_index());
    // The last run ends with the array, as the total of the row that is numbered like it.
    const std::int64_t last_run = shared.heads_before_tile + tile_heads;
    scan.scan_chunk(chunk_bounds, last_run);
    scan.store();
    store_runs(scan.mine().output(), my_heads, job.out.runs_ended);
    if (team.rank() == 0) finish(last_run);
  }

 private:
  UPSWEEP_DEVICE job_type make_scan() const {
    const typename types::rule rule{{{runs.rule.op}, runs.rule}};
    const typename types::input in{{}, runs.in, {{}, runs.keys}};
    const typename job_type::out_type out{{}, runs.out, heads, tile.warp_tile.origin, 0};
    if constexpr (job_type::writes_totals) {
      return {rule, in, out, runs.out};
    } else {
      return {rule, in, out, {}};
    }
  }

  UPSWEEP_DEVICE int heads_in_warps(int count) const {
    int sum = 0;
    for (int w = 0; w < TileShape::warps; ++w) sum += w < count ? shared.warp_heads[w] : 0;
    return sum;
  }

  // Each head writes its own key, and the result of the run before it.
  template <class SharedTile>
  UPSWEEP_DEVICE void store_runs([[maybe_unused]] SharedTile& results, int count,
                                 std::int64_t runs_ended) const {
    using key = typename types::key;
    [[maybe_unused]] const int room = room_in(runs.out, runs_ended);
    const int key_room = room_in(runs.keys_out, runs_ended + 1);
    heads.for_each(
        count,
        [&](bool is_set, int j) {
          return is_set ? device_access{}.read(runs.keys, tile.warp_tile.origin + j) : blank<key>();
        },
        [&](const marked_place& head, const key& first) {
          write_if<is_number<key>>(head.is_set && head.rank < key_room, runs.keys_out.out, runs_ended + 1,
                                   head.rank, [&] { return first; });
          if constexpr (TileShape::uses_shared) {
            write_if<true>(head.is_set && head.rank < room, runs.out.out, runs_ended, head.rank,
                           [&] { return results.template read_item<typename types::item>(head.j); });
          }
        });
  }

  // The array's first key has no head, and its last tile knows the count.
  UPSWEEP_DEVICE void finish(std::int64_t last_run) const {
    const device_access access;
    if (tile.index == 0 && tile.count > 0 && runs.keys_out.capacity > 0)
      write_converted(access, runs.keys_out.out, 0, access.read(runs.keys, 0));
    if (!tile.is_last()) return;
    const std::int64_t all = tile.count > 0 ? last_run + 1 : 0;
    write_converted(access, runs.count, 0, all);
    if (runs.out.overflows(all) || runs.keys_out.overflows(all)) task.overflow.report(all);
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
