#include "runtime/executable.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <unordered_map>

#include "runtime/fail.hpp"

namespace upsweep::sim::detail {
namespace {

int number_in(Dwarf_Die* scope, int name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(scope, name, &attribute), &value);
  return static_cast<int>(value);
}

// libdw puts the compiler's working folder in front of relative names.
std::string as_given(const char* file, Dwarf_Die* unit) {
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  const char* main_file = dwarf_diename(unit);
  std::string name = file ? file : "?";
  if (!folder || !main_file || *main_file == '/') return name;
  const std::string prefix = std::string(folder) + '/';
  return name.rfind(prefix, 0) == 0 ? name.substr(prefix.size()) : name;
}

// Adds the inlined calls around an address, innermost first. Functions may lie within any other entry.
bool find_inlined_calls(Dwarf_Die parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const bool holds = dwarf_haspc(&child, address) == 1;
    const bool is_call = dwarf_tag(&child) == DW_TAG_inlined_subroutine;
    if (is_call && !holds) continue;
    if (!find_inlined_calls(child, address, calls) && !holds) continue;
    if (is_call) calls.push_back(child);
    return true;
  }
  return false;
}

std::vector<source_line> lines_at(Dwarf_Addr address) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(executable_module(), address, &bias);
  Dwarf_Line* row = unit ? dwarf_getsrc_die(unit, address - bias) : nullptr;
  Dwarf_Files* files = nullptr;
  if (!row || dwarf_getsrcfiles(unit, &files, nullptr) != 0) return {};
  std::vector<source_line> lines{{as_given(dwarf_linesrc(row, nullptr, nullptr), unit)}};
  dwarf_lineno(row, &lines[0].line);
  dwarf_linecol(row, &lines[0].column);
  std::vector<Dwarf_Die> calls;
  find_inlined_calls(*unit, address - bias, calls);
  for (Dwarf_Die& call : calls) {
    lines.push_back(
        {as_given(dwarf_filesrc(files, number_in(&call, DW_AT_call_file), nullptr, nullptr), unit),
         number_in(&call, DW_AT_call_line), number_in(&call, DW_AT_call_column)});
  }
  return lines;
}

}  // namespace

dl_phdr_info executable_image() {
  dl_phdr_info image{};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* result) {
        *static_cast<dl_phdr_info*>(result) = *module;
        return 1;  // The executable comes first.
      },
      &image);
  return image;
}

Dwfl_Module* executable_module() {
  static Dwfl_Module* const module = [] {
    static Dwfl_Callbacks callbacks{};
    // Only the file itself is read: the standard search may ask a server for debugging data.
    callbacks.find_debuginfo = [](auto...) { return -1; };
    Dwfl* session = dwfl_begin(&callbacks);
    Dwfl_Module* opened =
        dwfl_report_elf(session, "program", "/proc/self/exe", -1, executable_image().dlpi_addr, true);
    if (!opened) fail(wrong_call, std::string("cannot read the program's own file: ") + dwfl_errmsg(-1));
    dwfl_report_end(session, nullptr, nullptr);
    return opened;
  }();
  return module;
}

const std::vector<source_line>& lines_of_call(const void* return_address) {
  static auto& known = *new std::unordered_map<const void*, std::vector<source_line>>;
  const auto [entry, is_new] = known.try_emplace(return_address);
  if (is_new) entry->second = lines_at(reinterpret_cast<Dwarf_Addr>(return_address) - 1);
  return entry->second;
}

bool has_source_lines(std::uintptr_t code) { return !lines_at(code).empty(); }

}  // namespace upsweep::sim::detail
