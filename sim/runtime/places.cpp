#include "runtime/places.hpp"

#include <cxxabi.h>
#include <execinfo.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>
#include <optional>
#include <sstream>
#include <unordered_map>

#include "runtime/route.hpp"
#include "runtime/toolkit_headers.hpp"

namespace upsweep::sim::detail {
namespace {

constexpr std::size_t longest_kernel_name = 80;

bool lies_in(const source_line& at, std::initializer_list<const char*> folders) {
  return std::any_of(folders.begin(), folders.end(),
                     [&](const char* part) { return at.file.find(part) != std::string::npos; });
}
bool in_upsweep(const source_line& at) { return lies_in(at, {"include/upsweep/"}); }
bool in_users_code(const source_line& at) {
  return at.line > 0 && !in_upsweep(at) &&
         !lies_in(at, {"/upsweep_sim/", "/usr/include/", "/usr/lib/", "/include/c++/"}) &&
         !is_toolkit_header(at.file);
}

std::optional<source_line> users_call(const std::vector<const void*>& on_host) {
  std::vector<source_line> lines;
  for (const void* address : on_host) {
    for (const source_line& at : lines_of_call(address)) lines.push_back({shown_name(at.file), at.line});
  }
  // nvcc starts a kernel from a stub, which it calls from the line where the kernel is defined.
  const auto is_stub = [](const source_line& at) { return lies_in(at, {".cudafe1.stub.c"}); };
  auto first = std::find_if(lines.rbegin(), lines.rend(), is_stub).base();
  if (first != lines.begin() && first != lines.end()) ++first;
  const auto caller = std::find_if(first, lines.end(), in_users_code);
  return caller == lines.end() ? std::nullopt : std::optional(*caller);
}

std::string without_signature(std::string name) {
  for (const std::string_view noise : {"(anonymous namespace)::", "void "}) {
    for (std::size_t at = 0; (at = name.find(noise, at)) != std::string::npos;) name.erase(at, noise.size());
  }
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    depth += (name[i] == '<') - (name[i] == '>');
    if (depth == 0 && name[i] == '(') return name.substr(0, i);
  }
  return name;
}

}  // namespace

std::vector<source_line> lines_of(site where) {
  std::vector<source_line> lines;
  for (const void* address : sites().addresses(where)) {
    const std::vector<source_line>& more = route::lines_at(address);
    lines.insert(lines.end(), more.begin(), more.end());
  }
  return lines;
}

bool is_same_call(site a, site b) { return a == b || lines_of(a) == lines_of(b); }

std::vector<const void*> host_calls() {
  std::array<void*, 64> addresses{};
  const int count = backtrace(addresses.data(), addresses.size());
  std::vector<const void*> calls(addresses.begin(), addresses.begin() + count);
  return calls;
}

std::vector<remark> place(site where, const std::vector<const void*>& on_host, const std::string& text,
                          bool prefers_host) {
  std::vector<source_line> calls = lines_of(where);
  calls.erase(std::find_if(calls.begin(), calls.end(),
                           [](const source_line& at) { return lies_in(at, {"/upsweep_sim/launch.hpp"}); }),
              calls.end());
  std::vector<remark> remarks;
  for (const source_line& at : calls) {
    if (in_users_code(at)) remarks.push_back({at, "called from here"});
  }
  if (prefers_host && !remarks.empty()) remarks = {{remarks[0].at, "in the kernel, here"}};
  if (remarks.empty() || prefers_host) {
    if (const auto caller = users_call(on_host)) remarks.insert(remarks.begin(), {*caller, {}});
  }
  if (remarks.empty()) return {{calls.empty() ? source_line{"?"} : calls.back(), text}};
  remarks[0].text = text;
  const auto own_end = std::find_if(calls.begin(), calls.end(), in_users_code);
  // The innermost lines say only which intrinsic or copy it was.
  const auto inner = std::find_if(calls.begin(), own_end, [](const source_line& at) {
    return (in_upsweep(at) && !lies_in(at, {"include/upsweep/backend/", "include/upsweep/core/bytes.hpp"})) ||
           lies_in(at, {"/cub/block/", "/cub/warp/", "/cub/agent/"});
  });
  if (inner != own_end)
    remarks.insert(remarks.begin() + 1,
                   {*inner, in_upsweep(*inner) ? "inside Upsweep, here" : "inside CUB, here"});
  remarks.erase(std::unique(remarks.begin(), remarks.end()), remarks.end());
  return remarks;
}

std::string shown_name(const std::string& file) {
  namespace fs = std::filesystem;
  const char* given = std::getenv("UPSWEEP_SIM_FILES");
  std::error_code missing;
  const fs::path real = fs::canonical(file, missing);
  if (missing || !given || file[0] != '/') return file;
  // The folder of the call, and then each source, on a line of its own.
  std::istringstream names(given);
  std::string folder;
  std::getline(names, folder);
  for (std::string name; std::getline(names, name);) {
    if (fs::equivalent(fs::path(folder) / name, real, missing)) return name;
  }
  const std::string relative = real.lexically_relative(folder);
  return relative.rfind("../", 0) == 0 || !in_users_code({real, 1}) ? real.string() : relative;
}

std::string text_of(const source_line& at) {
  std::ifstream file(at.file);
  std::string text;
  for (int i = 0; i < at.line; ++i) {
    if (!std::getline(file, text)) return {};
  }
  if (text.rfind("\xef\xbb\xbf", 0) == 0) text.erase(0, 3);
  return text.erase(text.find_last_not_of(" \t\r") + 1);
}

std::string demangle(const std::string& symbol) {
  // A plain name such as `f` would be read as a type.
  if (symbol.rfind("_Z", 0) != 0) return symbol;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : symbol;
}

const std::string& kernel_name(const void* kernel) {
  static auto& known = *new std::unordered_map<const void*, std::string>;
  const auto [entry, is_new] = known.try_emplace(kernel);
  if (is_new) entry->second = without_signature(demangle(route::kernel_symbol(kernel)));
  return entry->second;
}

std::string short_kernel_name(const void* kernel) {
  const std::string& name = kernel_name(kernel);
  const std::size_t arguments = name.find('<');
  return name.size() > longest_kernel_name && arguments != std::string::npos
             ? name.substr(0, arguments) + "<...>"
             : name;
}

}  // namespace upsweep::sim::detail
