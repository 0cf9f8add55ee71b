// Rows, middle axes, reversed scans and lengths on the device.
#include "../support/shape_checks.hpp"

namespace {

template <class Who>
void check_float_axis(Who& who, extents shape) {
  SCOPED_TRACE(shape.name());
  const auto items = random_items<float>(shape.items(), shape.length);
  const auto in = make_array(who, items);
  auto out = make_output<float>(who, shape.items());
  auto totals = make_output<float>(who, shape.outer * shape.inner);
  const up::axis axis{shape.outer, shape.length, shape.inner};
  const auto expected = scan_of_axis(items, shape, false, up::plus{}, std::nullopt, 0.0F);
  up::inclusive_scan(who, in, out, axis);
  EXPECT_TRUE(same_bits(read(out), expected.inclusive));
  up::reduce(who, in, totals, axis);
  EXPECT_TRUE(same_bits(read(totals), expected.totals));
}

TEST(axes, random_shapes_give_each_line_the_bits_that_it_has_alone) {
  on_each_executor([](auto& who) {
    seeded_random random(1);
    for (int round = 0; round < 30; ++round)
      check_float_axis(who, random_extents(random, log2_of_plenty<decltype(who)>()));
  });
}

TEST(axes, long_lines_look_back_in_every_column) {
  on_each_executor([](auto& who) {
    const std::int64_t size = 3 << log2_of_plenty<decltype(who)>();
    for (const std::int64_t inner : {1, 3, 32, 45}) check_float_axis(who, {2, size / 2 / inner + 1, inner});
    check_float_axis(who, {1, size / 6, 2});
  });
}

TEST(axes, many_lines_are_walked_down_whole) {
  on_each_executor([](auto& who) {
    const std::int64_t outer = on_gpu ? 300 : 4;
    for (const extents shape :
         {extents{outer, 300, 64}, {outer, 129, 35}, {3 * outer, 700, 2}, {20 * outer, 3, 9}})
      check_float_axis(who, shape);
  });
}

TEST(axes, rows_of_every_short_length_and_around_each_power_of_two) {
  executor who;
  for (std::int64_t length = 0; length <= 66; ++length)
    check_float_axis(who, {on_simulator ? 9 : 3001, length, 1});
  for (std::int64_t power = 128; power <= 16384; power *= 2)
    for (const std::int64_t length : {power - 1, power, power + 1})
      check_float_axis(who, {on_simulator ? 3 : 67, length, 1});
}

TEST(axes, reversed_exclusive_scans_work_in_place_with_totals_and_keep_the_operands_in_order) {
  using item = step<std::uint32_t>;
  const item init{3, 5};
  on_each_progress([&](auto& who) {
    seeded_random random(2);
    for (int round = 0; round < 24; ++round) {
      extents shape = random_extents(random, log2_of_plenty<decltype(who)>());
      if (round % 3 == 0) shape = {shape.outer, shape.length * shape.inner, 1};
      const auto items = random_steps<std::uint32_t>(shape.items(), round);
      auto in_place = make_array(who, items);
      auto totals = make_output<item>(who, shape.outer * shape.inner);
      up::exclusive_scan(who, in_place, up::with_total(in_place, totals),
                         up::reversed(up::axis{shape.outer, shape.length, shape.inner}), compose{}, init);
      const auto expected = scan_of_axis(items, shape, true, compose{}, init, init);
      EXPECT_TRUE(same_bits(read(in_place), expected.exclusive)) << shape.name();
      EXPECT_TRUE(same_bits(read(totals), expected.totals)) << shape.name();
    }
  });
}

TEST(axes, an_operator_sees_only_neighbouring_real_items_of_one_line) {
  tiny_executor who;
  auto misused = make_array(who, std::vector<int>{0});
  seeded_random random(3);
  for (int round = 0; round < 30; ++round) {
    const extents shape = random_extents(random, 13);
    const auto joined = [&](bool is_scanned) {
      return tabulate(shape.items(), [&](std::int64_t i) {
        const auto start = static_cast<int>(
            (i / shape.inner / shape.length * shape.inner + i % shape.inner) * (shape.length + 1) + 1);
        const auto j = static_cast<int>(i / shape.inner % shape.length);
        return interval{is_scanned ? start : start + j, start + j + 1};
      });
    };
    auto out = make_output<interval>(who, shape.items());
    up::inclusive_scan(who, make_array(who, joined(false)), out,
                       up::axis{shape.outer, shape.length, shape.inner}, join_intervals{misused.data()});
    EXPECT_TRUE(same_bits(read(out), joined(true))) << shape.name();
    ASSERT_EQ(read(misused)[0], 0) << shape.name();
  }
}

TEST(axes, rows_of_bytes_may_widen) {
  executor who;
  for (const std::int64_t length : {5, 333, 5001}) {
    const auto bytes = random_items<std::uint8_t>(7 * length, length);
    auto out = make_output<std::int32_t>(who, 7 * length);
    up::inclusive_scan(who, make_array(who, bytes), out, up::rows{7, length});
    EXPECT_EQ(read(out), scan_of_axis(reference::converted<int>(bytes), {7, length, 1}, false, up::plus{},
                                      std::nullopt, 0)
                             .inclusive);
  }
}

TEST(axes, items_may_be_too_large_to_stage) {
  executor who;
  const extents shape{2, 70, 3};
  const auto items = random_items<blob<136>>(shape.items(), 1);
  auto in_place = make_array(who, items);
  up::inclusive_scan(who, in_place, in_place, up::axis{2, 70, 3}, mix_bytes{});
  EXPECT_TRUE(same_bits(read(in_place),
                        scan_of_axis(items, shape, false, mix_bytes{}, std::nullopt, items[0]).inclusive));
}

TEST(on_device, is_clamped_and_leaves_the_items_past_it_untouched) {
  on_each_progress([](auto& who) {
    const auto items = random_items<float>(3001, 1);
    const auto in = make_array(who, items);
    for (const int count : {-5, 0, 1, 512, 1777, 3001, 9000}) {
      const int n = std::clamp(count, 0, 3001);
      const auto on_device = make_array(who, std::vector<std::int16_t>{static_cast<std::int16_t>(count)});
      auto out = make_output<float>(who, 3001);
      auto total = make_output<float>(who, 1);
      up::inclusive_scan(who, in, up::with_total(out, total), up::reversed(up::on_device(on_device, 3001)));
      auto expected =
          scan_of_axis(reference::part(items, 0, n), {1, n, 1}, true, up::plus{}, std::nullopt, 0.0F);
      expected.inclusive.resize(3001, unwritten<float>());
      EXPECT_TRUE(same_bits(read(out), expected.inclusive)) << count;
      EXPECT_TRUE(same_bits(read(total), expected.totals)) << count;
    }
  });
}

TEST(axes, a_bad_shape_throws) {
  tiny_executor who;
  auto array = make_output<float>(who, 100);
  const auto complaint = [&](up::axis shape) {
    return complaint_of([&] { up::inclusive_scan(who, std::as_const(array), array, shape); });
  };
  EXPECT_EQ(complaint({2, -1, 3}), "inclusive_scan: length is -1, but cannot be negative");
  EXPECT_EQ(complaint({1LL << 32, 1, 1LL << 32}),
            "inclusive_scan: outer x inner is 4294967296 x 4294967296, but must be below 2^63");
  EXPECT_EQ(complaint({5, 5, 5}), "inclusive_scan: in holds 100 items, but the shape needs 125");
  EXPECT_TRUE(same_bits(read(array), std::vector<float>(100, unwritten<float>())));
}

}  // namespace
