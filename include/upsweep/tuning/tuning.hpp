// The policies that a context uses. Tests and the sweep in bench/ derive from this, and replace some.
#pragma once

#include <upsweep/tuning/scan.hpp>
#include <upsweep/tuning/segments.hpp>
#include <upsweep/tuning/select.hpp>
#include <upsweep/tuning/sort.hpp>
#include <upsweep/tuning/top_k.hpp>

namespace upsweep::detail {

struct default_tuning {
  static constexpr auto scan = &scan_policy_for;
  static constexpr auto reduce = &reduce_policy_for;
  static constexpr auto batched = &batched_policy_for;
  static constexpr auto segments = &segments_policy_for;
  static constexpr auto walk = &walk_policy_for;
  static constexpr auto histogram = &histogram_policy_for;
  static constexpr auto select = &select_policy_for;
  static constexpr auto reduce_by_key = &reduce_by_key_policy_for;
  static constexpr auto onesweep = &onesweep_policy_for;
  static constexpr auto row_sort = &row_sort_policy_for;
  static constexpr auto free_table_bytes = &free_table_bytes_for;
  static constexpr auto buckets = &bucket_policy_for;
  static constexpr auto segment_batch = &segment_batch_policy_for;
  static constexpr auto top_k = &top_k_policy_for;
  static constexpr auto group_by = &group_by_policy_for;
  static constexpr auto digit_counting_threads = &digit_counting_threads_for;
};

}  // namespace upsweep::detail
