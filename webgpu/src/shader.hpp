// From the files in shaders/ to the text of one module, and to what a planner must know of it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace upsweep::webgpu::detail {

// The build embeds the files.
std::string_view shader_file(std::string_view name);

// One of those in constants.wgsl.
std::uint32_t constant(std::string_view name);

// Each gives a line of WGSL.
std::string number(const std::string& name, std::uint32_t value);
std::string flag(const std::string& name, bool value);
std::string include(const std::string& file);

// Puts each included file in place of its line, and unrolls the marked loops.
std::string expand(const std::string& source);

enum class binding_kind : std::uint8_t { uniform, input, output };

struct binding {
  std::string name;
  std::uint32_t index;
  binding_kind kind;
};

std::vector<binding> bindings_in(const std::string& source);

// The names of a Job's words, in order.
std::vector<std::string> job_fields_in(const std::string& source);

}  // namespace upsweep::webgpu::detail
