// Sorts of a flat array.
#include "../support/sort_checks.hpp"

namespace {

template <class Who, class Key>
void check_sort(Who& who, const std::vector<Key>& keys, up::sort_order order, bool in_place) {
  auto in = make_array(who, keys);
  auto apart = make_output<Key>(who, keys.size());
  auto& out = in_place ? in : apart;
  up::sort(who, in, out, keys.size(), order);
  EXPECT_TRUE(same_bits(read(out), in_order(keys, stable_order(keys, order))))
      << "n = " << keys.size() << ", in place: " << in_place;
}

template <class Key>
struct sort_keys : testing::Test {};
using key_types = testing::Types<std::int8_t, up::half, up::bfloat16, float, std::int64_t, double>;
TYPED_TEST_SUITE(sort_keys, key_types, );

TYPED_TEST(sort_keys, are_in_numpys_order_both_ways_with_their_bits_unchanged) {
  tiny_executor who;
  for (const std::int64_t n : {std::int64_t{300}, plenty_of_keys<tiny_executor>()}) {
    check_sort(who, random_keys<TypeParam>(n, 1), up::ascending, true);
    check_sort(who, random_keys<TypeParam>(n, 2), up::descending, false);
  }
}

TEST(sort, random_equal_sorted_reversed_and_few_valued_keys) {
  on_each_executor([](auto& who) {
    const std::int64_t n = plenty_of_keys<decltype(who)>();
    const auto random = random_keys<std::uint32_t>(n, 1);
    check_sort(who, random, up::ascending, false);
    check_sort(who, std::vector<std::uint32_t>(n, 77), up::ascending, false);
    check_sort(who, std::vector<std::uint32_t>(n, 77), up::ascending, true);
    check_sort(who, tabulate(n, [](auto i) { return static_cast<std::uint32_t>(i); }), up::ascending, true);
    check_sort(who, tabulate(n, [](auto i) { return static_cast<std::uint32_t>(~i); }), up::ascending, false);
    check_sort(who, tabulate(n, [&](auto i) { return random[i] % 3 << 16; }), up::descending, true);
  });
}

TEST(sort, every_small_size_and_those_where_a_window_or_a_tile_ends) {
  tiny_executor tiny;
  for (const std::int64_t n : {0, 1, 2, 31, 32, 33, 511, 512, 513, 768, 769})
    check_sort(tiny, random_keys<std::uint32_t>(n, n), up::ascending, true);
  executor who;
  for (const std::int64_t n : {8192, 8193})
    check_sort(who, random_keys<std::uint32_t>(n, n), up::ascending, true);
}

TEST(sort, bools_put_false_first) {
  tiny_executor who;
  for (const std::int64_t n : {100, 1500}) {
    const auto flags = tabulate(n, [](auto i) { return static_cast<std::uint8_t>(i % 3 == 0); });
    auto bytes = make_array(who, flags);
    auto* const bools = reinterpret_cast<bool*>(bytes.data());
    up::sort(who, bools, bools, n);
    EXPECT_EQ(read(bytes), in_order(flags, stable_order(flags)));
  }
}

template <class Value, class Who>
void check_pairs(Who& who, std::int64_t n, up::sort_order order) {
  const auto keys = random_keys<std::int32_t>(n, n);
  const auto values = random_items<Value>(n, 1);
  auto keys_out = make_output<std::int32_t>(who, n);
  auto in_place = make_array(who, values);
  up::sort_pairs(who, make_array(who, keys), in_place, keys_out, in_place, n, order);
  const auto sources = stable_order(keys, order);
  EXPECT_TRUE(same_bits(read(keys_out), in_order(keys, sources)))
      << "n = " << n << ", bits to " << order.end_bit;
  EXPECT_TRUE(same_bits(read(in_place), in_order(values, sources)))
      << "n = " << n << ", bits to " << order.end_bit;
}

TEST(sort_pairs, ties_keep_their_order_under_any_bit_range) {
  on_each_executor([](auto& who) {
    const std::int64_t n = plenty_of_keys<decltype(who)>();
    check_pairs<float>(who, n, up::ascending.bits(13, 32));
    check_pairs<float>(who, n, up::descending.bits(3, 8));
    check_pairs<float>(who, 400, up::descending.bits(20, 32));
  });
  tiny_executor who;
  for (const std::int64_t n : {100, 1500}) check_pairs<float>(who, n, up::ascending.bits(32, 32));
}

// Enough for large tiles, whose warps share out the digits.
TEST(sort_pairs, digits_may_be_spread_very_unevenly) {
  std::conditional_t<on_gpu, executor, tiny_executor> who;
  const std::int64_t n = on_gpu ? 7000001 : 13001;
  const auto random = random_keys<std::uint32_t>(n, 1);
  const auto keys = tabulate(n, [&](auto i) -> std::uint8_t {
    const std::uint8_t by_quarter[] = {255, 0, 100, static_cast<std::uint8_t>(random[i] % 2 * 255)};
    return i % (n / 4) > n / 8 && random[i] % 16 == 0 ? random[i] >> 24 : by_quarter[i / (n / 4) % 4];
  });
  const auto values = random_items<float>(n, 1);
  auto keys_out = make_output<std::uint8_t>(who, n);
  auto out = make_output<float>(who, n);
  up::sort_pairs(who, make_array(who, keys), make_array(who, values), keys_out, out, n);
  const auto sources = stable_order(keys);
  EXPECT_TRUE(same_bits(read(keys_out), in_order(keys, sources)));
  EXPECT_TRUE(same_bits(read(out), in_order(values, sources)));
}

TEST(sort_pairs, values_may_have_any_size) {
  tiny_executor who;
  for (const std::int64_t n : {100, 1500}) {
    check_pairs<blob<3>>(who, n, up::ascending.bits(0, 4));
    check_pairs<blob<100>>(who, n, up::descending);
  }
}

TEST(argsort, takes_a_length_on_the_device_and_leaves_the_rest_untouched) {
  on_each_progress([](auto& who) {
    for (const auto& [n, capacity] : {std::pair{0, 3000}, {1100, 3000}, {77, 400}}) {
      const auto keys = random_keys<float>(capacity, 1);
      auto indices = make_output<std::int16_t>(who, capacity);
      up::argsort(who, make_array(who, keys), indices,
                  up::on_device(make_array(who, std::vector<int>{n}), capacity), up::descending);
      auto expected =
          reference::converted<std::int16_t>(stable_order(reference::part(keys, 0, n), up::descending));
      expected.resize(capacity, unwritten<std::int16_t>());
      EXPECT_EQ(read(indices), expected);
    }
  });
}

TEST(sort, bad_input_throws_with_the_input_unchanged) {
  tiny_executor who;
  const auto keys = random_keys<std::uint32_t>(300, 1);
  auto in = make_array(who, keys);
  auto reals = make_output<float>(who, 300);
  auto narrow = make_output<std::int16_t>(who, 300);
  EXPECT_EQ(complaint_of([&] { up::sort(who, in, in, 300, up::ascending.bits(4, 33)); }),
            "sort: order takes bits [4, 33), but the key has bits [0, 32)");
  EXPECT_EQ(complaint_of([&] { up::sort(who, reals, reals, 300, up::ascending.bits(0, 8)); }),
            "sort: order takes bits [0, 8), but only an integer key has a bit range");
  EXPECT_EQ(complaint_of([&] { up::argsort(who, reals, narrow, up::on_device(in, 40000)); }),
            "argsort: indices has a type that holds at most 32767, but the shape needs 39999");
  EXPECT_EQ(read(in), keys);
}

#if defined(UPSWEEP_SIMULATOR)
TEST(sort, never_wait_finishes_on_a_device_that_promises_no_progress) {
  const hostile_settings hostile(true);
  tiny_executor gpu({}, {up::progress::never_wait});
  check_sort(gpu, random_keys<std::uint32_t>(5000, 1), up::ascending, true);
}

TEST(sort, tickets_work_when_blocks_start_out_of_order) {
  const hostile_settings hostile(false);
  tiny_executor gpu({}, {up::progress::ticket});
  check_sort(gpu, random_keys<std::uint32_t>(5000, 1), up::ascending, true);
}
#endif

}  // namespace
