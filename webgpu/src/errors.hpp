// A device's errors, as exceptions. The standard lets an error scope answer at once or at any later time.
#pragma once

#include <webgpu.h>

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <upsweep/core/error.hpp>

namespace upsweep::webgpu::detail {

[[noreturn]] void fail(const char* verb, const std::string& message,
                       error_kind kind = error_kind::bad_argument);

// What it means if the device reports an error.
struct failure {
  const char* verb;
  std::string cause;
  // Unless memory ran out.
  error_kind kind;
  // Drops what the failed work made, before the error is thrown.
  std::function<void()> forget = [] {};
};

class error_scopes {
 public:
  // One mistake can fail all of a call's later work, so a call throws only its first error.
  void begin_call();

  // Keeps what the device reports during `work` from the user's error handlers, and then checks.
  void guard(WGPUDevice device, failure meaning, const std::function<void()>& work);

  // Throws the oldest error that has been reported. Returns whether every scope has answered.
  bool check();

 private:
  struct answer;
  struct open_scope {
    std::uint64_t call;
    failure meaning;
    std::shared_ptr<answer> given;
  };

  static std::shared_ptr<answer> pop(WGPUDevice device);

  std::list<open_scope> open_;
  std::uint64_t call_ = 1;
  std::uint64_t failed_call_ = 0;
};

}  // namespace upsweep::webgpu::detail
