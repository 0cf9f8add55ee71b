// One onesweep pass over one tile: count its digits, rank its keys, look back, and scatter.
#pragma once

#include <upsweep/device/look_back/chained.hpp>
#include <upsweep/device/radix_sort/passes.hpp>
#include <upsweep/device/radix_sort/scatter.hpp>
#include <upsweep/device/tile/load_striped.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// What a pass ranks by: a digit of each key, as `k`-th of a thread's or by itself.
template <class Key>
struct key_digits {
  static constexpr bool are_cheap = true;

  const onesweep_pass<Key>& pass;

  template <class Keys, class Tile>
  UPSWEEP_DEVICE void find(const Keys& /*keys*/, const Tile& /*mine*/) {}
  UPSWEEP_DEVICE word to_count(int /*k*/, const Key& key) const { return pass.digit(key); }
  UPSWEEP_DEVICE word to_rank(int /*k*/, const Key& key) const { return pass.digit_again(key); }
  UPSWEEP_DEVICE word of_padding() const { return pass.digit(pass.padding); }
  UPSWEEP_DEVICE word of(const Key& key) const { return pass.digit(key); }
};

template <class TileShape, class Job, class Digits>
struct onesweep_agent {
  using key = typename Job::key;
  // As floats, the keys would take registers twice: for their digits, and to be stored.
  using raw_key = typename key_order<key>::bits_type;
  using value = typename Job::value;
  using ranker_type = digit_rank<TileShape::threads>;
  // The sorted keys and values come with the launch.
  struct storage {
    typename ranker_type::storage counters;
    std::int64_t slot_to_output[digit_values];  // what to add to a slot of each digit
  };

  storage& shared;
  const Job& job;
  const onesweep_plan<Job>& plan;
  const onesweep_pass<key>& pass;
  pass_turn turn;
  Digits digits;
  int number;
  tile_place tile;
  int size = items_in_tile<TileShape>(tile);
  striped_tile<TileShape::items> mine{start_of(tile.index), size};
  ranker_type ranker{shared.counters};
  chained_look_back chain{plan.states, plan.earlier_passes + pass.number};
  items<raw_key, TileShape::items> keys{};

  UPSWEEP_DEVICE void consume() {
    if (tile.index == 0) {
      const std::uint64_t start = digit_start();
      if (ranker.owns_digit()) digit_output() = static_cast<std::int64_t>(start);
    }
    load();
    digits.find(keys, mine);

    // Padding ranks after every real key, so it only has to be left out of the counts and the output.
    const word with_padding = count();
    const word own = with_padding - (threadIdx.x == digits.of_padding() ? TileShape::size - size : 0);
    if (ranker.owns_digit() && pass.step != onesweep_step::only_move)
      chain.publish(number, own + (tile.index == 0 ? digit_output() : 0), tile.index == 0);
    if (pass.step == onesweep_step::only_count) return;

    const word first_slot = ranker.start_ranking(with_padding);
    rank();
    look_back(own, first_slot);
    store();
  }

 private:
  UPSWEEP_DEVICE void load() {
    const std::int64_t later = start_of(tile.index) + plan.prefetch_items;
    const bool prefetches = threadIdx.x == 0 && later + TileShape::size <= tile.array_length;
    with_keys([&](const auto& in) {
      mine.load(in, from_bytes<raw_key>(pass.padding), keys);
      if (prefetches) prefetch_items(in, later, TileShape::size);
    });
    if constexpr (Job::has_values) {
      // Only the tile's own values: asked for as far ahead as the keys, many would leave the cache again.
      if (threadIdx.x == 0) with_values([&](const auto& in) { prefetch_items(in, mine.position(0), size); });
    }
  }

  // Returns how many keys have the thread's digit.
  UPSWEEP_DEVICE word count() const {
    ranker.clear();
    UPSWEEP_UNROLL
    for (int k = 0; k < TileShape::items; ++k) ranker.add(digits.to_count(k, from_bytes<key>(keys[k])));
    return ranker.finish_counting();
  }

  // A value goes straight to its slot, and arrives while the ranking and the look-back go on.
  UPSWEEP_DEVICE void rank() const {
    UPSWEEP_UNROLL
    for (int k = 0; k < TileShape::items; ++k) {
      const word slot = ranker.slot_of(digits.to_rank(k, from_bytes<key>(keys[k])));
      sorted_keys()[slot] = from_bytes<key>(keys[k]);
      if constexpr (Job::has_values) {
        with_values([&](const auto& in) {
          if (!mine.has(k)) return;
          if constexpr (are_places<plain_t<decltype(in)>>) {
            sorted_values()[slot] = read_value(device_access{}, in, mine.position(k), tile.row_start);
          } else {
            request_item<sizeof(value)>(sorted_values()[slot], in, mine.position(k));
          }
        });
      }
    }
  }

  // Ends with a barrier, after which the keys, the values and slot_to_output are all there.
  UPSWEEP_DEVICE void look_back(word own, word first_slot) const {
    const auto settle = [&](std::uint64_t before) {
      if (tile.index != 0 && pass.step == onesweep_step::all) chain.publish(number, before + own, true);
      digit_output() = static_cast<std::int64_t>(before - first_slot);
    };
    bool is_stalled = false;
    if (ranker.owns_digit()) {
      const std::uint64_t before = tile.index == 0 ? digit_output() : chain.sum_before(number, tile.index);
      is_stalled = before == chained_look_back::not_known;
      if (!is_stalled) settle(before);
    }
    if constexpr (Job::has_values) backend::wait_for_copies();
    if (!backend::block_any(is_stalled)) return;
    const std::uint64_t before = chain.sum_before_unaided(number - tile.index, tile.index, is_stalled,
                                                          [&](int index) { return count_for(index); });
    if (is_stalled) settle(before);
    backend::sync_block();
  }

  UPSWEEP_DEVICE void store() const {
    const bool is_last = turn.passes_after == 0;
    with_either(is_last, job.keys_out, plan.keys.written_before(turn.passes_after),
                [&](const auto& keys_out) {
                  with_either(is_last || !Job::has_values, job.values_out,
                              plan.values.written_before(turn.passes_after),
                              [&](const auto& values_out) { scatter(keys_out, values_out); });
                });
  }

  template <class KeysOut, class ValuesOut>
  UPSWEEP_DEVICE void scatter(const KeysOut& keys_out, const ValuesOut& values_out) const {
    const auto move = [&](int slot, std::int64_t position) {
      write_converted(device_access{}, keys_out, position, sorted_keys()[slot]);
      if constexpr (Job::has_values)
        write_converted(device_access{}, values_out, position, sorted_values()[slot]);
    };
    if constexpr (TileShape::stores_in_lines || !Digits::are_cheap) {
      scatter_in_lines(ranker, shared.slot_to_output, size, move);
    } else {
      scatter_in_order<TileShape::threads>(
          size, [&](int slot) { move(slot, shared.slot_to_output[digits.of(sorted_keys()[slot])] + slot); });
    }
  }

  // Where the segment's first key with the thread's digit goes. Called by the whole block.
  UPSWEEP_DEVICE std::uint64_t digit_start() const {
    const int passes = job.order.passes();
    const bool has_count = ranker.owns_digit() && pass.number < passes;
    const std::uint64_t total =
        has_count ? plan.counts[(tile.row * passes + pass.number) * digit_values + threadIdx.x] : 0;
    return tile.row_start + upsweep::exclusive_scan(block<TileShape::threads>{}, total);
  }

  // What an earlier tile of the segment would publish first. Called by the whole block, after the ranking.
  UPSWEEP_DEVICE std::uint64_t count_for(int index) const {
    const block_histogram<TileShape::threads, counters_of::lanes, digit_values> theirs{shared.counters};
    theirs.clear();
    with_keys([&](const auto& in) {
      UPSWEEP_KEEP_ROLLED
      for (int i = static_cast<int>(threadIdx.x); i < TileShape::size; i += TileShape::threads)
        theirs.add(digits.of(device_access{}.read(in, start_of(index) + i)));
    });
    backend::sync_block();
    const word counted = ranker.owns_digit() ? theirs.total(threadIdx.x) : 0;
    return counted + (index == 0 ? digit_start() : 0);
  }

  // These call use(input) with what this pass reads.
  template <class Use>
  UPSWEEP_DEVICE void with_keys(const Use& use) const {
    with_either(turn.is_first, job.keys, plan.keys.written_before(turn.passes_after + 1), use);
  }
  template <class Use>
  UPSWEEP_DEVICE void with_values(const Use& use) const {
    with_either(turn.is_first, job.values, plan.values.written_before(turn.passes_after + 1), use);
  }

  UPSWEEP_DEVICE std::int64_t start_of(int index) const {
    return tile.row_start + std::int64_t{index} * TileShape::size;
  }
  UPSWEEP_DEVICE std::int64_t& digit_output() const { return shared.slot_to_output[threadIdx.x]; }
  static UPSWEEP_DEVICE key* sorted_keys() { return static_cast<key*>(backend::launch_shared_memory()); }
  static UPSWEEP_DEVICE value* sorted_values() {
    return reinterpret_cast<value*>(sorted_keys() + TileShape::size);
  }
};

template <class TileShape, class Job, class Digits>
UPSWEEP_DEVICE void consume_sort_tile(const Job& job, const onesweep_plan<Job>& plan,
                                      const onesweep_pass<typename Job::key>& pass, pass_turn turn,
                                      const Digits& digits) {
  using agent = onesweep_agent<TileShape, Job, Digits>;
  __shared__ typename agent::storage storage;
  __shared__ tile_scheduler::storage schedule;
  const int number = plan.scheduler.next_tile(schedule);
  const tile_place tile = plan.tiles.locate(number, *plan.control);
  if (std::int64_t{tile.index} * TileShape::size < tile.row_length)
    agent{storage, job, plan, pass, turn, digits, number, tile}.consume();
}

template <class TileShape, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(TileShape::threads, TileShape::resident)
    onesweep_tiles(Job job, onesweep_plan<Job> plan, onesweep_pass<typename Job::key> pass) {
  const pass_turn turn = pass_turn::of(pass.number, *plan.control, plan.is_in_place);
  if (turn.runs) consume_sort_tile<TileShape>(job, plan, pass, turn, key_digits<typename Job::key>{pass});
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
