// One search_sorted, as the host and the device both run it, and the checks on its arguments.
#pragma once

#include <upsweep/core/sort_job.hpp>

namespace upsweep {

// Of the keys that equal a query.
enum class side : std::uint8_t { left, right };

namespace detail {

// Keys and queries are compared as `Common`s.
template <class Common, class Sorted, class Queries, class Indices>
struct search_job {
  Sorted sorted;
  Queries queries;
  Indices indices;
  length row;
  std::int64_t queries_per_row;
  std::int64_t count;  // of all queries
  side way;

  // Every query takes the same steps, so the lanes of a warp stay together, and a CPU has no branch to guess.
  template <class Access>
  UPSWEEP_INLINE void search(const Access& access, std::int64_t i) const {
    const auto order = key_order<Common>::of({});
    const auto query = order.bits_of(convert<Common>(access.read(queries, i)));
    const std::int64_t first = count == queries_per_row ? 0 : i / queries_per_row * row.capacity;
    std::int64_t found = 0;
    for (std::int64_t left = row.get(); left > 0; left /= 2) {
      const auto key = order.bits_of(convert<Common>(access.read(sorted, first + found + left / 2)));
      const bool is_before = way == side::left ? key < query : key <= query;
      found += is_before ? left - left / 2 : 0;
    }
    write_converted(access, indices, i, found);
  }
};

template <class Common, class Who, class Sorted, class Queries, class Indices, class Shape>
UPSWEEP_HIDDEN void call_search_sorted(Who& who, const Sorted& sorted, const Queries& queries,
                                       const Indices& indices, const Shape& given_shape, extent given_queries,
                                       side way) {
  const char* const verb = "search_sorted";
  const auto shape = check_sort_shape<Who>(verb, given_shape);
  constexpr bool has_rows = std::is_same_v<Shape, rows>;
  constexpr bool is_known = has_rows || std::is_same_v<decltype(shape), const counted_shape>;
  static_assert(is_known, "upsweep: search_sorted takes n, on_device or rows");
  if constexpr (is_known) {
    const std::int64_t each = given_queries.checked(verb, "queries_per_row");
    search_job<Common, Sorted, Queries, Indices> job{sorted, queries, indices, {}, each, each, way};
    if constexpr (has_rows) {
      job.row = {shape.length};
      job.count = checked_product(verb, "rows x queries_per_row", shape.outer, each);
    } else {
      job.row = shape.n;
    }
    require_room<item_t<Indices>>(verb, "indices", job.row.capacity);
    [[maybe_unused]] const auto scope =
        begin_call_apart(who, verb, {inspect_output<Who>(verb, "indices", indices, job.count)},
                         {inspect<Who>(verb, "sorted", sorted, shape.items),
                          inspect<Who>(verb, "queries", queries, job.count), shape.count});
    run_search(who, verb, job);
  }
}

}  // namespace detail
}  // namespace upsweep
