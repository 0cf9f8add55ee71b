// Many blocks narrow a long row to a list, in no order, which holds its best k and a few more.
//
// A sample gives the threshold, and one read keeps what passes it. If too few or too many pass, a radix
// select finds a threshold that fits, and the row is read again. Those kernels exit at once where no sample
// missed.
#pragma once

#include <upsweep/core/top_k_sample.hpp>
#include <upsweep/device/top_k/drawn_sample.hpp>
#include <upsweep/device/top_k/rows.hpp>
#include <upsweep/device/top_k/source.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// One thread's atomic update for its block. The first fence hands over what the block wrote before a barrier,
// and the second takes what those wrote that came earlier.
template <class Update>
UPSWEEP_DEVICE auto arrive(const Update& update) {
  backend::fence();
  const auto before = update();
  backend::fence();
  return before;
}

template <class Bits>
struct list_state {
  entry<Bits> threshold;
  word wanted;
  word passed;
  // After a miss.
  word passed_again;
  word counted_parts;
  threshold_search<Bits> search;
};

// There is one for each piece of each long row.
template <class Bits>
struct row_lists {
  list_state<Bits>* states = nullptr;
  entry<Bits>* entries = nullptr;
  word room = 0;  // in each

  UPSWEEP_DEVICE entry<Bits>* of(std::int64_t list) const { return entries + list * room; }

  UPSWEEP_DEVICE bool has_missed(std::int64_t list) const {
    return states[list].passed < states[list].wanted || states[list].passed > room;
  }

  // Empty where there are no lists, or after a miss that no kernel has mended.
  UPSWEEP_DEVICE list_source<entry<Bits>> finished(std::int64_t list) const {
    if (states == nullptr) return {nullptr, 0};
    return {of(list), has_missed(list) ? states[list].passed_again : states[list].passed};
  }
};

// How long rows are cut: into pieces, each with a list, and those into parts, each read by one block.
struct row_cuts {
  row_class rows;
  int pieces;  // of the longest row
  int piece_bits;
  int part_bits;
  unsigned parts_each;  // likewise

  struct part {
    std::int64_t list;
    word begin;  // in the piece
  };

  UPSWEEP_DEVICE std::int64_t lists() const { return rows.size() * pieces; }

  UPSWEEP_DEVICE row_span piece(std::int64_t list) const {
    const row_span row = rows.span(static_cast<unsigned>(list) / pieces);
    const std::int64_t skipped =
        smaller(std::int64_t{static_cast<unsigned>(list) % pieces} << piece_bits, row.length);
    return {row.number, row.start + skipped, smaller(row.length - skipped, std::int64_t{1} << piece_bits)};
  }

  UPSWEEP_DEVICE std::int64_t parts() const {
    if (rows.claims == nullptr) return rows.most_rows * parts_each;
    return rows.table.is_wrong() ? 0 : static_cast<word>(*rows.claims);
  }

  UPSWEEP_DEVICE part locate(unsigned number) const {
    unsigned row = number / parts_each;
    unsigned index = number % parts_each;
    if (rows.claims != nullptr) {
      row = 0;
      for (auto end = static_cast<unsigned>(rows.size()); end - row > 1;) {
        const unsigned middle = (row + end) / 2;
        const bool is_before = rows.claimed[middle].first_part <= number;
        row = is_before ? middle : row;
        end = is_before ? end : middle;
      }
      index = number - static_cast<unsigned>(rows.claimed[row].first_part);
    }
    const int bits = piece_bits - part_bits;
    return {std::int64_t{row} * pieces + (index >> bits), (index & ((1U << bits) - 1)) << part_bits};
  }
};

template <class Keys>
struct narrowing {
  using key = item_t<Keys>;
  using bits_type = typename key_order<key>::bits_type;

  Keys keys;
  key_order<key> order;
  std::int64_t k;
  row_cuts cuts;
  row_lists<bits_type> lists;
  sample_policy sampling;
  word spacing;               // 0 unless samples are drawn by a kernel of their own
  entry<bits_type>* samples;  // [list][sampling.most], in that case
  word* digit_counts;         // [list][bin], or null where a miss is left to the bands

  UPSWEEP_DEVICE row_source<Keys> source(std::int64_t list) const {
    const row_span piece = cuts.piece(list);
    return {keys, order, piece.start, static_cast<word>(piece.length)};
  }
  UPSWEEP_DEVICE word wanted(const row_source<Keys>& piece) const {
    return static_cast<word>(smaller<std::int64_t>(k, piece.size));
  }
  UPSWEEP_DEVICE sample_plan sample(const row_source<Keys>& piece) const {
    return sample_plan::of(piece.size, wanted(piece), sampling, spacing);
  }

  // Calls visit(list, source, begin, end) for each of the block's parts.
  template <class Visit>
  UPSWEEP_DEVICE void for_each_part(bool only_after_a_miss, const Visit& visit) const {
    if (only_after_a_miss) {
      bool sees_a_miss = false;
      for (std::int64_t list = threadIdx.x; list < cuts.lists(); list += blockDim.x)
        sees_a_miss |= lists.has_missed(list);
      if (!backend::block_any(sees_a_miss)) return;
    }
    UPSWEEP_KEEP_ROLLED
    for (unsigned number = blockIdx.x; number < cuts.parts(); number += gridDim.x) {
      const row_cuts::part part = cuts.locate(number);
      const row_source<Keys> piece = source(part.list);
      if (part.begin < piece.size && (!only_after_a_miss || lists.has_missed(part.list)))
        visit(part.list, piece, part.begin, smaller(part.begin + (word{1} << cuts.part_bits), piece.size));
    }
  }
};

// One sample of one list: the best of its items.
template <class Keys>
struct draw_deep_sample {
  narrowing<Keys> plan;

  UPSWEEP_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t list = i >> highest_one(plan.sampling.most);
    const int j = static_cast<int>(i & (plan.sampling.most - 1));
    if (list >= plan.cuts.lists()) return;
    const row_source<Keys> piece = plan.source(list);
    if (piece.size == 0) return;
    const sample_plan sample = plan.sample(piece);
    if (j < sample.count) plan.samples[i] = sample.draw(j, [&](word place) { return piece.at(place); });
  }
};

// A block starts one list. The launch's shared memory has room for the sample.
template <int Threads, class Keys>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads, 1) start_lists(narrowing<Keys> plan, int digit_bins) {
  using bits_type = typename narrowing<Keys>::bits_type;
  using entry_type = entry<bits_type>;
  __shared__ threshold_search<bits_type> search;
  __shared__ word counters[radix_select<Threads, bits_type>::bins];
  const std::int64_t list = blockIdx.x;
  if (list >= plan.cuts.lists()) return;
  const row_source<Keys> piece = plan.source(list);
  const word wanted = plan.wanted(piece);
  entry_type threshold = piece.end();
  if (const sample_plan sample = plan.k > 1 && wanted > 0 ? plan.sample(piece) : sample_plan{};
      !sample.passes_all()) {
    auto* const memory = static_cast<entry_type*>(backend::launch_shared_memory());
    const drawn_sample<Threads, bits_type> drawn(sample.count, memory, [&](word j) {
      return plan.spacing != 0 ? plan.samples[list * plan.sampling.most + j]
                               : sample.draw(j, [&](word i) { return piece.at(i); });
    });
    threshold = drawn.threshold(sample.rank, sample_plan::slack(sample.rank), piece.end(), counters, search);
  }
  if (threadIdx.x == 0)
    plan.lists.states[list] = {
        threshold, wanted,
        0,         0,
        0,         {entry_type::before_all(), piece.end(), wanted, plan.lists.room, piece.size, false}};
  for (int bin = static_cast<int>(threadIdx.x); bin < digit_bins; bin += Threads)
    plan.digit_counts[list * digit_bins + bin] = 0;
}

// Entries wait in shared memory, as far as they fit, since blocks would queue at the list's counter. For a k
// of 1 this is a reduction: each warp lists its best.
template <int Threads, int Resident, class Keys>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads, Resident)
    fill_lists(narrowing<Keys> plan, bool is_after_a_miss) {
  constexpr word stage_room = 8 * Threads;
  __shared__ entry<typename narrowing<Keys>::bits_type> stage[stage_room];
  __shared__ word staged;
  __shared__ word first_slot;
  const full_warp warp{};
  plan.for_each_part(is_after_a_miss, [&](std::int64_t list, const row_source<Keys>& piece, word begin,
                                          word end) {
    auto& state = plan.lists.states[list];
    auto* const entries = plan.lists.of(list);
    word* const passed = is_after_a_miss ? &state.passed_again : &state.passed;
    if (plan.k == 1) {
      const auto least = least_of_warp<Threads>(piece, begin, end);
      if (warp.rank() == 0 && least < piece.end()) entries[backend::add(passed, 1)] = least;
      return;
    }
    const auto threshold = is_after_a_miss ? state.search.end : state.threshold;
    if (threadIdx.x == 0) staged = 0;
    backend::sync_block();
    piece.template for_each_chunk<Threads>(begin, end, [&](const auto& chunk) {
      word mask = chunk.before(threshold);
      if (mask != 0)
        mask = append_entries(piece, chunk, mask, stage, backend::add(&staged, count_ones(mask)), stage_room);
      if (!any_member(warp, mask != 0)) return;
      const auto slots = upsweep::scan(upsweep::warp<>{}, static_cast<word>(count_ones(mask)));
      const word first = warp.fetch(warp.rank() == 0 ? backend::add(passed, slots.total) : 0, 0);
      append_entries(piece, chunk, mask, entries, first + slots.exclusive, plan.lists.room);
    });
    backend::sync_block();
    const word count = smaller(staged, word{stage_room});
    if (threadIdx.x == 0) first_slot = count == 0 ? 0 : backend::add(passed, count);
    backend::sync_block();
    for (word i = threadIdx.x; i < count && first_slot + i < plan.lists.room; i += Threads)
      entries[first_slot + i] = stage[i];
  });
}

// One step of the radix select. The last block to count a part of a piece picks its digit.
template <int Threads, class Keys>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads) search_missed_rows(narrowing<Keys> plan) {
  using select_type = radix_select<Threads, typename narrowing<Keys>::bits_type>;
  __shared__ word counters[select_type::bins];
  plan.for_each_part(true, [&](std::int64_t list, const row_source<Keys>& piece, word begin, word end) {
    auto& state = plan.lists.states[list];
    if (state.search.is_done) return;
    const select_type step(state.search);
    word* const totals = plan.digit_counts + list * select_type::bins;
    step.count(counters, begin, end, [&](word i) { return piece.at(i); });
    for (int bin = static_cast<int>(threadIdx.x); bin < select_type::bins; bin += Threads)
      if (counters[bin] != 0) backend::add(totals + bin, counters[bin]);
    backend::sync_block();
    bool is_last = false;
    if (threadIdx.x == 0) {
      const word last_part = (piece.size - 1) >> plan.cuts.part_bits;
      is_last = arrive([&] { return backend::count_up_to(&state.counted_parts, last_part); }) == last_part;
    }
    if (!backend::block_any(is_last)) return;
    step.narrow(totals, state.search);
    for (int j = 0; j < select_type::thread_bins; ++j) totals[threadIdx.x * select_type::thread_bins + j] = 0;
  });
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
