// Each mistake throws with its cause, records nothing, and leaves the context and the encoder usable.
#include "suite.hpp"

namespace {

using up::ascending;

struct bad_input : testing::Test {
  station& at = usual();
  up::webgpu::context& gpu = at.gpu;
  stored<float> in = at.device.upload(std::vector<float>(200, 1));
  stored<float> out = at.output<float>(195);
  stored<std::uint32_t> flags = at.device.upload(words(200, 1));

  void expect_rejected(const std::function<void()>& call, std::initializer_list<const char*> pieces) {
    const auto total = at.output<float>(1);
    at.submit([&] {
      expect_error(call, pieces);
      up::reduce(gpu, in, total, 200);
    });
    at.expect_output("the rejected call's output", out, {});
    at.expect_output("the next call's output", total, {200.0F});
  }
};

TEST_F(bad_input, a_short_buffer) {
  expect_rejected([&] { up::inclusive_scan(gpu, in, out, 201); },
                  {"inclusive_scan: in holds 200 items, but the shape needs 201"});
  expect_rejected([&] { up::sort(gpu, in, out.at_byte(512), 100); }, {"sort: out holds 72 items"});
  expect_rejected([&] { up::reduce(gpu, in, out.at_byte(1024), 100); }, {"reduce: out holds 0 items"});
  expect_rejected([&] { up::exclusive_scan(gpu, in, out, up::by_flags(flags.at_byte(256), 200)); },
                  {"exclusive_scan: heads holds 136 items"});
}

TEST_F(bad_input, a_buffer_without_the_storage_usage) {
  const auto vertices = at.device.allocate<float>(200, WGPUBufferUsage_Vertex);
  expect_rejected([&] { up::sort_pairs(gpu, in, in, out, vertices, 200); },
                  {"sort_pairs: values_out is in a buffer that lacks WGPUBufferUsage_Storage"});
}

TEST_F(bad_input, a_null_buffer_a_destroyed_one_or_an_odd_offset) {
  expect_rejected([&] { up::reduce(gpu, up::webgpu::array<float>{}, out, 3); }, {"reduce: in is null"});
  expect_rejected([&] { up::reduce(gpu, in.at_byte(2), out, 3); },
                  {"reduce: in has offset 2", "multiple of"});
  const auto gone = at.device.allocate<float>(200);
  wgpuBufferDestroy(gone.buffer);
  expect_rejected([&] { up::reduce(gpu, gone, out, 3); },
                  {"reduce: the device rejects a buffer", "destroyed"});
}

TEST_F(bad_input, a_negative_size) {
  expect_rejected([&] { up::sort(gpu, in, out, -1); }, {"sort: n is -1, but cannot be negative"});
}

TEST_F(bad_input, a_length_on_the_device_that_cannot_be_read_or_does_not_fit) {
  expect_rejected([&] { up::sort(gpu, in, out, up::on_device(flags, -1)); }, {"sort: capacity is -1"});
  expect_rejected([&] { up::sort(gpu, in, out, up::on_device(flags, 201)); }, {"in holds 200 items"});
  expect_rejected([&] { up::reduce(gpu, in, out, up::on_device(flags.at_byte(800), 9)); },
                  {"reduce: the count of on_device holds 0 items"});
  expect_rejected([&] { up::reduce(gpu, in, out, up::on_device(flags.at_byte(2), 9)); },
                  {"the count of on_device has offset 2", "multiple of 4"});
}

TEST_F(bad_input, a_size_past_the_limits_of_the_device) {
  expect_rejected([&] { up::inclusive_scan(gpu, in, out, std::int64_t{1} << 40); },
                  {"inclusive_scan: n is 1099511627776", "maxStorageBufferBindingSize"});

  const rig narrow([](WGPULimits& limits) { limits.maxComputeWorkgroupsPerDimension = 2; });
  station there(narrow, settings.options);
  const auto data = narrow.allocate<float>(100'000);
  there.submit([&] {
    expect_error([&] { up::inclusive_scan(there.gpu, data, data, data.size); },
                 {"n is 100000", "maxComputeWorkgroupsPerDimension is 2"});
  });
}

TEST_F(bad_input, more_tiles_than_narrow_warps_reach) {
  station there(at.device, {false, 4, 0, false, 16});
  const auto data = at.device.allocate<std::uint32_t>((1 << 24) + 1);
  const auto sums = at.device.allocate<std::uint32_t>(data.size);
  there.submit([&] {
    expect_error([&] { up::inclusive_scan(there.gpu, data, sums, up::by_flags(data, data.size)); },
                 {"n is 16777217, but warps of 4 lanes reach only 16777216 items"});
  });
}

TEST_F(bad_input, a_scans_tiles_past_the_limits_of_the_device) {
  const rig small([](WGPULimits& limits) { limits.maxComputeWorkgroupStorageSize = 12288; });
  up::webgpu::context_options options;
  options.scan_items_per_thread = 64;
  station there(small, options);
  const auto data = small.allocate<float>(9);
  there.submit([&] {
    expect_error([&] { up::inclusive_scan(there.gpu, data, data, 9); },
                 {"options.scan_items_per_thread", "is 12288"});
  });
}

TEST_F(bad_input, a_sorts_tiles_past_the_limits_of_the_device) {
  const rig small([](WGPULimits& limits) { limits.maxComputeWorkgroupStorageSize = 16384; });
  up::webgpu::context_options options;
  options.sort_keys_per_thread = 25;
  station there(small, options);
  const auto data = small.allocate<float>(9);
  there.submit([&] {
    expect_error([&] { up::sort(there.gpu, data, data, 9); }, {"options.sort_keys_per_thread", "is 16384"});
  });
}

TEST_F(bad_input, more_scratch_than_the_device_gives) {
  const rig small([](WGPULimits& limits) { limits.maxBufferSize = 512; });
  station there(small, settings.options);
  const auto data = small.allocate<float>(9);
  there.submit([&] {
    expect_error([&] { up::sort(there.gpu, data, data, 9); }, {"sort: the device cannot give"},
                 up::error_kind::no_memory);
  });
}

TEST_F(bad_input, a_device_that_cannot_build_a_kernel) {
  const rig small([](WGPULimits& limits) { limits.maxStorageBuffersPerShaderStage = 4; });
  station there(small, settings.options);
  const auto data = small.allocate<float>(9);
  there.submit([&] {
    expect_error([&] { up::inclusive_scan(there.gpu, data, data, 9); },
                 {"the device cannot build its pipeline"}, up::error_kind::device);
  });
}

TEST_F(bad_input, a_forbidden_overlap) {
  expect_rejected([&] { up::inclusive_scan(gpu, out, out.at_byte(256), 100); },
                  {"inclusive_scan: out overlaps in, starting 256 bytes from it"});
  expect_rejected([&] { up::reduce(gpu, out, out, 100); }, {"reduce: out overlaps in"});
  expect_rejected([&] { up::select_flagged(gpu, in, flags, out, flags, 100); }, {"count overlaps flags"});
  expect_rejected([&] { up::sort_pairs(gpu, in, in, out, out, 100); }, {"keys_out overlaps values_out"});
}

TEST_F(bad_input, a_bit_range_outside_the_key) {
  expect_rejected([&] { up::sort(gpu, flags, flags, 9, ascending.bits(8, 33)); },
                  {"sort: order takes bits [8, 33)"});
  expect_rejected([&] { up::sort(gpu, flags, flags, 9, ascending.bits(8, 7)); }, {"[8, 7)"});
  expect_rejected([&] { up::sort(gpu, in, out, 9, ascending.bits(0, 8)); }, {"float keys"});
}

TEST_F(bad_input, an_operator_that_does_not_compile) {
  const up::webgpu::wgsl misspelt{"fn op(a: T, b: T) -> T {\n  return a + bee;\n}"};
  for (int attempt = 0; attempt < 2; ++attempt) {
    expect_rejected([&] { up::inclusive_scan(gpu, out, out, 200, misspelt); },
                    {"inclusive_scan: op does not compile", "bee", ":2:"});
  }
  expect_rejected([&] { up::reduce(gpu, in, out, 200, up::webgpu::wgsl{""}, 0); },
                  {"op does not compile", "`op`"});
}

TEST_F(bad_input, a_context_that_is_badly_set_up) {
  WGPUDevice device = at.device.device();
  expect_error([] { const up::webgpu::context made(nullptr); }, {"context: device is null"});
  expect_error([&] { const up::webgpu::context made(device, {false, 64}); }, {"options.lanes is 64"});
  expect_error([&] { const up::webgpu::context made(device, {false, 32, -1}); }, {"options.patience is -1"});
  expect_error([&] { const up::webgpu::context made(device, {false, 32, 0, false, 48}); },
               {"must be a power of two from 16 to 64"});
  expect_error([&] { const up::webgpu::context made(device, {false, 32, 0, false, 32, 8}); },
               {"from 12 to 32"});
  const rig small([](WGPULimits& limits) { limits.maxComputeInvocationsPerWorkgroup = 128; });
  expect_error([&] { const up::webgpu::context made(small.device(), {false, 32}); },
               {"workgroups of 256", "allows 128"});

  up::webgpu::context fresh(device);
  expect_error([&] { up::sort(fresh, in, out, 1); }, {"sort: the context has no encoder"});
  expect_error([&] { fresh.record_into(nullptr); }, {"encoder is null"});
  expect_error([&] { fresh.subgroup_source(96); }, {"threads is 96"});
}

}  // namespace
