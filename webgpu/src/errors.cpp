#include "errors.hpp"

#include <atomic>

#include "handle.hpp"

namespace upsweep::webgpu::detail {

// A callback may write this from any thread, and after the context is gone.
struct error_scopes::answer {
  WGPUErrorType type = WGPUErrorType_NoError;
  std::string message;
  std::atomic<bool> has_come{false};
};

void fail(const char* verb, const std::string& message, error_kind kind) {
  throw error(kind, (verb + (": " + message)).c_str());
}

std::shared_ptr<error_scopes::answer> error_scopes::pop(WGPUDevice device) {
  using shared_answer = std::shared_ptr<answer>;
  auto made = std::make_shared<answer>();
  WGPUPopErrorScopeCallbackInfo info{};
  info.mode = WGPUCallbackMode_AllowSpontaneous;
  info.userdata1 = new shared_answer(made);
  info.callback = [](WGPUPopErrorScopeStatus, WGPUErrorType type, WGPUStringView text, void* kept, void*) {
    const std::unique_ptr<shared_answer> owner(static_cast<shared_answer*>(kept));
    answer& given = **owner;
    given.type = type;
    given.message = text_of(text);
    given.has_come = true;
  };
  wgpuDevicePopErrorScope(device, info);
  return made;
}

void error_scopes::begin_call() {
  ++call_;
  check();
}

void error_scopes::guard(WGPUDevice device, failure meaning, const std::function<void()>& work) {
  // wgpu-native has no scope for internal errors.
  wgpuDevicePushErrorScope(device, WGPUErrorFilter_Validation);
  wgpuDevicePushErrorScope(device, WGPUErrorFilter_OutOfMemory);
  work();
  open_.push_back({call_, meaning, pop(device)});
  open_.push_back({call_, std::move(meaning), pop(device)});
  check();
}

bool error_scopes::check() {
  while (!open_.empty() && open_.front().given->has_come) {
    const open_scope scope = std::move(open_.front());
    open_.pop_front();
    if (scope.given->type == WGPUErrorType_NoError) continue;
    scope.meaning.forget();
    if (scope.call == failed_call_) continue;
    failed_call_ = scope.call;
    fail(scope.meaning.verb, scope.meaning.cause + ": " + scope.given->message,
         scope.given->type == WGPUErrorType_OutOfMemory ? error_kind::no_memory : scope.meaning.kind);
  }
  return open_.empty();
}

}  // namespace upsweep::webgpu::detail
