// What a context keeps between calls: the device's limits, compiled kernels and scratch buffers.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <upsweep/core/error.hpp>
#include <upsweep/webgpu/context.hpp>
#include <vector>

#include "handle.hpp"
#include "shader_source.hpp"

namespace upsweep::webgpu::detail {

inline constexpr std::uint32_t warps_per_workgroup = 8;

constexpr int exponent_of(std::uint32_t power_of_two) {
  return power_of_two <= 1 ? 0 : 1 + exponent_of(power_of_two / 2);
}

[[noreturn]] void fail(const char* verb, const std::string& message,
                       error_kind kind = error_kind::bad_argument);

struct kernel {
  owned<WGPUComputePipeline> pipeline;
  owned<WGPUBindGroupLayout> layout;
};

// After the job, the counter and the cells, a kernel binds its inputs and then its outputs.
struct kernel_recipe {
  const char* entry_point;
  std::uint32_t inputs;
  std::uint32_t outputs;
  // With the entry point, this names all that the source depends on.
  std::string variant;
  std::function<std::string()> source;
  bool has_users_code = false;
};

enum class scratch_use : std::uint8_t {
  cells,
  first_copy,
  second_copy,
  spare_keys,
  spare_values,
  no_input,
  no_output,
  count
};

class device {
 public:
  device(WGPUDevice handle, const context_options& chosen);

  const context_options options;
  const WGPULimits limits;
  const bool uses_subgroups;
  owned<WGPUCommandEncoder> encoder;

  WGPUDevice get() const { return handle_.get(); }
  WGPUBuffer fallback_counter() const { return fallback_counter_.get(); }
  std::uint32_t threads() const { return warps_per_workgroup * options.lanes; }
  int thread_bits() const { return exponent_of(threads()); }

  // Some implementations leave this unchecked. `option` is the one that asks for so much.
  void require_workgroup_memory(const char* verb, const char* option, std::uint32_t words) const;

  // The part that all kernels begin with.
  shader_source common_source() const;

  const kernel& compile(const char* verb, const kernel_recipe& recipe);

  // Calls can share these, since a queue runs one call's commands after another's.
  WGPUBuffer scratch(const char* verb, scratch_use use, std::uint64_t bytes);

  owned<WGPUBuffer> make_buffer(const char* verb, std::uint64_t bytes, WGPUBufferUsage usage,
                                bool is_mapped = false);

  // Throws whatever the device reports during `work`, which the user's error handlers then never see. The
  // error has this `kind`, unless memory ran out.
  void guard(const char* verb, error_kind kind, const std::string& failure,
             const std::function<void()>& work);

 private:
  owned<WGPUDevice> handle_;
  owned<WGPUBuffer> fallback_counter_;
  std::array<owned<WGPUBuffer>, static_cast<std::size_t>(scratch_use::count)> scratch_;
  std::map<std::string, kernel> kernels_;
};

}  // namespace upsweep::webgpu::detail
