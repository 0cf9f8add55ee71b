// Lengths that stay on the device, and counts that lie anywhere in a buffer.
#include "suite.hpp"

namespace {

constexpr std::int64_t capacity = 40'003;

// Each verb must give what it gives for the first `n` items, and leave the rest of its outputs alone.
template <class Count>
void check_every_verb(station& at, Count count, std::int64_t n) {
  SCOPED_TRACE("count = " + std::to_string(count));
  const auto counts = at.device.upload<Count>({1, 2, 3, count, 4});
  const auto length = up::on_device(counts.at_byte(12), capacity);
  auto items = random_items<float>(capacity, 1);
  words keys = random_items<std::uint32_t>(capacity, 2);
  const words flags = random_flags(capacity, 3, 3);
  const auto in = at.device.upload(items);
  const auto keys_in = at.device.upload(keys);
  const auto marks = at.device.upload(flags);
  const auto sums = at.output<float>(capacity);
  const auto segment_sums = at.output<float>(capacity);
  const auto total = at.output<float>(1);
  const auto kept = at.output<float>(capacity);
  const auto kept_count = at.output<std::uint32_t>(1);
  const auto keys_out = at.output<std::uint32_t>(capacity);
  const auto values_out = at.output<float>(capacity);
  at.submit([&] {
    up::inclusive_scan(at.gpu, in, sums, length);
    up::inclusive_scan(at.gpu, in, segment_sums, up::by_flags(marks, length));
    up::reduce(at.gpu, in, total, length);
    up::select_flagged(at.gpu, in, marks, kept, kept_count, length);
    up::sort_pairs(at.gpu, keys_in, in, keys_out, values_out, length);
  });

  items.resize(n);
  keys.resize(n);
  const auto running = reference::inclusive_scan(items);
  at.expect_output("inclusive_scan", sums, running);
  at.expect_output("by_flags", segment_sums,
                   reference::segmented_scan(items, flags, up::plus{}, std::nullopt));
  at.expect_output("reduce", total, {n == 0 ? 0.0F : running.back()});
  const auto flagged = reference::flagged_items(items, flags);
  at.expect_output("select_flagged", kept, flagged);
  at.expect_output("count", kept_count, {static_cast<std::uint32_t>(flagged.size())});
  const words places = reference::sorted_places(keys, up::ascending);
  at.expect_output("keys_out", keys_out, reference::gathered(keys, places));
  at.expect_output("values_out", values_out, reference::gathered(items, places));
}

TEST(on_device, gives_what_a_plain_length_gives) {
  for (const std::int64_t n : telling_sizes())
    if (n <= capacity) check_every_verb(usual(), static_cast<std::uint32_t>(n), n);
  check_every_verb(usual(), std::int32_t{capacity - 1}, capacity - 1);
}

TEST(on_device, is_clamped_to_zero_and_the_capacity) {
  check_every_verb(usual(), std::int32_t{-1}, 0);
  check_every_verb(usual(), ~std::uint32_t{0}, capacity);
  check_every_verb(usual(), std::int32_t{capacity + 1}, capacity);
}

TEST(on_device, folds_its_tiles_into_a_narrow_grid_in_any_order) {
  const rig narrow([](WGPULimits& limits) { limits.maxComputeWorkgroupsPerDimension = 21; });
  station at(narrow, {settings.options.emulate_subgroups, 4, 0, true, 16, 12});
  for (const std::uint32_t n : {23U * 256, 30'011U}) check_every_verb(at, n, n);
}

TEST(on_device, lets_select_scan_and_sort_run_in_place_in_one_submission) {
  station& at = usual();
  words all = random_items<std::uint32_t>(capacity + 1, 4);
  const words flags = random_flags(capacity, 2, 5);
  const auto data = at.device.upload(all);
  const auto marks = at.device.upload(flags);
  const auto count = data.at_byte(4 * capacity);
  const auto order = up::descending.bits(0, 15);
  at.submit([&] {
    up::select_flagged(at.gpu, data, marks, data, count, capacity);
    up::inclusive_scan(at.gpu, data, data, up::on_device(count, capacity));
    up::sort(at.gpu, data, data, up::on_device(count, capacity), order);
  });
  const words sums =
      reference::inclusive_scan(reference::flagged_items(reference::part(all, 0, capacity), flags));
  const words sorted = reference::gathered(sums, reference::sorted_places(sums, order));
  std::copy(sorted.begin(), sorted.end(), all.begin());
  all.back() = static_cast<std::uint32_t>(sorted.size());
  EXPECT_TRUE(same_bits(at.device.download(data), all));
}

// Calls with the same jobs share a buffer, which a length on the device rewrites.
TEST(on_device, leaves_other_calls_of_the_same_capacity_alone) {
  station& at = usual();
  const auto in = at.device.upload(std::vector<float>(capacity, 1));
  const auto counts = at.device.upload(words{20'000, 7});
  const auto totals = at.device.allocate<float>(4);
  at.submit([&] {
    up::reduce(at.gpu, in, totals.at_byte(4), up::on_device(counts.at_byte(4), capacity));
    up::reduce(at.gpu, in, totals.at_byte(8), capacity);
    up::reduce(at.gpu, in, totals.at_byte(12), up::on_device(counts, capacity));
  });
  EXPECT_TRUE(same_bits(at.device.download(totals), {0, 7, capacity, 20'000}));
}

TEST(buffers, a_total_may_be_any_word) {
  station& at = usual();
  const auto in = at.device.upload<float>({1, 2, 3});
  const auto totals = at.device.upload<float>({9, 9, 9, 9});
  at.submit([&] { up::reduce(at.gpu, in, totals.at_byte(8), 3); });
  EXPECT_TRUE(same_bits(at.device.download(totals), {9, 9, 6, 9}));
}

}  // namespace
