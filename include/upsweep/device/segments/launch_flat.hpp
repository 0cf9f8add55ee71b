// The launches for segments whose rows are single items, and the size of their tiles.
#pragma once

#include <upsweep/device/segments/flat_agent.hpp>
#include <upsweep/device/segments/launch_walk.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Tuning, bool Reversed, class Job, chip Which>
class flat_segments {
  using value = typename Job::value;
  using in_type = typename Job::in_type;
  static constexpr segments_policy policy = Tuning::segments(Which, tuned_bytes<value>);
  // The ragged tile is larger than the scan's, so that must not go over its bytes.
  static constexpr int fitted_items = power_of_two_down(policy.tile.thread_bytes / ragged_item_bytes<Job>);
  static constexpr tile_fit fit = fit_tile(
      {policy.tile.threads, fitted_items * ragged_item_bytes<Job>, policy.tile.resident},
      scan_memory<in_type, item_t<typename Job::out_type>>::needs, bytes_of<value>, tile_memory::swizzled);
  using piece_shape = tile_shape<fit.threads, fit.items, fit.packet_items, fit.memory, policy.tile.resident,
                                 policy.radix_bits, false>;

  static constexpr int chunk = smaller(smaller(fit.items, policy.chunk_items), fit.threads);
  // The last segment of a window may overhang it by about this much.
  static constexpr int slack = larger(larger(piece_shape::size / 16, chunk), 4);
  static constexpr int slots = (piece_shape::size + slack) / chunk;
  using ragged_shape =
      ragged_tile_shape<fit.threads, chunk, divide_up(slots, fit.threads), policy.tile.resident, true>;
  template <class Lines>
  using batch = flat_batch<ragged_shape, slots, Reversed, Job, Lines>;

  // Where all tiles can be resident at once, they ask for all the input at once anyway.
  static int prefetch_items(const context& gpu, std::int64_t windows) {
    constexpr int tile_bytes = piece_shape::size * loader_traits<in_type>::needs.item_bytes;
    const bool are_resident = windows <= policy.tile.resident * gpu.detail_facts().multiprocessors;
    return are_resident ? 0 : policy.prefetch_bytes / tile_bytes * piece_shape::size;
  }

 public:
  // Otherwise the items are too large, and a walk takes them.
  static constexpr bool is_possible =
      piece_shape::uses_shared &&
      ragged_memory<ragged_shape, Job>({1, fit.threads, slots, ragged_shape::widest_gap}, 0).end <=
          most_ragged_bytes;

  static void run(context& gpu, const char* verb, const Job& job, const rows_shape& rows) {
    using lines_type = even_lines<Reversed>;
    const auto rows_each = static_cast<int>(piece_shape::size / rows.length);
    const std::int64_t window = rows_each * rows.length;
    const lines_type lines{{{{{}, rows.length}, rows.outer}, rows.items, window, piece_shape::size}};
    launch_blocks(gpu, verb, lines.windows(), {fit.threads},
                  consume_short_rows<batch<lines_type>, ragged_shape, Job, lines_type>, job, lines, rows_each,
                  prefetch_items(gpu, lines.windows()));
  }
  static constexpr int longest_row = piece_shape::size / 2;

  template <class Offsets>
  static void run(context& gpu, const char* verb, const Job& job, const segment_table<Offsets>& table,
                  const length& rows) {
    using lines_type = indexed_lines<Offsets, Reversed>;
    using agent = flat_segments_agent<piece_shape, batch<lines_type>, Reversed, Job, lines_type>;
    const std::int64_t windows = divide_up<std::int64_t>(rows.capacity, piece_shape::size);
    const int words = state_words<value>(piece_shape::size * loader_traits<in_type>::needs.item_bytes);
    const tile_launch tiles(gpu, verb, {windows, windows, 1, words, policy.radix_bits, {fit.threads}}, true);
    const segment_index<Offsets, Reversed> index(gpu, verb, job, table, rows, piece_shape::size,
                                                 {tiles.spare_word(), tiles.epoch()});
    tiles.run(consume_flat_segments<agent, Job, lines_type>, job, index.lines(),
              prefetch_items(gpu, windows));
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
