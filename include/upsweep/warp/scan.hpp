// Scans and reductions over any group. Every member gets the result.
#pragma once

#include <upsweep/warp/group.hpp>
#include <upsweep/warp/lane_tree.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep {

template <class X, class T>
struct scan_result {
  X inclusive;
  X exclusive;
  T total;
};

namespace detail {

// The parts of a result that a verb asks for. The rest would cost shuffles and barriers.
inline constexpr int wants_inclusive = 1;
inline constexpr int wants_exclusive = 2;
inline constexpr int wants_total = 4;

// `count` is `every_item` or equal to `counted`.
template <int Wants, class Team, class T, int K, class Count, class Op, class Init>
UPSWEEP_DEVICE scan_result<items<T, K>, T> scan_forward(const Team& team, items<T, K> x, Count count,
                                                        int counted, const Op& op, const Init& init) {
  constexpr bool is_full = std::is_same_v<Count, every_item>;
  const auto start = first_prefix<T>(op, init);
  const auto real = count_if_it_matters<!allows_padding<Op, T>>(count);
  const auto mine = real - team.rank() * K;
  up_sweep(x, mine, op);

  if constexpr (Wants == wants_total && is_full) {
    return {x, x, reduce_members(team, x[K - 1], start, op)};
  } else if constexpr (Wants == wants_inclusive && K == 1 && is_plain_warp<Team> &&
                       std::is_same_v<Init, no_init> && allows_padding<Op, T> && !is_exact<Op, T>) {
    return {{{scan_from_nothing(team, x[0], op)}}, x, x[0]};
  } else {
    const auto ends = scan_members(team, x[K - 1], real / K, start, op);
    down_sweep(x, mine, ends, op);

    const T nothing = result_of_nothing<T, Op>(init);
    // The first prefix is `nothing` already, unless it is the -0 of a float sum.
    const bool is_first = std::is_same_v<Init, no_init> && !std::is_integral_v<T> && team.rank() == 0;
    scan_result<items<T, K>, T> result{x, to_exclusive(x, is_first ? nothing : ends.before.value), nothing};
    if constexpr ((Wants & wants_total) != 0) {
      if constexpr (is_full && has_total<decltype(ends)>) {
        result.total = ends.total;
      } else if (counted > 0) {
        result.total = value_of_rank(team, pick(x, (counted - 1) % K), (counted - 1) / K);
      }
    }
    return result;
  }
}

template <int Wants, class Who, class T, int K, class Op, class Init>
UPSWEEP_DEVICE scan_result<items<T, K>, T> scan_items(const Who& who, const items<T, K>& x, const Op& op,
                                                      const Init& init) {
  const int counted = who.template items_that_count<K>();
  const auto count = count_if_it_matters<!Who::counts_every_item>(counted);
  if constexpr (!Who::is_reversed) {
    return scan_forward<Wants>(who.team, x, count, counted, op, init);
  } else if constexpr (Who::counts_every_item && Who::team_type::can_flip) {
    // Ranking the threads from the last flips the items without moving them.
    const auto flipped = scan_forward<Wants>(who.team.flipped(), flip_items(x), count, counted, op, init);
    return {flip_items(flipped.inclusive), flip_items(flipped.exclusive), flipped.total};
  } else {
    auto result = scan_forward<Wants>(who.team, flip_first(who.team, x, counted), count, counted, op, init);
    if constexpr ((Wants & wants_inclusive) != 0)
      result.inclusive = flip_first(who.team, result.inclusive, counted);
    if constexpr ((Wants & wants_exclusive) != 0)
      result.exclusive = flip_first(who.team, result.exclusive, counted);
    return result;
  }
}

template <int Wants, class Who, class X, class Op, class Init>
UPSWEEP_DEVICE auto scan_group(const Who& who, const X& x, const Op& op, const Init& init) {
  using held = holding<X>;
  using out = wider_t<typename held::item, Init>;
  using result = scan_result<decltype(held::pack(blank<items<out, held::size>>())), out>;
  static_assert(is_power_of_two(held::size),
                "upsweep: to scan or reduce items<T, K>, K must be a power of two");

  constexpr bool needs_init = (Wants & wants_exclusive) != 0;
  if constexpr (is_power_of_two(held::size) &&
                scan_rules<typename held::item, out, Op, Init, needs_init>::value) {
    const auto mine = count_if_it_matters<!is_number<out>>(who.count) - who.rank() * held::size;
    const auto wide = convert_items<combined_t<Op, promoted_t<out>>>(held::unpack(x), mine);
    const auto all = scan_items<Wants>(who, wide, on_this_device(op), init);
    return result{held::pack(convert_items<out>(all.inclusive)),
                  held::pack(convert_items<out>(all.exclusive)), convert<out>(all.total)};
  } else {
    return blank<result>();
  }
}

}  // namespace detail

template <class Who, class X, class Op = plus, class Init = detail::no_init, detail::if_group<Who> = true>
UPSWEEP_DEVICE auto inclusive_scan(const Who& who, const X& x, Op op = {}, Init init = {}) {
  return detail::scan_group<detail::wants_inclusive>(who, x, op, init).inclusive;
}

template <class Who, class X, class Op = plus, class Init = detail::no_init, detail::if_group<Who> = true>
UPSWEEP_DEVICE auto exclusive_scan(const Who& who, const X& x, Op op = {}, Init init = {}) {
  return detail::scan_group<detail::wants_exclusive>(who, x, op, init).exclusive;
}

template <class Who, class X, class Op = plus, class Init = detail::no_init, detail::if_group<Who> = true>
UPSWEEP_DEVICE auto reduce(const Who& who, const X& x, Op op = {}, Init init = {}) {
  return detail::scan_group<detail::wants_total>(who, x, op, init).total;
}

// Returns {inclusive, exclusive, total}. The total includes `init`, so it can be the next chunk's.
template <class Who, class X, class Op = plus, class Init = detail::no_init, detail::if_group<Who> = true>
UPSWEEP_DEVICE auto scan(const Who& who, const X& x, Op op = {}, Init init = {}) {
  return detail::scan_group<detail::wants_inclusive | detail::wants_exclusive | detail::wants_total>(
      who, x, op, init);
}

}  // namespace upsweep
#endif
