// A scatter-add that repeats: the items are put in the order of their ids, and each group is then a segment.
#pragma once

#include <upsweep/group_by.hpp>
#include <upsweep/reduce.hpp>

namespace upsweep {
namespace detail {

template <class Ids, class Shape>
struct given_ids {
  Ids ids;
  Shape shape;
  extent groups;
};

// `Width` is a constant for a flat array, which then compiles no kernel for rows.
template <class Ids, class Width>
struct id_shape : shape_facts {
  Ids ids;
  length n;
  Width width;
  std::int64_t groups;
};

using one_column = std::integral_constant<std::int64_t, 1>;

template <class Who, class Ids, class Width>
id_shape<Ids, Width> check_id_shape(const char* verb, const Ids& ids, const length& n, Width width,
                                    extent given_groups) {
  const std::int64_t groups = check_groups<Ids>(verb, given_groups);
  const std::int64_t results = checked_product(verb, "groups x the length of rows", groups, width);
  return {{checked_product(verb, "count x length", n.capacity, width), results, results > 0,
           inspect<Who>(verb, "ids", ids, n.capacity), n.reads()},
          ids,
          n,
          width,
          groups};
}

template <class Who, class Ids, class N>
auto check_shape(const char* verb, const given_ids<Ids, N>& given) {
  return check_id_shape<Who>(verb, given.ids, check_length<Who>(verb, given.shape), one_column{},
                             given.groups);
}

template <class Who, class Ids>
auto check_shape(const char* verb, const given_ids<Ids, rows>& given) {
  return check_id_shape<Who>(verb, given.ids, {given.shape.count.checked(verb, "the count of rows")},
                             given.shape.length.checked(verb, "the length of rows"), given.groups);
}

// The groups end before the ids out of range, at a place that only `starts` has.
template <class Shape>
ragged_shape<array<const std::int64_t>> groups_as_segments(const Shape& shape, const std::int64_t* starts) {
  return {shape, {view_of(starts), shape.groups}, {shape.n.capacity, starts + shape.groups, 8, true}};
}

// Only the rows' numbers are put in order, and each row is read where it lies.
template <class Index, class Who, class Job, class Shape>
UPSWEEP_HIDDEN void reduce_gathered_rows(Who& who, const char* verb, const Job& job, const Shape& shape) {
  const auto order = temporary<Index>(who, verb, shape.n.capacity);
  const auto starts = temporary<std::int64_t>(who, verb, shape.groups + 1);
  const grouping_job<decltype(Shape::ids), array<Index>, array<std::int64_t>, discard_t> grouping{
      shape.ids,
      view_of(order.template as<Index>()),
      view_of(starts.template as<std::int64_t>()),
      {},
      shape.n,
      shape.groups,
      1};
  run_group_by(who, verb, grouping);
  const gathered_rows<typename Job::in_type, Index> in{job.in, grouping.order.data};
  walk_segments(who, verb,
                make_job(static_cast<const typename Job::rule_type&>(job), in, discard, job.totals),
                groups_as_segments(shape, grouping.starts.data), shape.width, direction<false>{});
}

template <class Job, class Ids, class Width>
void run_scan(host_t who, const char* verb, const Job& job, const id_shape<Ids, Width>& shape,
              direction<false> /*way*/) {
  if (shape.results > 0) reduce_gathered_rows<std::int64_t>(who, verb, job, shape);
}

#if UPSWEEP_HAS_DEVICE
inline namespace UPSWEEP_KERNELS {

// Gathering small items would read far more than they hold, so they go through the sort themselves.
template <class Context, class Job, class Shape>
void reduce_sorted_items(Context& gpu, const char* verb, const Job& job, const Shape& shape) {
  using item = item_t<typename Job::in_type>;
  const lease items = temporary<item>(gpu, verb, shape.n.capacity);
  const lease starts = temporary<std::int64_t>(gpu, verb, shape.groups + 1);
  const sorted_ids<typename Context::tuning, decltype(Shape::ids)> sorted(
      gpu, verb, shape.ids, shape.n, shape.groups, job.in, items.as<item>());
  sorted.find_firsts(gpu, verb, shape.groups, starts.as<std::int64_t>());
  run_scan(gpu, verb,
           make_job(static_cast<const typename Job::rule_type&>(job), view_of(items.as<item>()), discard,
                    job.totals),
           groups_as_segments(shape, starts.as<std::int64_t>()), direction<false>{});
}

}  // namespace UPSWEEP_KERNELS

template <class Context, class Job, class Ids, class Width, if_context<Context> = true>
UPSWEEP_HIDDEN void run_scan(Context& gpu, const char* verb, const Job& job,
                             const id_shape<Ids, Width>& shape, direction<false> /*way*/) {
  constexpr bool is_small = sizeof(item_t<typename Job::in_type>) <= 16;
  if (shape.results == 0) return;
  if constexpr (is_small) {
    if (shape.width == 1) return reduce_sorted_items(gpu, verb, job, shape);
  }
  if constexpr (!is_small || !std::is_same_v<Width, one_column>) {
    if (shape.n.capacity >> 32 != 0)
      fail(verb, "the count of rows is %lld, but must be below 2^32", printable(shape.n.capacity));
    reduce_gathered_rows<word>(gpu, verb, job, shape);
  }
}
#endif

}  // namespace detail

// out[g] is `reduce` of the items whose id is g, in input order. With rows{n, width}, a row has one id, and
// `out` is [groups][width]. An id outside [0, groups) is left out.
template <class Who, class Ids, class In, class Out, class Shape, class Op = plus,
          class Init = detail::no_init, detail::if_executor<Who> = 0>
UPSWEEP_HIDDEN void reduce_by_id(Who&& who, Ids&& ids, In&& in, Out&& out, const Shape& shape,
                                 detail::extent groups, Op op = {}, Init init = {}) {
  using namespace detail;
  call_scan<false, true>("reduce_by_id", who, view_of(in), with_total(discard, out),
                         given_ids<view_t<Ids>, Shape>{view_of(ids), shape, groups}, op, init);
}

}  // namespace upsweep
