// How many items have each id.
#pragma once

#include <upsweep/context.hpp>
#include <upsweep/device/group_by/histogram.hpp>
#include <upsweep/host/group_by.hpp>

namespace upsweep {

// Writes `groups` counts. An id outside [0, groups) is left out.
template <class Who, class Ids, class Counts, class N, detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void histogram(Who&& who, Ids&& ids, Counts&& counts, const N& n, detail::extent groups) {
  using namespace detail;
  using executor = plain_t<Who>;
  const char* const verb = "histogram";
  const counting_job<view_t<Ids>, view_t<Counts>> job{view_of(ids), view_of(counts),
                                                      check_length<executor>(verb, n),
                                                      check_groups<view_t<Ids>>(verb, groups)};
  require_room<item_t<view_t<Counts>>>(verb, "counts", job.n.capacity);
  [[maybe_unused]] const auto scope =
      begin_call_apart(who, verb, {inspect_output<executor>(verb, "counts", job.counts, job.groups)},
                       {inspect<executor>(verb, "ids", job.ids, job.n.capacity), job.n.reads()});
  run_histogram(who, verb, job);
}

}  // namespace upsweep
