#include "ptx/kernel_builder.hpp"

#include <cstring>

#include "ptx/builder.hpp"

namespace upsweep::sim::ptx {
namespace {

constexpr std::size_t most_parameter_bytes = 32764;

dim3 size_from(const function& kernel, std::string_view directive) {
  const auto found = kernel.directives.find(directive);
  return found == kernel.directives.end() ? dim3(0, 0, 0)
                                          : dim3(found->second[0], found->second[1], found->second[2]);
}

}  // namespace

u32 kernel_builder::add_constant(u64 bits, int bytes) {
  const std::size_t offset = code->constants.size() * narrow_bytes;
  code->constants.resize(code->constants.size() + bytes / 4);
  for (int lane = 0; lane < warp_lanes; ++lane)
    std::memcpy(reinterpret_cast<char*>(code->constants.data()) + offset + std::ptrdiff_t{lane} * bytes,
                &bits, bytes);
  return static_cast<u32>(offset);
}

u32 kernel_builder::constant(u64 bits, int bytes) {
  const auto [known, is_new] = constants_.try_emplace({bytes == 4 ? static_cast<u32>(bits) : bits, bytes});
  if (is_new) known->second = add_constant(bits, bytes);
  return known->second;
}

u32 kernel_builder::launch_constant(u32 source_offset, type of, bool is_a_size) {
  for (const ptx::launch_constant& known : code->launch_constants) {
    if (known.source_offset == source_offset && known.of == of && known.is_a_size == is_a_size)
      return known.pool_offset;
  }
  code->launch_constants.push_back({add_constant(0, std::max(of.bytes(), 4)), source_offset, of, is_a_size});
  return code->launch_constants.back().pool_offset;
}

u32 kernel_builder::shared_address(const declaration& variable) {
  if (variable.is_external && variable.bytes == 0) return shared_gap;
  const auto [known, is_new] = shared_addresses_.try_emplace(variable.name.data());
  if (!is_new) return known->second;
  const u64 start = round_up(shared_end_, std::max<std::size_t>(variable.alignment, 128));
  shared_end_ = start + variable.bytes + shared_gap;
  if (shared_end_ >> cluster_shift != 0)
    throw malformed(variable.line, "the kernel has too much shared memory");
  // The driver's own, which cooperative groups use, counts against no kernel and may start with any value.
  const bool is_users = !variable.name.starts_with('%');
  shared_variables_.push_back({start, variable.bytes, keep(std::string(variable.name))->c_str(), is_users});
  if (is_users)
    code->needs.static_shared_bytes =
        round_up(code->needs.static_shared_bytes, variable.alignment) + variable.bytes;
  return known->second = static_cast<u32>(start);
}

const function_code& kernel_builder::code_of(defined<function> callee) {
  const auto [known, is_new] = code->functions.try_emplace(callee.is);
  if (is_new) waiting_.push_back(callee);
  return known->second;
}

void kernel_builder::need_all_functions() {
  for (const module& in : whole.modules()) {
    for (const auto& [name, callee] : in.syntax.functions) {
      if (!callee.is_kernel && !callee.text.empty()) code_of({&in, &callee});
    }
  }
}

void kernel_builder::build(defined<function> entry) {
  for (const declaration& parameter : entry.is->parameters) {
    const u64 offset = round_up(code->parameter_bytes, parameter.alignment);
    if (offset + parameter.bytes > most_parameter_bytes)
      throw malformed(parameter.line, "the kernel's parameters are too large");
    code->parameters.push_back({static_cast<u32>(offset), static_cast<u32>(parameter.bytes)});
    code->parameter_bytes = static_cast<u32>(offset + parameter.bytes);
  }
  code->entry = &code_of(entry);
  while (!waiting_.empty()) {
    const defined<function> next = waiting_.back();
    waiting_.pop_back();
    builder(*this, next).lower(code->functions[next.is]);
  }
  shared_variables_.push_back({shared_gap, most_shared_bytes, "", true});
  code->shared_variables = variable_list(std::move(shared_variables_));
  code->shared_window_bytes = static_cast<u32>(round_up(shared_end_, 512));
  code->symbol = entry.is->name;
  code->needs.block = size_from(*entry.is, ".reqntid");
  code->needs.cluster = size_from(*entry.is, ".reqnctapercluster");
  if (const u64 most = volume(size_from(*entry.is, ".maxntid")))
    code->needs.most_threads = std::min<u64>(most, 1024);
}

std::unique_ptr<kernel_code> build_kernel(program& whole, defined<function> entry) {
  kernel_builder kernel(whole);
  kernel.build(entry);
  return std::move(kernel.code);
}

}  // namespace upsweep::sim::ptx
