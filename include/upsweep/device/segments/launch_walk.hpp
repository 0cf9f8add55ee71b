// The launches of a walk down columns, and the size of its tiles and windows.
#pragma once

#include <upsweep/device/segments/index.hpp>
#include <upsweep/device/segments/walk_agent.hpp>
#include <upsweep/device/tile/dispatch.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// A block has 48 KB with no need to ask, of which kernels declare a little elsewhere.
inline constexpr int most_ragged_bytes = 47 << 10;

// Only `AreSegments` may have several pieces, or rows so narrow that a tile needs gaps.
template <class Tuning, bool Reversed, bool AreSegments, class Job, chip Which>
class column_walk {
  using value = typename Job::value;
  static constexpr walk_policy policy = Tuning::walk(Which, tuned_bytes<value>, has_fast_path<value>);
  static constexpr int item_bytes = ragged_item_bytes<Job>;
  // Instructions limit such values, and a constant saves one for each access.
  static constexpr int fixed_width = has_fast_path<value> && !AreSegments ? policy.columns : 0;
  using shape = ragged_tile_shape<policy.tile.threads,
                                  power_of_two_down(smaller(
                                      policy.tile.thread_bytes / larger(item_bytes, bytes_of<value> / 4),
                                      policy.chunk_items)),
                                  1, policy.tile.resident, false, AreSegments, fixed_width>;
  static constexpr std::int64_t longest_piece = 1 << 29;

 public:
  column_walk(context& gpu, const char* verb, const Job& job, std::int64_t rows, std::int64_t inner)
      : gpu_(gpu),
        verb_(verb),
        job_(job),
        inner_(inner),
        width_(best_width(rows)),
        groups_(divide_up<std::int64_t>(inner, width_)) {}

  // Whether whole lines are enough to keep every multiprocessor busy, and to fill tiles that have no gaps.
  bool suits(const axis_shape& lines) const {
    return lines.outer * groups_ >= busy_blocks() && lines.length <= longest_piece &&
           2 * lines.outer * lines.length >= ranks() * shape::chunk && 2 * inner_ >= policy.columns &&
           4 * inner_ >= 3 * groups_ * width_;
  }

  void run(const axis_shape& lines) const {
    const std::int64_t rows = lines.outer * lines.length;
    const std::int64_t window = larger<std::int64_t>(even_window(rows) / lines.length, 1) * lines.length;
    const std::int64_t piece = window_within(2 * window - 1);
    walk(even_lines<Reversed>{{{{{}, lines.length}, lines.outer}, rows, window, piece}}, 0);
  }

  template <class Offsets>
  void run(const segment_table<Offsets>& table, const length& rows) const {
    // A scan reads a segment of several pieces twice, so usual ones get one if that leaves enough blocks.
    const std::int64_t usual = window_within(3 * (rows.capacity / table.segments));
    const bool may_be_whole =
        Job::writes_along_the_row && rows.capacity / usual * groups_ >= 3 * busy_blocks();
    const std::int64_t window = larger(even_window(rows.capacity), may_be_whole ? usual : 0);
    const lease tagged = gpu_.detail_scratch().tagged(verb_, 2 * sizeof(std::uint64_t));
    const segment_index<Offsets, Reversed> index(gpu_, verb_, no_empty_totals{}, table, rows, window,
                                                 {tagged.as<std::uint64_t>() + 1, tagged.epoch()});
    if constexpr (Job::writes_totals) {
      const int lane_bits = bit_width(larger(smaller<std::int64_t>(inner_, warp_width), inner_ / 16) - 1);
      for_each_index(gpu_, verb_, table.segments << lane_bits,
                     empty_totals<Job, Offsets>{job_, table, inner_, lane_bits});
    }
    walk(index.lines(), rows.capacity);
  }

 private:
  template <class Lines>
  void walk(const Lines& lines, std::int64_t longest) const {
    const std::int64_t windows = lines.windows();
    const bool has_pieces = longest > lines.piece_rows;
    const lease pieces = temporary<as_words<value>>(gpu_, verb_, has_pieces ? windows * inner_ : 0);
    const int levels = bit_width(lines.piece_rows / shape::chunk);
    const auto bytes = [&](const ragged_tile_size& size) {
      return ragged_memory<shape, Job>(size, levels + walk_facts::bound_levels).end;
    };
    // Rows that fill the banks need no gap.
    ragged_tile_size size{width_, ranks(), ranks(), width_ >= warp_width ? 0 : shape::widest_gap};
    while (size.ranks > 1 && bytes(size) > most_ragged_bytes) size.slots = --size.ranks;

    const walk_plan<value> plan{
        size, width_, inner_, static_cast<unsigned>(groups_), levels, pieces.as<as_words<value>>()};
    const auto launch = [&](bool totals_pieces) {
      launch_blocks(gpu_, verb_, windows * groups_,
                    {divide_up(size.ranks * width_, warp_width) * warp_width, bytes(size)},
                    walk_windows<walk_agent<shape, Reversed, Job, Lines>, Job, Lines>, job_, lines, plan,
                    totals_pieces);
    };
    if constexpr (AreSegments) {
      if (has_pieces) launch(true);
      using merge = merge_pieces<value, decltype(Job::op), Lines>;
      for (std::int64_t step = 1; 2 * step <= longest / lines.piece_rows; step *= merge::radix)
        for_each_index(gpu_, verb_, windows * inner_, merge{job_.op, lines, plan.pieces, inner_, step});
    }
    launch(false);
  }

  // The one that leaves the fewest threads idle. A tile's edge may cut a sector of memory, which two blocks
  // then move, so such tiles are wider. So are those that few rows would leave empty.
  int best_width(std::int64_t rows) const {
    if (fixed_width != 0) return fixed_width;
    constexpr int sector_items = larger(32 / bytes_of<typename ragged_memory<shape, Job>::reused_item>, 1);
    constexpr int fits = larger(smaller(shape::threads, 1024 / bytes_of<value>), 1);
    const bool is_aligned = inner_ % sector_items == 0;
    const int filling = power_of_two_down(static_cast<int>(shape::threads * shape::chunk / (rows + 1)));
    const int usual = smaller(larger(policy.columns * (is_aligned    ? 1
                                                       : AreSegments ? 4
                                                                     : 8),
                                     filling),
                              int{fits});
    if (inner_ <= smaller(usual + usual / 2, int{fits})) return static_cast<int>(inner_);
    const auto busy_threads = [&](int width) {
      return static_cast<double>(inner_) / static_cast<double>(divide_up<std::int64_t>(inner_, width)) *
             static_cast<int>(shape::threads / width);
    };
    int best = usual;
    for (int width = usual; 2 * width > usual; width -= is_aligned ? sector_items : 1)
      if (busy_threads(width) > 1.05 * busy_threads(best)) best = width;
    return best;
  }

  int ranks() const { return shape::threads / width_; }
  std::int64_t busy_blocks() const { return std::int64_t{2} * gpu_.detail_facts().multiprocessors; }

  static std::int64_t window_within(std::int64_t rows) {
    return std::int64_t{1} << highest_one(
               clamp<std::int64_t>(rows, shape::chunk, std::int64_t{longest_piece}));
  }

  // At least two tiles, and enough rows that the pieces' totals take under 1% of the input.
  std::int64_t even_window(std::int64_t rows) const {
    const std::int64_t blocks =
        std::int64_t{policy.waves} * shape::resident * gpu_.detail_facts().multiprocessors;
    const std::int64_t least =
        larger(2 * ranks() * shape::chunk, shape::threads * bytes_of<as_words<value>> / item_bytes);
    return window_within(larger(rows * groups_ / blocks, least));
  }

  context& gpu_;
  const char* verb_;
  const Job& job_;
  std::int64_t inner_;
  int width_;
  std::int64_t groups_;
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
