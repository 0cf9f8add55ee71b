// search_sorted on the CPU, with a part of the queries for each task.
#pragma once

#include <upsweep/backend/host_threads.hpp>
#include <upsweep/core/search_job.hpp>
#include <upsweep/host/host.hpp>

namespace upsweep::detail {

template <class Job>
void run_search(host_t /*who*/, const char* /*verb*/, const Job& job) {
  const auto parts = static_cast<int>(clamp<std::int64_t>(job.count / 4096, 1, 1024));
  for_each_part(job.count, parts, [&](int /*part*/, std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) job.search(host_access{}, i);
  });
}

}  // namespace upsweep::detail
