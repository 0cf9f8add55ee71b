// group_by through the sort, for any number of ids and groups.
#pragma once

#include <upsweep/core/checked_shapes.hpp>
#include <upsweep/core/grouping_job.hpp>
#include <upsweep/device/radix_sort/dispatch.hpp>
#include <upsweep/warp/lanes.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// A key is as wide as an id, up to a word. Ids out of range get the key after the last valid one, which then
// fits.
template <class Id>
struct key_of_id {
  using key = std::conditional_t<sizeof(Id) == 1, std::uint8_t,
                                 std::conditional_t<sizeof(Id) == 2, std::uint16_t, word>>;

  word valid;

  static key_of_id among(std::int64_t groups) {
    constexpr std::uint64_t highest = std::numeric_limits<Id>::max();
    return {static_cast<word>(smaller<std::uint64_t>(groups, smaller<std::uint64_t>(highest, 1U << 31) + 1))};
  }

  UPSWEEP_INLINE key operator()(Id id) const { return static_cast<key>(group_with(id, valid)); }
};

template <class Key>
struct sorted_keys {
  const Key* keys;
  length count;
  std::int64_t valid;

  UPSWEEP_DEVICE std::int64_t first_of(std::int64_t group) const {
    const std::int64_t n = count.get();
    const std::int64_t wanted = smaller(group, valid);
    if (n == 0 || keys[n - 1] < wanted) return n;
    const std::int64_t last_before =
        segment_table<array<const Key>>{{keys, n}, n}.segment_of(device_access{}, wanted - 1);
    return keys[last_before] < wanted ? last_before + 1 : 0;
  }
};

template <class Key>
struct write_firsts {
  sorted_keys<Key> sorted;
  std::int64_t* firsts;

  UPSWEEP_DEVICE void operator()(std::int64_t group) const { firsts[group] = sorted.first_of(group); }
};

// Sorts `values` by their ids into `out`, and holds the sorted keys.
template <class Tuning, class Ids>
class sorted_ids {
 public:
  using key = typename key_of_id<item_t<Ids>>::key;

  template <class Values, class Value>
  sorted_ids(context& gpu, const char* verb, const Ids& ids, const length& n, std::int64_t groups,
             const Values& values, Value* out)
      : memory_(temporary<key>(gpu, verb, n.capacity)), keys_{memory_.as<key>(), n, 0} {
    const auto to_key = key_of_id<item_t<Ids>>::among(groups);
    keys_.valid = to_key.valid;
    const auto order =
        key_order<key>::of(ascending.bits(0, smaller(bit_width(to_key.valid | 1), 8 * bytes_of<key>)));
    sort_rows<Tuning>(gpu, verb,
                      make_sort(view_of(upsweep::transform(ids, to_key)), values, view_of(memory_.as<key>()),
                                view_of(out), order),
                      1, n, false);
  }

  const sorted_keys<key>& keys() const { return keys_; }

  // Writes where each group starts, and where the last ends.
  void find_firsts(context& gpu, const char* verb, std::int64_t groups, std::int64_t* firsts) const {
    for_each_index(gpu, verb, groups + 1, write_firsts<key>{keys_, firsts});
  }

 private:
  lease memory_;
  sorted_keys<key> keys_;
};

// What follows the sort: one step where it wrote `order` itself, and otherwise three.
template <class Job, class Index>
struct sorted_groups {
  Job job;
  sorted_keys<typename key_of_id<item_t<decltype(Job::ids)>>::key> keys;
  Index* indices;
  std::int64_t* firsts;  // of each group, among the sorted
  std::int64_t* starts;

  // Writes the starts, and strikes out the ids out of range.
  struct finish_in_place {
    sorted_groups all;
    std::int64_t threads;

    UPSWEEP_DEVICE void operator()(std::int64_t i) const {
      if (i <= all.job.groups) write_converted(device_access{}, all.job.starts, i, all.keys.first_of(i));
      const std::int64_t n = all.job.n.get();
      for (std::int64_t entry = all.keys.first_of(all.job.groups) + i; entry < n; entry += threads)
        all.indices[entry] = static_cast<Index>(n);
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
