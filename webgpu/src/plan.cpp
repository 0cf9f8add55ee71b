#include "plan.hpp"

#include <algorithm>

namespace upsweep::webgpu::detail {
namespace {

using std::to_string;

std::uint32_t checked_items(const char* verb, const length& n, const WGPULimits& limits) {
  const char* const name = n.count ? "capacity" : "n";
  const std::int64_t items = n.capacity.checked(verb, name);
  const std::string asked = name + (" is " + to_string(items));
  if (static_cast<std::uint64_t>(items) > limits.maxStorageBufferBindingSize / 4) {
    fail(verb, asked + ", but the device's maxStorageBufferBindingSize of " +
                   to_string(limits.maxStorageBufferBindingSize) + " bytes allows only " +
                   to_string(limits.maxStorageBufferBindingSize / 4) + " items");
  }
  if (items > constant("MOST_ITEMS")) fail(verb, asked + ", but must be below 2^30 on WebGPU");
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

plan::plan(const char* verb, context& gpu, const length& n)
    : verb_(verb),
      gpu_(gpu.internals()),
      items_(checked_items(verb, n, gpu_.limits)),
      is_count_signed_(n.is_signed) {
  gpu_.errors.begin_call();
  if (!gpu_.encoder) reject("the context has no encoder; call record_into first");
  if (n.count) count_ = check_word(*n.count);
}

range plan::checked(const argument& given, std::uint64_t words, std::uint64_t alignment) const {
  if (words == 0) return {};
  const std::string name = given.name;
  if (given.buffer == nullptr) reject(name + " is null, but the shape needs " + to_string(words) + " items");
  if ((wgpuBufferGetUsage(given.buffer) & WGPUBufferUsage_Storage) == 0)
    reject(name + " is in a buffer that lacks WGPUBufferUsage_Storage");
  if (given.offset % alignment != 0) {
    reject(name + " has offset " + to_string(given.offset) + ", but the device needs a multiple of " +
           to_string(alignment) + " bytes");
  }
  const std::uint64_t bytes = wgpuBufferGetSize(given.buffer);
  const std::uint64_t held = (bytes - std::min(bytes, given.offset)) / 4;
  if (held < words)
    reject(name + " holds " + to_string(held) + " items, but the shape needs " + to_string(words));
  return {given.name, given.buffer, given.offset, words};
}

range plan::check(const argument& given, std::uint64_t words) const {
  return checked(given, words, gpu_.limits.minStorageBufferOffsetAlignment);
}

range plan::check_word(const argument& given) const { return checked(given, 1, 4); }

void plan::require_apart(const range& out, std::initializer_list<range> others) const {
  for (const range& other : others)
    if (overlap(out, other)) reject(describe_overlap(out, other) + "the two must be apart");
}

void plan::require_same_or_apart(const range& out, const range& in) const {
  if (overlap(out, in) && out.offset != in.offset)
    reject(describe_overlap(out, in) + "must be the very same items or apart");
}

range plan::scratch(scratch_use use, std::uint64_t words) {
  if (words == 0) return {};
  return {"scratch", buffers_.emplace_back(gpu_.scratch(verb_, use, 4 * words)).get(), 0, words};
}

void plan::use_tile_states(std::uint64_t words, std::uint32_t cleared) {
  tile_states_ = scratch(scratch_use::tile_states, words);
  const std::uint32_t tiles = divide_up(cleared, constant("COPIED_WORDS") * gpu_.threads());
  add({"clear", include("clear.wgsl")}, {cleared, tiles}, {}, {});
}

range plan::binding_to(const range& word) const {
  const std::uint64_t before = word.offset % gpu_.limits.minStorageBufferOffsetAlignment;
  return {word.name, word.buffer, word.offset - before, before / 4 + 1};
}

// The copy ends where `to` does.
void plan::add_copy(const grid& shape, const range& from, const range& to) {
  add({"copy", include("copy.wgsl")}, shape, {{"skip", to.words - from.words}},
      {{"source", from}, {"destination", to}});
}

range plan::unshared(const range& in, std::initializer_list<range> outputs, scratch_use room) {
  if (std::none_of(outputs.begin(), outputs.end(), [&](const range& out) { return share_a_buffer(in, out); }))
    return in;
  const range copy = scratch(room, items_);
  add_copy(tiles_of(constant("COPIED_WORDS") * gpu_.threads()), in, copy);
  return copy;
}

range plan::result_for(const range& word) {
  if (binding_to(word).words == 1) return word;
  copied_result_ = word;
  return scratch(scratch_use::result, 1);
}

grid plan::tiles_of(std::uint32_t tile_items, std::uint32_t most_tiles) const {
  return {items_, std::clamp(divide_up(items_, tile_items), 1U, most_tiles), tile_items};
}

plan::dispatch plan::prepare(const kernel_recipe& recipe, const grid& shape, job_fields job,
                             bound_ranges bound) {
  const std::uint32_t widest = gpu_.limits.maxComputeWorkgroupsPerDimension;
  const std::uint32_t rows = (shape.tiles - 1) / widest + 1;
  if (rows > widest) {
    reject("n is " + to_string(items_) + ", which needs " + to_string(shape.tiles) +
           " workgroups, but the device's maxComputeWorkgroupsPerDimension is " + to_string(widest));
  }
  job.insert({{"columns", divide_up(shape.tiles, rows)},
              {"rows", rows},
              {"layers", 1},
              {"items", shape.items},
              {"tiles", shape.tiles},
              {"tile_items", count_.words == 0 ? 0 : shape.tile_items},
              {"most_tiles", shape.tiles},
              {"patience", gpu_.options.patience},
              {"last_tile_first", gpu_.options.last_tile_first}});
  bound.insert({{"fallbacks", {"", gpu_.fallback_counter(), 0, 1}}, {"tile_states", tile_states_}});

  auto runs = gpu_.compile(verb_, recipe);
  for (const binding& declared : runs->bindings) {
    // A binding cannot be empty. No kernel leaves out more than one output.
    range& given = bound[declared.name];
    if (given.words == 0 && declared.kind != binding_kind::uniform)
      given =
          scratch(declared.kind == binding_kind::input ? scratch_use::no_input : scratch_use::no_output, 4);
  }
  return {std::move(runs), std::move(job), std::move(bound)};
}

void plan::add(const kernel_recipe& recipe, const grid& shape, job_fields job, bound_ranges bound) {
  dispatches_.push_back(prepare(recipe, shape, std::move(job), std::move(bound)));
}

range plan::upload_jobs(std::vector<dispatch>& steps) {
  const std::uint32_t stride = constant("WIDEST_ALIGNMENT") / 4;
  std::vector<std::uint32_t> words(stride * steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    std::size_t word = i * stride;
    for (const std::string& name : steps[i].runs->job_fields) {
      const auto field = steps[i].job.find(name);
      words[word++] = field == steps[i].job.end() ? 0 : field->second;
    }
  }
  const range jobs{"", buffers_.emplace_back(gpu_.buffer_of_jobs(verb_, words)).get(), 0, words.size()};
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i].bound["job"] = jobs.from(i * stride).first(stride);
  return jobs;
}

void plan::fit_grids_to_count(const range& jobs) {
  const range count = binding_to(count_);
  std::vector fit{prepare({"fit_grids", include("length.wgsl")}, {items_, 1},
                          {{"count_word", count.words - 1},
                           {"is_signed", is_count_signed_},
                           {"most_columns", gpu_.limits.maxComputeWorkgroupsPerDimension}},
                          {{"count", count}, {"jobs", jobs}})};
  upload_jobs(fit);
  dispatches_.insert(dispatches_.begin(), std::move(fit.front()));
}

owned<WGPUBindGroup> plan::bind(const dispatch& step) const {
  std::vector<WGPUBindGroupEntry> entries;
  for (const binding& declared : step.runs->bindings) {
    const range& one = step.bound.at(declared.name);
    entries.push_back({nullptr, declared.index, one.buffer, one.offset, 4 * one.words, nullptr, nullptr});
  }
  const WGPUBindGroupDescriptor group{nullptr, view_of(verb_), step.runs->layout.get(), entries.size(),
                                      entries.data()};
  return own(wgpuDeviceCreateBindGroup(gpu_.get(), &group));
}

void plan::record() {
  if (copied_result_.words != 0)
    add_copy({1, 1}, scratch(scratch_use::result, 1), binding_to(copied_result_));

  const range jobs = upload_jobs(dispatches_);
  if (count_.words != 0) fit_grids_to_count(jobs);

  std::vector<owned<WGPUBindGroup>> groups;
  gpu_.errors.guard(gpu_.get(), {verb_, "the device rejects a buffer", error_kind::bad_argument}, [&] {
    for (const dispatch& step : dispatches_) groups.push_back(bind(step));
  });

  const WGPUComputePassDescriptor named{nullptr, view_of(verb_), nullptr};
  const auto pass = own(wgpuCommandEncoderBeginComputePass(gpu_.encoder.get(), &named));
  for (std::size_t i = 0; i < dispatches_.size(); ++i) {
    const job_fields& job = dispatches_[i].job;
    wgpuComputePassEncoderSetPipeline(pass.get(), dispatches_[i].runs->pipeline.get());
    wgpuComputePassEncoderSetBindGroup(pass.get(), 0, groups[i].get(), 0, nullptr);
    if (job.at("tile_items") != 0) {
      const range& arguments = dispatches_[i].bound.at("job");
      wgpuComputePassEncoderDispatchWorkgroupsIndirect(pass.get(), arguments.buffer, arguments.offset);
    } else {
      wgpuComputePassEncoderDispatchWorkgroups(pass.get(), job.at("columns"), job.at("rows"), 1);
    }
  }
  wgpuComputePassEncoderEnd(pass.get());
}

}  // namespace upsweep::webgpu::detail
