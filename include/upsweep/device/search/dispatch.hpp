// search_sorted on a device, with a thread for each query.
#pragma once

#include <upsweep/core/search_job.hpp>
#include <upsweep/device/runtime/launch.hpp>
#include <upsweep/device/tile/access.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Job>
struct search_for_query {
  Job job;
  UPSWEEP_DEVICE void operator()(std::int64_t i) const { job.search(device_access{}, i); }
};

template <class Context, class Job, if_context<Context> = true>
void run_search(Context& gpu, const char* verb, const Job& job) {
  for_each_index(gpu, verb, job.count, search_for_query<Job>{job});
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
