// The first kernel of a scan by offsets. It checks them, and finds the head of each window.
#pragma once

#include <upsweep/device/runtime/launch.hpp>
#include <upsweep/device/segments/windows.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

inline constexpr int index_threads = 256;
inline constexpr int offsets_per_thread = 8;

// No window has the empty segments, so their totals are written apart, by 2^lane_bits threads each.
template <class Job, class Offsets>
struct empty_totals {
  Job job;
  segment_table<Offsets> table;
  std::int64_t inner;
  int lane_bits;

  UPSWEEP_DEVICE void operator()(std::int64_t thread) const {
    const device_access access;
    const std::int64_t segment = thread >> lane_bits;
    const std::int64_t lanes = std::int64_t{1} << lane_bits;
    if (table.start(access, segment) != table.start(access, segment + 1)) return;
    for (std::int64_t column = thread & (lanes - 1); column < inner; column += lanes)
      job.write_empty_total(access, segment * inner + column);
  }
};

// For a job with no totals, or with so many that they have a launch of their own.
struct no_empty_totals {
  static constexpr bool writes_totals = false;
};

// Also writes the totals that `Job` has for empty segments, where rows are one item.
template <class Offsets, class Lines, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(index_threads)
    index_segments(segment_table<Offsets> table, length rows, Lines lines, Job job, fault wrong) {
  const device_access access;
  const std::int64_t n = rows.get();
  const std::int64_t number = std::int64_t{blockIdx.x} * index_threads + threadIdx.x;
  if (number <= lines.windows()) {
    window_head head{table.segments, n, n};
    if (number * lines.window_rows < n) {
      head.segment = lines.table.segment_of(access, number * lines.window_rows);
      head.start = lines.table.start(access, head.segment);
      head.end = lines.table.start(access, head.segment + 1);
    }
    lines.heads[number] = head;
  }

  const std::int64_t first = std::int64_t{blockIdx.x} * index_threads * offsets_per_thread + threadIdx.x;
  if (first > table.segments) return;
  // Most threads have nothing to report or write, which is quick to see.
  constexpr int reach = (offsets_per_thread - 1) * index_threads;
  if (first > 0 && first + reach < table.segments) {
    bool are_plain = true;
    UPSWEEP_UNROLL
    for (int k = 0; k <= reach; k += index_threads) {
      const std::int64_t offset = table.start(access, first + k);
      const std::int64_t before = table.start(access, first + k - 1);
      are_plain &= Job::writes_totals ? before < offset : before <= offset;
      are_plain &= offset <= n;
    }
    if (are_plain) return;
  }
  items<std::int64_t, offsets_per_thread> previous;
  items<std::int64_t, offsets_per_thread> offsets;
  UPSWEEP_UNROLL
  for (int k = 0; k < offsets_per_thread; ++k) {
    const std::int64_t index = smaller(first + k * index_threads, table.segments);
    previous[k] = table.start(access, larger<std::int64_t>(index - 1, 0));
    offsets[k] = table.start(access, index);
  }
  UPSWEEP_UNROLL
  for (int k = 0; k < offsets_per_thread; ++k) {
    const std::int64_t index = first + k * index_threads;
    if (index > table.segments) break;
    if (table.is_wrong(index, previous[k], offsets[k], n)) {
      wrong.report(index);
      lines.flag.set();
    }
    if constexpr (Job::writes_totals) {
      if (index > 0 && previous[k] == offsets[k]) job.write_empty_total(access, index - 1);
    }
  }
}

// Queues that kernel, and holds what it writes. Only a scan that goes forwards may have `rows` on the device.
template <class Offsets, bool Reversed>
class segment_index {
 public:
  template <class Job>
  segment_index(context& gpu, const char* verb, const Job& job, const segment_table<Offsets>& table,
                const length& rows, std::int64_t window_rows, wrong_offsets_flag flag)
      : heads_(temporary<window_head>(gpu, verb, divide_up(rows.capacity, window_rows) + 1)),
        lines_{{{directed(table, rows.capacity), table.segments}, rows.capacity, window_rows, window_rows},
               heads_.as<window_head>(),
               flag} {
    const std::int64_t threads =
        larger(lines_.windows() + 1, divide_up<std::int64_t>(table.segments + 1, offsets_per_thread));
    const auto launch = [&](const auto& totals) {
      launch_blocks(gpu, verb, divide_up<std::int64_t>(threads, index_threads), {index_threads},
                    index_segments<Offsets, indexed_lines<Offsets, Reversed>, plain_t<decltype(totals)>>,
                    table, rows, lines_, totals, prepare_fault(gpu, verb, wrong_offset));
    };
    if constexpr (Job::writes_totals) {
      launch(job);
    } else {
      launch(no_empty_totals{});
    }
  }

  const indexed_lines<Offsets, Reversed>& lines() const { return lines_; }

 private:
  static auto directed(const segment_table<Offsets>& table, [[maybe_unused]] std::int64_t rows) {
    if constexpr (Reversed) {
      return mirrored_offsets<Offsets>{{}, table, rows};
    } else {
      return table.offsets;
    }
  }

  lease heads_;
  indexed_lines<Offsets, Reversed> lines_;
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
