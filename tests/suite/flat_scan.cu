// Scans and reductions of a flat array, at the sizes where tiles end and at every alignment.
#include "../support/flat_checks.hpp"

namespace {

template <class T>
struct flat_scan : testing::Test {};
using numbers = testing::Types<std::uint8_t, std::int16_t, float, double>;
TYPED_TEST_SUITE(flat_scan, numbers, );

TYPED_TEST(flat_scan, has_the_bits_of_the_reference) {
  on_each_executor([](auto& who) {
    for (const auto n : edge_sizes<TypeParam>(who))
      check_inclusive(who, random_items<TypeParam>(n, n), up::plus{});
  });
}

TYPED_TEST(flat_scan, takes_any_alignment_and_writes_nothing_beside_its_output) {
  using T = TypeParam;
  on_each_executor([](auto& who) {
    seeded_random random(1);
    const std::int64_t large = plenty_of_bytes<decltype(who)>() / sizeof(T);
    for (int round = 0; round < 24; ++round) {
      const std::int64_t n = round == 0 ? large : random.size_below(11);
      const std::int64_t in_skew = (round + 1) % 16;
      const std::int64_t out_skew = round == 0 ? 3 : random.below(16);
      const auto items = random_items<T>(in_skew + n, round);
      const auto in = make_array(who, items);
      auto out = make_output<T>(who, out_skew + n + 16);
      up::inclusive_scan(who, in.data() + in_skew, out.data() + out_skew, n);

      auto expected = reference::inclusive_scan(reference::part(items, in_skew, n));
      expected.insert(expected.begin(), out_skew, unwritten<T>());
      expected.insert(expected.end(), 16, unwritten<T>());
      EXPECT_TRUE(same_bits(read(out), expected))
          << "n = " << n << ", skews " << in_skew << " and " << out_skew;
    }
  });
}

TEST(flat_scan, folds_init_in_first_in_place_and_with_the_total) {
  on_each_executor([](auto& who) {
    for (const auto n : edge_sizes<float>(who))
      check_exclusive_with_total(who, random_items<float>(n, n), up::plus{}, 1000.1F);
  });
}

TEST(flat_scan, reduce_has_the_bits_of_the_last_inclusive_result) {
  on_each_executor([](auto& who) {
    for (const auto n : edge_sizes<float>(who))
      check_reduce(who, random_items<float>(n, n), up::plus{}, 0.3F);
  });
}

TEST(flat_scan, keeps_the_order_at_random_sizes_for_a_users_float_sum) {
  on_each_executor([](auto& who) {
    seeded_random random(2);
    for (int round = 0; round < 12; ++round)
      check_inclusive(who, random_items<float>(random.size_below(on_simulator ? 14 : 22), round), own_sum{});
  });
}

#if UPSWEEP_HAS_DEVICE
// The shipped radix, over tiles of 64 items.
struct one_item_tiles : tiny_tiles {
  static constexpr auto scan = &one_tile<64, 16, up::detail::tiling_policy{}.radix_bits>;
};

TEST(flat_scan, climbs_the_look_back_at_the_shipped_radix) {
  const std::int64_t tiles = on_gpu ? (1 << 20) + 1100 : 1100;
  up::detail::tuned_context<one_item_tiles> gpu;
  check_inclusive(gpu, random_steps<std::uint64_t>(tiles * 64 - 5, 3), compose{});
}

struct binary_tree : tiny_tiles {
  static constexpr auto scan = &one_tile<64, 16, 1>;
};

TEST(flat_scan, climbs_more_levels_than_the_largest_array_has) {
  for (const up::progress progress : every_progress) {
    up::detail::tuned_context<binary_tree> gpu({}, {progress});
    check_inclusive(gpu, random_items<double>(300 * 128 + 7, 4), up::plus{});
  }
}
#endif

}  // namespace
