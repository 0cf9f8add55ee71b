// Each chip's policies, whichever chip is at hand, on the sizes of item for which they differ.
#include "../support/flat_checks.hpp"
#include "../support/sort_checks.hpp"

namespace {

using up::detail::chip;
using up::detail::tiling_policy;

TEST(policies, a_card_takes_those_of_the_chip_whose_memory_is_nearer) {
  EXPECT_EQ(up::detail::nearest_nvidia_chip(5120), chip::h100);
  EXPECT_EQ(up::detail::nearest_nvidia_chip(6016), chip::h200);
  EXPECT_EQ(up::detail::nearest_nvidia_chip(384), chip::h100);
  EXPECT_EQ(up::detail::nearest_nvidia_chip(8192), chip::h200);
}

TEST(policies, a_size_of_tile_is_taken_once_each_multiprocessor_gets_enough_of_it_and_if_it_fits) {
  using up::detail::tile_size;
  const tiling_policy policy{{1, 10, 1}, {1, 100, 1}, 2, 0, 5, {100, 1500, 1}, 3};
  const auto size_for = [&](std::int64_t items, int shared_kb, int rows = 1) {
    const auto items_in = [](up::detail::tile_policy tile) { return tile.thread_bytes; };
    return best_tile_size(policy, {chip::h100, 10, shared_kb << 10}, {items, items / rows}, items_in);
  };
  EXPECT_EQ(size_for(1999, 228), tile_size::small);
  EXPECT_EQ(size_for(2000, 228), tile_size::large);
  EXPECT_EQ(size_for(44999, 228), tile_size::large);
  EXPECT_EQ(size_for(45000, 228), tile_size::huge);
  EXPECT_EQ(size_for(45000, 228, 2), tile_size::large);
  EXPECT_EQ(size_for(45000, 164), tile_size::large);
  EXPECT_EQ(size_for(45000, 100), tile_size::small);
}

constexpr tiling_policy always(up::detail::tile_size size, tiling_policy policy) {
  policy.large = policy.huge = tile_of(policy, size);
  policy.large_from = 0;
  return policy;
}

template <chip Chip, up::detail::tile_size Size = up::detail::tile_size::large>
struct tiles_of : up::detail::default_tuning {
  // NVIDIA's would not fit an AMD chip.
  static constexpr chip pick(chip at_hand) { return at_hand == chip::amd ? at_hand : Chip; }

  static constexpr tiling_policy scan(chip which, int bytes) {
    return always(Size, default_tuning::scan(pick(which), bytes));
  }
  static constexpr tiling_policy onesweep(chip which, int key_bytes, int value_bytes) {
    return always(Size, default_tuning::onesweep(pick(which), key_bytes, value_bytes));
  }
};

template <class Key, class Who>
void check_sorts(Who& gpu) {
  const std::int64_t n = on_gpu ? 1000001 : 50001;
  const auto keys = random_keys<Key>(n, 1);
  const auto order = stable_order(keys);
  const auto in = make_array(gpu, keys);
  auto out = make_output<Key>(gpu, n);
  up::sort(gpu, in, out, n);
  EXPECT_TRUE(same_bits(read(out), in_order(keys, order)));

  const auto values = random_items<int>(n, 2);
  auto values_out = make_output<int>(gpu, n);
  up::sort_pairs(gpu, in, make_array(gpu, values), out, values_out, n);
  EXPECT_TRUE(same_bits(read(values_out), in_order(values, order)));
}

template <chip Chip, up::detail::tile_size Size = up::detail::tile_size::large>
void check_chip() {
  up::detail::tuned_context<tiles_of<Chip, Size>> gpu;
  const std::int64_t bytes = on_gpu ? 80 << 20 : 100 << 10;
  check_inclusive(gpu, random_items<float>(bytes / 4 + 1, 3), up::plus{});
  check_inclusive(gpu, random_steps<std::uint64_t>(bytes / 16 + 1, 4), compose{});
  check_sorts<std::uint32_t>(gpu);
  check_sorts<std::uint64_t>(gpu);
}

TEST(policies, the_tiles_of_the_h100_give_the_references_bits) { check_chip<chip::h100>(); }
TEST(policies, the_tiles_of_the_h200_give_the_references_bits) { check_chip<chip::h200>(); }

}  // namespace
