// The user's own buffers and encoders: in place, side by side, and in any order of submission.
#include "suite.hpp"

namespace {

constexpr std::int64_t n = 40'000;

TEST(in_place, a_scan_may_overwrite_its_input) {
  station& at = usual();
  for (const std::int64_t size : telling_sizes()) {
    const auto items = random_items<float>(size, 1);
    const auto data = at.device.upload(items);
    at.submit([&] { up::inclusive_scan(at.gpu, data, data, size); });
    EXPECT_TRUE(same_bits(at.device.download(data), reference::inclusive_scan(items)));
  }
}

// A fallback would read items that are already overwritten.
TEST(in_place, a_scan_is_right_with_no_patience_and_the_last_tile_first) {
  auto options = settings.options;
  options.last_tile_first = true;
  options.patience = 0;
  station at(usual().device, options);
  const auto items = random_items<float>(many_items(), 2);
  const words heads = random_flags(many_items(), many_items() / 4, 3);
  const auto data = at.device.upload(items);
  const auto marks = at.device.upload(heads);
  at.submit(
      [&] { up::inclusive_scan(at.gpu, data, data, up::by_flags(marks, items.size()), up::plus{}, 0.5F); });
  EXPECT_TRUE(same_bits(at.device.download(data), reference::segmented_scan(items, heads, up::plus{}, 0.5F)));
}

TEST(in_place, select_may_overwrite_its_input) {
  station& at = usual();
  words items = random_items<std::uint32_t>(n, 2);
  const words flags = random_flags(n, 2, 3);
  const auto data = at.device.upload(items);
  const auto marks = at.device.upload(flags);
  const auto count = at.output<std::int32_t>(1);
  at.submit([&] { up::select_flagged(at.gpu, data, marks, data, count, n); });
  const words kept = reference::flagged_items(items, flags);
  std::copy(kept.begin(), kept.end(), items.begin());
  EXPECT_TRUE(same_bits(at.device.download(data), items));
  at.expect_output("count", count, {static_cast<std::int32_t>(kept.size())});
}

TEST(in_place, a_sort_may_overwrite_its_input_in_an_odd_or_even_number_of_passes) {
  station& at = usual();
  const words items = random_items<std::uint32_t>(n / 4, 4);
  const auto carried = random_items<float>(n / 4, 5);
  for (const int bits : {4, 10, 17, 32}) {
    const auto order = up::ascending.bits(0, bits);
    const auto keys = at.device.upload(items);
    const auto values = at.device.upload(carried);
    at.submit([&] { up::sort_pairs(at.gpu, keys, values, keys, values, items.size(), order); });
    const words places = reference::sorted_places(items, order);
    EXPECT_TRUE(same_bits(at.device.download(keys), reference::gathered(items, places))) << bits;
    EXPECT_TRUE(same_bits(at.device.download(values), reference::gathered(carried, places))) << bits;
  }
}

TEST(buffers, all_arguments_may_lie_side_by_side_in_one_buffer) {
  station& at = usual();
  words all = random_items<std::uint32_t>(3 * n + 1, 6);
  const words flags = random_flags(n, 3, 7);
  std::copy(flags.begin(), flags.end(), all.begin() + n);
  const auto arena = at.device.upload(all);
  at.submit([&] {
    up::select_flagged(at.gpu, arena, arena.at_byte(4 * n), arena.at_byte(8 * n), arena.at_byte(12 * n), n);
  });
  const words kept = reference::flagged_items(reference::part(all, 0, n), flags);
  std::copy(kept.begin(), kept.end(), all.begin() + 2 * n);
  all.back() = static_cast<std::uint32_t>(kept.size());
  EXPECT_TRUE(same_bits(at.device.download(arena), all));
}

TEST(buffers, need_no_usage_but_storage) {
  station& at = usual();
  const auto items = random_items<float>(n, 8);
  const auto in = at.device.upload(items);
  const auto bare = at.device.allocate<float>(n, WGPUBufferUsage_Storage);
  const auto out = at.output<float>(n);
  at.submit([&] {
    up::inclusive_scan(at.gpu, in, bare, n);
    up::inclusive_scan(at.gpu, bare, bare, n);
    up::inclusive_scan(at.gpu, bare, out, n);
  });
  at.expect_output("the third scan", out,
                   reference::inclusive_scan(reference::inclusive_scan(reference::inclusive_scan(items))));
}

TEST(buffers, may_be_null_when_there_are_no_items) {
  station& at = usual();
  const up::webgpu::array<float> none;
  const auto total = at.output<float>(1);
  const auto count = at.output<std::uint32_t>(1);
  at.submit([&] {
    up::exclusive_scan(at.gpu, none, none, 0);
    up::sort(at.gpu, none, none, 0);
    up::reduce(at.gpu, none, total, 0, up::plus{}, 7);
    up::select_flagged(at.gpu, none, up::webgpu::array<std::int32_t>{}, none, count, 0);
  });
  at.expect_output("reduce", total, {7.0F});
  at.expect_output("count", count, {0});
}

TEST(context, leaves_commands_that_outlive_it_and_run_in_any_order) {
  const rig& device = usual().device;
  const auto items = random_items<float>(n, 9);
  const auto in = device.upload(items);
  const auto short_sums = usual().output<float>(100);
  const auto long_sums = usual().output<float>(n);
  device.submit([&](WGPUCommandEncoder submitted_last) {
    device.submit([&](WGPUCommandEncoder submitted_first) {
      up::webgpu::context gpu(device.device(), settings.options);
      up::inclusive_scan(gpu.record_into(submitted_last), in, short_sums, 100);
      up::inclusive_scan(gpu.record_into(submitted_first), in, long_sums, n);
    });
    usual().expect_output("a scan that is not yet submitted", short_sums, {});
  });
  usual().expect_output("the short scan", short_sums,
                        reference::inclusive_scan(reference::part(items, 0, 100)));
  usual().expect_output("the long scan", long_sums, reference::inclusive_scan(items));
}

}  // namespace
