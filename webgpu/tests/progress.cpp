// Devices that keep no promise of progress, or that offer only the least.
#include "../src/shader.hpp"
#include "suite.hpp"

namespace {

void check_every_verb(station& at, std::int64_t n, const std::function<void(const char*)>& after_each) {
  const auto items = random_items<float>(n, n);
  at.check_scans(items, up::plus{}, up::plus{}, 0.5F, true);
  after_each("scan");
  at.check_reduce(items, up::plus{}, up::plus{}, 0.0F, false);
  after_each("reduce");
  at.check_segments(items, random_flags(n, n / 3, 1), up::plus{}, up::plus{}, 0.5F, true);
  after_each("segmented scan");
  at.check_select(items, random_flags(n, 2, 2));
  after_each("select_flagged");
  at.check_sort_pairs(random_items<std::uint32_t>(n / 3, 3));
  after_each("sort_pairs");
}

// The first workgroup to run then finds nothing published, and waiting for that would never end.
TEST(progress, a_tile_does_the_work_of_predecessors_that_have_not_run) {
  auto options = settings.options;
  options.last_tile_first = true;
  options.patience = 0;
  station at(usual().device, options);
  std::uint32_t before = 0;
  check_every_verb(at, many_items(), [&](const char* verb) {
    EXPECT_GT(at.fallbacks(), before) << verb << " never took the fallback";
    before = at.fallbacks();
  });
}

TEST(progress, a_single_tile_never_falls_back) {
  const std::uint32_t before = usual().fallbacks();
  check_every_verb(usual(), 300, [&](const char* verb) { EXPECT_EQ(usual().fallbacks(), before) << verb; });
}

TEST(limits, other_tile_sizes_give_the_same_bits) {
  auto options = settings.options;
  options.scan_items_per_thread = 16;
  options.sort_keys_per_thread = 17;
  station at(usual().device, options);
  at.check_scans(random_items<float>(100'003, 1), up::plus{}, up::plus{}, 0.0F, false);
  at.check_sort(random_items<std::uint32_t>(20'011, 2));
}

TEST(limits, the_least_workgroup_memory_and_a_narrow_grid_are_enough) {
  const rig small([](WGPULimits& limits) {
    limits.maxComputeWorkgroupStorageSize = 16384;
    limits.maxStorageBuffersPerShaderStage = 8;
    limits.minStorageBufferOffsetAlignment = 256;
    limits.maxComputeWorkgroupsPerDimension = 17;
  });
  station at(small, {settings.options.emulate_subgroups, settings.options.lanes});
  check_every_verb(at, 19 * 256 * settings.options.lanes - 3, [](const char*) {});
}

TEST(limits, a_scan_takes_smaller_tiles_where_the_best_do_not_fit) {
  const rig small([](WGPULimits& limits) { limits.maxComputeWorkgroupStorageSize = 7168; });
  station at(small, {settings.options.emulate_subgroups});
  at.check_scans(random_items<float>(20'011, 1), up::plus{}, up::plus{}, 0.0F, false);
}

TEST(limits, narrow_workgroups_get_narrow_warps) {
  const rig small([](WGPULimits& limits) { limits.maxComputeInvocationsPerWorkgroup = 128; });
  station at(small, {settings.options.emulate_subgroups});
  at.check_select(random_items<float>(20'011, 1), random_flags(20'011, 2, 2));
}

TEST(context, has_the_patience_that_the_shaders_name) {
  EXPECT_EQ(up::webgpu::context_options{}.patience, up::webgpu::detail::constant("DEFAULT_PATIENCE"));
}

// 256 items in a segmented scan, and 384 in a sort.
up::webgpu::context_options smallest_tiles() {
  auto options = settings.options;
  options.lanes = 4;
  options.scan_items_per_thread = 16;
  options.sort_keys_per_thread = 12;
  return options;
}

TEST(large, a_scan_takes_more_than_65535_workgroups) {
  constexpr std::int64_t n = 256 * 65'536 - 77;
  const rig standard([](WGPULimits& limits) { limits.maxComputeWorkgroupsPerDimension = 65'535; });
  station at(standard, smallest_tiles());
  const auto in = standard.upload(words(n, 3));
  const auto heads = standard.allocate<std::uint32_t>(n);
  const auto out = standard.allocate<std::uint32_t>(n);
  at.submit([&] { up::inclusive_scan(at.gpu, in, out, up::by_flags(heads, n)); });
  const words sums = standard.download(out);
  std::int64_t right = 0;
  while (right < n && sums[right] == 3 * (right + 1)) ++right;
  EXPECT_EQ(right, n);
}

TEST(large, a_sort_takes_more_than_65535_workgroups) {
  if (usual().device.is_software)
    GTEST_SKIP() << "too slow without a GPU; the narrow grid runs the same code";
  station at(usual().device, smallest_tiles());
  // An odd factor permutes the numbers below a power of two.
  constexpr std::int64_t n = 1 << 25;
  const auto keys =
      at.device.upload(tabulate(n, [](std::int64_t i) { return std::uint32_t(i * 2654435761 % n); }));
  at.submit([&] { up::sort(at.gpu, keys, keys, n); });
  EXPECT_TRUE(
      same_bits(at.device.download(keys), tabulate(n, [](std::int64_t i) { return std::uint32_t(i); })));
}

}  // namespace
