// The source route's kernels, lines and variables, from the program's own file.
// upsweep-sim-compile leaves a gap around each variable.
#include <elfutils/libdwfl.h>

#include <string_view>

#include "runtime/fail.hpp"
#include "runtime/route.hpp"

namespace upsweep::sim::detail::route {
namespace {

bool belongs_to_user(std::string_view symbol) {
  const auto starts_with = [&](std::string_view prefix) { return symbol.substr(0, prefix.size()) == prefix; };
  return !starts_with("_ZGV") && !starts_with("__tls_guard") && !starts_with("_ZN7upsweep3sim6detail") &&
         symbol.find("B11upsweep_sim") == std::string_view::npos;
}

std::vector<variable> variables_of_type(int type) {
  std::vector<variable> found;
  Dwfl_Module* module = executable_module();
  for (int i = 0, count = dwfl_module_getsymtab(module); i < count; ++i) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char* text = dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
    if (!text || symbol.st_size == 0 || GELF_ST_TYPE(symbol.st_info) != type) continue;
    found.push_back(
        {type == STT_TLS ? symbol.st_value : address, symbol.st_size, text, belongs_to_user(text)});
  }
  // The simulator has thread-local variables of its own, so there are always some.
  if (type == STT_TLS && found.empty())
    fail(wrong_call, "the checks need the program's symbols: do not strip it");
  return found;
}

}  // namespace

std::string kernel_symbol(const void* kernel) {
  const char* symbol = dwfl_module_addrname(executable_module(), reinterpret_cast<Dwarf_Addr>(kernel));
  return symbol ? symbol : "?";
}

const std::vector<source_line>& lines_at(const void* code) { return lines_of_call(code); }

bool is_in_cub(site /*where*/) { return false; }

const variable_list& shared_variables() {
  static const auto& list = *new variable_list(variables_of_type(STT_TLS));
  return list;
}

const variable_list& global_variables() {
  static const auto& list = *new variable_list(variables_of_type(STT_OBJECT));
  return list;
}

image_part part_of_image(const void* address) {
  const dl_phdr_info image = executable_image();
  image_part part = image_part::none;
  for (int i = 0; i < image.dlpi_phnum; ++i) {
    const auto& segment = image.dlpi_phdr[i];
    if (reinterpret_cast<std::uintptr_t>(address) - image.dlpi_addr - segment.p_vaddr >= segment.p_memsz)
      continue;
    if (segment.p_type == PT_GNU_RELRO) return image_part::constants;
    if (segment.p_type == PT_LOAD)
      part = segment.p_flags & PF_W ? image_part::variables : image_part::constants;
  }
  return part;
}

}  // namespace upsweep::sim::detail::route
