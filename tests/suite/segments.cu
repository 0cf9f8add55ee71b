// Ragged segments, by offsets, flags and keys.
#include "../support/shape_checks.hpp"

namespace {

using offsets_type = std::vector<std::int64_t>;

template <class Who>
void check_sums(Who& who, const offsets_type& offsets, std::int64_t inner) {
  const std::int64_t n = offsets.back();
  const auto segments = static_cast<std::int64_t>(offsets.size()) - 1;
  SCOPED_TRACE(std::to_string(segments) + " segments of " + std::to_string(n) + " x " +
               std::to_string(inner));
  const auto items = random_items<float>(n * inner, n);
  const auto on_device = make_array(who, reference::converted<std::int32_t>(offsets));
  const auto shape = up::by_offsets(on_device, segments, n, inner);
  const auto expected = scan_of_segments(items, offsets, false, up::plus{}, std::nullopt, 0.0F, inner);
  auto in_place = make_array(who, items);
  auto totals = make_output<float>(who, segments * inner);
  up::reduce(who, in_place, totals, shape);
  EXPECT_TRUE(same_bits(read(totals), expected.totals));
  totals = make_output<float>(who, segments * inner);
  up::inclusive_scan(who, in_place, up::with_total(in_place, totals), shape);
  EXPECT_TRUE(same_bits(read(in_place), expected.inclusive));
  EXPECT_TRUE(same_bits(read(totals), expected.totals));
}

TEST(segments, by_offsets_have_the_bits_that_they_have_alone) {
  on_each_executor([](auto& who) {
    seeded_random random(1);
    const std::int64_t plenty = plenty_of_bytes<decltype(who)>() / 4;
    check_sums(who, random_offsets(random, plenty + 3, up::detail::highest_one(plenty) - 1), 1);
    for (int round = 0; round < 10; ++round)
      check_sums(who, random_offsets(random, random.size_below(13)), 1);
  });
}

TEST(segments, of_wide_rows_have_the_bits_of_each_column_alone) {
  on_each_executor([](auto& who) {
    seeded_random random(2);
    for (const std::int64_t inner : {0, 2, 3, 8, 17, 40, 131}) {
      const std::int64_t n = (std::int64_t{1} << log2_of_plenty<decltype(who)>()) / (inner + 1);
      check_sums(who, random_offsets(random, n, 1 + static_cast<int>(random.below(up::detail::bit_width(n)))),
                 inner);
    }
    check_sums(who, {0, 0, 0}, 5);
  });
}

// Tiles, windows and pieces are all powers of two.
TEST(segments, may_start_and_end_on_either_side_of_any_tile) {
  tiny_executor who;
  for (const std::int64_t inner : {1, 2})
    for (const std::int64_t first : {0, 1, 511, 512}) {
      offsets_type offsets{0, first};
      for (const std::int64_t length : {512, 1024, 7, 1536, 8, 513, 256, 0, 257, 2047, 9, 2048, 64, 1025})
        offsets.push_back(offsets.back() + length);
      check_sums(who, offsets, inner);
    }
  for (const std::int64_t inner : {1, 3}) check_sums(who, {0, 5, on_simulator ? 20000 : 3000001}, inner);
}

TEST(segments, of_one_length_and_among_crowds_of_empty_ones_keep_their_bits) {
  tiny_executor who;
  for (const std::int64_t inner : {1, 3}) {
    for (const std::int64_t length : {1, 28, 31})
      check_sums(who, tabulate(1200 / length, [=](auto s) { return s * length; }), inner);
    offsets_type offsets{0};
    for (std::int64_t s = 0; s < 40; ++s)
      offsets.insert(offsets.end(), 1 + s % 3 * 150, offsets.back() + s * s % 47);
    check_sums(who, offsets, inner);
  }
}

TEST(segments, reversed_ones_start_from_init_and_show_an_operator_only_neighbouring_real_items) {
  on_each_progress([](auto& who) {
    seeded_random random(3);
    auto misused = make_array(who, std::vector<int>{0});
    for (int round = 0; round < 10; ++round) {
      const std::int64_t inner = round % 2 == 0 ? 1 : 2 + random.size_below(4);
      const std::int64_t n = (1 << log2_of_plenty<decltype(who)>()) / inner / (1 + round % 3);
      const auto offsets = random_offsets(random, n, 3 + round);
      // A row's items say how far it is from the end of its segment.
      std::vector<interval> items;
      for (std::size_t s = 0; s + 1 < offsets.size(); ++s)
        for (auto left = static_cast<int>(offsets[s + 1] - offsets[s]); left > 0; --left)
          items.insert(items.end(), inner, {left, left + 1});
      const interval init{0, 1};
      auto out = make_output<interval>(who, n * inner);
      auto totals = make_output<interval>(who, (offsets.size() - 1) * inner);
      up::exclusive_scan(who, make_array(who, items), up::with_total(out, totals),
                         up::reversed(up::by_offsets(make_array(who, offsets), offsets.size() - 1, n, inner)),
                         join_intervals{misused.data()}, init);
      int misused_here = 0;
      const auto expected =
          scan_of_segments(items, offsets, true, join_intervals{&misused_here}, init, init, inner);
      EXPECT_TRUE(same_bits(read(out), expected.exclusive)) << n << " x " << inner;
      EXPECT_TRUE(same_bits(read(totals), expected.totals)) << n << " x " << inner;
      ASSERT_EQ(read(misused)[0], 0) << n << " x " << inner;
    }
  });
}

TEST(segments, of_halves_move_in_words_or_singly_wherever_the_arrays_start) {
  tiny_executor who;
  seeded_random random(4);
  for (int round = 0; round < 12; ++round) {
    const std::int64_t inner = round < 6 ? 1 : round < 10 ? 8 : 3;
    const std::int64_t n = 1 + random.below(4000 / inner);
    const auto offsets = random_offsets(random, n, 9);
    const auto items = random_items<up::half>(n * inner + 1, round);
    const auto in = make_array(who, items);
    auto out = make_output<up::half>(who, n * inner + 2);
    const int from = round % 2;
    const int to = round / 2 % 2;
    up::inclusive_scan(who, in.data() + from, out.data() + to,
                       up::reversed(up::by_offsets(make_array(who, offsets), offsets.size() - 1, n, inner)));
    const auto wide = reference::converted<float>(reference::part(items, from, n * inner));
    auto expected = reference::converted<up::half>(
        scan_of_segments(wide, offsets, true, up::plus{}, std::nullopt, 0.0F, inner).inclusive);
    expected.insert(expected.begin(), to, unwritten<up::half>());
    expected.resize(n * inner + 2, unwritten<up::half>());
    EXPECT_TRUE(same_bits(read(out), expected)) << "round " << round;
  }
}

TEST(segments, of_integers_are_scanned_either_way_and_wrong_offsets_are_reported) {
  on_each_executor([](auto& who) {
    seeded_random random(5);
    for (int round = 0; round < 6; ++round) {
      const std::int64_t n = round == 0 ? plenty_of_bytes<decltype(who)>() / 4 + 3 : random.size_below(13);
      auto offsets = random_offsets(random, n);
      const std::size_t middle = offsets.size() / 2;
      offsets.insert(offsets.begin() + middle, round % 2 * 5000, std::int64_t{offsets[middle]});
      const auto items = random_items<int>(n, round);
      const auto in = make_array(who, items);
      auto out = make_output<int>(who, n);
      const auto on_device = make_array(who, offsets);
      const auto shape = up::by_offsets(on_device, offsets.size() - 1, n);
      up::exclusive_scan(who, in, out, up::reversed(shape), up::plus{}, 7);
      EXPECT_EQ(read(out), scan_of_segments(items, offsets, true, up::plus{}, 7, 7).exclusive) << n;
      up::exclusive_scan(who, in, out, shape, up::plus{}, 7);
      EXPECT_EQ(read(out), scan_of_segments(items, offsets, false, up::plus{}, 7, 7).exclusive) << n;
      for (std::size_t s = 0; s < offsets.size(); s += 3)
        offsets[s] = static_cast<std::int64_t>(random.next()) | 1;
      EXPECT_NE(complaint_of([&] {
                  up::exclusive_scan(who, in, out,
                                     up::by_offsets(make_array(who, offsets), offsets.size() - 1, n),
                                     up::plus{}, 7);
                  finish(who);
                }).find("is wrong"),
                std::string::npos);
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

TEST(segments, flags_bits_and_keys_follow_the_flat_arrays_tree) {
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
      const auto forwards = scan_of_flagged(items, offsets, false, up::plus{}, 2.5F, 2.5F);
      const auto backwards = scan_of_flagged(items, offsets, true, up::plus{}, std::nullopt, 0.0F);
      const auto count = make_array(who, std::vector<std::uint64_t>{static_cast<std::uint64_t>(n)});

      auto out = make_output<float>(who, n);
      up::inclusive_scan(who, in, out, up::by_flags(make_array(who, flags), n), up::plus{}, 2.5F);
      EXPECT_TRUE(same_bits(read(out), forwards.inclusive)) << "n = " << n;
      up::exclusive_scan(who, in, out, up::reversed(up::by_flags(up::bits(make_array(who, packed), 3), n)));
      EXPECT_TRUE(same_bits(read(out), backwards.exclusive)) << "n = " << n;
      up::exclusive_scan(who, in, out, up::by_keys(make_array(who, keys), up::on_device(count, n)),
                         up::plus{}, 2.5F);
      EXPECT_TRUE(same_bits(read(out), forwards.exclusive)) << "n = " << n;
      up::inclusive_scan(who, in, out, up::reversed(up::by_keys(make_array(who, keys), n)));
      EXPECT_TRUE(same_bits(read(out), backwards.inclusive)) << "n = " << n;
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
  for (std::size_t round = 0; round < 2 * cases.size(); ++round) {
    const auto& wrong = cases[round / 2];
    const std::size_t inner = 1 + round % 2;
    auto in_place = make_output<float>(who, 2000 + 2000 * inner);
    auto totals = make_output<float>(who, 2 + 3 * inner);
    float* const middle = in_place.data() + 1000;
    const auto offsets = make_array(who, wrong.first);
    EXPECT_EQ(complaint_of([&] {
                up::inclusive_scan(who, middle, up::with_total(middle, totals.data() + 1),
                                   up::by_offsets(offsets, 3, 2000, inner));
                finish(who);
              }),
              "inclusive_scan: offsets[" + std::to_string(wrong.second) +
                  "] is wrong: offsets run from 0 to n, and never fall");
    EXPECT_EQ(complaint_of([&] { finish(who); }), "nothing thrown");
    const auto items = read(in_place);
    EXPECT_TRUE(same_bits(reference::part(items, 0, 1000), std::vector<float>(1000, unwritten<float>())));
    EXPECT_TRUE(same_bits(reference::part(items, items.size() - 1000, 1000),
                          std::vector<float>(1000, unwritten<float>())));
    EXPECT_TRUE(same_bits(std::vector<float>{read(totals)[0], read(totals).back()},
                          {unwritten<float>(), unwritten<float>()}));
  }
}

TEST(segments, one_falling_offset_among_many_is_reported) {
  tiny_executor who;
  auto offsets = tabulate(4001, [](auto i) { return static_cast<int>(i); });
  offsets[1000] = 998;
  auto in_place = make_output<float>(who, 4000);
  auto totals = make_output<float>(who, 4000);
  const auto starts = make_array(who, offsets);
  EXPECT_EQ(complaint_of([&] {
              up::reduce(who, in_place, totals, up::by_offsets(starts, 4000, 4000));
              finish(who);
            }),
            "reduce: offsets[1000] is wrong: offsets run from 0 to n, and never fall");
}

TEST(segments, a_negative_inner_or_a_short_output_throws_with_nothing_written) {
  tiny_executor who;
  auto in = make_output<float>(who, 30);
  auto out = make_output<float>(who, 5);
  const auto offsets = make_array(who, std::vector<int>{0, 4, 10});
  const auto complaint = [&](int inner) {
    return complaint_of([&] { up::reduce(who, in, out, up::by_offsets(offsets, 2, 10, inner)); });
  };
  EXPECT_EQ(complaint(-3), "reduce: inner is -3, but cannot be negative");
  EXPECT_EQ(complaint(3), "reduce: out holds 5 items, but the shape needs 6");
  EXPECT_EQ(complaint(4), "reduce: in holds 30 items, but the shape needs 40");
  EXPECT_TRUE(same_bits(read(out), std::vector<float>(5, unwritten<float>())));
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
