// Scans, reductions and compaction against the plain loops.
#include <limits>

#include "suite.hpp"

namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

TEST(scan, float_sums_have_the_bits_of_the_reference) {
  for (const std::int64_t n : telling_sizes()) {
    usual().check_scans(random_items<float>(n, n), up::plus{}, up::plus{}, 0.0F, false);
    usual().check_scans(random_items<float>(n, n + 1), up::plus{}, up::plus{}, 0.3F, true);
  }
}

// Up to 64 items go word by word.
TEST(scan, float_sums_take_a_tail_of_any_length) {
  for (const std::int64_t whole : {0, 3 * 32 * settings.options.lanes}) {
    for (std::int64_t n = whole + 1; n <= whole + 64; ++n) {
      usual().check_scans(random_items<float>(n, n), up::plus{}, up::plus{}, 0.0F, false);
      usual().check_select(random_items<float>(n, n), random_flags(n, 2, n));
    }
  }
}

TEST(scan, keeps_the_order_across_many_tiles) {
  usual().check_scans(random_items<float>(many_items(), 1), up::plus{}, up::plus{}, 0.7F, true);
}

TEST(scan, keeps_the_operands_of_a_users_operator_in_order) {
  for (const std::int64_t n : {std::int64_t{1}, std::int64_t{1000}, many_items()})
    usual().check_scans(random_packed_steps(n, n), compose_in_wgsl, compose_on_host, 0x30005U, true);
}

TEST(scan, passes_on_totals_that_look_like_an_empty_tile_state) {
  for (const std::uint32_t total : {0U, 0x7fd3a6c5U}) {
    const words items(many_items(), total);
    usual().check_scans(items, up::maximum{}, up::maximum{}, 0U, false);
    usual().check_segments(items, words(items.size(), 0), up::maximum{}, up::maximum{}, 0U, false);
  }
}

// Mesa's compiler would fold this operator's constants from one call into the next, and so round only once.
TEST(scan, keeps_the_order_where_the_compiler_would_regroup_floats) {
  const up::webgpu::wgsl op{"fn op(earlier: T, later: T) -> T { return earlier * 1.1; }"};
  const auto on_host = [](float earlier, float /*later*/) { return earlier * 1.1F; };
  usual().check_scans(random_items<float>(20'011, 2), op, on_host, 0.7F, true);
}

TEST(reduce, float_sums_have_the_bits_of_the_last_running_sum) {
  for (const std::int64_t n : telling_sizes())
    usual().check_reduce(random_items<float>(n, n), up::plus{}, up::plus{}, 0.0F, false);
  for (const std::int64_t n : {std::int64_t{0}, many_items()})
    usual().check_reduce(random_items<float>(n, 2), up::plus{}, up::plus{}, -2.5F, true);
}

TEST(segmented_scan, float_sums_have_the_bits_of_the_reference) {
  seeded_random random(3);
  for (const std::int64_t n : telling_sizes()) {
    const words heads = random_flags(n, 1 + random.size_below(12), n);
    usual().check_segments(random_items<float>(n, n), heads, up::plus{}, up::plus{}, 0.0F, false);
    usual().check_segments(random_items<float>(n, n), heads, up::plus{}, up::plus{}, 1.1F, true);
  }
}

TEST(segmented_scan, takes_segments_of_many_tiles) {
  const std::int64_t n = many_items();
  for (const words& heads : {random_flags(n, n / 5, 4), words(n, 0)})
    usual().check_segments(random_items<float>(n, 5), heads, up::plus{}, up::plus{}, 0.0F, false);
}

TEST(select_flagged, keeps_the_flagged_items_in_order) {
  seeded_random random(6);
  for (const std::int64_t n : telling_sizes())
    usual().check_select(random_items<float>(n, n), random_flags(n, 1 + random.below(4), n));
}

TEST(select_flagged, keeps_none_a_few_or_all) {
  const std::int64_t n = many_items();
  for (const words& flags : {words(n, 0), random_flags(n, 1000, 7), words(n, 2)})
    usual().check_select(random_items<std::int32_t>(n, 8), flags);
}

// Noise on a slope, so that the extreme keeps changing, and crosses the sign bit.
template <class T>
std::vector<T> slope(std::int64_t n, int direction) {
  seeded_random random(9);
  const std::int64_t middle = std::is_unsigned_v<T> ? std::int64_t{1} << 31 : 0;
  const std::int64_t first = middle - direction * (n / 2);
  return tabulate(n,
                  [&](std::int64_t i) { return static_cast<T>(first + direction * i + random.below(99)); });
}

template <class T>
struct operators : testing::Test {
  static constexpr std::int64_t n = 20'011;
};
using item_types = testing::Types<std::uint32_t, std::int32_t, float>;
TYPED_TEST_SUITE(operators, item_types, );

TYPED_TEST(operators, sum_and_wrap) {
  usual().check_scans(random_items<TypeParam>(this->n, 10), up::plus{}, up::plus{}, TypeParam{0}, false);
}

TYPED_TEST(operators, minimum_starts_from_the_highest_value) {
  using limits = std::numeric_limits<TypeParam>;
  const TypeParam highest = limits::has_infinity ? limits::infinity() : limits::max();
  usual().check_scans(slope<TypeParam>(this->n, -1), up::minimum{}, up::minimum{}, highest, false);
}

TYPED_TEST(operators, maximum_starts_from_the_lowest_value) {
  using limits = std::numeric_limits<TypeParam>;
  const TypeParam lowest = limits::has_infinity ? -limits::infinity() : limits::min();
  usual().check_scans(slope<TypeParam>(this->n, 1), up::maximum{}, up::maximum{}, lowest, false);
}

TEST(other_operators, a_nan_wins_and_minus_zero_is_below_plus_zero) {
  station& at = usual();
  const auto falling = at.device.upload<float>({1.0F, 0.0F, -0.0F, 0.0F, -infinity, not_a_number, -1.0F});
  const auto rising = at.device.upload<float>({-1.0F, -0.0F, 0.0F, -0.0F, infinity, -not_a_number, 1.0F});
  const auto least = at.output<float>(7);
  const auto most = at.output<float>(7);
  at.submit([&] {
    up::inclusive_scan(at.gpu, falling, least, 7, up::minimum{});
    up::inclusive_scan(at.gpu, rising, most, 7, up::maximum{});
  });
  at.expect_output("minimum", least, {1.0F, 0.0F, -0.0F, -0.0F, -infinity, not_a_number, not_a_number});
  at.expect_output("maximum", most, {-1.0F, -0.0F, 0.0F, 0.0F, infinity, -not_a_number, -not_a_number});
}

// Short segments, so that every kind of float meets every other, and a NaN does not end the contest.
TEST(other_operators, float_extremes_keep_the_bits_of_the_winner) {
  const words magnitudes{0, 1, 0x3f800000, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff};
  seeded_random random(14);
  const auto items = tabulate(20'011, [&](std::int64_t) {
    const auto bits = static_cast<std::uint32_t>(random.below(2) << 31) | magnitudes[random.below(8)];
    return up::detail::from_bytes<float>(bits);
  });
  const words heads = random_flags(20'011, 3, 15);
  usual().check_segments(items, heads, up::minimum{}, up::minimum{}, infinity, false);
  usual().check_segments(items, heads, up::maximum{}, up::maximum{}, -0.0F, true);
}

TEST(other_operators, products_and_bit_operators_reduce) {
  const words items{0xf1, 0x33, 0x1d, 0x95, 0x71};
  usual().check_reduce(items, up::times{}, up::times{}, 1U, false);
  usual().check_reduce(items, up::bit_and{}, std::bit_and<>{}, ~0U, false);
  usual().check_reduce(items, up::bit_or{}, std::bit_or<>{}, 0U, false);
  usual().check_reduce(items, up::bit_xor{}, std::bit_xor<>{}, 0U, false);
}

TEST(other_operators, a_users_operator_needs_no_identity) {
  station& at = usual();
  const words items = random_packed_steps(20'011, 11);
  const auto in = at.device.upload(items);
  const auto out = at.output<std::uint32_t>(items.size());
  at.submit([&] { up::inclusive_scan(at.gpu, in, out, items.size(), compose_in_wgsl); });
  at.expect_output("inclusive_scan", out, reference::inclusive_scan(items, compose_on_host));
}

TEST(other_operators, a_users_helpers_may_have_the_names_of_wgsls_functions_and_of_the_librarys) {
  const up::webgpu::wgsl op{R"(/* fn min( /* { */ */
    struct Part { max: T, x: T }  // const select {
    const x = 255u;
    var<private> job: Part;
    fn max(a: T, b: T) -> T {
      const min = 0u;
      job = Part(b & x, vec2(a, b).x & x);
      return select(a, b, job.max > job.x + min);
    }
    fn op(a: T, b: T) -> T { return min(max(a, b), 0xffffffffu); })"};
  const auto by_low_byte = [](std::uint32_t a, std::uint32_t b) { return (b & 255) > (a & 255) ? b : a; };
  usual().check_scans(random_items<std::uint32_t>(512, 9), op, by_low_byte, 0U, true);
}

TEST(other_operators, a_users_operator_serves_segments_and_reductions) {
  const words items = random_packed_steps(50'021, 12);
  usual().check_segments(items, random_flags(50'021, 3000, 13), compose_in_wgsl, compose_on_host, 0x70002U,
                         true);
  usual().check_reduce(items, compose_in_wgsl, compose_on_host, 0x70002U, true);
}

}  // namespace
