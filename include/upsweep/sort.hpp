// Stable radix sorts, inside a kernel and over a device or the host, and top_k.
#pragma once

#include <upsweep/block/sort.hpp>
#include <upsweep/context.hpp>
#include <upsweep/device/radix_sort/dispatch.hpp>
#include <upsweep/device/top_k/dispatch.hpp>
#include <upsweep/host/sort.hpp>
#include <upsweep/host/top_k.hpp>

namespace upsweep {

template <class Who, class In, class Out, class Shape, detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void sort(Who&& who, In&& in, Out&& out, const Shape& shape, sort_order order = ascending) {
  using namespace detail;
  constexpr bool fits = can_hold<Out, In>;
  static_assert(fits, "upsweep: out cannot hold every key; the order is sort(who, in, out, shape)");
  if constexpr (fits)
    call_sort("sort", {"in", "out", ""}, who, view_of(in), no_values{}, view_of(out), discard, shape, order);
}

template <class Who, class Keys, class Values, class KeysOut, class ValuesOut, class Shape,
          detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void sort_pairs(Who&& who, Keys&& keys, Values&& values, KeysOut&& keys_out,
                               ValuesOut&& values_out, const Shape& shape, sort_order order = ascending) {
  using namespace detail;
  constexpr bool fits = can_hold<KeysOut, Keys> && can_hold<ValuesOut, Values>;
  static_assert(fits,
                "upsweep: an output cannot hold every key or value; the order is "
                "sort_pairs(who, keys, values, keys_out, values_out, shape)");
  if constexpr (fits)
    call_sort("sort_pairs", {"keys", "keys_out", "values_out"}, who, view_of(keys), view_of(values),
              view_of(keys_out), view_of(values_out), shape, order);
}

// Indices count from the start of the row or segment.
template <class Who, class Keys, class Indices, class Shape, detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void argsort(Who&& who, Keys&& keys, Indices&& indices, const Shape& shape,
                            sort_order order = ascending) {
  using namespace detail;
  const places_in_segment<item_t<view_t<Indices>>> places{};
  call_sort("argsort", {"keys", "", "indices"}, who, view_of(keys), places, discard, view_of(indices), shape,
            order);
}

// The first `k` of each row's stable sort, as [rows][k]. Where a row of its own length has fewer, the rest
// are the worst key and the index -1.
template <class Who, class Keys, class KeysOut, class Indices, class Shape, detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void top_k(Who&& who, Keys&& keys, KeysOut&& keys_out, Indices&& indices, const Shape& shape,
                          detail::extent k, sort_order order = descending) {
  using namespace detail;
  constexpr bool fits = can_hold<KeysOut, Keys>;
  static_assert(fits,
                "upsweep: keys_out cannot hold every key; the order is "
                "top_k(who, keys, keys_out, indices, shape, k)");
  if constexpr (fits) call_top_k(who, view_of(keys), view_of(keys_out), view_of(indices), shape, k, order);
}

}  // namespace upsweep
