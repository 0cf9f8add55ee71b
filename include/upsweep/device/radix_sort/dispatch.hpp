// Sorts on a device: which kernels run, and in what memory.
#pragma once

#include <upsweep/device/radix_sort/launch_bins.hpp>
#include <upsweep/device/radix_sort/launch_buckets.hpp>
#include <upsweep/device/radix_sort/segment_batch.hpp>
#include <upsweep/device/runtime/input_copy.hpp>
#include <upsweep/device/tile/dispatch.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Tuning, class Job>
int batch_capacity(const context& gpu, int times_usual = 1) {
  return smaller(Tuning::segment_batch(chip_of(gpu)).items * times_usual,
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

// Tables cost as much for a short row as for a long one. Where they would pass a tenth of the data, the rows
// are sorted in rounds, which share one smaller copy.
template <class Tuning, class Job>
std::int64_t rounds_for(const context& gpu, const Job& job, std::int64_t items, std::int64_t rows,
                        std::int64_t tiles) {
  const std::int64_t data = smaller(items, largest_size / 64) * onesweep_tiling<Tuning, Job>::item_bytes;
  const std::int64_t tables = onesweep_memory<Job>::table_bytes(job, rows, tiles);
  return tables <= larger(data / 10, Tuning::free_table_bytes(chip_of(gpu)))
             ? 1
             : 1 + divide_up(tables + data / 16, data);
}

template <class Tuning, class Job>
void sort_rows(context& gpu, const char* verb, const Job& job, std::int64_t rows, const length& row,
               bool is_in_place) {
  const std::int64_t items = rows * row.capacity;
  if (items == 0) return;
  // A longer row leaves its block alone on a multiprocessor, which pays only if they all get one.
  if (row.capacity <= batch_capacity<Tuning, Job>(gpu, rows >= gpu.detail_facts().multiprocessors ? 2 : 1))
    return sort_short_rows<Tuning>(gpu, verb, job, rows, row);
  with_tile_shape<onesweep_tiling<Tuning, Job>>(gpu, {items, row.capacity}, [&](auto tile) {
    using shape = decltype(tile);
    const std::int64_t tiles_per_row = tiles_in_row<shape>(row.capacity);
    const std::int64_t rounds = rounds_for<Tuning>(gpu, job, items, rows, rows * tiles_per_row);
    const std::int64_t most = divide_up(rows, rounds);
    for (std::int64_t first = 0; first < rows; first += most) {
      const std::int64_t count = smaller(most, rows - first);
      const std::int64_t tiles = count * tiles_per_row;
      const onesweep_memory<Job> memory(gpu, verb, job, {first * row.capacity, count * row.capacity}, count,
                                        tiles, is_in_place);
      onesweep<Tuning, shape>(gpu, verb, job, memory,
                              {row, items, static_cast<unsigned>(tiles_per_row), nullptr, first}, tiles,
                              tiles);
    }
  });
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
    bool is_done = false;
    with_chip(gpu, [&](auto which) {
      is_done = sort_by_bins<Tuning, Job, decltype(which)::value>::try_rows(gpu, verb, job, rows, row);
    });
    if (is_done) return;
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
  const fault wrong = prepare_fault(gpu, verb, wrong_offset);
  // Batches take segments of up to `batch_limit` items, and passes those of over `limit`.
  const int half_a_batch = batch_capacity<Tuning, Job>(gpu) / 2;
  std::int64_t batch_limit = half_a_batch;
  std::int64_t limit = half_a_batch;
  with_chip(gpu, [&](auto which) {
    const segment_class taken = sort_by_bins<Tuning, Job, decltype(which)::value>::take_segments(
        gpu, verb, job, ragged, half_a_batch, wrong);
    batch_limit = taken.longer_than;
    limit = taken.longest;
  });
  with_tile_shape<onesweep_tiling<Tuning, Job>>(gpu, {n, n / ragged.table.segments}, [&](auto tile) {
    using shape = decltype(tile);
    const auto most_in = [&](std::int64_t items, std::int64_t longer_than) {
      return smaller(ragged.table.segments, items / (longer_than + 1));
    };
    const auto sort_class = [&](const segment_class& wanted, bool takes_short_ones) {
      const std::int64_t items = smaller(n - wanted.starts.first, wanted.starts.count + wanted.longest);
      const std::int64_t most = most_in(items, wanted.longer_than);
      const std::int64_t tiles = most == 0 ? 0 : items / shape::size + most;
      const lease claimed = temporary<long_segment>(gpu, verb, most);
      const onesweep_memory<Job> memory(gpu, verb, job,
                                        most == 0 ? item_span{} : item_span{wanted.starts.first, items}, most,
                                        tiles, is_in_place);
      const tile_claims claims{memory.control(), claimed.as<long_segment>(), most, shape::size};
      for_each_index(gpu, verb, ragged.table.segments + 1,
                     claim_tiles<Offsets>{ragged.table, n, wanted, claims, wrong});
      const auto typical_tiles =
          static_cast<unsigned>(items / shape::size / larger<std::int64_t>(most, 1) + 1);
      onesweep<Tuning, shape>(gpu, verb, job, memory, {{0}, n, typical_tiles, claims.claimed}, tiles, 0);
      if (takes_short_ones)
        launch_batches<Tuning>(
            gpu, verb, job,
            ragged_batches<Offsets>{ragged.table, n, static_cast<int>(batch_limit), memory.control()},
            divide_up<std::int64_t>(n, batch_limit), static_cast<int>(2 * batch_limit));
    };
    const std::int64_t rounds =
        rounds_for<Tuning>(gpu, job, n, most_in(n, limit), n / shape::size + most_in(n, limit));
    if (rounds == 1) return sort_class({{0, n}, limit, n}, true);

    // The longest need the whole copy, but few tables.
    const std::int64_t paying =
        40 * onesweep_memory<Job>::table_bytes(job, 1, 1) / onesweep_tiling<Tuning, Job>::item_bytes;
    const std::int64_t middle = larger<std::int64_t>(smaller(paying, n / 4), limit);
    sort_class({{0, n}, middle, n}, true);
    const std::int64_t each = divide_up(n, rounds);
    for (std::int64_t first = 0; first < n; first += each) sort_class({{first, each}, limit, middle}, false);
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
