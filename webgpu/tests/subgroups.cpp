// The subgroup layer as a user's own shader meets it.
#include "suite.hpp"

namespace {

constexpr std::uint32_t threads = 64;
constexpr std::uint32_t workgroups = 3;

const char* const every_call = R"(
@group(0) @binding(0) var<storage> items: array<u32>;
@group(0) @binding(1) var<storage, read_write> results: array<array<u32, 9>>;

@compute @workgroup_size(UP_THREADS)
fn main(group: up_workgroup, invocation: up_invocation) {
  let warp = up_join(group, invocation);
  let i = group.id.x * UP_THREADS + up_rank();
  let x = items[i];
  let other = x % (UP_LANES + 2u);
  results[i] = array(up_shuffle(warp, x, other), up_shuffle_up(warp, x, other), up_shuffle_down(warp, x, other),
                     up_shuffle_xor(warp, x, other), up_ballot(warp, x % 3u == 0u),
                     u32(up_any(warp, x % (2u * UP_LANES) == 0u)), u32(up_all(warp, x % (2u * UP_LANES) != 1u)),
                     up_exclusive_sum(warp, x), up_inclusive_sum(warp, x));
})";

words results_of_lane(const std::uint32_t* warp, std::int64_t lanes, std::int64_t lane) {
  const std::uint32_t x = warp[lane];
  const std::int64_t other = x % (lanes + 2);
  const auto from = [&](std::int64_t source) { return source >= 0 && source < lanes ? warp[source] : x; };
  std::uint32_t ballot = 0;
  std::uint32_t any = 0;
  std::uint32_t all = 1;
  for (int l = 0; l < lanes; ++l) {
    if (warp[l] % 3 == 0) ballot |= 1U << l;
    if (warp[l] % (2 * lanes) == 0) any = 1;
    if (warp[l] % (2 * lanes) == 1) all = 0;
  }
  const std::uint32_t before = std::accumulate(warp, warp + lane, 0U);
  return {from(other), from(lane - other), from(lane + other), from(lane ^ other), ballot, any, all,
          before,      before + x};
}

TEST(subgroup_layer, gives_the_same_results_for_warps_narrower_and_wider_than_the_hardware) {
  const rig& device = usual().device;
  for (const int lanes : {4, 8, 16, 32}) {
    auto options = settings.options;
    options.lanes = lanes;
    const words items = random_items<std::uint32_t>(threads * workgroups, lanes);
    words expected;
    for (std::size_t i = 0; i < items.size(); ++i)
      for (const auto result : results_of_lane(&items[i - i % lanes], lanes, i % lanes))
        expected.push_back(result);

    const auto in = device.upload(items);
    const auto out = device.allocate<std::uint32_t>(expected.size());
    const std::string layer = up::webgpu::context(device.device(), options).subgroup_source(threads);
    device.submit(device.shader(layer + every_call, {in.buffer, out.buffer}, workgroups));
    EXPECT_TRUE(same_bits(device.download(out), expected)) << lanes << " lanes";
  }
}

std::uint32_t lanes_in_use(int workgroup_size) {
  const rig& device = usual().device;
  const up::webgpu::context gpu(device.device(), {settings.options.emulate_subgroups, 4});
  const auto size = device.allocate<std::uint32_t>(1);
  const std::string source = gpu.subgroup_source(workgroup_size) + R"(
    @group(0) @binding(0) var<storage, read_write> size: atomic<u32>;
    @compute @workgroup_size(UP_THREADS)
    fn main(group: up_workgroup, invocation: up_invocation) {
      atomicMax(&size, up_join(group, invocation).hardware_lanes);
    })";
  device.submit(device.shader(source, {size.buffer}));
  return device.download(size).front();
}

// Or else a run that claims to be native might be testing the emulation.
TEST(subgroup_layer, runs_on_the_subgroups_that_this_run_is_for) {
  if (settings.subgroup_size == 0) GTEST_SKIP() << "no --subgroup-size was given";
  EXPECT_EQ(lanes_in_use(threads), settings.options.emulate_subgroups ? 0 : settings.subgroup_size);
}

TEST(subgroup_layer, leaves_a_subgroup_unused_if_it_is_not_full) {
  if (lanes_in_use(threads) <= 4) GTEST_SKIP() << "the smallest workgroup fills these subgroups";
  EXPECT_EQ(lanes_in_use(4), 0);
}

TEST(context, emulates_on_a_device_without_the_subgroup_feature) {
  const rig plain({}, false);
  station at(plain, settings.options);
  EXPECT_FALSE(at.gpu.uses_subgroups());
  at.check_scans(random_items<float>(20'011, 1), up::plus{}, up::plus{}, 0.0F, false);
}

}  // namespace
