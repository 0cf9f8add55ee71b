#include "device.hpp"

#include <algorithm>

#include "users_names.hpp"

namespace upsweep::webgpu::detail {
namespace {

using std::to_string;

// This revision of webgpu.h has no name for subgroups, so wgpu-native numbers them among its own features.
constexpr auto subgroup_feature = static_cast<WGPUFeatureName>(0x00030021);

WGPULimits limits_of(WGPUDevice handle) {
  if (handle == nullptr) fail("context", "device is null");
  WGPULimits limits{};
  wgpuDeviceGetLimits(handle, &limits);
  return limits;
}

// Zero leaves the choice to the library.
void check_option(const char* name, int value, std::uint32_t least, std::uint32_t most, bool doubles) {
  const auto given = static_cast<std::uint32_t>(value);
  if (given == 0 || (given >= least && given <= most && (!doubles || (given & (given - 1)) == 0))) return;
  fail("context", std::string("options.") + name + " is " + to_string(value) + ", but must be " +
                      (doubles ? "a power of two " : "") + "from " + to_string(least) + " to " +
                      to_string(most));
}

context_options settle(context_options options, const WGPULimits& limits) {
  check_option("lanes", options.lanes, constant("LEAST_LANES"), constant("MOST_LANES"), true);
  check_option("scan_items_per_thread", options.scan_items_per_thread, constant("SCAN_LEAST_ITEMS"),
               constant("SCAN_MOST_ITEMS"), true);
  check_option("sort_keys_per_thread", options.sort_keys_per_thread, constant("SORT_LEAST_KEYS"),
               constant("SORT_MOST_KEYS"), false);
  if (options.patience < 0)
    fail("context", "options.patience is " + to_string(options.patience) + ", but cannot be negative");

  const std::uint32_t warps = constant("WARPS");
  const std::uint32_t most =
      std::min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX);
  if (options.lanes == 0)
    options.lanes =
        1 << exponent_of(std::clamp(most / warps, constant("LEAST_LANES"), constant("MOST_LANES")));
  if (warps * options.lanes > most) {
    fail("context", "options.lanes is " + to_string(options.lanes) + ", which needs workgroups of " +
                        to_string(warps * options.lanes) + ", but the device allows " + to_string(most));
  }
  return options;
}

owned<WGPUBindGroupLayout> make_layout(WGPUDevice handle, const std::vector<binding>& bindings) {
  constexpr WGPUBufferBindingType types[] = {
      WGPUBufferBindingType_Uniform, WGPUBufferBindingType_ReadOnlyStorage, WGPUBufferBindingType_Storage};
  std::vector<WGPUBindGroupLayoutEntry> entries;
  for (const binding& declared : bindings) {
    WGPUBindGroupLayoutEntry& entry = entries.emplace_back();
    entry.binding = declared.index;
    entry.visibility = WGPUShaderStage_Compute;
    entry.buffer.type = types[static_cast<int>(declared.kind)];
  }
  const WGPUBindGroupLayoutDescriptor layout{nullptr, view_of("upsweep"), entries.size(), entries.data()};
  return own(wgpuDeviceCreateBindGroupLayout(handle, &layout));
}

}  // namespace

device::device(WGPUDevice handle, const context_options& chosen)
    : limits(limits_of(handle)),
      options(settle(chosen, limits)),
      uses_subgroups(!chosen.emulate_subgroups && wgpuDeviceHasFeature(handle, subgroup_feature) != 0),
      threads_(constant("WARPS") * options.lanes) {
  wgpuDeviceAddRef(handle);
  handle_ = own(handle);
  fallback_counter_ =
      make_buffer("context", 4, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc, false, [] {});
}

std::uint32_t device::workgroup_bytes(std::uint32_t rows) const {
  return 4 * (rows + constant("MAILBOX_ROWS")) * threads() + constant("SPARE_BYTES");
}

bool device::has_workgroup_memory(std::uint32_t rows) const {
  return workgroup_bytes(rows) <= limits.maxComputeWorkgroupStorageSize;
}

void device::require_workgroup_memory(const char* verb, const char* option, std::uint32_t rows) const {
  if (has_workgroup_memory(rows)) return;
  fail(verb, std::string("options.") + option + " needs " + to_string(workgroup_bytes(rows)) +
                 " bytes of workgroup memory, but the device's maxComputeWorkgroupStorageSize is " +
                 to_string(limits.maxComputeWorkgroupStorageSize));
}

std::string device::subgroup_layer(std::uint32_t threads) const {
  return number("UP_LANES", options.lanes) + number("UP_THREADS", threads) +
         include(uses_subgroups ? "subgroup/native.wgsl" : "subgroup/emulated.wgsl") +
         include("subgroup/common.wgsl");
}

std::shared_ptr<const kernel> device::compile(const char* verb, const kernel_recipe& recipe) {
  const std::string key = recipe.entry_point + recipe.source + recipe.users_source;
  if (const auto known = kernels_.find(key); known != kernels_.end()) return known->second;
  const auto forget = [this, key] { kernels_.erase(key); };

  const std::string ours =
      expand(subgroup_layer(threads()) + number("LANE_BITS", exponent_of(options.lanes)) +
             number("THREAD_BITS", thread_bits()) + recipe.source);
  const std::string text = with_names_apart(recipe.users_source, ours) + ours;
  const WGPUShaderSourceWGSL code{{nullptr, WGPUSType_ShaderSourceWGSL}, view_of(text)};
  const WGPUShaderModuleDescriptor module_descriptor{&code.chain, view_of(recipe.entry_point)};
  owned<WGPUShaderModule> module;
  errors.guard(get(),
               recipe.users_source.empty()
                   ? failure{verb, "the device cannot build its shader", error_kind::device, forget}
                   : failure{verb, "op does not compile as fn op(earlier: T, later: T) -> T",
                             error_kind::bad_argument, forget},
               [&] { module = own(wgpuDeviceCreateShaderModule(get(), &module_descriptor)); });

  const auto made = std::make_shared<kernel>(kernel{{}, {}, bindings_in(ours), job_fields_in(ours)});
  errors.guard(get(), {verb, "the device cannot build its pipeline", error_kind::device, forget}, [&] {
    made->layout = make_layout(get(), made->bindings);
    WGPUBindGroupLayout group = made->layout.get();
    const WGPUPipelineLayoutDescriptor groups{nullptr, view_of(recipe.entry_point), 1, &group};
    const auto layout = own(wgpuDeviceCreatePipelineLayout(get(), &groups));
    WGPUComputePipelineDescriptor pipeline{};
    pipeline.label = pipeline.compute.entryPoint = view_of(recipe.entry_point);
    pipeline.layout = layout.get();
    pipeline.compute.module = module.get();
    made->pipeline = own(wgpuDeviceCreateComputePipeline(get(), &pipeline));
  });
  return kernels_[key] = made;
}

owned<WGPUBuffer> device::make_buffer(const char* verb, std::uint64_t bytes, WGPUBufferUsage usage,
                                      bool is_mapped, const std::function<void()>& forget) {
  const WGPUBufferDescriptor descriptor{nullptr, view_of("upsweep"), usage, bytes, is_mapped};
  owned<WGPUBuffer> buffer;
  errors.guard(get(),
               {verb, "the device cannot give " + to_string(bytes) + " bytes of scratch memory",
                error_kind::no_memory, forget},
               [&] { buffer = own(wgpuDeviceCreateBuffer(get(), &descriptor)); });
  return buffer;
}

std::shared_ptr<WGPUBufferImpl> device::scratch(const char* verb, scratch_use use, std::uint64_t bytes) {
  std::shared_ptr<WGPUBufferImpl>& buffer = scratch_.at(static_cast<std::size_t>(use));
  // Commands that are already recorded keep the old buffer alive.
  if (!buffer || wgpuBufferGetSize(buffer.get()) < bytes) {
    buffer = make_buffer(verb, bytes, WGPUBufferUsage_Storage, false, [&buffer] { buffer.reset(); });
  }
  return buffer;
}

std::shared_ptr<WGPUBufferImpl> device::buffer_of_jobs(const char* verb,
                                                       const std::vector<std::uint32_t>& words) {
  if (const auto known = jobs_.find(words); known != jobs_.end()) return known->second;
  if (jobs_.size() == constant("MOST_KEPT_JOBS")) jobs_.clear();
  constexpr auto usage = WGPUBufferUsage_Uniform | WGPUBufferUsage_Storage | WGPUBufferUsage_Indirect;
  auto buffer = make_buffer(verb, 4 * words.size(), usage, true, [this] { jobs_.clear(); });
  void* mapped = wgpuBufferGetMappedRange(buffer.get(), 0, 4 * words.size());
  if (mapped == nullptr) fail(verb, "the device cannot map a buffer", error_kind::no_memory);
  std::copy(words.begin(), words.end(), static_cast<std::uint32_t*>(mapped));
  wgpuBufferUnmap(buffer.get());
  return jobs_[words] = std::move(buffer);
}

}  // namespace upsweep::webgpu::detail
