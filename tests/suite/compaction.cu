// select and its kin, against plain loops.
#include <limits>

#include "../support/shape_checks.hpp"

namespace {

struct is_below {
  std::uint32_t limit;
  UPSWEEP_HOST_DEVICE bool operator()(std::uint32_t x) const { return x < limit; }
};

template <class T, class Keep>
std::vector<T> kept_of(const std::vector<T>& items, const Keep& keep) {
  std::vector<T> kept;
  for (std::size_t i = 0; i < items.size(); ++i)
    if (keep(i)) kept.push_back(items[i]);
  return kept;
}

// What an output of `size` holds once these entries are written to its front.
template <class T>
std::vector<T> at_front(std::vector<T> entries, std::int64_t size) {
  entries.resize(size, unwritten<T>());
  return entries;
}

template <class T>
std::vector<T> written_over(const std::vector<T>& entries, std::vector<T> items) {
  std::copy(entries.begin(), entries.end(), items.begin());
  return items;
}

TEST(select, keeps_none_all_one_per_tile_or_at_random_and_leaves_the_rest_untouched) {
  on_each_executor([](auto& who) {
    std::uint32_t round = 0;
    for (const auto n : edge_sizes<std::uint32_t>(who)) {
      for (const std::uint32_t limit : {0U, ~0U, 1U << 20, 1U << 31, 63U << 26}) {
        if (on_simulator && n > 5000 && ++round % 6 != 0 && limit != 1U << 31) continue;
        auto items = random_items<std::uint32_t>(n, n);
        for (std::int64_t i = 5; i < n; i += 512) items[i] = 7;
        auto out = make_output<std::uint32_t>(who, n);
        auto count = make_output<std::int32_t>(who, 1);
        up::select(who, make_array(who, items), out, count, n, is_below{limit});
        const auto expected = kept_of(items, [&](auto i) { return items[i] < limit; });
        EXPECT_TRUE(same_bits(read(out), at_front(expected, n))) << "n = " << n << ", limit " << limit;
        EXPECT_EQ(read(count)[0], static_cast<int>(expected.size()));
      }
    }
  });
}

struct is_first_visit {
  int* visits;
  UPSWEEP_HOST_DEVICE bool operator()(int i) const { return ++visits[i] == 1; }
};

TEST(select, asks_its_predicate_once_for_each_item) {
  executor who;
  const int n = 5003;
  const auto items = tabulate(n, [](auto i) { return static_cast<int>(i); });
  auto visits = make_array(who, std::vector<int>(n));
  auto out = make_output<int>(who, n);
  up::select(who, make_array(who, items), out, up::discard, n, is_first_visit{visits.data()});
  EXPECT_TRUE(same_bits(read(out), items));
  EXPECT_TRUE(same_bits(read(visits), std::vector<int>(n, 1)));
}

TEST(select, keeps_2796202_of_the_labs_items) {
  if (on_simulator) GTEST_SKIP() << "the labs example runs this size on the simulator";
  executor who;
  const auto items = tabulate(1 << 22, [](auto i) { return static_cast<int>(i % 3 == 0 ? 0 : i % 97 + 1); });
  const auto in = make_array(who, items);
  auto out = make_output<int>(who, 2796202);
  auto count = make_output<std::int64_t>(who, 1);
  up::select_flagged(who, in, in, out, count, 1 << 22);
  finish(who);
  EXPECT_EQ(read(count)[0], 2796202);
  EXPECT_TRUE(same_bits(read(out), kept_of(items, [&](auto i) { return items[i] != 0; })));
}

TEST(partition, keeps_both_sides_in_order_and_the_kept_in_place) {
  on_each_progress([](auto& who) {
    for (const auto n : edge_sizes<std::uint32_t>(who)) {
      const auto items = random_items<std::uint32_t>(n, n);
      auto in_place = make_array(who, items);
      auto rejected = make_output<std::uint32_t>(who, n);
      auto count = make_output<std::uint64_t>(who, 1);
      up::partition(who, in_place, in_place, rejected, count, n, is_below{3U << 30});
      const auto kept = kept_of(items, [&](auto i) { return items[i] < 3U << 30; });
      EXPECT_TRUE(same_bits(read(in_place), written_over(kept, items))) << "n = " << n;
      EXPECT_TRUE(same_bits(read(rejected),
                            at_front(kept_of(items, [&](auto i) { return items[i] >= 3U << 30; }), n)));
      EXPECT_EQ(read(count)[0], kept.size());
    }
  });
}

template <class T>
void check_arrow_mask() {
  on_each_progress([](auto& who) {
    const std::int64_t n = 1500;
    const auto items = random_items<T>(2000, 1);
    const auto mask = random_items<std::uint8_t>(252, 2);
    auto in_place = make_array(who, items);
    auto count = make_output<int>(who, 1);
    up::select_flagged(who, in_place, up::bits(make_array(who, mask), 11), in_place, count,
                       up::on_device(make_array(who, std::vector<int>{n}), 2000));
    const auto expected = kept_of(
        items, [&](std::int64_t i) { return i < n && (mask[(i + 11) / 8] >> (i + 11) % 8 & 1) != 0; });
    EXPECT_TRUE(same_bits(read(in_place), written_over(expected, items)));
    EXPECT_EQ(read(count)[0], static_cast<int>(expected.size()));
  });
}

TEST(select_flagged, takes_arrow_bits_a_length_on_the_device_and_items_of_any_size) {
  check_arrow_mask<blob<6>>();
  check_arrow_mask<blob<104>>();
}

TEST(nonzero, minus_zero_is_zero_and_a_nan_is_not) {
  tiny_executor who;
  auto places = make_output<std::uint8_t>(who, 5);
  auto count = make_output<std::int8_t>(who, 1);
  up::nonzero(
      who,
      make_array(who, std::vector<float>{-0.0F, std::numeric_limits<float>::quiet_NaN(), 0, 0x1p-149F, 1}),
      places, count, 5);
  EXPECT_EQ(read(places), at_front(std::vector<std::uint8_t>{1, 3, 4}, 5));
  EXPECT_EQ(read(count)[0], 3);
}

struct is_newline {
  UPSWEEP_HOST_DEVICE bool operator()(std::uint8_t x) const { return x == '\n'; }
};

TEST(nonzero, finds_the_places_in_a_transform_of_bytes) {
  executor who;
  const auto text = random_items<std::uint8_t>(plenty_of_bytes<executor>(), 1);
  const auto places = tabulate(text.size() - 1, [](auto i) { return i; });
  const auto expected = kept_of(places, [&](auto i) { return text[i + 1] == '\n'; });
  auto out = make_output<std::int64_t>(who, expected.size());
  const auto in = make_array(who, text);
  up::nonzero(who, up::transform(in.data() + 1, is_newline{}), out, up::discard, places.size());
  finish(who);
  EXPECT_EQ(read(out), expected);
}

struct runs_sample {
  std::vector<std::int64_t> offsets;  // of the runs that are not empty
  std::vector<int> keys;
  std::vector<int> firsts;
};

// Of up to `longest` keys, or of any mix of lengths if that is 0.
runs_sample random_runs(seeded_random& random, std::int64_t n, int longest) {
  runs_sample runs{longest == 0 ? random_offsets(random, n) : std::vector<std::int64_t>{0}, {}, {}};
  while (runs.offsets.back() < n)
    runs.offsets.push_back(std::min(n, runs.offsets.back() + 1 + random.below(longest)));
  runs.offsets.erase(std::unique(runs.offsets.begin(), runs.offsets.end()), runs.offsets.end());
  for (std::size_t r = 1; r < runs.offsets.size(); ++r) {
    runs.firsts.push_back(static_cast<int>(r * 7 % 5));
    runs.keys.resize(runs.offsets[r], runs.firsts.back());
  }
  return runs;
}

TEST(runs, unique_run_lengths_and_reduce_by_key_agree_with_plain_loops) {
  on_each_executor([](auto& who) {
    seeded_random random(1);
    for (int round = 0; round < 10; ++round) {
      const std::int64_t n = round % 9 == 0 ? plenty_of_bytes<decltype(who)>() / 4 + 1
                             : round == 1   ? 0
                             : round == 2   ? 4096
                                            : random.size_below(13);
      SCOPED_TRACE("n = " + std::to_string(n));
      const runs_sample runs = random_runs(random, n, round == 2 ? 1 : round > 7 ? 6 : 0);
      const auto expected_count = std::vector<std::int64_t>(3, runs.firsts.size());
      auto keys = make_array(who, runs.keys);
      auto counts = make_output<std::int64_t>(who, 3);

      auto values = make_output<int>(who, n);
      auto lengths = make_output<int>(who, n);
      up::run_lengths(who, keys, values, lengths.data(), counts.data(), n);
      EXPECT_TRUE(same_bits(read(values), at_front(runs.firsts, n)));
      EXPECT_TRUE(same_bits(
          read(lengths),
          at_front(tabulate(runs.firsts.size(),
                            [&](auto r) { return static_cast<int>(runs.offsets[r + 1] - runs.offsets[r]); }),
                   n)));

      const auto items = random_items<float>(n, round);
      auto keys_out = make_output<int>(who, n);
      auto sums = make_output<float>(who, n);
      up::reduce_by_key(who, keys, make_array(who, items), keys_out, sums, counts.data() + 1, n);
      EXPECT_TRUE(same_bits(read(keys_out), at_front(runs.firsts, n)));
      EXPECT_TRUE(same_bits(
          read(sums),
          at_front(scan_of_flagged(items, runs.offsets, false, up::plus{}, std::nullopt, 0.0F).totals, n)));

      up::unique(who, keys, keys, counts.data() + 2, n);
      EXPECT_TRUE(same_bits(read(keys), written_over(runs.firsts, runs.keys)));
      EXPECT_EQ(read(counts), expected_count);
    }
  });
}

TEST(runs, short_runs_of_misaligned_bytes_fill_a_bounded_output) {
  executor who;
  const std::int64_t n = plenty_of_bytes<executor>();
  seeded_random random(3);
  std::vector<std::uint8_t> bytes{0};
  std::vector<std::uint8_t> firsts;
  std::vector<int> expected;
  while (static_cast<std::int64_t>(bytes.size()) <= n) {
    firsts.push_back(static_cast<std::uint8_t>(firsts.size()));
    expected.push_back(1 + static_cast<int>(random.below(bytes.size() / 5000 % 2 == 0 ? 4 : 12)));
    bytes.insert(bytes.end(), expected.back(), firsts.back());
  }
  const auto in = make_array(who, bytes);
  const auto runs = static_cast<std::int64_t>(firsts.size());
  auto values = make_output<std::uint8_t>(who, runs);
  auto lengths = make_output<int>(who, runs);
  up::run_lengths(who, in.data() + 1, values, up::bounded(lengths.data(), runs / 2), up::discard,
                  bytes.size() - 1);
  finish(who);
  EXPECT_TRUE(same_bits(read(values), firsts));
  EXPECT_TRUE(same_bits(read(lengths), at_front(reference::part(expected, 0, runs / 2), runs)));
}

TEST(runs, reduce_by_key_takes_large_items_and_a_users_operator) {
  using item = blob<80>;
  tiny_executor who;
  seeded_random random(2);
  const runs_sample runs = random_runs(random, 900, 0);
  const auto items = random_items<item>(900, 1);
  auto out = make_output<item>(who, runs.firsts.size());
  up::reduce_by_key(who, make_array(who, runs.keys), make_array(who, items), up::discard, out, up::discard,
                    900, mix_bytes{});
  EXPECT_TRUE(same_bits(
      read(out), scan_of_flagged(items, runs.offsets, false, mix_bytes{}, std::nullopt, items[0]).totals));
}

TEST(bounded, drops_what_does_not_fit_and_a_short_array_is_reported_once) {
  tiny_executor who;
  const auto items = tabulate(3000, [](auto i) { return static_cast<std::uint32_t>(i); });
  const auto in = make_array(who, items);
  auto out = make_output<std::uint32_t>(who, 1000);
  auto count = make_output<int>(who, 1);
  up::select(who, in, up::bounded(out.data(), 700), count, 3000, is_below{2000});
  finish(who);
  EXPECT_EQ(read(out), at_front(reference::part(items, 0, 700), 1000));
  EXPECT_EQ(read(count)[0], 2000);

  EXPECT_EQ(complaint_of([&] {
              up::select(who, in, out, count, 3000, is_below{1001});
              finish(who);
            }),
            "select: an output is too short for the 1001 items that belong in it");
  EXPECT_EQ(complaint_of([&] { finish(who); }), "nothing thrown");
  EXPECT_EQ(read(out), reference::part(items, 0, 1000));
}

TEST(select, bad_input_throws_and_no_items_give_a_count_of_zero) {
  tiny_executor who;
  auto in = make_output<std::uint32_t>(who, 301);
  auto narrow = make_output<std::uint8_t>(who, 300);
  auto count = make_output<int>(who, 1);
  EXPECT_EQ(complaint_of([&] { up::select(who, in, in, narrow, 300, is_below{1}); }),
            "select: count has a type that holds at most 255, but the shape needs 300");
  EXPECT_EQ(complaint_of([&] { up::nonzero(who, in, narrow, count, 300); }),
            "nonzero: indices has a type that holds at most 255, but the shape needs 299");
  EXPECT_EQ(complaint_of([&] { up::select(who, in, in.data() + 1, count, 300, is_below{1}); }),
            "select: out overlaps in, starting 4 bytes from it, but must be the very same items or apart");
  EXPECT_EQ(complaint_of([&] { up::partition(who, in, up::discard, in, count, 300, is_below{1}); }),
            "partition: rejected overlaps in, starting 0 bytes from it, but the two must be apart");
  EXPECT_EQ(read(count)[0], unwritten<int>());
  std::uint32_t* const null = nullptr;
  up::select(who, null, null, count, 0, is_below{1});
  EXPECT_EQ(read(count)[0], 0);
}

}  // namespace
