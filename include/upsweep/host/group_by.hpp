// group_by and histogram on the CPU: a counting sort, and its first step.
#pragma once

#include <upsweep/backend/host_threads.hpp>
#include <upsweep/core/grouping_job.hpp>
#include <upsweep/host/host.hpp>

namespace upsweep::detail {

// Each thread has a part of the ids, and a number of its own for each group, which starts as its count.
template <class Ids>
class host_id_counts {
 public:
  host_id_counts(const char* verb, const Ids& ids, std::int64_t n, std::int64_t groups)
      : parts(static_cast<int>(clamp<std::int64_t>(n / (groups + (1 << 15)), 1, host_threads()))),
        ids_(ids),
        n_(n),
        groups_(groups),
        memory_(verb, parts * (groups + 1)) {
    std::memset(&of(0, 0), 0, parts * (groups + 1) * sizeof(std::int64_t));
    for_each_id([](std::int64_t /*i*/, std::int64_t& count) { ++count; });
  }

  std::int64_t& of(std::int64_t part, std::int64_t group) const {
    return memory_.template as<std::int64_t>()[part * (groups_ + 1) + group];
  }

  // Calls visit(i, its part's number for its group) for the ids in range.
  template <class Visit>
  void for_each_id(const Visit& visit) const {
    for_each_part(n_, parts, [&](int part, std::int64_t begin, std::int64_t end) {
      const std::int64_t groups = groups_;
      std::int64_t* const own = &of(part, 0);
      for (std::int64_t i = begin; i < end; ++i)
        if (const std::int64_t group = group_with(host_access{}.read(ids_, i), groups); group < groups)
          visit(i, own[group]);
    });
  }

  const int parts;

 private:
  Ids ids_;
  std::int64_t n_;
  std::int64_t groups_;
  host_temporary<std::int64_t> memory_;
};

template <class Job>
void run_histogram(host_t /*who*/, const char* verb, const Job& job) {
  const host_id_counts counts(verb, job.ids, job.n.get(), job.groups);
  for (std::int64_t group = 0; group < job.groups; ++group) {
    std::int64_t sum = 0;
    for (int part = 0; part < counts.parts; ++part) sum += counts.of(part, group);
    write_converted(host_access{}, job.counts, group, sum);
  }
}

template <class Job>
void run_group_by(host_t /*who*/, const char* verb, const Job& job) {
  const host_access access;
  const std::int64_t n = job.n.get();
  const host_id_counts next(verb, job.ids, n, job.groups);
  std::int64_t start = 0;
  for (std::int64_t group = 0; group <= job.groups; ++group) {
    write_converted(access, job.starts, group, start);
    std::int64_t used = start;
    for (int part = 0; part < next.parts; ++part) used += std::exchange(next.of(part, group), used);
    const std::int64_t end = group < job.groups ? start + job.padded(used - start) : job.entries(n);
    for (std::int64_t entry = start; entry < end; entry += job.pad) job.label_block(access, entry, group);
    for (std::int64_t entry = used; entry < end; ++entry) write_converted(access, job.order, entry, n);
    start = end;
  }
  next.for_each_id(
      [&](std::int64_t i, std::int64_t& entry) { write_converted(access, job.order, entry++, i); });
}

}  // namespace upsweep::detail
