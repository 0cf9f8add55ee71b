// offsets, linear_recurrence and cdf, and the strided adaptor.
#include <limits>

#include "../support/shape_checks.hpp"

namespace {

using floats = std::vector<float>;

TEST(offsets, run_from_zero_to_the_total) {
  on_each_progress([](auto& who) {
    for (const std::int64_t n : {0, 1, 256, 3001}) {
      const auto counts = random_items<std::uint8_t>(n, n);
      auto out = make_output<std::int64_t>(who, n + 1);
      up::offsets(who, make_array(who, counts), out, n);
      auto expected = reference::inclusive_scan(reference::converted<std::int64_t>(counts));
      expected.insert(expected.begin(), 0);
      EXPECT_EQ(read(out), expected);
    }
  });
}

TEST(offsets, end_at_a_length_on_the_device_and_work_in_place) {
  tiny_executor who;
  auto in_place = make_array(who, std::vector<int>{3, 1, 4, 1, 5, 9});
  up::offsets(who, in_place, in_place, up::on_device(make_array(who, std::vector<int>{3}), 5));
  EXPECT_EQ(read(in_place), (std::vector<int>{0, 3, 4, 8, 5, 9}));
}

template <class Offset, class Count>
std::string complaint_of_offsets(const std::vector<Count>& counts) {
  tiny_executor who;
  auto out = make_output<Offset>(who, counts.size() + 1);
  return complaint_of([&] {
    up::offsets(who, make_array(who, counts), out, counts.size());
    read(out);
  });
}

TEST(offsets, a_sum_that_the_output_cannot_hold_is_an_error) {
  const std::string complaint = "offsets: a sum of counts does not fit in out, whose items have ";
  using ints = std::vector<int>;
  EXPECT_EQ(complaint_of_offsets<int>(ints{1 << 30, 1 << 30, 5}), complaint + "32 bits");
  EXPECT_EQ(complaint_of_offsets<int>(ints(4096, 1 << 20)), complaint + "32 bits") << "which wraps to 0";
  EXPECT_EQ(complaint_of_offsets<std::uint8_t>(ints{200, 56}), complaint + "8 bits");
  EXPECT_EQ(complaint_of_offsets<std::uint64_t>(ints{1, -2}), complaint + "64 bits");
  EXPECT_EQ(complaint_of_offsets<std::int64_t>(std::vector<std::uint64_t>{1ULL << 63}),
            complaint + "64 bits");
  EXPECT_EQ(complaint_of_offsets<int>(ints{1 << 30, (1 << 30) - 1}), "nothing thrown");
  EXPECT_EQ(complaint_of_offsets<std::uint32_t>(ints{1 << 30, 1 << 30, 5}), "nothing thrown");
}

using map = std::pair<float, float>;

map compose_maps(const map& first, const map& second) {
  const volatile float scale = first.first * second.first;
  return {static_cast<float>(scale), std::fma(second.first, first.second, second.second)};
}

floats offsets_of(const std::vector<map>& maps) {
  return tabulate(maps.size(), [&](auto i) { return maps[i].second; });
}

floats random_scales(std::int64_t n) {
  floats scales = random_items<float>(n, 9);
  for (float& scale : scales) scale = 1 - std::abs(scale) / 4096;
  return scales;
}

TEST(linear_recurrence, gives_the_textbook_values) {
  tiny_executor who;
  auto out = make_output<int>(who, 4);
  up::linear_recurrence(who, make_array(who, std::vector<int>{2, 3, 1, 2}),
                        make_array(who, std::vector<int>{1, 1, 5, 0}), out, 4);
  EXPECT_EQ(read(out), (std::vector<int>{1, 4, 9, 18}));
}

TEST(linear_recurrence, runs_backwards_along_any_axis_from_first_states_to_last) {
  on_each_progress([](auto& who) {
    seeded_random random(1);
    for (int round = 0; round < 18; ++round) {
      extents shape = random_extents(random, log2_of_plenty<decltype(who)>());
      if (round % 3 == 0) shape = {shape.outer, shape.length * shape.inner, 1};
      const std::int64_t lines = shape.outer * shape.inner;
      const floats a = random_scales(shape.items());
      const floats b = random_items<float>(shape.items(), round);
      const floats states = random_items<float>(lines, 7);
      auto in_place = make_array(who, b);
      auto last_states = make_output<float>(who, lines);
      up::linear_recurrence(who, make_array(who, a), in_place, up::with_total(in_place, last_states),
                            up::reversed(up::axis{shape.outer, shape.length, shape.inner}),
                            make_array(who, states));

      const auto maps = tabulate(shape.items(), [&](std::int64_t i) {
        const float state = states[i / shape.inner / shape.length * shape.inner + i % shape.inner];
        return map{a[i],
                   i / shape.inner % shape.length == shape.length - 1 ? std::fma(a[i], state, b[i]) : b[i]};
      });
      const auto expected = scan_of_axis(maps, shape, true, compose_maps, std::nullopt, map{});
      EXPECT_TRUE(same_bits(read(in_place), offsets_of(expected.inclusive))) << shape.name();
      EXPECT_TRUE(same_bits(read(last_states), shape.length == 0 ? states : offsets_of(expected.totals)))
          << shape.name();
    }
  });
}

TEST(linear_recurrence, takes_a_first_state_for_each_column_of_each_segment) {
  tiny_executor who;
  seeded_random random(2);
  for (const std::int64_t inner : {1, 3, 16}) {
    const std::int64_t n = 6000 / inner;
    const auto offsets = random_offsets(random, n, up::detail::highest_one(n) - 1);
    const auto segments = static_cast<std::int64_t>(offsets.size()) - 1;
    const floats a = random_scales(n * inner);
    const floats b = random_items<float>(n * inner, 1);
    const floats states = random_items<float>(segments * inner, 2);
    auto out = make_output<float>(who, n * inner);
    up::linear_recurrence(who, make_array(who, a), make_array(who, b), out,
                          up::by_offsets(make_array(who, offsets), segments, n, inner),
                          make_array(who, states));
    auto maps = tabulate(n * inner, [&](auto i) { return map{a[i], b[i]}; });
    for (std::int64_t line = 0; line < segments * inner; ++line) {
      const std::int64_t i = offsets[line / inner] * inner + line % inner;
      if (i < offsets[line / inner + 1] * inner) maps[i].second = std::fma(a[i], states[line], b[i]);
    }
    EXPECT_TRUE(same_bits(
        read(out),
        offsets_of(
            scan_of_segments(maps, offsets, false, compose_maps, std::nullopt, map{}, inner).inclusive)))
        << inner;
  }
}

TEST(cdf, of_a_segment_has_the_bits_that_it_has_alone) {
  tiny_executor who;
  seeded_random random(3);
  const auto offsets = random_offsets(random, 3000, 11);
  floats weights = random_items<float>(3000, 1);
  auto out = make_output<float>(who, 3000);
  up::cdf(who, make_array(who, weights), out,
          up::by_offsets(make_array(who, offsets), offsets.size() - 1, 3000));
  for (float& weight : weights) weight = std::max(weight, 0.0F);
  floats sums = scan_of_segments(weights, offsets, false, up::plus{}, std::nullopt, 0.0F).inclusive;
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = weights[i] > 0 ? sums[i] : 0;
  EXPECT_TRUE(same_bits(read(out),
                        scan_of_segments(sums, offsets, false, up::maximum{}, std::nullopt, 0.0F).inclusive));
}

struct store_at {
  float* out;
  UPSWEEP_HOST_DEVICE void operator()(std::int64_t i, float value) const { out[i] = value; }
};

TEST(cdf, never_falls_and_stays_level_over_a_zero_weight) {
  tiny_executor who;
  auto out = make_output<float>(who, 4);
  up::cdf(who, make_array(who, floats{0x1p24F, 1, 1, 0}), up::sink<float>(store_at{out.data()}), 4);
  EXPECT_EQ(read(out), (floats{0x1p24F, 0x1p24F, 0x1p24F, 0x1p24F}));
}

TEST(cdf, is_the_running_maximum_of_the_sums_at_positive_weights) {
  on_each_progress([](auto& who) {
    for (const std::int64_t length : {7, 100, 4001}) {
      floats weights = random_items<float>(3 * length, length);
      for (std::size_t i = 0; i < weights.size(); ++i)
        weights[i] *= i % 11 == 0 ? std::numeric_limits<float>::quiet_NaN() : i % 500 == 1 ? 1e7F : 1;
      auto in_place = make_array(who, weights);
      up::cdf(who, in_place, in_place, up::rows{3, length});

      for (float& weight : weights) weight = weight > 0 ? weight : 0;
      floats expected =
          scan_of_axis(weights, {3, length, 1}, false, up::plus{}, std::nullopt, 0.0F).inclusive;
      for (std::int64_t i = 0; i < 3 * length; ++i)
        expected[i] = std::max(i % length == 0 ? 0 : expected[i - 1], weights[i] > 0 ? expected[i] : 0);
      EXPECT_TRUE(same_bits(read(in_place), expected)) << length;
    }
  });
}

TEST(strided, walks_in_row_major_order_with_zero_and_negative_strides) {
  tiny_executor who;
  const auto items = random_items<int>(6 * 50, 1);
  const auto in = make_array(who, items);
  auto out = make_output<int>(who, 1200);
  const std::size_t repeats = 4;
  up::inclusive_scan(who, up::strided(in.data() + 49, {repeats, 50, 6}, {0, -1, 50}),
                     up::strided(out.data(), std::vector<int>{40, 30}, std::vector<int>{1, 40}), 1200);
  const auto sums =
      reference::inclusive_scan(tabulate(1200, [&](auto i) { return items[49 - i / 6 % 50 + i % 6 * 50]; }));
  EXPECT_EQ(read(out), tabulate(1200, [&](auto i) { return sums[i % 40 * 30 + i / 40]; }));
}

TEST(strided, one_column_of_a_matrix_may_be_scanned_into_itself_or_another) {
  tiny_executor who;
  auto matrix = make_array(who, std::vector<int>{1, 0, 2, 0, 3, 0});
  int* const data = matrix.data();
  up::inclusive_scan(who, up::strided(data, {3}, {2}), up::strided(data + 1, {3}, {2}), 3);
  up::inclusive_scan(who, up::strided(data + 1, {3}, {2}), up::strided(data + 1, {3}, {2}), 3);
  EXPECT_EQ(read(matrix), (std::vector<int>{1, 1, 2, 4, 3, 10}));

  const auto complaint = [&](const auto& out) {
    return complaint_of([&] { up::inclusive_scan(who, up::strided(data, {3}, {2}), out, 3); });
  };
  EXPECT_EQ(
      complaint(up::strided(data + 4, {3}, {-2})),
      "inclusive_scan: out overlaps in, starting 0 bytes from it, but must be the very same items or apart");
  EXPECT_EQ(complaint(up::strided(data + 1, {3}, {0})),
            "inclusive_scan: out has strides that put two items in one place");
  EXPECT_EQ(complaint(up::strided(data + 1, {2}, {2})),
            "inclusive_scan: out is a view of 2 items, but the shape needs 3");
  EXPECT_EQ(complaint_of([&] { up::strided(data, {3, 1}, {2}); }),
            "strided: there are 2 sizes, but 1 strides");
}

}  // namespace
