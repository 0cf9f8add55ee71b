// What a context keeps between calls: the device's limits, compiled kernels and scratch buffers.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <upsweep/webgpu/context.hpp>
#include <vector>

#include "errors.hpp"
#include "handle.hpp"
#include "shader.hpp"

namespace upsweep::webgpu::detail {

constexpr int exponent_of(std::uint32_t power_of_two) {
  return power_of_two <= 1 ? 0 : 1 + exponent_of(power_of_two / 2);
}

struct kernel_recipe {
  const char* entry_point;
  // Declarations and includes.
  std::string source;
  // It goes first and is not expanded, so that an error in it has the user's line numbers.
  std::string users_source{};
};

struct kernel {
  owned<WGPUComputePipeline> pipeline;
  owned<WGPUBindGroupLayout> layout;
  std::vector<binding> bindings;
  std::vector<std::string> job_fields;
};

enum class scratch_use : std::uint8_t {
  tile_states,
  first_copy,
  second_copy,
  spare_keys,
  spare_values,
  result,
  no_input,
  no_output,
  count
};

class device {
 public:
  device(WGPUDevice handle, const context_options& chosen);

  const WGPULimits limits;
  // Its lanes are never zero.
  const context_options options;
  const bool uses_subgroups;
  owned<WGPUCommandEncoder> encoder;
  error_scopes errors;

  WGPUDevice get() const { return handle_.get(); }
  WGPUBuffer fallback_counter() const { return fallback_counter_.get(); }
  std::uint32_t threads() const { return threads_; }
  int thread_bits() const { return exponent_of(threads()); }

  // A row is a word for each thread.
  bool has_workgroup_memory(std::uint32_t rows) const;
  // Some implementations leave this unchecked. `option` is the one that asks for so much.
  void require_workgroup_memory(const char* verb, const char* option, std::uint32_t rows) const;

  // Not yet expanded.
  std::string subgroup_layer(std::uint32_t threads) const;

  std::shared_ptr<const kernel> compile(const char* verb, const kernel_recipe& recipe);

  // Calls can share these, since a queue runs one call's commands after another's.
  std::shared_ptr<WGPUBufferImpl> scratch(const char* verb, scratch_use use, std::uint64_t bytes);

  // Other jobs get another buffer, since a write through the queue would overtake calls that are not yet
  // submitted. The same jobs get the same one, since an upload can take longer than a small call.
  std::shared_ptr<WGPUBufferImpl> buffer_of_jobs(const char* verb, const std::vector<std::uint32_t>& words);

 private:
  owned<WGPUBuffer> make_buffer(const char* verb, std::uint64_t bytes, WGPUBufferUsage usage, bool is_mapped,
                                const std::function<void()>& forget);
  std::uint32_t workgroup_bytes(std::uint32_t rows) const;

  std::uint32_t threads_;
  owned<WGPUDevice> handle_;
  owned<WGPUBuffer> fallback_counter_;
  std::array<std::shared_ptr<WGPUBufferImpl>, static_cast<std::size_t>(scratch_use::count)> scratch_;
  std::map<std::vector<std::uint32_t>, std::shared_ptr<WGPUBufferImpl>> jobs_;
  std::map<std::string, std::shared_ptr<const kernel>> kernels_;
};

}  // namespace upsweep::webgpu::detail
