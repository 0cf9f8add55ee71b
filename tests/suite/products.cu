// Float products and recurrences, whose partial products may leave the range where the results do not.
#include "../support/flat_checks.hpp"
#include "../support/shape_checks.hpp"
#include "../support/wide_numbers.hpp"

namespace {

using floats = std::vector<float>;
constexpr float infinity = std::numeric_limits<float>::infinity();

template <class T>
std::vector<T> running_products(const std::vector<T>& factors) {
  return inclusive_of<T>(factors, up::times{});
}

TEST(products, a_zero_is_not_forgotten_when_the_later_factors_overflow) {
  EXPECT_EQ(running_products(tabulate(64, [](auto i) { return static_cast<float>(i); })), floats(64, 0));
  EXPECT_EQ(running_products(tabulate(999, [](auto i) { return static_cast<double>(i); })),
            std::vector<double>(999, 0));
}

TEST(products, stay_in_range_where_a_plain_loop_does) {
  EXPECT_FLOAT_EQ(running_products(floats{1e-20F, 1, 1e20F, 1e20F}).back(), 1e20F);
  EXPECT_FLOAT_EQ(running_products(floats{1e30F, 1, 1e-25F, 1e-25F}).back(), 1e-20F);
  EXPECT_DOUBLE_EQ(running_products(std::vector<double>{1e-200, 1, 1e200, 1e200}).back(), 1e200);
  EXPECT_DOUBLE_EQ(running_products(std::vector<double>{1e300, 1, 1e-250, 1e-250}).back(), 1e-200);
}

template <class T>
void check_special_factors() {
  const T special[] = {0, -T{0}, infinity, -infinity, NAN};
  for (int pair = 0; pair < 25; ++pair) {
    std::vector<T> factors(300, -1);
    factors[20 + pair] = special[pair / 5];
    factors[150 + pair] = special[pair % 5];
    const auto got = running_products(factors);
    T plain = 1;
    for (int i = 0; i < 300; ++i) {
      plain *= factors[i];
      ASSERT_TRUE(std::isnan(plain) ? std::isnan(got[i]) : !!same_bits<T>({got[i]}, {plain}))
          << pair << " " << i;
    }
  }
}

TEST(products, real_zeros_infinities_and_nans_give_what_a_plain_loop_does) {
  check_special_factors<float>();
  check_special_factors<double>();
}

// A tree of plain products rounds the same way at every node when the factors are this near 1.
template <class T>
void check_factors_near_one(double spread) {
  seeded_random random(1);
  const auto factors = tabulate(on_simulator ? 1 << 16 : 10000000, [&](auto /*i*/) {
    return static_cast<T>(1 + spread * static_cast<double>(random.below(2000001) - 1000000) / 1e6);
  });
  long double exact = 1;
  for (const T factor : factors) exact *= factor;
  executor who;
  auto out = make_output<T>(who, 1);
  up::reduce(who, make_array(who, factors), out, factors.size(), up::times{});
  // The loop above has errors of its own, which come to a few of a double's last places.
  EXPECT_LT(std::abs(read(out)[0] / exact - 1), (sizeof(T) == 4 ? 1 : 8) * std::numeric_limits<T>::epsilon());
}

TEST(products, of_many_factors_near_one_are_right_to_the_last_places) {
  check_factors_near_one<float>(2e-4);
  check_factors_near_one<double>(1e-8);
}

TEST(products, of_halves_round_once) {
  // 2^-24 above the middle between two halves, which is the middle between two floats.
  const floats factors{1 + 0x1p-12F, 1 + 0x1p-12F};
  tiny_executor who;
  auto halves = make_output<up::half>(who, 2);
  up::inclusive_scan(who, make_array(who, factors), halves, 2, up::times{});
  EXPECT_EQ(static_cast<float>(read(halves)[1]), 1 + 0x1p-10F);
}

template <class T, class Who, class Shape>
void check_product(Who& who, const std::vector<T>& factors, const Shape& shape,
                   const expected_scan<wide_product<T>>& expected) {
  auto out = make_output<T>(who, factors.size());
  auto totals = make_output<T>(who, expected.totals.size());
  up::exclusive_scan(who, make_array(who, factors), up::with_total(out, totals), shape, up::times{}, T{3});
  EXPECT_TRUE(same_bits(read(out), reference::converted<T>(expected.exclusive)));
  EXPECT_TRUE(same_bits(read(totals), reference::converted<T>(expected.totals)));
}

// Threads take the fast path or not by their own factors, and so differently for each size of tile.
template <class T>
void check_products_of_every_shape() {
  on_each_executor([](auto& who) {
    seeded_random random(sizeof(T));
    for (int round = 0; round < (on_simulator ? 3 : 12); ++round) {
      extents shape = random_extents(random, log2_of_plenty<decltype(who)>() - 1);
      if (round % 3 == 0) shape = {shape.outer, shape.length * shape.inner, 1};
      if (round == 0) shape = {1, (1 << (log2_of_plenty<decltype(who)>() - 1)) - 7, 1};
      SCOPED_TRACE(shape.name());
      const auto factors = wandering_factors<T>(shape.items(), shape.inner, round);
      const auto wide = reference::converted<wide_product<T>>(factors);
      const wide_product<T> start(3);
      check_product(who, factors, up::axis{shape.outer, shape.length, shape.inner},
                    scan_of_axis(wide, shape, false, std::multiplies{}, start, start));
      if (shape.inner != 1) continue;
      const auto offsets = random_offsets(random, shape.items());
      check_product(who, factors, up::by_offsets(make_array(who, offsets), offsets.size() - 1, shape.items()),
                    scan_of_segments(wide, offsets, false, std::multiplies{}, start, start));
    }
  });
}

TEST(products, of_floats_have_the_wide_operators_bits_on_any_tile) { check_products_of_every_shape<float>(); }
TEST(products, of_doubles_have_the_wide_operators_bits_on_any_tile) {
  check_products_of_every_shape<double>();
}

TEST(products, by_key_and_of_flagged_items_keep_an_exponent_too) {
  tiny_executor who;
  const floats factors{1e-20F, 1, 1e20F, 1e20F, 5};
  auto out = make_output<float>(who, 2);
  up::reduce_by_key(who, make_array(who, std::vector<int>{7, 7, 7, 7, 8}), make_array(who, factors),
                    up::discard, out, up::discard, 5, up::times{});
  EXPECT_FLOAT_EQ(read(out)[0], 1e20F);
  const auto flagged = tabulate(5, [&](auto i) { return up::flagged<float>{i % 4 == 0, factors[i]}; });
  const auto results = inclusive_of<up::flagged<float>>(flagged, up::segmented(up::times{}));
  EXPECT_FLOAT_EQ(results[3].value, 1e20F);
  EXPECT_EQ(results[4].value, 5);
}

#if UPSWEEP_HAS_DEVICE
template <class Who, int K>
__global__ void multiply_in_group(float* data, float* total) {
  const Who who{};
  const auto factors = up::load<K>(who, data, who.size() * K);
  up::store(who, up::inclusive_scan(who, factors, up::times{}), data, who.size() * K);
  const float all = up::reduce(who, factors, up::times{});
  if (who.rank() == 0) *total = all;
}

template <class Who, int K>
void check_group_product(int threads) {
  const executor gpu;
  const auto factors = wandering_factors<float>(threads * K, 1, threads);
  auto data = make_array(gpu, factors);
  auto total = make_output<float>(gpu, 1);
  up::launch(gpu, multiply_in_group<Who, K>, 1, threads, data, total);
  const auto expected = reference::converted<float>(
      reference::inclusive_scan(reference::converted<wide_product<float>>(factors), std::multiplies{}));
  EXPECT_TRUE(same_bits(read(data), expected));
  EXPECT_TRUE(same_bits(read(total), {expected.back()}));
}

TEST(products, in_a_warp_and_a_block_have_the_same_bits) {
  check_group_product<up::warp<>, 1>(32);
  check_group_product<up::block<200>, 4>(200);
}
#endif

TEST(recurrence_range, zero_states_stay_zero_under_growing_factors) {
  floats terms(4096, 0);
  terms[4086] = 1;
  on_each_executor([&](auto& who) {
    auto out = make_output<float>(who, 4096);
    up::linear_recurrence(who, make_array(who, floats(4096, 1.1F)), make_array(who, terms), out, 4096);
    const floats states = read(out);
    EXPECT_EQ(reference::part(states, 0, 4087), reference::part(terms, 0, 4087));
    EXPECT_NEAR(states.back(), 2.358F, 1e-3F);
  });
}

TEST(recurrence_range, an_infinite_state_outlives_fading_factors) {
  floats terms(1000, 0);
  terms[0] = infinity;
  tiny_executor who;
  auto out = make_output<float>(who, 1000);
  up::linear_recurrence(who, make_array(who, floats(1000, 0.01F)), make_array(who, terms), out, 1000);
  EXPECT_EQ(read(out), floats(1000, infinity));
}

template <class T>
void check_recurrences_of_every_shape() {
  on_each_executor([](auto& who) {
    seeded_random random(sizeof(T));
    for (int round = 0; round < (on_simulator ? 3 : 12); ++round) {
      extents shape = random_extents(random, log2_of_plenty<decltype(who)>() - 1);
      if (round == 0) shape = {1, (1 << (log2_of_plenty<decltype(who)>() - 1)) - 7, 1};
      if (round == 1) shape = {on_gpu ? 300 : 4, 300, 32};
      const auto a = wandering_factors<T>(shape.items(), shape.inner, round);
      // Terms as large as the states are, so that a plain loop over the magnitudes stays in range.
      std::vector<T> b = random_items<T>(shape.items(), round);
      std::vector<long double> size(a.size());
      std::vector<long double> plain(a.size());
      std::vector<long double> magnitudes(a.size());
      std::vector<bool> is_in_range(a.size());
      for (std::int64_t i = 0; i < shape.items(); ++i) {
        const bool is_first = i / shape.inner % shape.length == 0;
        const std::int64_t before = is_first ? i : i - shape.inner;
        size[i] = std::abs(a[i]) * (is_first ? 1 : size[before]);
        b[i] = is_first || random.below(50) == 0 ? static_cast<T>(b[i] / 256 * size[i]) : 0;
        plain[i] = a[i] * plain[before] + b[i];
        magnitudes[i] = std::abs(a[i]) * magnitudes[before] + std::abs(b[i]);
        is_in_range[i] = (is_first || is_in_range[before]) && std::isnormal(static_cast<T>(magnitudes[i]));
      }
      auto out = make_output<T>(who, shape.items());
      up::linear_recurrence(who, make_array(who, a), make_array(who, b), out,
                            up::axis{shape.outer, shape.length, shape.inner});
      const auto got = read(out);
      const auto maps =
          tabulate(shape.items(), [&](auto i) { return wide_map<T>{wide_factor<T>(a[i]), b[i]}; });
      const auto wide = scan_of_axis(maps, shape, false, compose_wide_maps<T>, std::nullopt, wide_map<T>{});
      for (std::int64_t i = 0; i < shape.items(); ++i) {
        if (!is_in_range[i]) continue;
        ASSERT_EQ(got[i], wide.inclusive[i].b) << shape.name() << " at " << i;
        const auto roundings = static_cast<long double>(i / shape.inner % shape.length + 2);
        ASSERT_LE(std::abs(got[i] - plain[i]), roundings * std::numeric_limits<T>::epsilon() * magnitudes[i]);
      }
    }
  });
}

TEST(recurrence_range, floats_have_the_wide_operators_bits_on_any_tile_and_a_small_error) {
  check_recurrences_of_every_shape<float>();
}
TEST(recurrence_range, doubles_have_the_wide_operators_bits_on_any_tile_and_a_small_error) {
  check_recurrences_of_every_shape<double>();
}

}  // namespace
