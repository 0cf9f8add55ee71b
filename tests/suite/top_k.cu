// top_k is the start of the stable sort, on every route and whatever its sample saw.
#include "../support/sort_checks.hpp"
#if UPSWEEP_HAS_DEVICE
#include "../support/graphs.hpp"
#endif

namespace {

template <class Body>
void on_each_route(const Body& body) {
#if UPSWEEP_HAS_DEVICE
  using up::detail::top_k_route;
  using up::detail::tuned_context;
  const auto on = [&](const char* name, auto who) {
    SCOPED_TRACE(name);
    body(who);
  };
  on("direct", tuned_context<tiny_tiles_by<top_k_route::direct>>{});
  on("listed", tuned_context<tiny_tiles_by<top_k_route::listed>>{});
  on("sorted", tuned_context<tiny_tiles_by<top_k_route::sorted>>{});
#else
  body(up::host);
#endif
}

struct row {
  std::int64_t start;
  std::int64_t length;
};

std::vector<row> equal_rows(std::int64_t count, std::int64_t length) {
  return tabulate(count, [=](std::int64_t r) { return row{r * length, length}; });
}

template <class Key>
Key worst_key(up::sort_order order) {
  if constexpr (std::is_integral_v<Key>) {
    return order.is_descending ? std::numeric_limits<Key>::lowest() : std::numeric_limits<Key>::max();
  } else {
    return static_cast<Key>(order.is_descending ? -INFINITY : INFINITY);
  }
}

// `shape` says to the library what `rows` says to the plain loop. The keys start at an odd address.
template <class Who, class Key, class Shape>
void check(Who& who, const std::vector<Key>& keys, const std::vector<row>& rows, const Shape& shape,
           std::int64_t k, up::sort_order order = up::descending) {
  std::vector<Key> expected_keys;
  std::vector<int> expected_indices;
  for (const row& one : rows) {
    const std::vector<Key> own(keys.begin() + one.start, keys.begin() + one.start + one.length);
    const auto sources = stable_order(own, order);
    for (std::int64_t j = 0; j < k; ++j) {
      expected_keys.push_back(j < one.length ? own[sources[j]] : worst_key<Key>(order));
      expected_indices.push_back(j < one.length ? static_cast<int>(sources[j]) : -1);
    }
  }
  const auto in =
      make_array(who, tabulate(keys.size() + 1, [&](auto i) { return i == 0 ? Key{} : keys[i - 1]; }));
  auto best = make_output<Key>(who, expected_keys.size());
  auto indices = make_output<int>(who, expected_keys.size());
  up::top_k(who, in.data() + 1, best, indices, shape, k, order);
  SCOPED_TRACE(std::to_string(k) + " of " + std::to_string(rows.size()) + " rows in " +
               std::to_string(keys.size()));
  EXPECT_TRUE(same_bits(read(indices), expected_indices));
  EXPECT_TRUE(same_bits(read(best), expected_keys));
}

template <class Who, class Key>
void check_rows(Who& who, const std::vector<Key>& keys, std::int64_t count, std::int64_t k,
                up::sort_order order = up::descending) {
  const std::int64_t length = static_cast<std::int64_t>(keys.size()) / count;
  check(who, keys, equal_rows(count, length), up::rows{count, length}, k, order);
}

constexpr int kinds_of_keys = 8;

std::vector<float> keys_of_kind(int kind, std::int64_t n, std::uint64_t seed) {
  seeded_random random(seed);
  const auto any = random_keys<float>(n, seed);
  const auto fraction = [&] { return static_cast<float>(random.below(1 << 20)) * 0x1p-20F; };
  return tabulate(n, [&](std::int64_t i) -> float {
    if (kind == 0) return any[i];
    if (kind == 1) return fraction() + fraction() - 1;
    if (kind == 2) return random.below(200) == 0 ? fraction() : i % 3 == 0 ? -0.0F : 0.0F;
    if (kind == 3) return random.below(100) == 0 ? fraction() - 0.5F : -INFINITY;
    if (kind == 4) return static_cast<float>(i);
    if (kind == 5) return static_cast<float>(random.below(5));
    if (kind == 6) return static_cast<float>(i % 64) - fraction();
    return random.below(500) == 0 ? any[i] : 1 + fraction() / 1024;  // crowded, between outliers
  });
}

constexpr int rounds = 48;
constexpr int length_bits = on_simulator ? 14 : 19;

up::sort_order random_order(seeded_random& random) { return {random.below(2) == 0}; }

TEST(top_k, is_the_start_of_the_stable_sort) {
  seeded_random random(1);
  const auto some_rounds = [&](auto& who) {
    for (int round = 0; round < rounds; ++round) {
      const std::int64_t length =
          1 +
          (round % 3 == 0 ? random.size_below(9) : random.below(2 << random.below(6) << (length_bits - 6)));
      const std::int64_t count = 1 + random.below(length < 200 ? 40 : 3);
      const std::int64_t k = std::min(length, 1 + random.size_below(round % 4 < 2 ? 5 : length_bits - 2));
      check_rows(who, keys_of_kind(random.below(kinds_of_keys), count * length, round), count, k,
                 random_order(random));
    }
  };
  on_each_route(some_rounds);
  executor who;
  some_rounds(who);
}

TEST(top_k, takes_ties_plateaus_and_trends_in_long_rows) {
  on_each_route([](auto& who) {
    for (int kind = 0; kind < kinds_of_keys; ++kind)
      check_rows(who, keys_of_kind(kind, on_simulator ? 3500 : 300001, kind), 1, kind % 2 == 0 ? 40 : 400);
  });
  executor who;
  for (int kind = 0; kind < kinds_of_keys; kind += on_simulator ? 7 : 1)
    for (const std::int64_t count : {1, on_gpu ? 70 : 2})
      check_rows(who, keys_of_kind(kind, count * (on_simulator ? 9001 : 50257), kind), count, 2048);
}

template <class Key>
void check_key_type(up::sort_order order) {
  const auto keys = random_keys<Key>(on_simulator ? 3001 : 400001, sizeof(Key));
  on_each_route([&](auto& who) { check_rows(who, keys, 1, 70, order); });
  tiny_executor who;
  check_rows(who, keys, 1, 1, order);
  check_rows(who, std::vector<Key>(keys.begin(), keys.begin() + 900), 10, 7, order);
}

TEST(top_k, takes_keys_of_every_width) {
  check_key_type<std::int8_t>(up::descending);
  check_key_type<up::bfloat16>(up::descending);
  check_key_type<up::bfloat16>(up::ascending);
  check_key_type<double>(up::descending);
  check_key_type<std::int64_t>(up::ascending);
  check_key_type<std::int64_t>(up::descending.bits(27, 36));
  check_key_type<std::int8_t>(up::ascending.bits(3, 3));
}

TEST(top_k, takes_a_row_in_pieces_where_its_indices_need_them) {
  tiny_executor who;
  const std::int64_t length = on_simulator ? 2 * 8192 + 5 : 3 * 131072 + 5;
  for (const std::int64_t k : {1, 30}) check_rows(who, keys_of_kind(k == 1 ? 4 : 5, length, k), 1, k);
  check_rows(who, keys_of_kind(4, length, 1), 1, 30);
}

// Every item that the sample will see is made the best, or the worst.
template <class Who>
void check_misleading_samples(Who& who, std::int64_t length, std::int64_t k,
                              const std::vector<up::detail::sample_plan>& samples) {
  for (const float lure : {1e9F, -1e9F})
    for (const int kind : {1, 2}) {
      auto keys = keys_of_kind(kind, length, k);
      for (const up::detail::sample_plan& sample : samples)
        for (int j = 0; j < sample.count; ++j)
          sample.draw(j, [&](auto i) { return keys[i] = lure * static_cast<float>(1 + j * 37 % 101); });
      check_rows(who, keys, 1, k);
    }
}

#if UPSWEEP_HAS_DEVICE
template <class Who>
void check_misleading_samples(Who& who, up::detail::word length, up::detail::word k) {
  using up::detail::sample_plan;
  const up::detail::top_k_policy policy = Who::tuning::top_k(up::detail::chip_of(who));
  const up::detail::top_k_planner planner{policy, up::detail::card_of(who), k, 4, 32, 8};
  check_misleading_samples(who, length, k,
                           {planner.bands_for(length, 4, {1}).expected.sample,
                            sample_plan::of(length, k, planner.list_sampling(), policy.sample_spacing)});
}

TEST(top_k, is_right_when_too_few_or_too_many_pass_the_threshold) {
  on_each_route([](auto& who) {
    check_misleading_samples(who, 2000, 30);
    check_misleading_samples(who, 4100, 200);
  });
  executor who;
  if (on_gpu)
    for (const up::detail::word length : {100003, 1000003, 20000003})
      check_misleading_samples(who, length, 2000);
}
#else
TEST(top_k, is_right_when_too_few_or_too_many_pass_the_threshold) {
  check_misleading_samples(up::host, 1 << 18, 3000,
                           {up::detail::sample_plan::of(1 << 18, 3001, {32, 2048, 1})});
}
#endif

TEST(top_k, fills_up_padded_rows_that_are_short) {
  seeded_random random(2);
  const auto some_rounds = [&](auto& who) {
    for (int round = 0; round < rounds / 2; ++round) {
      const std::int64_t stride = random.size_below(round % 2 == 0 ? 8 : length_bits);
      const std::int64_t count = 1 + random.below(5);
      const auto lengths = tabulate(count, [&](auto /*r*/) {
        return static_cast<int>(random.below(2) == 0 ? random.size_below(length_bits) - 3 : stride);
      });
      const auto rows = tabulate(count, [&](std::int64_t r) {
        return row{r * stride, std::clamp<std::int64_t>(lengths[r], 0, stride)};
      });
      check(who, keys_of_kind(round % kinds_of_keys, count * stride, round), rows,
            up::padded_rows(make_array(who, lengths), count, stride), random.size_below(10),
            random_order(random));
    }
  };
  on_each_route(some_rounds);
  executor who;
  some_rounds(who);
}

TEST(top_k, takes_segments_of_any_mix) {
  seeded_random random(3);
  const auto some_rounds = [&](auto& who) {
    for (int round = 0; round < rounds / 4; ++round) {
      std::vector<std::int64_t> offsets{0};
      std::vector<row> rows;
      for (std::int64_t s = random.below(12); s >= 0; --s) {
        rows.push_back({offsets.back(), random.size_below(s % 2 == 0 ? 6 : length_bits - 1)});
        offsets.push_back(offsets.back() + rows.back().length);
      }
      check(who, keys_of_kind(random.below(kinds_of_keys), offsets.back(), round), rows,
            up::by_offsets(make_array(who, offsets), rows.size(), offsets.back()), 1 + random.size_below(9),
            random_order(random));
    }
  };
  on_each_route(some_rounds);
  executor who;
  some_rounds(who);
}

TEST(top_k, takes_a_length_that_is_on_the_device) {
  const auto keys = keys_of_kind(1, 3100, 1);
  on_each_route([&](auto& who) {
    for (const std::int16_t n : {-1, 7, 2999, 9999})
      check(who, keys, {{0, std::clamp<std::int64_t>(n, 0, 3100)}},
            up::on_device(make_array(who, std::vector{n}), 3100), 20);
  });
}

#if UPSWEEP_HAS_DEVICE
template <class Who>
void check_replays(std::int64_t length) {
  constexpr std::int64_t k = 20;
  const own_stream stream;
  Who gpu(stream.get());
  auto keys = make_output<float>(gpu, length);
  const auto offsets = make_array(gpu, std::vector<std::int64_t>{0, 0, length});
  auto indices = make_output<std::int64_t>(gpu, 3 * k);
  const graph selections(stream, [&] {
    up::top_k(gpu, keys, up::discard, indices, length, k);
    up::top_k(gpu, keys, up::discard, indices.data() + k, up::by_offsets(offsets, 2, length), k);
  });
  for (const int kind : {1, 2, 4}) {
    const auto items = keys_of_kind(kind, length, kind);
    overwrite(gpu, keys, items);
    selections.replay();
    const auto order = stable_order(items, up::descending);
    EXPECT_EQ(read(indices), tabulate(3 * k, [&](std::int64_t j) -> std::int64_t {
                return j / k == 1 ? -1 : order[j % k];
              }));
  }
}

TEST(top_k, replays_in_a_graph_on_new_keys) {
  using up::detail::top_k_route;
  check_replays<up::detail::tuned_context<tiny_tiles_by<top_k_route::direct>>>(2500);
  check_replays<up::detail::tuned_context<tiny_tiles_by<top_k_route::sorted>>>(2500);
  if (on_gpu)
    for (const std::int64_t length : {200, 131071, 9000001}) check_replays<executor>(length);
}
#endif

// Row r has 100 r items of 1,000. Any other would be the best.
struct only_within_lengths {
  int* strays;

  UPSWEEP_HOST_DEVICE int operator()(std::int64_t i) const {
    if (i % 1000 < i / 1000 * 100) return static_cast<int>(i % 1000);
    *strays = 1;
    return 9999;
  }
};

struct hundreds {
  UPSWEEP_HOST_DEVICE std::uint16_t operator()(std::int64_t r) const {
    return static_cast<std::uint16_t>(100 * r);
  }
};

TEST(top_k, reads_no_item_past_a_length_and_takes_any_view) {
  on_each_route([](auto& who) {
    auto strays = make_array(who, std::vector<int>{0});
    auto best = make_output<std::int64_t>(who, 8);
    up::top_k(who, up::generate(only_within_lengths{strays.data()}), best, up::discard,
              up::padded_rows(up::generate(hundreds{}), 4, 1000), 2);
    constexpr std::int64_t worst = std::numeric_limits<int>::lowest();
    EXPECT_EQ(read(best), (std::vector<std::int64_t>{worst, worst, 99, 98, 199, 198, 299, 298}));
    EXPECT_EQ(read(strays)[0], 0);
  });
}

TEST(top_k, descends_by_default_and_writes_nothing_for_bad_input) {
  tiny_executor who;
  const auto keys = make_array(who, std::vector<float>{1, 5, 3, 5});
  auto best = make_output<float>(who, 6);
  auto indices = make_output<int>(who, 6);
  const auto offsets = make_array(who, std::vector<std::int64_t>{0, 5, 4});
  EXPECT_EQ(complaint_of([&] { up::top_k(who, keys, best, indices, 4, 5); }),
            "top_k: k is 5, but a row has 4 items");
  EXPECT_EQ(complaint_of([&] { up::top_k(who, keys, best, indices, up::by_offsets(offsets, 2, 4), -1); }),
            "top_k: k is -1, but cannot be negative");
  EXPECT_EQ(complaint_of([&] { up::top_k(who, keys, best, indices, up::padded_rows(offsets, 4, 1), 1); }),
            "top_k: lengths holds 3 items, but the shape needs 4");
  EXPECT_EQ(complaint_of([&] {
              up::top_k(who, keys, best, indices, up::by_offsets(offsets, 2, 4), 3);
              finish(who);
            }).substr(0, 15),
            "top_k: offsets[");
  EXPECT_EQ(read(indices), std::vector<int>(6, unwritten<int>()));
  up::top_k(who, keys, best, indices, 4, 3);
  EXPECT_EQ(read(indices), (std::vector<int>{1, 3, 2, unwritten<int>(), unwritten<int>(), unwritten<int>()}));
}

}  // namespace
