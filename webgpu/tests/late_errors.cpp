// Error scopes that answer after the call has returned. wgpu-native's never do, so the linker puts a delay
// around its function.
#include "suite.hpp"

namespace {

bool holds_answers = false;
std::vector<std::function<void()>> held_answers;

void give_answers() {
  for (const auto& give : std::exchange(held_answers, {})) give();
}

struct late_errors : testing::Test {
  station at{usual().device, settings.options};
  const stored<float> data = at.device.upload<float>({1, 2, 3});

  void SetUp() override { holds_answers = true; }
  void TearDown() override {
    holds_answers = false;
    give_answers();
  }

  // A failed call leaves its encoder invalid, so this one is never finished.
  void record_aside(const std::function<void()>& calls) {
    const auto encoder = own(wgpuDeviceCreateCommandEncoder(at.device.device(), nullptr));
    at.gpu.record_into(encoder.get());
    calls();
  }

  void scan_with(const char* op) {
    record_aside([&] { up::inclusive_scan(at.gpu, data, data, 3, up::webgpu::wgsl{op}); });
  }
};

TEST_F(late_errors, are_thrown_by_check_errors_once_for_each_call) {
  scan_with("fn op(a: T, b: T) -> T { return first; }");
  scan_with("fn op(a: T, b: T) -> T { return second; }");
  EXPECT_FALSE(at.gpu.check_errors());
  give_answers();
  for (const char* name : {"first", "second"})
    expect_error([&] { at.gpu.check_errors(); }, {"inclusive_scan: op does not compile", name});
  EXPECT_TRUE(at.gpu.check_errors());
}

TEST_F(late_errors, are_thrown_by_the_next_verb_and_leave_the_context_usable) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    scan_with("fn op(a: T, b: T) -> T { return bee; }");
    give_answers();
    const auto out = at.output<float>(3);
    at.submit(
        [&] { expect_error([&] { up::inclusive_scan(at.gpu, data, out, 3); }, {"op does not compile"}); });
    at.expect_output("the call that threw", out, {});
  }
  at.check_scans(random_items<float>(1000, 1), up::plus{}, up::plus{}, 0.0F, false);
  give_answers();
  EXPECT_TRUE(at.gpu.check_errors());
}

TEST_F(late_errors, keep_their_kind_and_scratch_memory_that_failed_is_not_kept) {
  const rig small([](WGPULimits& limits) { limits.maxBufferSize = 4096; });
  up::webgpu::context gpu(small.device(), {settings.options.emulate_subgroups, 32});
  const auto keys = small.allocate<float>(9);
  for (int attempt = 0; attempt < 2; ++attempt) {
    const auto encoder = own(wgpuDeviceCreateCommandEncoder(small.device(), nullptr));
    up::sort(gpu.record_into(encoder.get()), keys, keys, 9);
    give_answers();
    expect_error([&] { gpu.check_errors(); }, {"sort: the device cannot give"}, up::error_kind::no_memory);
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's --wrap names them
extern "C" WGPUFuture __real_wgpuDevicePopErrorScope(WGPUDevice device, WGPUPopErrorScopeCallbackInfo info);

extern "C" WGPUFuture __wrap_wgpuDevicePopErrorScope(WGPUDevice device, WGPUPopErrorScopeCallbackInfo info) {
  if (!holds_answers) return __real_wgpuDevicePopErrorScope(device, info);
  const auto hold = [](WGPUPopErrorScopeStatus status, WGPUErrorType type, WGPUStringView text, void* to,
                       void*) {
    held_answers.emplace_back([status, type, message = up::webgpu::detail::text_of(text),
                               asked = *static_cast<WGPUPopErrorScopeCallbackInfo*>(to)] {
      asked.callback(status, type, up::webgpu::detail::view_of(message), asked.userdata1, asked.userdata2);
    });
  };
  return __real_wgpuDevicePopErrorScope(device, {nullptr, info.mode, hold, &info, nullptr});
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
