// The kernels and variables that nvcc's code announces before main, and the calls that name a variable.
#include <fatbinary_section.h>

#include "cudart/fat_binary.hpp"
#include "runtime/fail.hpp"
#include "runtime/lasting.hpp"
#include "runtime/places.hpp"
#include "runtime/report.hpp"
// Its macros come last.
#include "cudart/toolkit.hpp"

namespace upsweep::sim::cudart {
namespace {

constexpr const char* how_to_build =
    "build it with -cudart shared -lineinfo, and with PTX for compute_90 or an older chip, as -arch=sm_90 "
    "gives";

// What one file, or several that were linked for the device, have registered.
struct unit {
  const __fatBinC_Wrapper_t* wrapper;
  std::optional<ptx::program> loaded{};
  int chip = 0;
  std::vector<std::pair<void**, std::string>> managed{};  // where the host keeps the address of each
};

struct symbol {
  unit* in;
  std::string name;
};

auto& symbols() { return lasting<std::map<const void*, symbol>>(); }

ptx::program& program_of(unit& code) {
  if (code.loaded) return *code.loaded;
  std::vector<const void*> parts{code.wrapper->data};
  if (code.wrapper->version == FATBINC_LINK_VERSION) {
    for (auto* part = static_cast<void* const*>(code.wrapper->filename_or_fatbins); *part; ++part)
      parts.push_back(*part);
  }
  ptx::program& made = code.loaded.emplace();
  for (const void* part : parts) {
    embedded_ptx found = ptx_in(part);
    if (found.text.empty()) continue;
    if (code.chip == 0) code.chip = found.chip;
    made.add(std::move(found.text));
  }
  return made;
}

// `find` returns null for a name that has no PTX.
template <class Find>
auto load(const symbol& wanted, Find find) {
  const auto lock = lock_device();
  try {
    if (const auto found = find(program_of(*wanted.in))) return found;
  } catch (const std::runtime_error& error) {
    fail(wrong_call, "cannot load " + demangle(wanted.name) + ": " + error.what());
  }
  refuse(demangle(wanted.name) + ", which has no PTX: " + how_to_build);
}

allocation& variable_for(const symbol& wanted) {
  return *load(wanted, [&](ptx::program& all) { return all.variable_named(wanted.name); });
}

allocation* variable_at(const void* on_host) {
  const auto lock = lock_device();
  if (const auto found = symbols().find(on_host); found != symbols().end())
    return &variable_for(found->second);
  // A managed variable has one address for both sides.
  allocation* managed = allocation_near(on_host);
  return managed && managed->start == on_host && !managed->name.empty() ? managed : nullptr;
}

void add_symbol(unit* in, const void* on_host, const char* name) {
  const auto lock = lock_device();
  symbols()[on_host] = {in, name};
}

[[gnu::constructor]] void start_runtime() { enable_checks(); }

}  // namespace

void refuse(const std::string& construct) { report_unsupported(no_site, host_call(), construct); }

registered_kernel kernel_at(const void* on_host) {
  const auto lock = lock_device();
  const auto found = symbols().find(on_host);
  if (found == symbols().end()) return {};
  const symbol& kernel = found->second;
  const ptx::kernel_code* code =
      load(kernel, [&](ptx::program& all) { return all.kernel_named(kernel.name); });
  if (std::ranges::all_of(code->lines, &std::vector<source_line>::empty))
    refuse("kernel " + short_kernel_name(code) + ", which has no source lines: " + how_to_build);
  return {code, kernel.in->chip};
}

char* within_symbol(const void* on_host, std::size_t offset, std::size_t bytes) {
  const allocation* variable = variable_at(on_host);
  return variable && offset <= variable->bytes && bytes <= variable->bytes - offset ? variable->start + offset
                                                                                    : nullptr;
}

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
EXPORTED unit* __cudaRegisterFatBinary(const __fatBinC_Wrapper_t* wrapper) { return new unit{wrapper}; }

EXPORTED void __cudaRegisterFunction(unit* in, const void* on_host, const char* /*same*/, const char* name) {
  add_symbol(in, on_host, name);
}
EXPORTED void __cudaRegisterVar(unit* in, const void* on_host, const char* /*same*/, const char* name) {
  add_symbol(in, on_host, name);
}

EXPORTED void __cudaRegisterManagedVar(unit* in, void** on_host, const char* /*same*/, const char* name) {
  in->managed.emplace_back(on_host, name);
}

// Before the host first uses a managed variable.
EXPORTED char __cudaInitModule(unit* code) {
  for (const auto& [on_host, name] : code->managed) *on_host = variable_for({code, name}).start;
  return 1;
}
// NOLINTEND(bugprone-reserved-identifier)

// Where the functions lead that this runtime lacks.
EXPORTED void upsweep_sim_refuse_call(const char* name) { refuse(name); }
EXPORTED void upsweep_sim_use_per_thread_streams() { use_per_thread_streams(); }

EXPORTED cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  const allocation* variable = variable_at(symbol);
  return variable ? answer(address, variable->start) : failure(cudaErrorInvalidSymbol);
}

EXPORTED cudaError_t cudaGetSymbolSize(std::size_t* bytes, const void* symbol) {
  const allocation* variable = variable_at(symbol);
  return variable ? answer(bytes, variable->bytes) : failure(cudaErrorInvalidSymbol);
}

EXPORTED cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes,
                                        std::size_t offset, cudaMemcpyKind kind) {
  return variable_at(symbol) ? ::cudaMemcpy(within_symbol(symbol, offset, bytes), from, bytes, kind)
                             : failure(cudaErrorInvalidSymbol);
}

EXPORTED cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                          cudaMemcpyKind kind) {
  return variable_at(symbol) ? ::cudaMemcpy(to, within_symbol(symbol, offset, bytes), bytes, kind)
                             : failure(cudaErrorInvalidSymbol);
}

EXPORTED cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes,
                                             std::size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return variable_at(symbol)
             ? ::cudaMemcpyAsync(within_symbol(symbol, offset, bytes), from, bytes, kind, stream)
             : failure(cudaErrorInvalidSymbol);
}

EXPORTED cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes,
                                               std::size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return variable_at(symbol)
             ? ::cudaMemcpyAsync(to, within_symbol(symbol, offset, bytes), bytes, kind, stream)
             : failure(cudaErrorInvalidSymbol);
}

}  // namespace upsweep::sim::cudart
