// Ragged segments, by offsets, flags and keys.
#include "../support/shape_checks.hpp"

namespace {

TEST(segments, by_offsets_follow_the_flat_tree_and_give_totals) {
  on_each_executor([](auto& who) {
    seeded_random random(1);
    for (int round = 0; round < 12; ++round) {
      const std::int64_t n = round == 0 ? plenty_of_bytes<decltype(who)>() / 4 + 3 : random.size_below(13);
      const auto offsets = random_offsets(random, n);
      const auto items = random_items<float>(n, round);
      const auto on_device = make_array(who, reference::converted<std::int32_t>(offsets));
      auto in_place = make_array(who, items);
      auto totals = make_output<float>(who, offsets.size() - 1);
      up::inclusive_scan(who, in_place, up::with_total(in_place, totals),
                         up::by_offsets(on_device, offsets.size() - 1, n));
      const auto expected = scan_of_segments(items, offsets, false, up::plus{}, std::nullopt, 0.0F);
      EXPECT_TRUE(same_bits(read(in_place), expected.inclusive)) << "n = " << n;
      EXPECT_TRUE(same_bits(read(totals), expected.totals)) << "n = " << n;
    }
  });
}

TEST(segments, reversed_offsets_fold_init_into_each_head) {
  on_each_progress([](auto& who) {
    seeded_random random(2);
    for (int round = 0; round < 12; ++round) {
      const std::int64_t n = random.size_below(13);
      const auto offsets = random_offsets(random, n);
      const auto items = random_items<float>(n, round);
      auto out = make_output<float>(who, n);
      auto totals = make_output<float>(who, offsets.size() - 1);
      up::exclusive_scan(who, make_array(who, items), up::with_total(out, totals),
                         up::reversed(up::by_offsets(make_array(who, offsets), offsets.size() - 1, n)),
                         own_sum{}, 0.7F);
      const auto expected = scan_of_segments(items, offsets, true, own_sum{}, 0.7F, 0.7F);
      EXPECT_TRUE(same_bits(read(out), expected.exclusive)) << "n = " << n;
      EXPECT_TRUE(same_bits(read(totals), expected.totals)) << "n = " << n;
    }
  });
}

TEST(segments, one_huge_segment_among_many_tiny_and_empty_ones) {
  const std::int64_t scale = on_simulator ? 50 : 1;
  std::vector<std::int64_t> offsets{0};
  for (std::int64_t s = 0; s < 100000 / scale; ++s) {
    offsets.push_back(offsets.back() + (s == 777 ? 1000000 / scale : 3));
    if (s == 1000) offsets.insert(offsets.end(), 500000 / scale, offsets.back());
  }
  executor who;
  const auto items = random_items<std::int64_t>(offsets.back(), 1);
  auto totals = make_output<std::int64_t>(who, offsets.size() - 1);
  up::reduce(who, make_array(who, items), totals,
             up::by_offsets(make_array(who, offsets), offsets.size() - 1, items.size()));
  EXPECT_EQ(read(totals),
            scan_of_segments(items, offsets, false, up::plus{}, std::nullopt, std::int64_t{0}).totals);
}

TEST(segments, large_items_reduce_too) {
  using item = blob<80>;
  tiny_executor who;
  seeded_random random(3);
  const auto offsets = random_offsets(random, 700);
  const auto items = random_items<item>(700, 1);
  auto totals = make_output<item>(who, offsets.size() - 1);
  up::reduce(who, make_array(who, items), totals,
             up::by_offsets(make_array(who, offsets), offsets.size() - 1, 700), mix_bytes{}, items[0]);
  EXPECT_TRUE(same_bits(read(totals),
                        scan_of_segments(items, offsets, false, mix_bytes{}, items[0], items[0]).totals));
}

TEST(segments, flags_bits_and_keys_give_the_bits_of_offsets) {
  on_each_progress([](auto& who) {
    seeded_random random(4);
    for (int round = 0; round < 8; ++round) {
      const std::int64_t n = random.size_below(13);
      const auto offsets = random_offsets(random, n);
      std::vector<std::uint8_t> flags(n);
      std::vector<std::uint8_t> packed((n + 3 + 7) / 8);
      std::vector<std::int64_t> keys(n);
      for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
        const std::int64_t head = offsets[s];
        std::fill(keys.begin() + head, keys.begin() + offsets[s + 1], s);
        if (head == 0 || head == n) continue;
        flags[head] = 0x40;
        packed[(head + 3) / 8] |= 1 << (head + 3) % 8;
      }
      const auto items = random_items<float>(n, round);
      const auto in = make_array(who, items);
      const auto forwards = scan_of_segments(items, offsets, false, up::plus{}, 2.5F, 2.5F);
      const auto backwards = scan_of_segments(items, offsets, true, up::plus{}, std::nullopt, 0.0F);
      const auto count = make_array(who, std::vector<std::uint64_t>{static_cast<std::uint64_t>(n)});

      auto out = make_output<float>(who, n);
      up::inclusive_scan(who, in, out, up::by_flags(make_array(who, flags), n), up::plus{}, 2.5F);
      EXPECT_TRUE(same_bits(read(out), forwards.inclusive)) << "n = " << n;
      up::exclusive_scan(who, in, out, up::reversed(up::by_flags(up::bits(make_array(who, packed), 3), n)));
      EXPECT_TRUE(same_bits(read(out), backwards.exclusive)) << "n = " << n;
      up::exclusive_scan(who, in, out, up::by_keys(make_array(who, keys), up::on_device(count, n)),
                         up::plus{}, 2.5F);
      EXPECT_TRUE(same_bits(read(out), forwards.exclusive)) << "n = " << n;
    }
  });
}

TEST(segments, wrong_offsets_touch_nothing_outside_and_are_reported_once) {
  tiny_executor who;
  const std::vector<std::pair<std::vector<int>, int>> cases{{{0, 900, 800, 2000}, 2},
                                                            {{1, 5, 6, 2000}, 0},
                                                            {{0, 5, 6, 1999}, 3},
                                                            {{0, 5, 6, 1 << 30}, 3},
                                                            {{0, -70000, 6, 2000}, 1}};
  for (const auto& wrong : cases) {
    auto in_place = make_output<float>(who, 4000);
    auto totals = make_output<float>(who, 5);
    float* const middle = in_place.data() + 1000;
    const auto offsets = make_array(who, wrong.first);
    EXPECT_EQ(complaint_of([&] {
                up::inclusive_scan(who, middle, up::with_total(middle, totals.data() + 1),
                                   up::by_offsets(offsets, 3, 2000));
                finish(who);
              }),
              "inclusive_scan: offsets[" + std::to_string(wrong.second) +
                  "] is wrong: offsets run from 0 to n, and never fall");
    EXPECT_EQ(complaint_of([&] { finish(who); }), "nothing thrown");
    const auto items = read(in_place);
    EXPECT_TRUE(same_bits(reference::part(items, 0, 1000), std::vector<float>(1000, unwritten<float>())));
    EXPECT_TRUE(same_bits(reference::part(items, 3000, 1000), std::vector<float>(1000, unwritten<float>())));
    EXPECT_TRUE(same_bits(std::vector<float>{read(totals)[0], read(totals)[4]},
                          {unwritten<float>(), unwritten<float>()}));
  }
}

TEST(segments, one_falling_offset_among_many_is_reported) {
  tiny_executor who;
  auto offsets = tabulate(4001, [](auto i) { return static_cast<int>(i); });
  offsets[1000] = 998;
  auto in_place = make_output<float>(who, 4000);
  const auto starts = make_array(who, offsets);
  EXPECT_EQ(complaint_of([&] {
              up::inclusive_scan(who, in_place, in_place, up::by_offsets(starts, 4000, 4000));
              finish(who);
            }),
            "inclusive_scan: offsets[1000] is wrong: offsets run from 0 to n, and never fall");
}

TEST(segments, offsets_too_narrow_or_under_the_output_throw) {
  tiny_executor who;
  auto numbers = make_output<std::int8_t>(who, 300);
  auto out = make_output<std::int8_t>(who, 300);
  EXPECT_EQ(complaint_of([&] { up::reduce(who, numbers, out, up::by_offsets(numbers, 2, 300)); }),
            "reduce: offsets has a type that holds at most 127, but the shape needs 300");
  EXPECT_EQ(complaint_of([&] { up::reduce(who, numbers, out, up::by_offsets(out, 2, 100)); }),
            "reduce: out overlaps offsets, starting 0 bytes from it, but the two must be apart");
}

}  // namespace
