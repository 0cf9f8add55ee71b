// top_k on a device. Each block keeps the best k of its part of a row, in their order, until one block can
// sort what is left.
#pragma once

#include <upsweep/device/radix_sort/dispatch.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// The k-th least of a block's bits, and how many of those that equal it are among the k.
template <class Bits>
struct threshold {
  Bits bits;
  int ties;
};

// A digit at a time from the top. Each thread has `left` real items, 32 apart, or fewer.
template <int Threads, class Bits, int Items>
UPSWEEP_DEVICE threshold<Bits> find_threshold(const items<Bits, Items>& bits, int left, int k, int passes) {
  __shared__ word bins[digit_values];
  __shared__ threshold<Bits> shared_threshold;
  const bool owns_digit = threadIdx.x < digit_values;
  threshold<Bits> found{0, k};
  Bits known = 0;
  UPSWEEP_KEEP_ROLLED
  for (int shift = (passes - 1) * digit_bits; shift >= 0; shift -= digit_bits) {
    if (owns_digit) bins[threadIdx.x] = 0;
    backend::sync_block();
    UPSWEEP_UNROLL
    for (int i = 0; i < Items; ++i)
      if (i * warp_width < left && (bits[i] & known) == found.bits)
        backend::add(&bins[static_cast<word>(bits[i] >> shift) % digit_values], 1);
    backend::sync_block();
    const int count = owns_digit ? static_cast<int>(bins[threadIdx.x]) : 0;
    const int before = upsweep::exclusive_scan(block<Threads>{}, count);
    if (before < found.ties && found.ties <= before + count)
      shared_threshold = {found.bits | Bits{threadIdx.x} << shift, found.ties - before};
    backend::sync_block();
    found = shared_threshold;
    known |= Bits{digit_values - 1} << shift;
  }
  return found;
}

struct narrowing {
  std::int64_t length;
  std::int64_t narrowed_length;
  unsigned parts;
  int k;
};

template <int Threads, int Items, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads, 2) keep_best(Job job, narrowing plan) {
  using bits_type = typename key_order<typename Job::key>::bits_type;
  constexpr int size = Threads * Items;
  const device_access access;
  const full_warp warp{};
  const std::int64_t row = blockIdx.x / plan.parts;
  const std::int64_t part = blockIdx.x % plan.parts;
  const int count = static_cast<int>(smaller<std::int64_t>(plan.length - part * size, size));
  const int mine = static_cast<int>(threadIdx.x) / warp_width * warp_width * Items + warp.rank();
  const std::int64_t first = row * plan.length + part * size + mine;
  const int left = count - mine;

  items<typename Job::key, Items> keys;
  UPSWEEP_UNROLL
  for (int i = 0; i < Items; ++i)
    keys[i] =
        i * warp_width < left ? access.read(job.keys, first + i * warp_width) : blank<typename Job::key>();
  items<bits_type, Items> bits;
  UPSWEEP_UNROLL
  for (int i = 0; i < Items; ++i) bits[i] = job.order.bits_of(keys[i]);
  const threshold<bits_type> limit =
      find_threshold<Threads>(bits, left, smaller(plan.k, count), job.order.passes());

  // Items below the threshold are counted in the lower half of a word, and ties in the upper.
  const auto tally = [&](int i) -> word {
    return i * warp_width >= left || bits[i] > limit.bits ? 0 : bits[i] < limit.bits ? 1 : 1 << 16;
  };
  word own = 0;
  UPSWEEP_UNROLL
  for (int i = 0; i < Items; ++i) own += tally(i);
  word earlier = warp.fetch(upsweep::exclusive_scan(block<Threads>{}, own), 0);
  UPSWEEP_UNROLL
  for (int i = 0; i < Items; ++i) {
    if (!any_member(warp, tally(i) != 0)) continue;
    const auto counted = upsweep::scan(upsweep::warp<>{}, tally(i), plus{}, earlier);
    earlier = counted.total;
    const auto ties = static_cast<int>(counted.exclusive >> 16);
    if (tally(i) == 0 || (tally(i) > 1 && ties >= limit.ties)) continue;
    const std::int64_t to =
        row * plan.narrowed_length + part * plan.k + (counted.exclusive & 0xffff) + smaller(ties, limit.ties);
    access.write(job.keys_out, to, access.read(job.keys, first + i * warp_width));
    access.write(job.values_out, to,
                 read_value(access, job.values, first + i * warp_width, row * plan.length));
  }
}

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
  constexpr int threads = tuning::window_threads;
  constexpr int size = tuning::window_items;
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
    launch_blocks(gpu, verb, shape.outer * plan.parts, {threads},
                  keep_best<threads, size / threads, plain_t<decltype(step)>>, step, plan);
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
