// Sorts by buckets and by bins give the stable sort, however the keys lie and whatever the sample saw.
#include "../support/sort_checks.hpp"

namespace {

#if UPSWEEP_HAS_DEVICE
using bucket_executor = up::detail::tuned_context<tiny_buckets>;
#else
using bucket_executor = executor;
#endif

enum class keys_are : std::uint8_t {
  uniform,
  normal,
  zipf,
  clustered,
  sorted,
  nearly_equal,
  repeated,
  outliers,
  near_twins,
  nested
};
constexpr int kinds_of_keys = 10;

template <class Key>
std::vector<Key> keys_that(keys_are kind, std::int64_t n, std::uint64_t seed) {
  seeded_random random(seed);
  const auto any = random_keys<Key>(n, seed);
  const auto fraction = [&] { return static_cast<double>(random.below(1LL << 52)) * 0x1p-52; };
  const auto nudged = [&](Key key, std::int64_t by) {
    return up::detail::from_bytes<Key>(up::detail::from_bytes<std::uint64_t>(key) ^ by);
  };
  const auto scaled = [](double x) { return static_cast<Key>(x * (sizeof(Key) == 8 ? 1e18 : 1e9)); };
  return tabulate(n, [&](std::int64_t i) -> Key {
    switch (kind) {
      case keys_are::normal:
        return scaled(fraction() + fraction() + fraction() - 1.5);
      case keys_are::zipf:
        return any[static_cast<std::int64_t>(std::pow(n, fraction())) - 1];
      case keys_are::clustered:
        return nudged(any[random.below(1 + n / 300)], random.below(1 << 20));
      case keys_are::sorted:
        return scaled(static_cast<double>(i) / static_cast<double>(n));
      case keys_are::nearly_equal:
        return any[random.below(20) == 0 ? i : 0];
      case keys_are::repeated:
        return any[random.below(1 + n / 30)];
      case keys_are::outliers:
        return random.below(50) == 0 ? any[i] : scaled(1 + fraction() / 100000);
      case keys_are::near_twins:
        return nudged(any[random.below(1 + n / 3)], random.below(3));
      case keys_are::nested:
        return nudged(Key{1}, random.below(std::int64_t{2} << random.below(8 * sizeof(Key) - 3)));
      default:
        return any[i];
    }
  });
}

// Way 0 sorts pairs in place, 1 sorts them apart, and 2 sorts keys or their places alone.
template <class Who, class Key, class Shape>
void check_sorts(Who& who, const std::vector<Key>& keys, const Shape& shape,
                 const std::vector<std::int64_t>& offsets, up::sort_order order, int way) {
  const auto sources = stable_order(keys, offsets, order);
  const auto places = tabulate(keys.size(), [](auto i) { return static_cast<int>(i); });
  auto in = make_array(who, keys);
  auto values = make_array(who, places);
  auto apart = make_array(who, keys);
  SCOPED_TRACE(std::to_string(keys.size()) + " keys, way " + std::to_string(way));
  if (way == 0) {
    up::sort_pairs(who, in, values, in, values, shape, order);
  } else if (way == 1) {
    up::sort_pairs(who, in, make_array(who, places), apart, values, shape, order);
  } else if constexpr (std::is_same_v<Key, double>) {
    up::sort(who, in, in, shape, order);
  } else {
    up::argsort(who, in, values, shape, order);
    const std::int64_t length = std::max<std::int64_t>(offsets[1], 1);
    EXPECT_TRUE(same_bits(read(values), tabulate(keys.size(), [&](auto i) {
                            return static_cast<int>(i < offsets.back() ? sources[i] % length : i);
                          })));
    return;
  }
  EXPECT_TRUE(same_bits(read(way == 1 ? apart : in), in_order(keys, sources)));
  if (way < 2) {
    EXPECT_TRUE(same_bits(read(values), in_order(places, sources)));
  }
}

template <class Key>
up::sort_order random_order(seeded_random& random) {
  const up::sort_order order{random.below(2) == 0};
  if (!std::is_integral_v<Key> || random.below(3) != 0) return order;
  return order.bits(static_cast<int>(random.below(6)), static_cast<int>(8 * sizeof(Key) - random.below(6)));
}

template <class Key, class Who>
void check_arrays(Who& who, std::int64_t least, std::int64_t most, int step = 1) {
  seeded_random random(sizeof(Key) + std::is_integral_v<Key>);
  for (int kind = 0; kind < kinds_of_keys; kind += step) {
    SCOPED_TRACE(kind);
    const std::int64_t n = least + random.below(most - least);
    check_sorts(who, keys_that<Key>(static_cast<keys_are>(kind), n, kind), n, {0, n},
                random_order<Key>(random), static_cast<int>(random.below(3)));
  }
}

TEST(sort_wide_keys, of_every_kind_in_one_array) {
  bucket_executor who;
  const std::int64_t most = on_simulator ? 5000 : on_gpu ? 1400000 : 30000;
  check_arrays<std::int64_t>(who, most / 4, most);
  check_arrays<double>(who, most / 4, most);
  check_arrays<std::int32_t>(who, most / 4, most, on_simulator ? 3 : 1);
}

#if !defined(UPSWEEP_SIMULATOR) && !defined(UPSWEEP_FOR_THE_CHECKER)
TEST(sort_wide_keys, of_every_kind_under_the_real_policy) {
  executor who;
  const std::int64_t least = on_gpu ? 1 << 22 : 100000;
  check_arrays<std::int64_t>(who, least, least + 99999);
  check_arrays<double>(who, least, least + 99999, 3);
  check_arrays<std::int32_t>(who, 4 * least, 4 * least + 99999, 8);
}
#endif

template <class Key, class Who>
void check_rows(Who& who, std::int64_t most, int step) {
  seeded_random random(sizeof(Key));
  for (int kind = 0; kind < kinds_of_keys; kind += step) {
    SCOPED_TRACE(kind);
    const std::int64_t length = kind == 0 ? most : 800 + random.below(most - 800);
    const std::int64_t count = on_gpu ? 50 : 2;
    check_sorts(who, keys_that<Key>(static_cast<keys_are>(kind), count * length, kind),
                up::rows{count, length}, tabulate(count + 1, [&](auto r) { return r * length; }),
                random_order<Key>(random), kind % 3);
  }
}

TEST(sort_wide_keys, of_every_kind_in_rows_that_fit_a_block) {
  bucket_executor tiny;
  check_rows<std::int64_t>(tiny, 1024, 1);
  check_rows<double>(tiny, 1024, 1);
  check_rows<std::int32_t>(tiny, 1024, 1);
#if !defined(UPSWEEP_SIMULATOR) && !defined(UPSWEEP_FOR_THE_CHECKER)
  executor who;
  check_rows<double>(who, 8192, 1);
  check_rows<std::int32_t>(who, 8192, 1);
#endif
}

TEST(sort_wide_keys, past_a_length_on_the_device_are_untouched) {
  bucket_executor who;
  for (const int capacity : {1000, on_gpu ? 900000 : 2500})
    for (const int n : {0, 200, capacity - 77})
      check_sorts(who, keys_that<std::int64_t>(keys_are::normal, capacity, n),
                  up::on_device(make_array(who, std::vector{n}), capacity), {0, n}, up::ascending, n % 3);
}

#if UPSWEEP_HAS_DEVICE
// The sample sees uniform keys, and the others lie in a few narrow clusters, or in too many for the tables.
template <class Who>
void check_defeated_sample(Who& who, std::int64_t n, std::int64_t clusters, int way) {
  const auto policy = Who::tuning::buckets(up::detail::chip_of(who), 8, way == 2 ? 0 : 4);
  const auto spacing = up::detail::sample_spacing(policy.finish.items, n);
  seeded_random random(n);
  const auto fraction = [&] { return 1 + static_cast<double>(random.below(1LL << 52)) * 0x1p-52; };
  auto keys = tabulate(n, [&](auto i) {
    return i % 8 == 0
               ? fraction()
               : 1 + (static_cast<double>(random.below(clusters)) + 0.3 + (i % 2) * fraction() * 1e-9) /
                         static_cast<double>(clusters);
  });
  for (up::detail::word j = 0; j < n / spacing; ++j)
    keys[up::detail::sampled_position(j, spacing)] = fraction();
  check_sorts(who, keys, n, {0, n}, up::descending, way);
}

TEST(sort_wide_keys, that_defeat_the_sample_go_on_to_plain_passes) {
  bucket_executor tiny;
  const std::int64_t scale = on_gpu ? 250 : 1;
  for (const std::int64_t n : {3100 * scale, 4100 * scale})
    for (const std::int64_t clusters : {std::int64_t{2}, 4 * scale})
      check_defeated_sample(tiny, n, clusters, static_cast<int>((n + clusters) % 3));
#if !defined(UPSWEEP_SIMULATOR) && !defined(UPSWEEP_FOR_THE_CHECKER)
  executor who;
  for (const int way : {0, 2})
    for (const std::int64_t clusters : {20, 500}) check_defeated_sample(who, 4500000, clusters, way);
#endif
}

TEST(sort_wide_keys, whatever_the_order_of_blocks) {
  for (const up::progress progress : every_progress) {
    bucket_executor who({}, {progress});
#if defined(UPSWEEP_SIMULATOR)
    const hostile_settings hostile(false);
#endif
    check_defeated_sample(who, on_gpu ? 700001 : 3001, 2, 0);
  }
}
#endif

}  // namespace
