// Binary searches in sorted rows.
#pragma once

#include <upsweep/context.hpp>
#include <upsweep/device/search/dispatch.hpp>
#include <upsweep/host/search.hpp>

namespace upsweep {

// Where each query would go in its row, which is in `sort`'s ascending order. `queries` and `indices` are
// [rows][queries_per_row].
template <class Who, class Sorted, class Queries, class Indices, class Shape, detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void search_sorted(Who&& who, Sorted&& sorted, Queries&& queries, Indices&& indices,
                                  const Shape& shape, detail::extent queries_per_row, side way = side::left) {
  using namespace detail;
  using key = item_t<view_t<Sorted>>;
  using query = item_t<view_t<Queries>>;
  constexpr bool fits = holds_every<key, query>() || holds_every<query, key>();
  static_assert(fits,
                "upsweep: search_sorted compares exactly, so the type of the keys must hold every query, or "
                "that of the queries every key");
  if constexpr (fits)
    call_search_sorted<std::conditional_t<holds_every<key, query>(), key, query>>(
        who, view_of(sorted), view_of(queries), view_of(indices), shape, queries_per_row, way);
}

}  // namespace upsweep
