// One group_by or histogram, as the host and the device both run it.
#pragma once

#include <upsweep/core/sort_job.hpp>

namespace upsweep::detail {

// An id out of range belongs to the group after the last, which is left out.
template <class Id>
UPSWEEP_INLINE std::int64_t group_with(Id id, std::int64_t groups) {
  using wide = std::conditional_t<(sizeof(Id) > 4), std::uint64_t, word>;
  return static_cast<std::int64_t>(smaller(static_cast<wide>(+id), static_cast<wide>(groups)));
}

template <class Ids>
std::int64_t check_groups(const char* verb, extent given) {
  static_assert(std::is_integral_v<item_t<Ids>>, "upsweep: ids must be integers");
  const std::int64_t groups = given.checked(verb, "groups");
  if (groups > 0x7fffffff) fail(verb, "groups is %lld, but must be below 2^31", printable(groups));
  return groups;
}

template <class Ids, class Counts>
struct counting_job {
  Ids ids;
  Counts counts;
  length n;
  std::int64_t groups;
};

template <class Ids, class Order, class Starts, class BlockIds>
struct grouping_job {
  Ids ids;
  Order order;
  Starts starts;
  BlockIds block_ids;
  length n;
  std::int64_t groups;
  std::int64_t pad;

  template <class Access>
  UPSWEEP_INLINE std::int64_t group_of(const Access& access, std::int64_t i) const {
    return group_with(access.read(ids, i), groups);
  }

  UPSWEEP_INLINE std::int64_t padded(std::int64_t size) const {
    return pad == 1 ? size : divide_up(size, pad) * pad;
  }
  UPSWEEP_INLINE std::int64_t entries(std::int64_t items) const { return items + groups * (pad - 1); }

  // The group in whose room an entry lies, or `groups`, given all the starts.
  template <class Access>
  UPSWEEP_INLINE std::int64_t group_at(const Access& access, const std::int64_t* padded_starts,
                                       std::int64_t entry) const {
    return segment_table<array<const std::int64_t>>{{padded_starts, unknown_size}, groups + 1}.segment_of(
        access, entry);
  }

  template <class Access>
  UPSWEEP_INLINE void label_block([[maybe_unused]] const Access& access, [[maybe_unused]] std::int64_t entry,
                                  [[maybe_unused]] std::int64_t group) const {
    if constexpr (!is_discard<BlockIds>) {
      if (entry % pad == 0) write_converted(access, block_ids, entry / pad, group < groups ? group : -1);
    }
  }
};

template <class Who, class Ids, class Order, class Starts, class BlockIds, class N>
UPSWEEP_HIDDEN void call_group_by(Who& who, const Ids& ids, const Order& order, const Starts& starts,
                                  const BlockIds& block_ids, const N& given_n, extent given_groups,
                                  extent given_pad) {
  const char* const verb = "group_by";
  const length n = check_length<Who>(verb, given_n);
  const std::int64_t groups = check_groups<Ids>(verb, given_groups);
  const std::int64_t pad = given_pad.checked(verb, "pad");
  if (pad < 1) fail(verb, "pad is %lld, but must be 1 or more", printable(pad));
  if (checked_product(verb, "groups x (pad - 1)", groups, pad - 1) > largest_size - n.capacity)
    fail(verb, "pad is %lld, which needs more entries than memory can hold", printable(pad));

  const grouping_job<Ids, Order, Starts, BlockIds> job{ids, order, starts, block_ids, n, groups, pad};
  const std::int64_t entries = job.entries(n.capacity);
  require_room<item_t<Order>>(verb, "order", n.capacity);
  require_room<item_t<Starts>>(verb, "starts", entries);
  require_room<item_t<BlockIds>>(verb, "block_ids", groups - 1);
  [[maybe_unused]] const auto scope =
      begin_call_apart(who, verb,
                       {inspect_output<Who>(verb, "order", order, entries),
                        inspect_output<Who>(verb, "starts", starts, groups + 1),
                        inspect_output<Who>(verb, "block_ids", block_ids, divide_up(entries, pad))},
                       {inspect<Who>(verb, "ids", ids, n.capacity), n.reads()});
  run_group_by(who, verb, job);
}

}  // namespace upsweep::detail
