// The radix sort against std::stable_sort.
#include <limits>

#include "suite.hpp"

namespace {

constexpr up::sort_order both_ways[] = {up::ascending, up::descending};

TEST(sort, orders_unsigned_keys) {
  for (const std::int64_t n : telling_sizes()) usual().check_sort(random_items<std::uint32_t>(n, n));
  usual().check_sort(random_items<std::uint32_t>(many_items(), 1), up::descending);
}

TEST(sort, orders_signed_keys_both_ways) {
  for (const up::sort_order order : both_ways)
    usual().check_sort(random_items<std::int32_t>(20'011, 2), order);
}

TEST(sort, keeps_the_input_order_of_ties) {
  seeded_random random(3);
  for (const std::int64_t n : telling_sizes()) {
    const auto choices = random_items<std::int32_t>(1 + random.size_below(8), n);
    const auto keys = tabulate(n, [&](std::int64_t) { return choices[random.next() % choices.size()]; });
    usual().check_sort_pairs(keys, both_ways[n % 2]);
  }
}

// Some warps of a tile then have a single digit, and others several.
TEST(sort, keeps_the_order_within_long_runs_of_one_key) {
  seeded_random random(7);
  words keys;
  while (static_cast<std::int64_t>(keys.size()) < many_items())
    keys.insert(keys.end(), 1 + random.size_below(12),
                static_cast<std::uint32_t>(random.next()) & 0x03000103);
  usual().check_sort_pairs(keys);
}

TEST(sort, tells_the_extreme_keys_from_padding) {
  for (const std::uint32_t key : {0U, ~0U})
    for (const up::sort_order order : both_ways) usual().check_sort_pairs(words(7001, key), order);
}

TEST(sort, ties_the_zeros_and_puts_nans_above_infinity) {
  using limits = std::numeric_limits<float>;
  const float specials[] = {0.0F, limits::quiet_NaN(), limits::infinity(), limits::denorm_min(),
                            std::nanf("7")};
  seeded_random random(4);
  auto keys = random_items<float>(20'011, 5);
  for (float& key : keys)
    if (random.below(3) == 0) key = std::copysign(specials[random.below(std::size(specials))], key);
  for (const up::sort_order order : both_ways) usual().check_sort_pairs(keys, order);
}

TEST(sort, takes_any_range_of_bits_as_unsigned) {
  const auto keys = random_items<std::int32_t>(9001, 6);
  for (const auto& [begin, end] : {std::pair{0, 0}, {32, 32}, {0, 1}, {31, 32}, {4, 12}, {3, 20}, {0, 32}}) {
    SCOPED_TRACE("bits " + std::to_string(begin) + " to " + std::to_string(end));
    usual().check_sort_pairs(keys, both_ways[begin % 2].bits(begin, end));
  }
}

}  // namespace
