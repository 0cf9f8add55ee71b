// Scans of every shape on the CPU.
#pragma once

#include <upsweep/core/scan_call.hpp>
#include <upsweep/core/segmented_job.hpp>
#include <upsweep/host/columns.hpp>

namespace upsweep::detail {

// Each strip of each segment is a line. start_of(s) rises with s. Tasks take equal shares of the lines' rows,
// where a line counts as one row more, so that empty ones are shared out too. A line goes to the task in
// whose share it starts, but all threads take one that is a large part of the whole.
template <class Strips, class StartOf>
void scan_lines_on_host(const Strips& strips, std::int64_t segments, const StartOf& start_of) {
  constexpr std::int64_t share = 1 << 15;
  const std::int64_t count = strips.count();
  const auto work_before = [&](std::int64_t segment) { return (start_of(segment) + segment) * count; };
  const auto segment_at = [&](std::int64_t work) {
    std::int64_t low = 0;
    for (std::int64_t high = segments; high - low > 1;) {
      const std::int64_t middle = low + (high - low) / 2;
      (work_before(middle) <= work ? low : high) = middle;
    }
    return low;
  };
  const std::int64_t all = work_before(segments);
  const std::int64_t longest = larger(all / (4 * host_threads()), 4 * share);

  for_each_task(divide_up(all, share), [&](std::int64_t task) {
    const std::int64_t stop = smaller((task + 1) * share, all);
    std::int64_t segment = segment_at(task * share);
    for (std::int64_t work = work_before(segment); work < stop; ++segment) {
      const std::int64_t start = start_of(segment);
      const std::int64_t end = start_of(segment + 1);
      const std::int64_t each = end - start + 1;
      std::int64_t strip = work < task * share ? divide_up(task * share - work, each) : 0;
      for (; end - start <= longest && strip < count && work + strip * each < stop; ++strip)
        strips.with_scan(segment, start, end, strip, [](const auto& line) { line.on_one_thread(); });
      work += count * each;
    }
  });
  for (std::int64_t work = longest; work < all; work += longest) {
    const std::int64_t segment = segment_at(work);
    if (start_of(segment + 1) - start_of(segment) <= longest) continue;
    for (std::int64_t strip = 0; strip < count; ++strip)
      strips.with_scan(segment, start_of(segment), start_of(segment + 1), strip,
                       [](const auto& line) { line.on_all_threads(); });
    work = work_before(segment + 1);
  }
}

template <class Job, bool Reversed>
void run_scan(host_t /*who*/, const char* /*verb*/, const Job& job, const flat_shape& shape,
              direction<Reversed> /*way*/) {
  host_scan(job, host_row<Reversed>{0, 0, shape.items}).on_all_threads();
}

template <class Job, bool Reversed>
void run_scan(host_t who, const char* verb, const Job& job, const counted_shape& shape,
              direction<Reversed> way) {
  run_scan(who, verb, job, check_shape<host_t>(verb, shape.n.get()), way);
}

template <class Job, bool Reversed>
void run_scan(host_t /*who*/, const char* /*verb*/, const Job& job, const rows_shape& shape,
              direction<Reversed> /*way*/) {
  scan_lines_on_host(host_single_strip<Job, Reversed>{job}, shape.outer,
                     [&](std::int64_t row) { return row * shape.length; });
}

template <class Job, bool Reversed>
void run_scan(host_t who, const char* verb, const Job& job, const axis_shape& shape,
              direction<Reversed> way) {
  if (shape.inner == 1) return run_scan(who, verb, job, rows_shape{shape}, way);
  scan_lines_on_host(host_strips<Job, Reversed>(job, shape.inner), shape.outer,
                     [&](std::int64_t slab) { return slab * shape.length; });
}

template <class Strips, class Offsets>
void scan_segments_on_host(const char* verb, const Strips& strips, const ragged_shape<Offsets>& shape) {
  if (shape.table.segments == 0) return;
  check_offsets_on_host(verb, shape);
  scan_lines_on_host(strips, shape.table.segments,
                     [&](std::int64_t segment) { return shape.table.start(host_access{}, segment); });
}

template <class Job, class Offsets, bool Reversed>
void run_scan(host_t /*who*/, const char* verb, const Job& job, const ragged_shape<Offsets>& shape,
              direction<Reversed> /*way*/) {
  scan_segments_on_host(verb, host_single_strip<Job, Reversed>{job}, shape);
}

template <class Job, class Offsets, bool Reversed>
void walk_segments(host_t /*who*/, const char* verb, const Job& job, const ragged_shape<Offsets>& shape,
                   std::int64_t inner, direction<Reversed> /*way*/) {
  scan_segments_on_host(verb, host_strips<Job, Reversed>(job, inner), shape);
}

template <class Job, class Offsets, bool Reversed>
void run_scan(host_t who, const char* verb, const Job& job, const wide_ragged_shape<Offsets>& shape,
              direction<Reversed> way) {
  if (shape.inner == 1) return run_scan(who, verb, job, ragged_shape<Offsets>{shape}, way);
  walk_segments(who, verb, job, shape, shape.inner, way);
}

// An input with its heads. Going backwards, a segment starts just before the next one does going forwards.
template <bool Reversed, class In, class Starts>
struct host_headed : computed_view<flagged<item_t<In>>> {
  In in;
  Starts starts;
  std::int64_t n;

  template <class Access>
  UPSWEEP_INLINE flagged<item_t<In>> at(const Access& access, std::int64_t i) const {
    const std::int64_t boundary = i + Reversed;
    return {boundary > 0 && boundary < n && access.read(starts, boundary), access.read(in, i)};
  }
};

template <class Job, class Starts, bool Reversed>
void run_scan(host_t /*who*/, const char* /*verb*/, const Job& job, const marked_shape<Starts>& shape,
              direction<Reversed> /*way*/) {
  const host_headed<Reversed, typename Job::in_type, Starts> in{{}, job.in, shape.starts, shape.n.get()};
  host_scan(segmented_job(job, in), host_row<Reversed>{0, 0, in.n}).on_all_threads();
}

}  // namespace upsweep::detail
