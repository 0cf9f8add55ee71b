// One pass of a long sort over one tile: count its digits, rank its keys, look back, and scatter.
#pragma once

#include <upsweep/block/radix_rank.hpp>
#include <upsweep/core/sort_job.hpp>
#include <upsweep/device/look_back/chained.hpp>
#include <upsweep/device/look_back/tile_state.hpp>
#include <upsweep/device/radix_sort/layout.hpp>
#include <upsweep/device/radix_sort/scatter.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <int Threads, int Items, int Resident, bool LeavesInLines = false>
struct onesweep_shape {
  static constexpr int threads = Threads;
  static constexpr int items = Items;
  static constexpr int size = Threads * Items;
  static constexpr int resident = Resident;
  static constexpr bool leaves_in_lines = LeavesInLines;
};

// Where a pass stands among those that run. Only the device knows which digits are the same in every key.
struct pass_turn {
  bool runs;
  bool is_first;
  int passes_after;

  // Some pass must move the keys to the output, and in place the first must not write there.
  static UPSWEEP_DEVICE pass_turn of(int pass, const sort_control& control, bool is_in_place) {
    word running = 0;
    UPSWEEP_UNROLL
    for (int p = 0; p < 8; ++p)
      running |= word{(control.differ[p / 4] >> p % 4 * digit_bits) % digit_values != 0} << p;
    if (running == 0) running = 1;
    if (is_in_place && count_ones(running) % 2 == 1) running |= running + 1;
    return {(running >> pass & 1) != 0, lowest_one(running) == pass, count_ones(running >> pass >> 1)};
  }
};

// The two arrays between which passes take turns. The last pass but one writes `odd`.
template <class T>
struct sort_buffers {
  T* odd;
  T* even;

  UPSWEEP_DEVICE T* written_before(int passes) const { return passes % 2 == 1 ? odd : even; }
};

// Calls use(view) with the caller's view or else with a buffer, and compiles it once if both are arrays
// alike.
template <class View, class T, class Use>
UPSWEEP_DEVICE void with_either(bool takes_view, const View& view, T* buffer, const Use& use) {
  if constexpr (is_array<View> && std::is_same_v<item_t<View>, T>) {
    use(array<std::remove_pointer_t<decltype(view.data)>>{takes_view ? view.data : buffer, unknown_size});
  } else if (takes_view) {
    use(view);
  } else {
    use(array<T>{buffer, unknown_size});
  }
}

enum class onesweep_step : std::uint8_t { all, only_count, only_move };

template <class Job>
struct onesweep_plan {
  sort_buffers<typename Job::key> keys;
  sort_buffers<typename Job::value> values;
  sort_tiles tiles;
  sort_control* control;
  const std::uint64_t* counts;
  std::uint64_t* states;
  int prefetch_items;
  bool is_in_place;
  bool draws_tickets;
};

template <class Key>
struct onesweep_pass {
  int number;
  onesweep_step step;
  Key padding;
  // The same twice, or the compiler keeps every key's digit from the counting to the ranking, and spills
  // them.
  typename key_order<Key>::digit_order digit;
  typename key_order<Key>::digit_order digit_again;
};

// Where the first key with the thread's digit goes, in a segment's first tile.
template <int Threads>
UPSWEEP_DEVICE std::uint64_t digit_start(const std::uint64_t* counts, const tile_place& tile, int pass,
                                         int passes) {
  const bool has_count = radix_rank<Threads>::owns_digit() && pass < passes;
  return tile.row_start +
         upsweep::exclusive_scan(
             block<Threads>{},
             has_count ? counts[(tile.row * passes + pass) * digit_values + threadIdx.x] : 0);
}

// Decoupled fallback: a block that has waited too long counts the silent tiles' keys itself, and so blocks
// may start in any order. Tickets would promise the same, but cost a sort of a few million keys up to a
// sixth. Called by the whole block. count_tile(index) gives what a tile of the segment would publish first.
template <class CountTile>
UPSWEEP_DEVICE std::uint64_t sum_before_unaided(const chained_look_back& states, int first_tile, int index,
                                                bool is_wanted, const CountTile& count_tile) {
  std::uint64_t sum = 0;
  UPSWEEP_KEEP_ROLLED
  while (--index >= 0 && backend::block_any(is_wanted)) {
    const chained_look_back::reading found =
        is_wanted ? states.peek(first_tile + index) : chained_look_back::reading{true, true, 0};
    const std::uint64_t counted = backend::block_any(!found.is_there) ? count_tile(index) : 0;
    sum += found.is_there ? found.count : counted;
    is_wanted = !found.is_running;
  }
  return sum;
}

template <class Value, class Values>
UPSWEEP_DEVICE void request_value(Value& place, const Values& values, std::int64_t position,
                                  [[maybe_unused]] std::int64_t segment_start) {
  if constexpr (are_places<Values>) {
    place = read_value(device_access{}, values, position, segment_start);
  } else {
    request_item<sizeof(Value)>(place, values, position);
  }
}

template <class TileShape, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(TileShape::threads, TileShape::resident)
    onesweep_tiles(Job job, onesweep_plan<Job> plan, onesweep_pass<typename Job::key> pass) {
  using key = typename Job::key;
  using value = typename Job::value;
  __shared__ radix_rank<TileShape::threads> ranker;
  __shared__ std::int64_t slot_to_output[digit_values];
  auto* const sorted_keys = static_cast<key*>(backend::launch_shared_memory());
  [[maybe_unused]] auto* const sorted_values = reinterpret_cast<value*>(sorted_keys + TileShape::size);
  const device_access access;

  const pass_turn turn = pass_turn::of(pass.number, *plan.control, plan.is_in_place);
  if (!turn.runs) return;
  const int number = draw_tile(plan.draws_tickets ? &plan.control->ticket : nullptr);
  const tile_place tile = plan.tiles.locate(number, *plan.control);
  const std::int64_t skipped = std::int64_t{tile.index} * TileShape::size;
  if (skipped >= tile.row_length) return;
  if (tile.index == 0) {
    const std::uint64_t start =
        digit_start<TileShape::threads>(plan.counts, tile, pass.number, job.order.passes());
    if (ranker.owns_digit()) slot_to_output[threadIdx.x] = static_cast<std::int64_t>(start);
  }
  const int count = items_in_tile<TileShape>(tile);
  const int mine =
      static_cast<int>(threadIdx.x) / warp_width * warp_width * TileShape::items + full_warp{}.rank();
  const std::int64_t first = tile.row_start + skipped + mine;
  const int left = count - mine;
  const std::int64_t later = tile.row_start + skipped + plan.prefetch_items;
  const bool prefetches = threadIdx.x == 0 && later + TileShape::size <= tile.array_length;

  // Padding ranks after every real key, so it only has to be left out of the counts and the output.
  const auto& digit_of = pass.digit;
  const key padding = pass.padding;
  items<key, TileShape::items> keys;
  with_either(turn.is_first, job.keys, plan.keys.written_before(turn.passes_after + 1), [&](const auto& in) {
    // Without a copy, AMD's compiler chooses between two addresses. With one, nvcc's code is longer.
    std::conditional_t<backend::is_like_amd, const key, const key&> filler = padding;
    UPSWEEP_UNROLL
    for (int k = 0; k < TileShape::items; ++k)
      keys[k] = k * warp_width < left ? access.read(in, first + k * warp_width) : filler;
    if (prefetches) prefetch_items(in, later, TileShape::size);
  });
  value* const value_buffer = plan.values.written_before(turn.passes_after + 1);
  if constexpr (Job::has_values) {
    // Only the tile's own values: asked for as far ahead as the keys, many would leave the cache again.
    if (threadIdx.x == 0)
      with_either(turn.is_first, job.values, value_buffer,
                  [&](const auto& in) { prefetch_items(in, first, count); });
  }

  ranker.clear();
  UPSWEEP_UNROLL
  for (int k = 0; k < TileShape::items; ++k) ranker.count(digit_of(keys[k]));
  const word with_padding = ranker.total();
  const word own = with_padding - (threadIdx.x == digit_of(padding) ? TileShape::size - count : 0);
  const chained_look_back states(plan.states, pass.number);
  if (ranker.owns_digit() && pass.step != onesweep_step::only_move)
    states.publish(number, own + (tile.index == 0 ? slot_to_output[threadIdx.x] : 0), tile.index == 0);
  if (pass.step == onesweep_step::only_count) return;
  const word first_slot = ranker.start_ranking(with_padding);

  UPSWEEP_UNROLL
  for (int k = 0; k < TileShape::items; ++k) {
    const word slot = ranker.take_slot(pass.digit_again(keys[k]));
    sorted_keys[slot] = keys[k];
    // A value goes straight to its slot, and arrives while the ranking and the look-back go on.
    if constexpr (Job::has_values) {
      with_either(turn.is_first, job.values, value_buffer, [&](const auto& in) {
        if (k * warp_width < left)
          request_value(sorted_values[slot], in, first + k * warp_width, tile.row_start);
      });
    }
  }

  const auto settle = [&](std::uint64_t before) {
    if (tile.index != 0 && pass.step == onesweep_step::all) states.publish(number, before + own, true);
    slot_to_output[threadIdx.x] = static_cast<std::int64_t>(before - first_slot);
  };
  bool is_stalled = false;
  if (ranker.owns_digit()) {
    const std::uint64_t before =
        tile.index == 0 ? slot_to_output[threadIdx.x] : states.sum_before(number, tile.index);
    is_stalled = before == chained_look_back::not_known;
    if (!is_stalled) settle(before);
  }
  if constexpr (Job::has_values) backend::wait_for_copies();
  if (backend::block_any(is_stalled)) {
    const std::uint64_t before =
        sum_before_unaided(states, number - tile.index, tile.index, is_stalled, [&](int index) {
          word counted = 0;
          with_either(turn.is_first, job.keys, plan.keys.written_before(turn.passes_after + 1),
                      [&](const auto& in) {
                        counted = ranker.count_again(TileShape::size, [&](int i) {
                          return digit_of(
                              access.read(in, tile.row_start + std::int64_t{index} * TileShape::size + i));
                        });
                      });
          return counted + (index == 0 ? digit_start<TileShape::threads>(plan.counts, tile, pass.number,
                                                                         job.order.passes())
                                       : 0);
        });
    if (is_stalled) settle(before);
    backend::sync_block();
  }

  const bool is_last = turn.passes_after == 0;
  with_either(is_last, job.keys_out, plan.keys.written_before(turn.passes_after), [&](const auto& keys_out) {
    with_either(is_last || !Job::has_values, job.values_out, plan.values.written_before(turn.passes_after),
                [&](const auto& values_out) {
                  const auto move = [&](int slot, std::int64_t position) {
                    write_converted(access, keys_out, position, sorted_keys[slot]);
                    if constexpr (Job::has_values)
                      write_converted(access, values_out, position, sorted_values[slot]);
                  };
                  if constexpr (TileShape::leaves_in_lines) {
                    scatter_in_lines(ranker, slot_to_output, count, move);
                  } else {
                    scatter_in_order<TileShape::threads>(count, [&](int slot) {
                      move(slot, slot_to_output[digit_of(sorted_keys[slot])] + slot);
                    });
                  }
                });
  });
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
