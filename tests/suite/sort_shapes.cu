// Sorts of rows and ragged segments.
#include "../support/sort_checks.hpp"

namespace {

// Ties in most rows.
std::vector<float> coarse_keys(std::int64_t n, std::uint64_t seed) {
  auto keys = random_keys<float>(n, seed);
  for (std::int64_t i = 0; i < n; i += 3) keys[i] = static_cast<float>(i * i % 7);
  return keys;
}

std::vector<std::int64_t> row_offsets(std::int64_t rows, std::int64_t length) {
  return tabulate(rows + 1, [=](auto r) { return r * length; });
}

TEST(sort_rows, of_any_length_are_sorted_apart) {
  on_each_executor([](auto& who) {
    const std::int64_t size = plenty_of_keys<decltype(who)>();
    for (const std::int64_t length : {std::int64_t{1}, std::int64_t{3}, std::int64_t{200}, size / 3}) {
      const std::int64_t rows = size / length;
      const auto keys = coarse_keys(rows * length, length);
      auto indices = make_output<int>(who, keys.size());
      up::argsort(who, make_array(who, keys), indices, up::rows{rows, length});
      const auto sources = stable_order(keys, row_offsets(rows, length), {});
      EXPECT_TRUE(
          same_bits(read(indices),
                    tabulate(keys.size(), [&](auto i) { return static_cast<int>(sources[i] % length); })))
          << length;
    }
  });
}

TEST(sort_rows, with_large_tables_are_sorted_in_rounds) {
  tiny_executor who;
  const auto keys = coarse_keys(7 * 1100, 1);
  auto in_place = make_array(who, keys);
  auto values = make_array(who, tabulate(keys.size(), [](auto i) { return static_cast<double>(i); }));
  up::sort_pairs(who, in_place, values, in_place, values, up::rows{7, 1100});
  const auto sources = stable_order(keys, row_offsets(7, 1100), {});
  EXPECT_TRUE(same_bits(read(in_place), in_order(keys, sources)));
  EXPECT_TRUE(same_bits(read(values), std::vector<double>(sources.begin(), sources.end())));
}

TEST(sort_segments, of_any_mix_are_sorted_in_place) {
  on_each_executor([](auto& who) {
    seeded_random random(1);
    for (int round = 0; round < 4; ++round) {
      const std::int64_t n = round == 0 ? 2 * plenty_of_keys<decltype(who)>() : random.size_below(12);
      auto offsets = random_offsets(random, round == 0 ? n / 2 : n);
      if (round == 0) offsets.push_back(n);
      const auto keys = coarse_keys(n, round);
      const auto values = random_items<double>(n, round);
      auto keys_in_place = make_array(who, keys);
      auto values_in_place = make_array(who, values);
      up::sort_pairs(who, keys_in_place, values_in_place, keys_in_place, values_in_place,
                     up::by_offsets(make_array(who, offsets), offsets.size() - 1, n), up::descending);
      const auto sources = stable_order(keys, offsets, up::descending);
      EXPECT_TRUE(same_bits(read(keys_in_place), in_order(keys, sources))) << "n = " << n;
      EXPECT_TRUE(same_bits(read(values_in_place), in_order(values, sources))) << "n = " << n;
    }
  });
}

TEST(sort_segments, of_wide_keys_are_sorted_in_batches_bins_and_passes) {
  tiny_executor who;
  seeded_random random(2);
  std::vector<std::int64_t> offsets{0};
  for (const int length : {256, 257, 512, 513, 0, 1024, 3, 1025, 700})
    offsets.push_back(offsets.back() + length);
  for (int s = 0; s < (on_simulator ? 4 : 3000); ++s) offsets.push_back(offsets.back() + random.below(1200));
  auto keys = random_keys<double>(offsets.back(), 1);
  for (std::size_t i = 0; i < keys.size(); i += 5) keys[i] = static_cast<double>(i % 3);
  auto indices = make_output<int>(who, keys.size());
  up::argsort(who, make_array(who, keys), indices,
              up::by_offsets(make_array(who, offsets), offsets.size() - 1, keys.size()));
  const auto sources = stable_order(keys, offsets, {});
  EXPECT_TRUE(same_bits(read(indices), tabulate(keys.size(), [&](std::int64_t i) {
                          return static_cast<int>(sources[i] -
                                                  std::upper_bound(offsets.begin(), offsets.end(), i)[-1]);
                        })));
}

TEST(sort_segments, wrong_offsets_are_reported_and_move_nothing) {
  tiny_executor who;
  const auto keys = coarse_keys(2000, 1);
  auto in_place = make_array(who, keys);
  auto values = make_output<double>(who, 2000);
  const auto offsets = make_array(who, std::vector<std::int64_t>{0, 1900, 100, 2000});
  EXPECT_EQ(complaint_of([&] {
              up::sort_pairs(who, in_place, values, in_place, values, up::by_offsets(offsets, 3, 2000));
              finish(who);
            }),
            "sort_pairs: offsets[2] is wrong: offsets run from 0 to n, and never fall");
  EXPECT_EQ(complaint_of([&] {
              up::sort_pairs(who, in_place, values, in_place, values, up::by_offsets(offsets, 3, 1000, 2));
            }),
            "sort_pairs: inner is 2, but only scans and reduce take more than 1");
  EXPECT_TRUE(same_bits(read(in_place), keys));
}

}  // namespace
