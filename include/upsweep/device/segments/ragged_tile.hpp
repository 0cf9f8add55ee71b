// The scan of a ragged tile: some rows in shared memory, cut into segments that each keep their own tree.
//
// Chunks count from the start of their segment. Full chunks cannot overlap, so the one that starts at row r
// has slot r / chunk to itself, and a segment's take neighbouring slots. With chunks of 4:
//
//   row      0 1 2 3 4 5 6 7 8 9 10 11 12
//   segment  a a b b b b b b b b b  c  c
//   work     tail|slot 0 |slot 1 |tail|tail
//
// Threads take the slots in turn, and then the segments' tails. Rows count in the order of the scan.
#pragma once

#include <upsweep/device/scan/shared_chunk.hpp>
#include <upsweep/device/segments/staged_rows.hpp>
#include <upsweep/device/segments/windows.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// What an item takes of a ragged tile.
template <class Job, class In = typename Job::in_type, class Out = item_t<typename Job::out_type>>
inline constexpr int ragged_item_bytes =
    staged_types<In>::bytes +
    (std::is_same_v<Out, typename staged_types<In>::reused> ? 0 : shared_needs::of<Out>().item_bytes);

// Where the parts of a ragged tile lie in shared memory, in bytes.
template <class TileShape, class Job>
struct ragged_memory {
  using input = staged_view<typename Job::in_type, TileShape>;
  using reused_item = typename staged_types<typename Job::in_type>::reused;
  using out_item = std::conditional_t<Job::writes_along_the_row, item_t<typename Job::out_type>, reused_item>;
  using output =
      std::conditional_t<is_zipped<typename Job::out_type>, staged_view<typename Job::out_type, TileShape>,
                         staged_rows<out_item, TileShape>>;
  using stored_value = as_words<typename Job::value>;
  static constexpr bool has_own_output = !std::is_same_v<out_item, reused_item>;

  int out;
  int segments;  // of each slot that starts one, where the rule asks
  int origins;   // of each slot: the row from which its chunks count
  int subtrees;  // [slot][column]
  int carried;   // [level][column]
  int end;

  UPSWEEP_INLINE constexpr ragged_memory(const ragged_tile_size& size, int carried_levels)
      : out(has_own_output ? input::bytes(size) : 0),
        segments(input::bytes(size) + (has_own_output ? output::bytes(size) : 0)),
        origins(segments + (Job::needs_row ? size.slots * 8 : 0)),
        subtrees(origins + size.slots * 4),
        carried(subtrees + size.slots * size.width * bytes_of<stored_value>),
        end(carried + carried_levels * size.width * bytes_of<stored_value>) {}
};

// A walk covers several tiles. It carries the open subtrees of the segment that the end of a tile cuts, one
// for each level. It may begin with a later piece of a segment, whose bounds then follow those levels.
struct walk_facts {
  std::int64_t begin = 0;
  bool continues = false;
  int levels = 0;

  static constexpr int bound_levels = 2;
};

// Rows [begin, end), which lie in segments [first, last]. A chunk starts at `begin`.
struct ragged_span {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t first;
  std::int64_t last;
};

template <class TileShape, bool Reversed, class Job, class Lines>
class ragged_tile {
  using value = typename Job::value;
  using memory = ragged_memory<TileShape, Job>;
  using start_type = decltype(std::declval<Job>().start());
  static constexpr int chunk = TileShape::chunk;
  static constexpr int chunk_bits = log2_up(chunk);
  static constexpr int rounds = TileShape::rounds;
  static constexpr bool walks = !TileShape::is_flat;
  static constexpr int no_origin = 0x7fffffff;

 public:
  // So that a flat tile's warps move whole lines of memory.
  static constexpr int alignment = walks ? 1 : clamp(TileShape::threads * chunk / 32, 4, 64);

  UPSWEEP_DEVICE ragged_tile(void* shared, const Job& job, const Lines& lines, const ragged_tile_place& place,
                             const walk_facts& walk)
      : shared_(static_cast<char*>(shared)), job_(job), lines_(lines), place_(place), walk_(walk) {}

  // A segment's length may put all threads on one bank, but not with both gaps.
  static UPSWEEP_DEVICE int best_gap(const ragged_tile_size& size, const ragged_span& span) {
    using item = typename memory::reused_item;
    constexpr float gap_rows = TileShape::template gap_rows<item>;
    if (size.widest_gap < 2) return size.widest_gap;
    const float rows_in_a_line = 128.0F / static_cast<float>(size.width * bytes_of<item>);
    const float length =
        static_cast<float>(span.end - span.begin) / static_cast<float>(span.last + 1 - span.first);
    const float lines = length * ((chunk + gap_rows) / chunk) / rows_in_a_line;
    const bool is_resonant = lines > 0.5F && fabsf(lines - rintf(lines)) * rows_in_a_line < gap_rows / 2;
    return is_resonant && length < 12 * chunk ? 2 : 1;
  }

  // The block synchronizes between this and its first scan.
  UPSWEEP_DEVICE void clear_slots() const {
    for (int slot = static_cast<int>(threadIdx.x); slot < place_.slots; slot += threads())
      origins()[slot] = no_origin;
  }

  UPSWEEP_DEVICE void request(std::int64_t begin, std::int64_t end) {
    constexpr int mask = alignment - 1;
    if constexpr (Reversed) {
      origin_ = begin - ((begin - lines_.rows) & mask);
    } else {
      origin_ = begin - (begin & mask);
    }
    input().request(job_.in, in_memory(begin, end));
  }

  // Ends with a barrier, after which the rows are there, and each slot knows its segment.
  UPSWEEP_DEVICE void mark_and_wait(const ragged_span& span) {
    const bool has_marked = lines_.may_reach(chunk) && mark_slots(span);
    backend::wait_for_copies();
    has_slots_ = backend::block_any(has_marked);
  }

  // Leaves the subtree that ends at each slot. Ends with a barrier.
  UPSWEEP_DEVICE void reduce() {
    if (!has_slots_) return;
    for_each_round([&](int round, int slot) {
      full_chunk own{place_.has_column() && slot < place_.slots ? origins()[slot] : no_origin, {}};
      if (own.origin != no_origin)
        subtree(slot) = to_words(full_chunk_at(slot, own.origin).total_of_likely_gates(own.range));
      UPSWEEP_UNROLL
      for (int r = 0; r < rounds; ++r)
        if (r == round) mine_[r] = own;
    });
    up_sweep();
  }

  // Finishes the full chunks, and the segments that end in the span.
  UPSWEEP_DEVICE void scan(const ragged_span& span) const {
    if (!place_.has_column()) return;
    if constexpr (Job::writes_along_the_row) {
      if (has_slots_) for_each_round([&](int round, int slot) { scan_slot(slot, pick(mine_, round)); });
    }
    // The first threads have the most slots.
    for_each_segment<walks ? 1 : 4, segment_visits::rolled>(
        lines_.table, span.first, span.last, span.begin, span.end, place_.ranks - 1 - place_.rank,
        place_.ranks, [&](std::int64_t segment, std::int64_t start, std::int64_t end) {
          if (!walks || end <= span.end) scan_tail(segment, origin_of(start), row_of(end));
        });
  }

  // After a barrier.
  UPSWEEP_DEVICE void store([[maybe_unused]] std::int64_t begin, [[maybe_unused]] std::int64_t end) const {
    if constexpr (Job::writes_along_the_row) output().send(job_.out, in_memory(begin, end));
  }

  // After a barrier. Keeps the open subtrees of the segment that has got from `start` to `end`.
  UPSWEEP_DEVICE void carry(std::int64_t start, std::int64_t end) const {
    clear_slots();
    if (!has_slots_ || mine_[0].origin != origin_of(start)) return;
    const unsigned through = index_of(place_.rank, mine_[0].origin) + 1;
    const unsigned all = static_cast<unsigned>(row_of(end) - mine_[0].origin) / chunk;
    const int level = lowest_one(through);
    if (through >> level == all >> level) carried(level) = subtree(place_.rank);
  }

  UPSWEEP_DEVICE as_words<value>& carried(int level) const {
    return reinterpret_cast<as_words<value>*>(shared_ + at_.carried)[level * place_.width + place_.column];
  }
  UPSWEEP_DEVICE as_words<value>& result_before_piece() const { return carried(walk_.levels); }
  UPSWEEP_DEVICE as_words<value>& result_after_piece() const { return carried(walk_.levels + 1); }

  UPSWEEP_DEVICE std::int64_t line_of(std::int64_t segment) const {
    return lines_.number(segment) * place_.inner + place_.first_column + place_.column;
  }

 private:
  struct full_chunk {
    int origin;
    reach_test<value> range;
  };

  struct chunk_slots {
    typename memory::input::chunk_type items;
    typename memory::output::chunk_type outputs;

    UPSWEEP_DEVICE void skip(int count) {
      items.skip(count);
      outputs.skip(count);
    }
    UPSWEEP_DEVICE decltype(auto) in(int k) const { return items[k]; }
    UPSWEEP_DEVICE void put(int k, const typename memory::out_item& x) const { outputs.put(k, x); }
  };
  using chunk_type = shared_chunk<Job, TileShape, chunk_slots>;

  // Says whether the thread marked any. It is serial for a long segment, but the items are still on their
  // way.
  UPSWEEP_DEVICE bool mark_slots(const ragged_span& span) const {
    bool has_marked = false;
    for_each_segment<walks ? 1 : 4, segment_visits::unrolled>(
        lines_.table, span.first, span.last, span.begin, span.end, static_cast<int>(threadIdx.x), threads(),
        [&](std::int64_t segment, std::int64_t start, std::int64_t end) {
          const unsigned first = row_of(walks ? larger(start, span.begin) : start);
          const unsigned count = (row_of(walks ? smaller(end, span.end) : end) - first) / chunk;
          if (count == 0) return;
          has_marked = true;
          if constexpr (Job::needs_row) segments()[first / chunk] = segment;
          UPSWEEP_UNROLL_BY_4
          for (unsigned k = 0; k < count; ++k) origins()[first / chunk + k] = origin_of(start);
        });
    return has_marked;
  }

  UPSWEEP_DEVICE void up_sweep() const {
    UPSWEEP_KEEP_ROLLED
    for (int level = 0;; ++level) {
      const auto merges = [&](int round) {
        const int origin = mine_[round].origin;
        return origin != no_origin && ((index_of(slot_of(round), origin) + 1) & ((2U << level) - 1)) == 0;
      };
      bool merges_any = false;
      UPSWEEP_UNROLL
      for (int round = 0; round < rounds; ++round) merges_any |= merges(round);
      if (!backend::block_any(merges_any)) return;
      UPSWEEP_UNROLL
      for (int round = 0; round < rounds; ++round) {
        const int slot = slot_of(round);
        if (merges(round))
          subtree(slot) = to_words(op()(subtree_at(slot - (1 << level), level), from_words(subtree(slot))));
      }
    }
  }

  UPSWEEP_DEVICE void scan_slot(int slot, const full_chunk& own) const {
    if (own.origin == no_origin) return;
    const unsigned index = index_of(slot, own.origin);
    // The results on either side of the chunk share all subtrees but those within its own.
    const unsigned shared = index & (index + 1);
    const start_type common = fold(start_of(own.origin), own.origin, 0, shared);
    const value after = ends_piece(own.origin, index + 1) ? from_words(result_after_piece())
                                                          : common.then(op(), from_words(subtree(slot)));
    full_chunk_at(slot, own.origin)
        .scan(own.range, fold(common, own.origin, shared, index), {after, true}, 0);
  }

  UPSWEEP_DEVICE void scan_tail(std::int64_t segment, int origin, int end) const {
    const unsigned chunks = static_cast<unsigned>(end - origin) / chunk;
    const int count = static_cast<int>(static_cast<unsigned>(end - origin) % chunk);
    if (count == 0 && !Job::writes_totals) return;
    const start_type before = ends_piece(origin, chunks) ? start_type{from_words(result_after_piece()), true}
                                                         : fold(start_of(origin), origin, 0, chunks);
    if (count == 0) return job_.write_total(device_access{}, line_of(segment), 0, before.value);
    const chunk_type tail{
        job_, slots_from(end - count), count, line_of(segment), chunks == 0 && !continues(origin), true};
    if constexpr (has_fast_path<value>) {
      tail.scan(tail.measure(), before, {blank<value>()}, 0);
    } else {
      tail.scan_by_subtrees(before);
    }
  }

  // From the result after `done` of a segment's chunks to that after `chunks`.
  UPSWEEP_DEVICE start_type fold(start_type result, int origin, unsigned done, unsigned chunks) const {
    UPSWEEP_KEEP_ROLLED
    while (done < chunks) {
      const int level = highest_one(chunks - done);
      done += 1U << level;
      result.append(op(), subtree_at((origin >> chunk_bits) + static_cast<int>(done) - 1, level));
    }
    return result;
  }

  UPSWEEP_DEVICE chunk_type full_chunk_at(int slot, int origin) const {
    const bool starts_line = index_of(slot, origin) == 0 && !continues(origin);
    const std::int64_t line = Job::needs_row && starts_line ? line_of(segments()[slot]) : 0;
    return {job_, slots_from(slot * chunk + (origin & (chunk - 1))), chunk, line, starts_line, false};
  }

  UPSWEEP_DEVICE chunk_slots slots_from(int row) const {
    const unsigned stored = Reversed ? place_.slots * chunk - 1 - row : row;
    return {input().template chunk_from<Reversed>(stored), output().template chunk_from<Reversed>(stored)};
  }

  template <class Use>
  UPSWEEP_DEVICE void for_each_round(const Use& use) const {
    UPSWEEP_KEEP_ROLLED
    for (int round = 0; round < rounds; ++round) use(round, slot_of(round));
  }

  UPSWEEP_DEVICE staged_span in_memory(std::int64_t begin, std::int64_t end) const {
    const int room = place_.slots * chunk;
    if constexpr (Reversed) return {lines_.rows - origin_ - room, room - row_of(end), room - row_of(begin)};
    return {origin_, row_of(begin), row_of(end)};
  }

  static UPSWEEP_DEVICE int threads() { return walks ? static_cast<int>(blockDim.x) : TileShape::threads; }
  UPSWEEP_DEVICE int row_of(std::int64_t row) const { return static_cast<int>(row - origin_); }
  UPSWEEP_DEVICE int origin_of(std::int64_t start) const {
    return row_of(walks ? larger(start, walk_.begin) : start);
  }
  UPSWEEP_DEVICE int slot_of(int round) const { return place_.rank + round * place_.ranks; }
  static UPSWEEP_DEVICE unsigned index_of(int slot, int origin) { return slot - (origin >> chunk_bits); }

  UPSWEEP_DEVICE bool continues(int origin) const {
    return walks && walk_.continues && origin == row_of(walk_.begin);
  }
  UPSWEEP_DEVICE bool ends_piece(int origin, unsigned chunks) const {
    return continues(origin) && chunks == 1U << (walk_.levels - 1);
  }
  UPSWEEP_DEVICE start_type start_of(int origin) const {
    return continues(origin) ? start_type{from_words(result_before_piece()), true} : job_.start();
  }

  // A slot below 0 was in an earlier tile.
  UPSWEEP_DEVICE value subtree_at(int slot, int level) const {
    return from_words(walks && slot < 0 ? carried(level) : subtree(slot));
  }
  UPSWEEP_DEVICE as_words<value>& subtree(int slot) const {
    return reinterpret_cast<as_words<value>*>(shared_ + at_.subtrees)[slot * place_.width + place_.column];
  }
  UPSWEEP_DEVICE int* origins() const { return reinterpret_cast<int*>(shared_ + at_.origins); }
  UPSWEEP_DEVICE std::int64_t* segments() const {
    return reinterpret_cast<std::int64_t*>(shared_ + at_.segments);
  }
  UPSWEEP_DEVICE typename memory::input input() const { return {shared_, 0, place_}; }
  UPSWEEP_DEVICE typename memory::output output() const { return {shared_, at_.out, place_}; }
  UPSWEEP_DEVICE auto op() const { return on_this_device(job_.op); }

  char* shared_;
  const Job& job_;
  const Lines& lines_;
  const ragged_tile_place& place_;
  const walk_facts& walk_;
  memory at_{place_, 0};
  std::int64_t origin_ = 0;  // the row that the tile counts from
  bool has_slots_ = false;
  items<full_chunk, rounds> mine_{};
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
