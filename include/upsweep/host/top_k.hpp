// top_k on the CPU. A sample gives a threshold, threads keep what passes it in their parts of the row, and
// the survivors are sorted. If too few pass, a later sample is the threshold.
#pragma once

#include <upsweep/core/top_k_job.hpp>
#include <upsweep/core/top_k_sample.hpp>
#include <upsweep/host/sort.hpp>
#include <vector>

namespace upsweep::detail {

// One thread's way through some rows, with memory that serves them all.
template <class Job>
class host_selection {
 public:
  // Rows from this length are worth several threads.
  static constexpr std::int64_t part_items = 1 << 16;

  explicit host_selection(const Job& job) : job_(job) {}

  void write_row(const row_span& row, int threads) {
    const std::int64_t wanted = smaller(job_.k, row.length);
    for (std::int64_t rank = wanted; rank < job_.k; ++rank) job_.write_missing(host_access{}, row, rank);
    if (wanted == 0) return;
    for (std::size_t rank = draw_sample(row, wanted);; rank *= 4) {
      gather(row, threshold_at(rank), parts_of(row.length, threads));
      if (static_cast<std::int64_t>(kept_.size()) >= wanted) break;
    }
    const int parts = parts_of(static_cast<std::int64_t>(kept_.size()), threads);
    const record* const sorted = sort(wanted, parts);
    for_each_part(wanted, parts, [&](int /*part*/, std::int64_t begin, std::int64_t end) {
      for (std::int64_t rank = begin; rank < end; ++rank)
        job_.write(host_access{}, row, rank, sorted[rank].key, sorted[rank].index);
    });
  }

 private:
  using bits_type = typename Job::bits_type;

  struct record {
    bits_type key;
    std::int64_t index;

    UPSWEEP_INLINE bool operator<(const record& other) const {
      return key < other.key || (key == other.key && index < other.index);
    }
  };

  static int parts_of(std::int64_t items, int threads) {
    return static_cast<int>(clamp<std::int64_t>(items / part_items, 1, threads));
  }

  record at(const row_span& row, std::int64_t i) const {
    return {job_.order.bits_of(host_access{}.read(job_.keys, row.start + i)), i};
  }

  // Returns the threshold's rank. A miss costs little here, so the margin is small.
  std::size_t draw_sample(const row_span& row, std::int64_t wanted) {
    samples_.clear();
    if (row.length < 8 * wanted || row.length < 128) return 1;
    const int shift = larger(bit_width(row.length) - 31, 0);
    const auto size = static_cast<word>(row.length >> shift);
    const int most = power_of_two_down(static_cast<int>(4 * sqrtf(static_cast<float>(size))));
    const sample_plan sample = sample_plan::of(size, static_cast<word>(wanted >> shift) + 1, {32, most, 1});
    for (int j = 0; j < sample.count; ++j)
      samples_.push_back(sample.draw(j, [&](word i) { return at(row, std::int64_t{i} << shift); }));
    return sample.rank;
  }

  // The last entry that passes.
  record threshold_at(std::size_t rank) {
    if (rank >= samples_.size()) return {job_.order.mask, largest_size};
    std::nth_element(samples_.begin(), samples_.begin() + (rank - 1), samples_.end());
    return samples_[rank - 1];
  }

  // In the order of their indices.
  void gather(const row_span& row, const record& threshold, int parts) {
    others_.resize(parts - 1);
    for_each_part(row.length, parts, [&](int part, std::int64_t begin, std::int64_t end) {
      // Its own copy, since the others' lie in the same line of the cache.
      std::vector<record>& home = part == 0 ? kept_ : others_[part - 1];
      std::vector<record> kept = std::move(home);
      kept.clear();
      const std::int64_t last_tie = clamp(threshold.index, begin - 1, end - 1);
      keep_up_to(threshold.key, row, begin, last_tie + 1, kept);
      if (threshold.key > job_.order.least_bits())
        keep_up_to(threshold.key - 1, row, last_tie + 1, end, kept);
      home = std::move(kept);
    });
    for (const std::vector<record>& other : others_) kept_.insert(kept_.end(), other.begin(), other.end());
  }

  // Most chunks have nothing to keep, which vector instructions can see.
  void keep_up_to(bits_type limit, const row_span& row, std::int64_t begin, std::int64_t end,
                  std::vector<record>& kept) const {
    constexpr int chunk = 32;
    const auto order = job_.order;
    const bits_type rough_limit = order.rough_limit(limit);
    const auto keys = job_.keys;
    for (std::int64_t first = begin; first < end; first += chunk) {
      const int count = static_cast<int>(smaller<std::int64_t>(end - first, chunk));
      std::uint8_t marks[chunk] = {};
      const auto mark = [&](int j) {
        marks[j] = order.rough_bits(host_access{}.read(keys, row.start + first + j)) <= rough_limit;
      };
      if (count == chunk) {
        for (int j = 0; j < chunk; ++j) mark(j);
      } else {
        for (int j = 0; j < count; ++j) mark(j);
      }
      int skipped = 0;
      for (std::uint64_t eight : from_bytes<items<std::uint64_t, chunk / 8>>(marks)) {
        for (; eight != 0; eight &= eight - 1)
          kept.push_back(at(row, first + skipped + lowest_one(eight) / 8));
        skipped += 8;
      }
    }
  }

  const record* sort(std::int64_t wanted, int parts) {
    const auto count = static_cast<std::int64_t>(kept_.size());
    if (wanted < 128) {
      std::partial_sort(kept_.begin(), kept_.begin() + wanted, kept_.end());
      return kept_.data();
    }
    spare_.resize(count);
    counts_.resize(std::size_t{digit_values} * parts);
    return radix_sort_records(kept_.data(), spare_.data(), count,
                              key_order<bits_type>::of(ascending.bits(0, job_.order.width)), parts,
                              reinterpret_cast<std::int64_t (*)[digit_values]>(counts_.data()));
  }

  const Job& job_;
  std::vector<record> samples_;
  std::vector<record> kept_;
  std::vector<std::vector<record>> others_;  // what the other parts kept
  std::vector<record> spare_;
  std::vector<std::int64_t> counts_;
};

// A row that is more than a thread's share of `items` gets all the threads, and the others get one each.
template <class Job, class SpanOf>
void top_k_on_host(const char* verb, const Job& job, std::int64_t rows, std::int64_t items,
                   const SpanOf& span_of) {
  constexpr std::int64_t part_items = host_selection<Job>::part_items;
  const std::int64_t work = items + rows * job.k;
  const int threads = work < part_items ? 1 : host_threads();
  const std::int64_t long_row = larger(2 * part_items, items / threads / 2);
  const auto tasks = static_cast<int>(smaller(rows, clamp<std::int64_t>(work / part_items, 1, 16 * threads)));
  const auto write_all = [&] {
    for_each_part(rows, tasks, [&](int /*task*/, std::int64_t begin, std::int64_t end) {
      host_selection<Job> selection(job);
      for (std::int64_t r = begin; r < end; ++r)
        if (const row_span row = span_of(r); row.length < long_row) selection.write_row(row, 1);
    });
    host_selection<Job> selection(job);
    for (std::int64_t r = 0; r < rows && items >= long_row; ++r)
      if (const row_span row = span_of(r); row.length >= long_row) selection.write_row(row, threads);
  };
  try_or<std::bad_alloc>(write_all, [&] {
    fail(error_kind::no_memory, verb, "no memory to select %lld items", printable(job.k));
  });
}

template <class Job>
void run_top_k(host_t /*who*/, const char* verb, const Job& job, const rows_shape& shape) {
  top_k_on_host(verb, job, shape.outer, shape.items,
                [&](std::int64_t r) { return row_span{r, r * (shape.length + job.row_gap), shape.length}; });
}

template <class Job>
void run_top_k(host_t who, const char* verb, const Job& job, const counted_shape& shape) {
  run_top_k(who, verb, job, check_shape<host_t>(verb, rows{1, shape.n.get()}));
}

template <class Job, class Lengths>
void run_top_k(host_t /*who*/, const char* verb, const Job& job, const padded_shape<Lengths>& shape) {
  const auto span_of = [&](std::int64_t r) {
    const auto given = host_access{}.read(shape.lengths, r);
    const std::uint64_t length = given > 0 ? smaller<std::uint64_t>(given, shape.length) : 0;
    return row_span{r, r * (shape.length + job.row_gap), static_cast<std::int64_t>(length)};
  };
  std::int64_t items = 0;
  for (std::int64_t r = 0; r < shape.outer; ++r) items += span_of(r).length;
  top_k_on_host(verb, job, shape.outer, items, span_of);
}

template <class Job, class Offsets>
void run_top_k(host_t /*who*/, const char* verb, const Job& job, const ragged_shape<Offsets>& shape) {
  check_offsets_on_host(verb, shape);
  top_k_on_host(verb, job, shape.table.segments, shape.items, [&](std::int64_t s) {
    const std::int64_t start = shape.table.start(host_access{}, s);
    return row_span{s, start, shape.table.start(host_access{}, s + 1) - start};
  });
}

}  // namespace upsweep::detail
