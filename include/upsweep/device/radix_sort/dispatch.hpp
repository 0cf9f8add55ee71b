// Sorts on a device: which kernels run, and in what memory.
#pragma once

#include <upsweep/device/radix_sort/launch_buckets.hpp>
#include <upsweep/device/radix_sort/segment_batch.hpp>
#include <upsweep/device/runtime/input_copy.hpp>
#include <upsweep/device/tile/dispatch.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Tuning, class Job>
int batch_capacity(const context& gpu) {
  return smaller(Tuning::segment_batch(chip_of(gpu)).items,
                 spare_shared_bytes(gpu) / batch_memory<Job>::bytes_each / 64 * 64);
}

template <class Tuning, class Job, class Batches>
void launch_batches(context& gpu, const char* verb, const Job& job, const Batches& batches,
                    std::int64_t count, int items) {
  const int capacity = divide_up(items, warp_width) * warp_width;
  with_chip(gpu, [&](auto which) {
    constexpr block_policy policy = Tuning::segment_batch(decltype(which)::value);
    launch_blocks(gpu, verb, count, {policy.threads, capacity * batch_memory<Job>::bytes_each, true},
                  sort_batches<policy.threads, policy.resident, Job, Batches>, job, batches, capacity);
  });
}

// Batches are half full, so that more fit on a multiprocessor, and less so if there are few rows.
template <class Tuning, class Job>
void sort_short_rows(context& gpu, const char* verb, const Job& job, std::int64_t rows, const length& row) {
  const auto row_length = static_cast<int>(row.capacity);
  const std::int64_t spread = divide_up<std::int64_t>(rows, gpu.detail_facts().multiprocessors);
  const auto rows_each =
      static_cast<int>(clamp<std::int64_t>(batch_capacity<Tuning, Job>(gpu) / 2 / row_length, 1, spread));
  const row_batches batches{rows == 1 ? row : length{rows * row_length}, row_length, rows_each};
  launch_batches<Tuning>(gpu, verb, job, batches, divide_up<std::int64_t>(rows, rows_each),
                         rows_each * row_length);
}

template <class Tuning, class Job>
void sort_rows(context& gpu, const char* verb, const Job& job, std::int64_t rows, const length& row,
               bool is_in_place) {
  const std::int64_t items = rows * row.capacity;
  if (items == 0) return;
  if (row.capacity <= batch_capacity<Tuning, Job>(gpu))
    return sort_short_rows<Tuning>(gpu, verb, job, rows, row);
  with_tile_shape<onesweep_tiling<Tuning, Job>>(gpu, {items, row.capacity}, [&](auto tile) {
    using shape = decltype(tile);
    const std::int64_t tiles_per_row = tiles_in_row<shape>(row.capacity);
    const onesweep_memory<Job> memory(gpu, verb, job, items, rows, rows * tiles_per_row, is_in_place);
    onesweep<Tuning, shape>(gpu, verb, job, memory,
                            {row, items, static_cast<unsigned>(tiles_per_row), nullptr}, rows * tiles_per_row,
                            rows * tiles_per_row);
  });
}

// Says whether a block took each row.
template <class Tuning, class Job>
bool sort_rows_in_bins(context& gpu, const char* verb, const Job& job, std::int64_t rows, const length& row) {
  bool is_done = false;
  with_chip(gpu, [&](auto which) {
    constexpr row_sort_policy policy = Tuning::row_sort(decltype(which)::value);
    constexpr int each = policy.block.items / policy.block.threads;
    using sorter = row_sorter<policy.block.threads, each, Job>;
    const row_sort_limit& least =
        rows <= gpu.detail_facts().multiprocessors ? policy.few_rows : policy.many_rows;
    if (row.capacity < least.length || row.capacity > sorter::capacity || job.order.passes() < least.passes)
      return;
    const int room = sorter::room_for(static_cast<int>(row.capacity));
    is_done = sorter::launch_bytes(room) <= spare_shared_bytes(gpu);
    if (is_done)
      launch_blocks(gpu, verb, rows, {policy.block.threads, sorter::launch_bytes(room), true},
                    sort_each_row<policy.block.threads, each, policy.block.resident, Job>, job, row, room);
  });
  return is_done;
}

// Wide keys have two ways that save passes.
template <class Tuning, class Job>
void sort_by_best_way(context& gpu, const char* verb, const Job& job, std::int64_t rows, const length& row,
                      bool is_in_place) {
  if constexpr (bucket_sort<Tuning, Job>::is_possible) {
    if (const bucket_sort<Tuning, Job> sort(gpu, verb, job, row); rows == 1 && sort.may_pay())
      return sort.run(is_in_place);
  }
  if constexpr (sizeof(typename Job::key) >= 4) {
    if (sort_rows_in_bins<Tuning>(gpu, verb, job, rows, row)) return;
  }
  sort_rows<Tuning>(gpu, verb, job, rows, row, is_in_place);
}

template <class Tuning, class Job>
void sort_shape(context& gpu, const char* verb, const Job& job, const counted_shape& shape,
                bool is_in_place) {
  sort_by_best_way<Tuning>(gpu, verb, job, 1, shape.n, is_in_place);
}

template <class Tuning, class Job>
void sort_shape(context& gpu, const char* verb, const Job& job, const rows_shape& shape, bool is_in_place) {
  sort_by_best_way<Tuning>(gpu, verb, job, shape.outer, {shape.length}, is_in_place);
}

// The host cannot know which segments are long, so it provides for as many as there could be.
template <class Tuning, class Job, class Offsets>
void sort_shape(context& gpu, const char* verb, const Job& job, const ragged_shape<Offsets>& ragged,
                bool is_in_place) {
  if (ragged.table.segments == 0) return;
  const std::int64_t n = ragged.items;
  const int limit = batch_capacity<Tuning, Job>(gpu) / 2;
  const std::int64_t most_long = smaller(ragged.table.segments, n / (limit + 1));
  const fault wrong = prepare_fault(gpu, verb, wrong_offset);
  with_tile_shape<onesweep_tiling<Tuning, Job>>(gpu, {n, n / ragged.table.segments}, [&](auto tile) {
    using shape = decltype(tile);
    const std::int64_t tiles = most_long == 0 ? 0 : n / shape::size + most_long;
    const lease claimed = temporary<long_segment>(gpu, verb, most_long);
    const onesweep_memory<Job> memory(gpu, verb, job, most_long == 0 ? 0 : n, most_long, tiles, is_in_place);
    for_each_index(
        gpu, verb, ragged.table.segments + 1,
        claim_tiles<Offsets>{ragged.table,
                             n,
                             limit,
                             {memory.control(), claimed.as<long_segment>(), most_long, shape::size},
                             wrong});
    const auto typical_tiles =
        static_cast<unsigned>(n / shape::size / larger<std::int64_t>(most_long, 1) + 1);
    onesweep<Tuning, shape>(gpu, verb, job, memory, {{0}, n, typical_tiles, claimed.as<long_segment>()},
                            tiles, 0);
    launch_batches<Tuning>(gpu, verb, job, ragged_batches<Offsets>{ragged.table, n, limit, memory.control()},
                           divide_up<std::int64_t>(n, limit), 2 * limit);
  });
}

struct own_position {
  UPSWEEP_INLINE std::int64_t operator()(std::int64_t i) const { return i; }
};

// An output of positions, which writes the values that lie there.
template <class Values, class Out>
struct gathered : computed_view<std::int64_t> {
  Values values;
  Out out;

  UPSWEEP_DEVICE void put(const device_access& access, std::int64_t i, std::int64_t source) const {
    write_converted(access, out, i, access.read(values, source));
  }
};

// Large values move once, at the end, and their positions go through the passes.
template <class Context, class Job, class Shape, if_context<Context> = true>
void run_sort(Context& gpu, const char* verb, const Job& job, const Shape& shape,
              const sort_overwriting& in_place) {
  using tuning = typename Context::tuning;
  if constexpr (Job::value_bytes <= 16) {
    sort_shape<tuning>(gpu, verb, job, shape, in_place.keys.is_possible || in_place.values.is_possible);
  } else {
    const input_copy copy(gpu, verb, in_place.values.input, in_place.values.is_certain);
    const gathered<decltype(job.values), decltype(job.values_out)> out{
        {}, copy.of(job.values), job.values_out};
    sort_shape<tuning>(gpu, verb,
                       make_sort(job.keys, upsweep::generate(own_position{}), job.keys_out, out, job.order),
                       shape, in_place.keys.is_possible);
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
