// One call's checks and dispatches. All that can fail happens before the encoder gets its first command.
#pragma once

#include <algorithm>
#include <upsweep/webgpu/calls.hpp>

#include "device.hpp"

namespace upsweep::webgpu::detail {

// Words of a buffer, checked.
struct range {
  const char* name = "";
  WGPUBuffer buffer = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t words = 0;

  range first(std::uint64_t count) const { return {name, buffer, offset, std::min(count, words)}; }
  range from(std::uint64_t word) const { return {name, buffer, offset + 4 * word, words - word}; }
};

constexpr std::uint32_t divide_up(std::uint32_t a, std::uint32_t b) { return (a + b - 1) / b; }

struct grid {
  std::uint32_t items;
  std::uint32_t tiles;
  // If it is not zero, the grid follows a length on the device.
  std::uint32_t tile_items = 0;
};

// Both go by the names in the shader.
using job_fields = std::map<std::string_view, std::uint32_t>;
using bound_ranges = std::map<std::string_view, range>;

class plan {
 public:
  plan(const char* verb, context& gpu, const length& n);

  const char* verb() const { return verb_; }
  device& gpu() const { return gpu_; }
  // The capacity, where the length is on the device.
  std::uint32_t items() const { return items_; }
  [[noreturn]] void reject(const std::string& message) const { fail(verb_, message); }

  range check(const argument& given, std::uint64_t words) const;
  // A count or a total, which may be any word of its buffer.
  range check_word(const argument& given) const;
  void require_apart(const range& out, std::initializer_list<range> others) const;
  void require_same_or_apart(const range& out, const range& in) const;

  range scratch(scratch_use use, std::uint64_t words);

  // The first `cleared` words start as zero.
  void use_tile_states(std::uint64_t words, std::uint32_t cleared);

  // A dispatch cannot bind a buffer as an input and as an output, so such an input gives way to a copy.
  range unshared(const range& in, std::initializer_list<range> outputs, scratch_use room);

  // Where a kernel should write `word`. If no binding can start there, the call ends with a copy.
  range result_for(const range& word);

  // At least one tile, even for no items.
  grid tiles_of(std::uint32_t tile_items, std::uint32_t most_tiles = ~0U) const;

  void add(const kernel_recipe& recipe, const grid& shape, job_fields job, bound_ranges bound);

  void record();

 private:
  struct dispatch {
    std::shared_ptr<const kernel> runs;
    job_fields job;
    bound_ranges bound;
  };

  range checked(const argument& given, std::uint64_t words, std::uint64_t alignment) const;
  // From the last place before `word` where a binding can start, to its end.
  range binding_to(const range& word) const;
  void add_copy(const grid& shape, const range& from, const range& to);
  dispatch prepare(const kernel_recipe& recipe, const grid& shape, job_fields job, bound_ranges bound);
  // Binds each step's job, and returns them all.
  range upload_jobs(std::vector<dispatch>& steps);
  void fit_grids_to_count(const range& jobs);
  owned<WGPUBindGroup> bind(const dispatch& step) const;

  const char* verb_;
  device& gpu_;
  std::uint32_t items_;
  range count_;
  bool is_count_signed_;
  range tile_states_;
  range copied_result_;
  std::vector<dispatch> dispatches_;
  std::vector<std::shared_ptr<WGPUBufferImpl>> buffers_;
};

}  // namespace upsweep::webgpu::detail
