// top_k on a device. Blocks narrow each row to the best k of each part, until one block can sort what is
// left.
#pragma once

#include <upsweep/device/radix_sort/dispatch.hpp>
#include <upsweep/device/top_k/keep_best.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// An output of rows of `length`, which keeps the first `k` of each.
template <class Out>
struct row_fronts : computed_view<item_t<Out>> {
  Out out;
  std::uint64_t length;
  std::uint64_t k;

  UPSWEEP_DEVICE void put(const device_access& access, std::uint64_t i, const item_t<Out>& x) const {
    if (i % length < k) access.write(out, static_cast<std::int64_t>(i / length * k + i % length), x);
  }
};

template <class Out>
auto fronts_of([[maybe_unused]] const Out& out, [[maybe_unused]] std::int64_t length,
               [[maybe_unused]] std::int64_t k) {
  if constexpr (is_discard<Out>) {
    return discard;
  } else {
    return row_fronts<Out>{{}, out, static_cast<std::uint64_t>(length), static_cast<std::uint64_t>(k)};
  }
}

template <class Context, class Job, if_context<Context> = true>
void run_top_k(Context& gpu, const char* verb, const Job& job, const rows_shape& shape, std::int64_t k) {
  using tuning = typename Context::tuning;
  using key = typename Job::key;
  using index = std::conditional_t<Job::has_values, typename Job::value, std::uint8_t>;
  const int size = tuning::top_k(chip_of(gpu)).items;
  const auto finish = [&](const auto& keys, const auto& indices, std::int64_t length) {
    return make_sort(keys, indices, fronts_of(job.keys_out, length, k), fronts_of(job.values_out, length, k),
                     job.order);
  };
  using last_job = decltype(finish(array<key>{}, array<index>{}, 0));
  const int capacity = batch_capacity<tuning, last_job>(gpu);
  // Selecting gains nothing on short rows, or where a part would keep much of itself.
  if (shape.length <= larger<std::int64_t>(size / 8, 2 * k) || 4 * k > capacity)
    return sort_rows<tuning>(gpu, verb, finish(job.keys, job.values, shape.length), shape.outer,
                             {shape.length}, false);

  const auto narrow = [&](std::int64_t length) {
    const std::int64_t whole = (length - 1) / size;
    return narrowing{length, whole * k + smaller(k, length - whole * size), static_cast<unsigned>(whole + 1),
                     static_cast<int>(k)};
  };
  const auto keep = [&](const auto& step, const narrowing& plan) {
    with_chip(gpu, [&](auto which) {
      constexpr block_policy policy = tuning::top_k(decltype(which)::value);
      launch_blocks(
          gpu, verb, shape.outer * plan.parts, {policy.threads},
          keep_best<policy.threads, policy.items / policy.threads, policy.resident, plain_t<decltype(step)>>,
          step, plan);
    });
  };
  narrowing plan = narrow(shape.length);
  const std::int64_t first_room = shape.outer * plan.narrowed_length;
  const std::int64_t room = first_room + shape.outer * narrow(plan.narrowed_length).narrowed_length;
  const lease key_memory = temporary<key>(gpu, verb, room);
  const lease index_memory = temporary<index>(gpu, verb, room);
  const auto keys_at = [&](std::int64_t first) { return view_of(key_memory.as<key>() + first); };
  const auto indices_at = [&](std::int64_t first) { return view_of(index_memory.as<index>() + first); };

  keep(make_sort(job.keys, places_in_segment<index>{}, keys_at(0), indices_at(0), job.order), plan);
  std::int64_t from = 0;
  for (; plan.narrowed_length > capacity; from = first_room - from) {
    plan = narrow(plan.narrowed_length);
    keep(make_sort(keys_at(from), indices_at(from), keys_at(first_room - from), indices_at(first_room - from),
                   job.order),
         plan);
  }
  sort_short_rows<tuning>(gpu, verb, finish(keys_at(from), indices_at(from), plan.narrowed_length),
                          shape.outer, {plan.narrowed_length});
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
