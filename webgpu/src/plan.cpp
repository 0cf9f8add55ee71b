#include "plan.hpp"

#include <algorithm>

namespace upsweep::webgpu::detail {
namespace {

using std::to_string;

// A sort's cell has 30 bits for a count.
constexpr std::int64_t most_items = (std::int64_t{1} << 30) - 1;
constexpr std::uint32_t job_words = 12;
constexpr std::uint32_t copied_words_per_thread = 8;

std::uint32_t checked_items(const char* verb, extent n, const WGPULimits& limits) {
  const std::int64_t items = n.checked(verb, "n");
  if (static_cast<std::uint64_t>(items) > limits.maxStorageBufferBindingSize / 4) {
    fail(verb, "n is " + to_string(items) + ", but the device's maxStorageBufferBindingSize of " +
                   to_string(limits.maxStorageBufferBindingSize) + " bytes allows only " +
                   to_string(limits.maxStorageBufferBindingSize / 4) + " items");
  }
  if (items > most_items) fail(verb, "n is " + to_string(items) + ", but must be below 2^30 on WebGPU");
  return static_cast<std::uint32_t>(items);
}

bool share_a_buffer(const range& a, const range& b) {
  return a.buffer == b.buffer && a.words != 0 && b.words != 0;
}

bool overlap(const range& a, const range& b) {
  return share_a_buffer(a, b) && a.offset < b.offset + 4 * b.words && b.offset < a.offset + 4 * a.words;
}

std::string describe_overlap(const range& out, const range& other) {
  return std::string(out.name) + " overlaps " + other.name + ", starting " +
         to_string(static_cast<std::int64_t>(out.offset - other.offset)) + " bytes from it, but ";
}

}  // namespace

plan::plan(const char* verb, context& gpu, extent n)
    : verb_(verb), gpu_(gpu.internals()), items_(checked_items(verb, n, gpu_.limits)) {
  if (!gpu_.encoder) reject("the context has no encoder; call record_into first");
}

range plan::check(const argument& given, std::uint64_t words) const {
  if (words == 0) return {};
  const std::string name = given.name;
  if (given.buffer == nullptr) reject(name + " is null, but the shape needs " + to_string(words) + " items");
  if ((wgpuBufferGetUsage(given.buffer) & WGPUBufferUsage_Storage) == 0)
    reject(name + " is in a buffer that lacks WGPUBufferUsage_Storage");
  if (given.offset % gpu_.limits.minStorageBufferOffsetAlignment != 0) {
    reject(name + " has offset " + to_string(given.offset) + ", but the device needs a multiple of " +
           to_string(gpu_.limits.minStorageBufferOffsetAlignment) + " bytes");
  }
  const std::uint64_t bytes = wgpuBufferGetSize(given.buffer);
  const std::uint64_t held = (bytes - std::min(bytes, given.offset)) / 4;
  if (held < words)
    reject(name + " holds " + to_string(held) + " items, but the shape needs " + to_string(words));
  return {given.name, given.buffer, given.offset, words};
}

void plan::require_apart(const range& out, std::initializer_list<range> others) const {
  for (const range& other : others)
    if (overlap(out, other)) reject(describe_overlap(out, other) + "the two must be apart");
}

void plan::require_same_or_apart(const range& out, const range& in) const {
  if (overlap(out, in) && out.offset != in.offset)
    reject(describe_overlap(out, in) + "must be the very same items or apart");
}

range plan::scratch(scratch_use use, std::uint64_t words) const {
  if (words == 0) return {};
  return {"scratch", gpu_.scratch(verb_, use, 4 * words), 0, words};
}

void plan::use_cells(std::uint64_t words, std::uint64_t cleared) {
  cells_ = scratch(scratch_use::cells, words);
  cleared_words_ = cleared;
}

range plan::unshared(const range& in, std::initializer_list<range> outputs, scratch_use room) {
  if (std::none_of(outputs.begin(), outputs.end(), [&](const range& out) { return share_a_buffer(in, out); }))
    return in;
  const auto source = [&] {
    return gpu_.common_source().number("WORDS", copied_words_per_thread).files({"copy.wgsl"}).text();
  };
  const range copy = scratch(room, items_);
  add({"copy", 1, 1, "", source}, divide_up(items_, copied_words_per_thread * gpu_.threads()), {},
      {in, copy});
  return copy;
}

void plan::add(const kernel_recipe& recipe, std::uint32_t tiles, std::initializer_list<std::uint32_t> job,
               std::initializer_list<range> inputs_then_outputs) {
  const std::uint32_t widest = gpu_.limits.maxComputeWorkgroupsPerDimension;
  const std::uint32_t rows = (tiles - 1) / widest + 1;
  if (rows > widest) {
    reject("n is " + to_string(items_) + ", which needs " + to_string(tiles) +
           " workgroups, but the device's maxComputeWorkgroupsPerDimension is " + to_string(widest));
  }
  dispatch step{&gpu_.compile(verb_, recipe), divide_up(tiles, rows), rows, {}, {}};
  step.job = {items_, tiles, static_cast<std::uint32_t>(gpu_.options.patience), gpu_.options.last_tile_first};
  step.job.insert(step.job.end(), job);
  for (const range& given : inputs_then_outputs) {
    // A binding cannot be empty.
    const bool is_input = step.bound.size() < recipe.inputs;
    step.bound.push_back(
        given.words != 0 ? given : scratch(is_input ? scratch_use::no_input : scratch_use::no_output, 4));
  }
  dispatches_.push_back(std::move(step));
}

owned<WGPUBindGroup> plan::bind(const dispatch& step, const range& job) const {
  std::vector<range> bound{job, {"", gpu_.fallback_counter(), 0, 1}, cells_};
  bound.insert(bound.end(), step.bound.begin(), step.bound.end());
  std::vector<WGPUBindGroupEntry> entries;
  entries.reserve(bound.size());
  for (const range& one : bound) {
    entries.push_back({nullptr, static_cast<std::uint32_t>(entries.size()), one.buffer, one.offset,
                       4 * one.words, nullptr, nullptr});
  }
  const WGPUBindGroupDescriptor group{nullptr, view_of(verb_), step.runs->layout.get(), entries.size(),
                                      entries.data()};
  return own(wgpuDeviceCreateBindGroup(gpu_.get(), &group));
}

void plan::record() const {
  // Each call has its own jobs: a write through the queue would overtake calls that are not yet submitted.
  const std::uint64_t stride = std::max(gpu_.limits.minUniformBufferOffsetAlignment, 64U);
  const std::uint64_t bytes = stride * dispatches_.size();
  const auto jobs = gpu_.make_buffer(verb_, bytes, WGPUBufferUsage_Uniform, true);
  auto* mapped = static_cast<std::uint32_t*>(wgpuBufferGetMappedRange(jobs.get(), 0, bytes));
  for (std::size_t i = 0; i < dispatches_.size(); ++i)
    std::copy(dispatches_[i].job.begin(), dispatches_[i].job.end(), mapped + i * stride / 4);
  wgpuBufferUnmap(jobs.get());

  std::vector<owned<WGPUBindGroup>> groups;
  gpu_.guard(verb_, error_kind::bad_argument, "the device rejects a buffer", [&] {
    for (const dispatch& step : dispatches_)
      groups.push_back(bind(step, {"", jobs.get(), groups.size() * stride, job_words}));
  });

  wgpuCommandEncoderClearBuffer(gpu_.encoder.get(), cells_.buffer, 0, 4 * cleared_words_);
  const WGPUComputePassDescriptor named{nullptr, view_of(verb_), nullptr};
  const auto pass = own(wgpuCommandEncoderBeginComputePass(gpu_.encoder.get(), &named));
  for (std::size_t i = 0; i < dispatches_.size(); ++i) {
    const dispatch& step = dispatches_[i];
    wgpuComputePassEncoderSetPipeline(pass.get(), step.runs->pipeline.get());
    wgpuComputePassEncoderSetBindGroup(pass.get(), 0, groups[i].get(), 0, nullptr);
    wgpuComputePassEncoderDispatchWorkgroups(pass.get(), step.columns, step.rows, 1);
  }
  wgpuComputePassEncoderEnd(pass.get());
}

}  // namespace upsweep::webgpu::detail
