// search_sorted counts the keys that sort before each query.
#include "../support/sort_checks.hpp"

namespace {

// Only the first `n` of each row count.
template <class Key, class Query, class Shape>
void check(executor& who, std::int64_t count, std::int64_t stride, std::int64_t n, const Shape& shape) {
  constexpr std::int64_t each = 70;
  const auto few = random_keys<Key>(40, stride);
  seeded_random random(n);
  const auto unsorted = tabulate(count * stride, [&](auto /*i*/) { return few[random.below(40)]; });
  const auto keys =
      in_order(unsorted, stable_order(unsorted, tabulate(count + 1, [&](auto r) { return r * stride; }), {}));
  auto queries = random_keys<Query>(count * each, n);
  for (std::size_t i = 0; i < queries.size(); i += 2) queries[i] = static_cast<Query>(few[i % 40]);
  for (const up::side side : {up::side::left, up::side::right}) {
    auto found = make_output<int>(who, queries.size());
    up::search_sorted(who, make_array(who, keys), make_array(who, queries), found, shape, each, side);
    EXPECT_TRUE(same_bits(read(found), tabulate(queries.size(),
                                                [&](std::int64_t i) {
                                                  int before = 0;
                                                  for (std::int64_t j = 0; j < n; ++j) {
                                                    const auto key =
                                                        static_cast<Query>(keys[i / each * stride + j]);
                                                    before += side == up::side::left
                                                                  ? sorts_before(key, queries[i], {})
                                                                  : !sorts_before(queries[i], key, {});
                                                  }
                                                  return before;
                                                })))
        << count << " rows of " << n;
  }
}

TEST(search_sorted, finds_both_sides_of_ties_in_the_order_of_the_sort) {
  executor who;
  for (const std::int64_t n : {0, 1, 2, 3, 64, 777}) {
    check<float, float>(who, 1, n, n, n);
    check<float, double>(who, 3, n, n, up::rows{3, n});
    check<std::int16_t, std::int64_t>(who, 130, n, n, up::rows{130, n});
    check<std::uint64_t, std::uint64_t>(who, 1, 100, std::min<std::int64_t>(n, 100),
                                        up::on_device(make_array(who, std::vector{n}), 100));
  }
}

TEST(search_sorted, takes_the_left_by_default_and_writes_nothing_for_bad_input) {
  executor who;
  const auto keys = make_array(who, std::vector<std::int64_t>(300, 5));
  const auto queries = make_array(who, std::vector{5, 6});
  auto found = make_output<int>(who, 2);
  auto narrow = make_output<std::uint8_t>(who, 2);
  EXPECT_EQ(complaint_of([&] { up::search_sorted(who, keys, queries, found, 300, -1); }),
            "search_sorted: queries_per_row is -1, but cannot be negative");
  EXPECT_EQ(complaint_of([&] { up::search_sorted(who, keys, queries, found, 301, 2); }),
            "search_sorted: sorted holds 300 items, but the shape needs 301");
  EXPECT_EQ(complaint_of([&] { up::search_sorted(who, keys, queries, narrow, 256, 2); }),
            "search_sorted: indices has a type that holds at most 255, but the shape needs 256");
  EXPECT_EQ(read(found), std::vector<int>(2, unwritten<int>()));
  up::search_sorted(who, keys, queries, found, 300, 2);
  EXPECT_EQ(read(found), (std::vector{0, 300}));
}

}  // namespace
