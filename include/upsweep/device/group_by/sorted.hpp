// group_by through the sort, for any number of ids and groups.
#pragma once

#include <upsweep/core/checked_shapes.hpp>
#include <upsweep/core/grouping_job.hpp>
#include <upsweep/device/tile/access.hpp>
#include <upsweep/warp/lanes.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// What follows the sort, as three steps over the groups and the entries.
template <class Job, class Index>
struct sorted_groups {
  Job job;
  word* keys;
  Index* indices;
  std::int64_t* firsts;  // of each group, among the sorted
  std::int64_t* starts;

  struct find_first {
    sorted_groups all;
    UPSWEEP_DEVICE void operator()(std::int64_t group) const {
      const std::int64_t n = all.job.n.get();
      const std::int64_t last_before =
          segment_table<array<word>>{{all.keys, n}, n}.segment_of(device_access{}, group - 1);
      all.firsts[group] = n > 0 && all.keys[last_before] < group ? last_before + 1 : 0;
    }
  };

  struct room_of {
    sorted_groups all;
    UPSWEEP_INLINE std::int64_t operator()(std::int64_t group) const {
      return group == all.job.groups ? 0 : all.job.padded(all.firsts[group + 1] - all.firsts[group]);
    }
  };

  // A thread takes several entries, far apart, and searches again only when it leaves its group.
  struct fill_entries {
    static constexpr int each = 8;
    sorted_groups all;

    UPSWEEP_DEVICE void operator()(std::int64_t i) const {
      const device_access access;
      const std::int64_t n = all.job.n.get();
      if (i <= all.job.groups) write_converted(access, all.job.starts, i, all.starts[i]);
      const std::int64_t first = i / warp_width * warp_width * each + i % warp_width;
      items<std::int64_t, each> found;
      std::int64_t group = 0;
      UPSWEEP_UNROLL
      for (int k = 0; k < each; ++k) {
        const std::int64_t entry = first + k * warp_width;
        if (group < all.job.groups && entry >= all.starts[group + 1])
          group = all.job.group_at(access, all.starts, entry);
        const std::int64_t source = all.firsts[group] + entry - all.starts[group];
        found[k] = group < all.job.groups && source < all.firsts[group + 1]
                       ? static_cast<std::int64_t>(all.indices[source])
                       : n;
        if (entry < all.job.entries(n)) all.job.label_block(access, entry, group);
      }
      UPSWEEP_UNROLL
      for (int k = 0; k < each; ++k)
        if (first + k * warp_width < all.job.entries(n))
          write_converted(access, all.job.order, first + k * warp_width, found[k]);
    }
  };
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
