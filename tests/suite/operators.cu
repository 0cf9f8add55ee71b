// The built-in operators, their identities, and the type in which they accumulate.
#include <limits>

#include "../support/flat_checks.hpp"

namespace {

using floats = std::vector<float>;
constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

TEST(operators, a_float_sum_keeps_minus_zero_and_denormals_and_starts_from_plus_zero) {
  EXPECT_TRUE(same_bits(exclusive_of<float>(floats{-0.0F, -0.0F, 0x1p-149F, 0x1p-149F, 1}),
                        {0.0F, -0.0F, -0.0F, 0x1p-149F, 0x1p-148F}));
}

TEST(operators, minus_zero_is_below_plus_zero_and_a_nan_wins) {
  EXPECT_TRUE(same_bits(exclusive_of<float>(floats{1, 0.0F, -0.0F, 0.0F, 0}, up::minimum{}),
                        {infinity, 1, 0.0F, -0.0F, -0.0F}));
  EXPECT_TRUE(same_bits(exclusive_of<float>(floats{-1, -0.0F, 0.0F, -0.0F, 0}, up::maximum{}),
                        {-infinity, -1, -0.0F, 0.0F, 0.0F}));
  const floats with_nan{1, not_a_number, infinity, -infinity, 0};
  for (const auto& results :
       {exclusive_of<float>(with_nan, up::minimum{}), exclusive_of<float>(with_nan, up::maximum{})})
    for (int i = 0; i < 5; ++i) EXPECT_EQ(std::isnan(results[i]), i >= 2);
}

TEST(operators, arg_min_and_arg_max_take_a_nan_first_and_the_lower_index_on_a_tie) {
  using item = up::indexed<double>;
  const std::vector<item> items{{2, 7}, {2, 3}, {2, 5}, {9, 8}, {-1, 9}, {not_a_number, 6}, {not_a_number, 4},
                                {0, 0}};
  const auto indices = [](const std::vector<item>& results) {
    return tabulate(8, [&](auto i) { return results[i].index; });
  };
  EXPECT_EQ(indices(inclusive_of<item>(items, up::arg_min{})),
            (std::vector<std::int64_t>{7, 3, 3, 3, 9, 6, 4, 4}));
  EXPECT_EQ(indices(inclusive_of<item>(items, up::arg_max{})),
            (std::vector<std::int64_t>{7, 3, 3, 8, 8, 6, 4, 4}));
}

TEST(operators, log_add_exp_is_right_at_the_infinities_and_does_not_overflow) {
  const auto results =
      inclusive_of<float>(floats{-infinity, -infinity, 1000, 1000, infinity, infinity}, up::log_add_exp{});
  EXPECT_TRUE(same_bits(reference::part(results, 0, 3), {-infinity, -infinity, 1000}));
  EXPECT_NEAR(results[3], 1000.6931F, 1e-4F);
  EXPECT_TRUE(same_bits(reference::part(results, 4, 2), {infinity, infinity}));
}

TEST(operators, integers_wrap_and_start_from_the_operators_identity) {
  using ints = std::vector<std::int32_t>;
  EXPECT_EQ(exclusive_of<int>(ints{0x7fffffff, 2, 0}), (ints{0, 0x7fffffff, -0x7fffffff}));
  EXPECT_EQ(exclusive_of<int>(ints{65537, 65537, 0}, up::times{}), (ints{1, 65537, 131073}));
  EXPECT_EQ(exclusive_of<int>(ints{12, 10, 0}, up::bit_and{}), (ints{-1, 12, 8}));
  EXPECT_EQ(exclusive_of<int>(ints{12, 10, 0}, up::bit_or{}), (ints{0, 12, 14}));
  EXPECT_EQ(exclusive_of<int>(ints{12, 10, 0}, up::bit_xor{}), (ints{0, 12, 6}));
}

TEST(operators, agree_with_the_reference_where_ties_zeros_and_nans_are_common) {
  const float few[] = {-infinity, -1, -0.0F, 0.0F, 1, infinity, not_a_number};
  tiny_executor who;
  seeded_random random(7);
  for (int round = 0; round < 24; ++round) {
    // An extreme hides all that follows it, so each round draws from two neighbours.
    const std::int64_t n = 1 + random.size_below(9);
    const floats items = tabulate(n, [&](auto /*i*/) { return few[round % 6 + random.below(2)]; });
    const auto pairs = tabulate(
        n, [&](auto i) { return up::indexed<float, int>{items[i], static_cast<int>(random.below(99))}; });
    const auto words = random_items<std::uint32_t>(n, round);
    check_inclusive(who, items, up::minimum{});
    check_inclusive(who, items, up::maximum{});
    check_inclusive(who, pairs, up::arg_min{});
    check_inclusive(who, pairs, up::arg_max{});
    check_inclusive(who, words, up::bit_and{});
    check_inclusive(who, words, up::bit_or{});
    check_inclusive(who, words, up::bit_xor{});
  }
}

TEST(accumulator, the_identity_is_that_of_the_outputs_type) {
  EXPECT_EQ(exclusive_of<std::int16_t>(std::vector<std::int64_t>{5, 3}, up::minimum{}),
            (std::vector<std::int16_t>{32767, 5}));
}

TEST(accumulator, bytes_summed_into_64_bits_do_not_wrap) {
  EXPECT_EQ(inclusive_of<std::int64_t>(std::vector<std::uint8_t>(260, 1)).back(), 260);
}

TEST(accumulator, a_literal_zero_does_not_narrow_64_bit_items) {
  const std::int64_t big = (std::int64_t{1} << 33) + 1;
  EXPECT_EQ(exclusive_of<std::int64_t>(std::vector<std::int64_t>(3, big), up::plus{}, 0),
            (std::vector<std::int64_t>{0, big, 2 * big}));
}

TEST(accumulator, floating_beats_integer) {
  EXPECT_EQ(inclusive_of<std::int64_t>(floats(4, 0.5F)), (std::vector<std::int64_t>{0, 1, 1, 2}));
}

TEST(accumulator, the_type_of_the_total_counts) {
  tiny_executor who;
  auto bytes = make_array(who, std::vector<std::uint8_t>(300, 1));
  auto total = make_output<std::int32_t>(who, 1);
  up::inclusive_scan(who, bytes, up::with_total(bytes, total), 300);
  EXPECT_EQ(read(total)[0], 300);
  EXPECT_EQ(read(bytes).back(), 300 - 256);
}

template <class T>
void check_small_floats() {
  EXPECT_EQ(static_cast<float>(inclusive_of<T>(std::vector<T>(4096, T(1.0F))).back()), 4096);
  const auto items = random_items<T>(5000, 1);
  const auto in_float = reference::inclusive_scan(reference::converted<float>(items));
  EXPECT_TRUE(same_bits(inclusive_of<T>(items), reference::converted<T>(in_float)));
}

TEST(accumulator, half_accumulates_in_float_and_rounds_once) { check_small_floats<up::half>(); }
TEST(accumulator, bfloat16_accumulates_in_float_and_rounds_once) { check_small_floats<up::bfloat16>(); }

TEST(accumulator, a_wide_number_rounds_to_a_half_once) {
  const auto as_half = [](double x) { return static_cast<float>(inclusive_of<up::half>(std::vector{x})[0]); };
  EXPECT_EQ(as_half(1 + 0x1p-11 + 0x1p-30), 1 + 0x1p-10F);
  EXPECT_EQ(as_half(-1 - 0x3p-11 + 0x1p-30), -1 - 0x1p-10F);
  EXPECT_EQ(as_half(1 + 0x1p-11), 1);
  EXPECT_EQ(as_half(1e300), infinity);
  EXPECT_EQ(as_half(1e-300), 0);
  const auto as_bfloat16 = [](auto x) { return static_cast<float>(up::detail::convert<up::bfloat16>(x)); };
  EXPECT_EQ(as_bfloat16((1 << 30) + (1 << 22) + 1), 0x1p30F + 0x1p23F);
  EXPECT_EQ(as_bfloat16(-(1LL << 60) - (1LL << 52) - 1), -0x1p60F - 0x1p53F);
  EXPECT_EQ(as_bfloat16((1ULL << 63) + (3ULL << 55) - 1), 0x1p63F + 0x1p56F);
}

template <class Integer, class Float>
void check_saturation() {
  const auto converted = [](Float x) { return inclusive_of<Integer>(std::vector<Float>{x})[0]; };
  EXPECT_EQ(converted(not_a_number), Integer{0});
  EXPECT_EQ(converted(-1.5), static_cast<Integer>(std::is_signed_v<Integer> ? -1 : 0));
  EXPECT_EQ(converted(99.75), Integer{99});
  EXPECT_EQ(converted(0x1p64), std::numeric_limits<Integer>::max());
  EXPECT_EQ(converted(-infinity), std::numeric_limits<Integer>::min());
}

TEST(accumulator, a_float_becomes_the_nearest_integer_towards_zero_that_fits_and_a_nan_zero) {
  check_saturation<std::uint8_t, float>();
  check_saturation<std::int32_t, double>();
  check_saturation<std::int64_t, float>();
}

// Every finite value comes back, and each midpoint goes to its even neighbour.
template <class T>
void check_rounding(std::uint16_t infinity_bits, float smallest) {
  const auto value = [](int bits) {
    return static_cast<float>(up::detail::from_bytes<T>(static_cast<std::uint16_t>(bits)));
  };
  const auto bits = [](float x) { return up::detail::from_bytes<std::uint16_t>(T(x)); };
  EXPECT_EQ(value(1), smallest);
  for (int b = 0; b + 1 < infinity_bits; ++b) {
    const float middle = value(b) + (value(b + 1) - value(b)) / 2;
    ASSERT_EQ(bits(-value(b)), b | 0x8000);
    ASSERT_EQ(bits(middle), b + b % 2);
    ASSERT_EQ(bits(std::nextafter(middle, infinity)), b + 1);
  }
  EXPECT_EQ(bits(std::numeric_limits<float>::max()), infinity_bits);
  EXPECT_EQ(value(infinity_bits), infinity);
  EXPECT_TRUE(std::isnan(static_cast<float>(T(not_a_number))));
}

TEST(small_floats, round_to_nearest_even) {
  check_rounding<up::half>(0x7c00, 0x1p-24F);
  check_rounding<up::bfloat16>(0x7f80, 0x1p-133F);
}

}  // namespace
