#include "device.hpp"

#include <algorithm>

namespace upsweep::webgpu::detail {
namespace {

// This revision of webgpu.h has no name for subgroups, so wgpu-native numbers them among its own features.
constexpr auto subgroup_feature = static_cast<WGPUFeatureName>(0x00030021);

WGPULimits limits_of(WGPUDevice handle) {
  if (handle == nullptr) fail("context", "device is null");
  WGPULimits limits{};
  wgpuDeviceGetLimits(handle, &limits);
  return limits;
}

void check(const context_options& options) {
  const auto require = [](bool holds, const char* name, int value, const char* rule) {
    if (!holds)
      fail("context", std::string("options.") + name + " is " + std::to_string(value) + ", but " + rule);
  };
  const auto is_power_of_two_in = [](int x, int least, int most) {
    return x >= least && x <= most && (x & (x - 1)) == 0;
  };
  require(is_power_of_two_in(options.lanes, 4, 32), "lanes", options.lanes, "must be 4, 8, 16 or 32");
  require(is_power_of_two_in(options.scan_items_per_thread, 16, 64), "scan_items_per_thread",
          options.scan_items_per_thread, "must be 16, 32 or 64");
  require(options.sort_keys_per_thread >= 12 && options.sort_keys_per_thread <= 32, "sort_keys_per_thread",
          options.sort_keys_per_thread, "must be from 12 to 32");
  require(options.patience >= 0, "patience", options.patience, "cannot be negative");
}

// The callback keeps the message alive, since the standard lets it come after the call has returned.
std::string pop_error(WGPUDevice handle) {
  using shared_text = std::shared_ptr<std::string>;
  const auto message = std::make_shared<std::string>();
  WGPUPopErrorScopeCallbackInfo info{};
  info.mode = WGPUCallbackMode_AllowSpontaneous;
  info.userdata1 = new shared_text(message);
  info.callback = [](WGPUPopErrorScopeStatus, WGPUErrorType type, WGPUStringView text, void* kept, void*) {
    const std::unique_ptr<shared_text> destination(static_cast<shared_text*>(kept));
    if (type != WGPUErrorType_NoError) **destination = text_of(text);
  };
  wgpuDevicePopErrorScope(handle, info);
  return *message;
}

owned<WGPUBindGroupLayout> make_layout(WGPUDevice handle, const kernel_recipe& recipe) {
  std::vector<WGPUBindGroupLayoutEntry> entries;
  const auto add = [&](std::uint32_t count, WGPUBufferBindingType type) {
    for (std::uint32_t i = 0; i < count; ++i) {
      WGPUBindGroupLayoutEntry entry{};
      entry.binding = static_cast<std::uint32_t>(entries.size());
      entry.visibility = WGPUShaderStage_Compute;
      entry.buffer.type = type;
      entries.push_back(entry);
    }
  };
  add(1, WGPUBufferBindingType_Uniform);
  add(2, WGPUBufferBindingType_Storage);
  add(recipe.inputs, WGPUBufferBindingType_ReadOnlyStorage);
  add(recipe.outputs, WGPUBufferBindingType_Storage);
  const WGPUBindGroupLayoutDescriptor layout{nullptr, view_of(recipe.entry_point), entries.size(),
                                             entries.data()};
  return own(wgpuDeviceCreateBindGroupLayout(handle, &layout));
}

}  // namespace

void fail(const char* verb, const std::string& message, error_kind kind) {
  throw error(kind, (verb + (": " + message)).c_str());
}

device::device(WGPUDevice handle, const context_options& chosen)
    : options(chosen),
      limits(limits_of(handle)),
      uses_subgroups(!chosen.emulate_subgroups && wgpuDeviceHasFeature(handle, subgroup_feature) != 0) {
  check(options);
  const std::uint32_t most =
      std::min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX);
  if (threads() > most) {
    fail("context", "options.lanes is " + std::to_string(options.lanes) + ", which needs workgroups of " +
                        std::to_string(threads()) + ", but the device allows " + std::to_string(most));
  }
  wgpuDeviceAddRef(handle);
  handle_ = own(handle);
  fallback_counter_ = make_buffer("context", 4, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc);
}

void device::require_workgroup_memory(const char* verb, const char* option, std::uint32_t words) const {
  // The subgroup layer's mailboxes, and a few single variables.
  const std::uint32_t bytes = 4 * (words + 2 * threads()) + 128;
  if (bytes <= limits.maxComputeWorkgroupStorageSize) return;
  fail(verb, std::string("options.") + option + " needs " + std::to_string(bytes) +
                 " bytes of workgroup memory, but the device's maxComputeWorkgroupStorageSize is " +
                 std::to_string(limits.maxComputeWorkgroupStorageSize));
}

shader_source device::common_source() const {
  return shader_source(uses_subgroups, options.lanes, threads())
      .number("LANE_BITS", exponent_of(options.lanes))
      .number("THREAD_BITS", thread_bits())
      .files({"grid.wgsl"});
}

void device::guard(const char* verb, error_kind kind, const std::string& failure,
                   const std::function<void()>& work) {
  wgpuDevicePushErrorScope(get(), WGPUErrorFilter_Validation);
  wgpuDevicePushErrorScope(get(), WGPUErrorFilter_OutOfMemory);
  work();
  const std::string shortage = pop_error(get());
  const std::string refusal = pop_error(get());
  if (!shortage.empty()) fail(verb, failure + ": " + shortage, error_kind::no_memory);
  if (!refusal.empty()) fail(verb, failure + ": " + refusal, kind);
}

const kernel& device::compile(const char* verb, const kernel_recipe& recipe) {
  const std::string key = recipe.entry_point + (" " + recipe.variant);
  if (const auto known = kernels_.find(key); known != kernels_.end()) return known->second;

  const std::string text = recipe.source();
  const WGPUShaderSourceWGSL code{{nullptr, WGPUSType_ShaderSourceWGSL}, view_of(text)};
  const WGPUShaderModuleDescriptor module_descriptor{&code.chain, view_of(recipe.entry_point)};
  owned<WGPUShaderModule> module;
  guard(verb, recipe.has_users_code ? error_kind::bad_argument : error_kind::device,
        recipe.has_users_code ? "op does not compile" : "the device cannot build its shader",
        [&] { module = own(wgpuDeviceCreateShaderModule(get(), &module_descriptor)); });

  kernel made;
  guard(verb, error_kind::device, "the device cannot build its pipeline", [&] {
    made.layout = make_layout(get(), recipe);
    WGPUBindGroupLayout group = made.layout.get();
    const WGPUPipelineLayoutDescriptor groups{nullptr, view_of(recipe.entry_point), 1, &group};
    const auto layout = own(wgpuDeviceCreatePipelineLayout(get(), &groups));
    WGPUComputePipelineDescriptor pipeline{};
    pipeline.label = pipeline.compute.entryPoint = view_of(recipe.entry_point);
    pipeline.layout = layout.get();
    pipeline.compute.module = module.get();
    made.pipeline = own(wgpuDeviceCreateComputePipeline(get(), &pipeline));
  });
  return kernels_[key] = std::move(made);
}

owned<WGPUBuffer> device::make_buffer(const char* verb, std::uint64_t bytes, WGPUBufferUsage usage,
                                      bool is_mapped) {
  const WGPUBufferDescriptor descriptor{nullptr, view_of("upsweep"), usage, bytes, is_mapped};
  owned<WGPUBuffer> buffer;
  guard(verb, error_kind::no_memory,
        "the device cannot give " + std::to_string(bytes) + " bytes of scratch memory",
        [&] { buffer = own(wgpuDeviceCreateBuffer(get(), &descriptor)); });
  return buffer;
}

WGPUBuffer device::scratch(const char* verb, scratch_use use, std::uint64_t bytes) {
  owned<WGPUBuffer>& buffer = scratch_.at(static_cast<std::size_t>(use));
  // Commands that are already recorded keep the old buffer alive.
  if (!buffer || wgpuBufferGetSize(buffer.get()) < bytes)
    buffer = make_buffer(verb, bytes, WGPUBufferUsage_Storage | WGPUBufferUsage_CopyDst);
  return buffer.get();
}

}  // namespace upsweep::webgpu::detail
