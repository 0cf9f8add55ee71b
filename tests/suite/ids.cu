// reduce_by_id and histogram.
#include "../support/shape_checks.hpp"

namespace {

// Some are out of range on either side, and one has half the items if `is_skewed`.
template <class Id>
std::vector<Id> random_ids(std::int64_t n, std::int64_t groups, bool is_skewed) {
  seeded_random random(n + groups);
  return tabulate(n, [&](auto /*i*/) {
    return static_cast<Id>(is_skewed && random.below(2) == 0 ? groups / 3 : random.below(groups + 2) - 1);
  });
}

// Each group's rows alone, in input order.
template <class T, class Id, class Op>
std::vector<T> reduce_of_groups(const std::vector<Id>& ids, const std::vector<T>& items, std::int64_t width,
                                std::int64_t groups, const Op& op,
                                const typename reference::optional_of<T>::type& init, const T& nothing) {
  std::vector<std::vector<T>> columns(groups * width);
  for (std::size_t i = 0; i < ids.size(); ++i)
    for (std::int64_t c = 0; c < width && ids[i] >= 0 && ids[i] < groups; ++c)
      columns[ids[i] * width + c].push_back(items[i * width + c]);
  return tabulate(groups * width, [&](auto line) {
    return columns[line].empty() ? nothing : reference::inclusive_scan(columns[line], op, init).back();
  });
}

TEST(reduce_by_id, gives_each_group_the_bits_of_its_rows_alone) {
  on_each_progress([](auto& who) {
    seeded_random random(1);
    for (const std::int64_t width : {1, 1, 0, 3, 8, 37}) {
      const std::int64_t most = (std::int64_t{1} << log2_of_plenty<decltype(who)>()) / (width + 1);
      const std::int64_t n = most + random.below(most);
      const std::int64_t groups = random.size_below(10);
      const auto ids = random_ids<int>(n, groups, random.below(3) > 0);
      const auto items = random_items<float>(n * width, n);
      auto out = make_output<float>(who, groups * width);
      up::reduce_by_id(who, make_array(who, ids), make_array(who, items), out, up::rows{n, width}, groups);
      EXPECT_TRUE(
          same_bits(read(out), reduce_of_groups(ids, items, width, groups, up::plus{}, std::nullopt, 0.0F)))
          << n << " x " << width << " in " << groups;
    }
  });
}

TEST(reduce_by_id, keeps_operands_in_order_and_ends_at_a_length_on_the_device) {
  using item = step<std::uint32_t>;
  const item init{3, 5};
  tiny_executor who;
  const auto ids = random_ids<std::int8_t>(3000, 100, true);
  const auto items = random_steps<std::uint32_t>(3000, 1);
  for (const int n : {0, 1, 2500}) {
    auto out = make_output<item>(who, 200);
    up::reduce_by_id(who, make_array(who, ids), make_array(who, items), out,
                     up::on_device(make_array(who, std::vector<int>{n}), 3000), 200, compose{}, init);
    EXPECT_TRUE(same_bits(read(out),
                          reduce_of_groups(reference::part(ids, 0, n), items, 1, 200, compose{}, init, init)))
        << n;
  }
}

TEST(reduce_by_id, of_no_rows_gives_identities_and_bad_input_throws_with_nothing_written) {
  tiny_executor who;
  auto ids = make_array(who, std::vector<int>{0, 1, 0});
  auto in = make_output<float>(who, 6);
  auto out = make_output<float>(who, 4);
  const auto complaint = [&](up::rows shape, int groups) {
    return complaint_of([&] { up::reduce_by_id(who, ids, in, out, shape, groups); });
  };
  EXPECT_EQ(complaint({3, 2}, 3), "reduce_by_id: out holds 4 items, but the shape needs 6");
  EXPECT_EQ(complaint({4, 1}, 2), "reduce_by_id: ids holds 3 items, but the shape needs 4");
  EXPECT_EQ(complaint({3, -2}, 2), "reduce_by_id: the length of rows is -2, but cannot be negative");
  EXPECT_EQ(complaint({3, 2}, -1), "reduce_by_id: groups is -1, but cannot be negative");
  EXPECT_TRUE(same_bits(read(out), std::vector<float>(4, unwritten<float>())));
  for (const int width : {1, 2}) {
    out = make_output<float>(who, 4);
    EXPECT_EQ(complaint({0, width}, 4 / width), "nothing thrown");
    EXPECT_TRUE(same_bits(read(out), std::vector<float>(4, 0)));
  }
}

template <class Id, class Count, class Who>
void check_histogram(Who& who, std::int64_t n, std::int64_t groups, bool is_skewed) {
  const auto ids = random_ids<Id>(n + 3, groups, is_skewed);
  std::vector<Count> expected(groups);
  for (std::int64_t i = 0; i < n; ++i)
    if (ids[i] >= 0 && ids[i] < groups) ++expected[ids[i]];
  auto counts = make_output<Count>(who, groups);
  up::histogram(who, make_array(who, ids), counts, up::on_device(make_array(who, std::vector{n}), n + 3),
                groups);
  EXPECT_EQ(read(counts), expected) << n << " ids in " << groups;
}

TEST(histogram, counts_the_ids_in_range) {
  const auto check = [](auto& who) {
    const std::int64_t plenty = std::int64_t{2} << log2_of_plenty<decltype(who)>();
    for (const std::int64_t groups : {0, 1, 100, 5000, 70000})
      for (const bool is_skewed : {false, true})
        check_histogram<int, int>(who, plenty + 1, groups, is_skewed);
    check_histogram<int, int>(who, 0, 9, false);
    check_histogram<std::int64_t, std::int16_t>(who, 3000, 9000, true);
    check_histogram<std::int8_t, std::int64_t>(who, 3000, 300, false);
  };
  executor shipped;
  check(shipped);
  tiny_executor tiny;
  check(tiny);
}

TEST(histogram, counts_that_are_too_few_or_too_narrow_throw) {
  tiny_executor who;
  const auto ids = make_array(who, std::vector<int>(300, 0));
  auto counts = make_output<std::uint8_t>(who, 2);
  EXPECT_EQ(complaint_of([&] { up::histogram(who, ids, counts, 200, 3); }),
            "histogram: counts holds 2 items, but the shape needs 3");
  EXPECT_EQ(complaint_of([&] { up::histogram(who, ids, counts, 300, 2); }),
            "histogram: counts has a type that holds at most 255, but the shape needs 300");
}

}  // namespace
