// Sorts on the CPU: a radix sort of records, on all threads for a long segment and one each for short ones.
#pragma once

#include <algorithm>
#include <upsweep/backend/host_threads.hpp>
#include <upsweep/core/sort_job.hpp>
#include <upsweep/host/host.hpp>

namespace upsweep::detail {

template <class Key, class Value>
struct sort_record {
  Key key;
  Value carried;

  static sort_record of(const Key& key, const Value& value) { return {key, value}; }
  const Value& value() const { return carried; }
};

template <class Key>
struct sort_record<Key, no_value> {
  Key key;

  static sort_record of(const Key& key, no_value /*value*/) { return {key}; }
  no_value value() const { return {}; }
};

// Returns whichever of `from` and `to` ends up with the sorted records. `counts` has a row for each part.
template <class Record, class Key>
Record* radix_sort_records(Record* from, Record* to, std::int64_t n, const key_order<Key>& order, int parts,
                           std::int64_t (*counts)[digit_values]) {
  for (int pass = 0; pass < order.passes(); ++pass) {
    const auto digit_of = order.digit(pass);
    for_each_part(n, parts, [=](int part, std::int64_t begin, std::int64_t end) {
      std::fill_n(counts[part], digit_values, 0);
      for (std::int64_t i = begin; i < end; ++i) ++counts[part][digit_of(from[i].key)];
    });
    std::int64_t next = 0;
    bool all_tie = false;
    for (int digit = 0; digit < digit_values; ++digit) {
      const std::int64_t first = next;
      for (int part = 0; part < parts; ++part) next += std::exchange(counts[part][digit], next);
      all_tie = all_tie || next - first == n;
    }
    if (all_tie) continue;
    for_each_part(n, parts, [=](int part, std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) to[counts[part][digit_of(from[i].key)]++] = from[i];
    });
    std::swap(from, to);
  }
  return from;
}

template <class Record, class Key>
void insertion_sort_records(Record* records, std::int64_t n, const key_order<Key>& order) {
  for (std::int64_t i = 1; i < n; ++i) {
    const Record next = records[i];
    std::int64_t j = i;
    for (; j > 0 && order.bits_of(next.key) < order.bits_of(records[j - 1].key); --j)
      records[j] = records[j - 1];
    records[j] = next;
  }
}

// Segment s is [start(s), start(s + 1)).
template <class Job, class Start>
void sort_segments_on_host(const char* verb, const Job& job, std::int64_t segments, const Start& start) {
  using record = sort_record<typename Job::key, typename Job::value>;
  constexpr std::int64_t long_segment = 1 << 16;
  const host_access access;
  const std::int64_t n = start(segments);
  const host_temporary<record> first(verb, n);
  const host_temporary<record> second(verb, n);
  const int threads = n < long_segment ? 1 : host_threads();
  const host_temporary<std::int64_t> shared_counts(verb, std::int64_t{digit_values} * threads);

  const auto sort_one = [&](std::int64_t begin, std::int64_t length, int parts,
                            std::int64_t (*counts)[digit_values]) {
    const auto for_each_item = [&](const auto& work) {
      for_each_part(length, parts, [&](int /*part*/, std::int64_t from, std::int64_t to) {
        for (std::int64_t i = from; i < to; ++i) work(i);
      });
    };
    record* records = first.template as<record>() + begin;
    for_each_item([&](std::int64_t i) {
      records[i] =
          record::of(access.read(job.keys, begin + i), read_value(access, job.values, begin + i, begin));
    });
    if (length <= 48) {
      insertion_sort_records(records, length, job.order);
    } else {
      records =
          radix_sort_records(records, second.template as<record>() + begin, length, job.order, parts, counts);
    }
    for_each_item([&](std::int64_t i) {
      write_converted(access, job.keys_out, begin + i, records[i].key);
      write_converted(access, job.values_out, begin + i, records[i].value());
    });
  };

  const std::int64_t each = divide_up<std::int64_t>(segments, n / long_segment + 1) + 1;
  for_each_task(divide_up(segments, each), [&](std::int64_t task) {
    std::int64_t counts[1][digit_values];
    for (std::int64_t s = task * each; s < smaller(segments, (task + 1) * each); ++s)
      if (start(s + 1) - start(s) < long_segment) sort_one(start(s), start(s + 1) - start(s), 1, counts);
  });
  for (std::int64_t s = 0; s < segments; ++s)
    if (start(s + 1) - start(s) >= long_segment)
      sort_one(start(s), start(s + 1) - start(s), threads, shared_counts.as<std::int64_t[digit_values]>());
}

template <class Key>
struct ordered_bits {
  key_order<Key> order;

  UPSWEEP_INLINE auto operator()(const Key& key) const { return order.bits_of(key); }
};

// An argsort needs no key back. So it sorts their bits, and places of 32 bits where those will do.
template <class Job, class Start>
void sort_on_host(const char* verb, const Job& job, std::int64_t segments, const Start& start) {
  if constexpr (are_places<decltype(job.values)> && is_discard<decltype(job.keys_out)>) {
    if (start(segments) <= 0xffffffff) {
      using bits_type = typename key_order<typename Job::key>::bits_type;
      const auto by_bits = make_sort(transform(job.keys, ordered_bits<typename Job::key>{job.order}),
                                     places_in_segment<std::uint32_t>{}, discard, job.values_out,
                                     key_order<bits_type>::of(ascending.bits(0, job.order.width)));
      return sort_segments_on_host(verb, by_bits, segments, start);
    }
  }
  sort_segments_on_host(verb, job, segments, start);
}

template <class Job>
void run_sort(host_t /*who*/, const char* verb, const Job& job, const counted_shape& shape,
              const sort_overwriting& /*in_place*/) {
  sort_on_host(verb, job, 1, [n = shape.n.get()](std::int64_t s) { return s * n; });
}

template <class Job>
void run_sort(host_t /*who*/, const char* verb, const Job& job, const rows_shape& shape,
              const sort_overwriting& /*in_place*/) {
  if (shape.items > 0) sort_on_host(verb, job, shape.outer, [&](std::int64_t s) { return s * shape.length; });
}

template <class Job, class Offsets>
void run_sort(host_t /*who*/, const char* verb, const Job& job, const ragged_shape<Offsets>& shape,
              const sort_overwriting& /*in_place*/) {
  if (shape.table.segments == 0) return;
  check_offsets_on_host(verb, shape);
  sort_on_host(verb, job, shape.table.segments,
               [&](std::int64_t s) { return shape.table.start(host_access{}, s); });
}

}  // namespace upsweep::detail
