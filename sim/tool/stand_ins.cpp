// Puts the simulator's runtime under a program that nvcc has built. Each of NVIDIA's libraries gets a
// stand-in with just the functions that the program imports. Those that the runtime lacks refuse by name when
// called.
#include <fmt/core.h>

#include <regex>
#include <set>
#include <sstream>

#include "layout.hpp"
#include "tool/routes.hpp"

namespace upsweep::tool {
namespace {

template <class F>
void for_each_match(const std::string& text, const std::regex& pattern, F visit) {
  std::istringstream lines(text);
  std::smatch found;
  // Longer lines name C++ templates, and could overflow the matcher's stack.
  for (std::string line; std::getline(lines, line);) {
    if (line.size() < 2000 && std::regex_search(line, found, pattern)) visit(found);
  }
}

bool is_nvidias(const std::string& library) {
  static const std::regex names(
      R"(lib(cuda|cudart|cublas\w*|cufft\w*|curand|cusolver\w*|cusparse\w*|cudnn\w*|cutensor|nccl|npp\w*|nvrtc|nvjpeg|nvJitLink)\.so[.\d]*)");
  return std::regex_match(library, names);
}

using imports = std::map<std::string, std::set<std::string>>;  // by library

// Those of the program, and of its own libraries.
imports imports_of(const std::string& program) {
  imports found;
  command users{program};
  for_each_match(output_of({"ldd", program}), std::regex(R"(^\s*(\S+) => (?:(.*) \(0x)?)"),
                 [&](const std::smatch& line) {
                   if (is_nvidias(line[1])) found[line[1]];
                   if (!is_nvidias(line[1]) && line[2].matched) users.push_back(line[2]);
                 });
  // Most of NVIDIA's libraries use their own name as the version of their symbols. The driver and NCCL use
  // none.
  const std::string listed =
      output_of(command{"nm", "--dynamic", "--undefined-only", "--with-symbol-versions"} + users);
  for_each_match(listed, std::regex(R"( U (\w+)(?:@(\S+))?$)"), [&](const std::smatch& line) {
    const std::string name = line[1];
    const bool is_drivers = name.size() > 2 && name.rfind("cu", 0) == 0 && std::isupper(name[2]);
    const auto library = found.find(line[2].matched              ? line[2].str()
                                    : is_drivers                 ? "libcuda.so.1"
                                    : name.rfind("nccl", 0) == 0 ? "libnccl.so.2"
                                                                 : "");
    if (library != found.end()) library->second.insert(name);
  });
  return found;
}

std::string assembly_for(std::set<std::string> functions) {
  // The runtime has one function for all versions of a call, and for either kind of default stream.
  static const std::regex variant(R"(((?:__)?cuda\w+?)(?:_v\d)?(_ptsz|_ptds)?)");
  std::map<std::string, std::string> aliases;
  bool has_per_thread_streams = false;
  for (const std::string& name : std::set(functions)) {
    std::smatch parts;
    if (!std::regex_match(name, parts, variant) || parts[1] == name) continue;
    functions.insert(aliases[name] = parts[1]);
    has_per_thread_streams |= parts[2].matched;
  }
  std::string text = ".section .note.GNU-stack\n";
  if (has_per_thread_streams) text += ".section .init_array\n.quad upsweep_sim_use_per_thread_streams\n";
  for (const std::string& name : functions) {
    text += fmt::format(".text\n.globl {0}\n.type {0}, @function\n{0}:\n", name);
    text +=
        aliases.count(name) != 0
            ? fmt::format("jmp {}@PLT\n", aliases[name])
            : fmt::format("lea 1f(%rip), %rdi\njmp upsweep_sim_refuse_call@PLT\n1: .asciz \"{}\"\n", name);
  }
  return text;
}

std::string followed_by_own(const std::string& first, const char* variable) {
  const char* own = std::getenv(variable);
  return own && *own ? first + ':' + own : first;
}

}  // namespace

runnable adopt(const command& line, const scratch_folder& scratch) {
  const auto refusal = [&](const std::string& why) { return runnable{"ptx", {}, {}, {}, line[0] + why}; };
  // A program in this folder is a likelier meaning than none.
  std::filesystem::path program = find_program(line[0]);
  if (program.empty()) program = find_program("./" + line[0]);
  if (program.empty()) return refusal(" is no program that can be run");
  const imports needed = imports_of(absolute(program));
  const auto runtime = needed.lower_bound("libcudart.so");
  if (runtime == needed.end() || runtime->first.rfind("libcudart.so", 0) != 0)
    return refusal(
        " does not load CUDA's runtime as a shared library: build it with nvcc -cudart shared -lineinfo");
  if (runtime->first != "libcudart.so." + std::to_string(toolkit_major))
    return refusal(
        fmt::format(" needs {}, but upsweep-check was built with CUDA {}: build both with one toolkit",
                    runtime->first, toolkit_major));

  // Names with no folder, since the loader would cut a path at its spaces.
  std::string preloaded = "libupsweep_cudart.so";
  std::filesystem::create_symlink(find_layout().ptx_runtime, scratch / preloaded);
  for (const auto& [library, functions] : needed) {
    const std::string name = "stand-in-" + library;
    write_file(scratch / "stand-in.s", assembly_for(functions));
    write_file(scratch / "versions", library + " { global: *; };\n");
    const command link{compiler,
                       "-shared",
                       "-nostdlib",
                       scratch / "stand-in.s",
                       "-Wl,-soname," + library,
                       "-Xlinker",
                       "--version-script=" + scratch / "versions",
                       "-o",
                       scratch / name};
    if (!run(link).ok()) return refusal(" needs " + library + ", for which no stand-in could be made");
    preloaded += ':' + name;
  }
  runnable made{"ptx", line};
  made.line[0] = program;
  made.environment = {{"LD_PRELOAD", followed_by_own(preloaded, "LD_PRELOAD")},
                      {"LD_LIBRARY_PATH", followed_by_own(scratch / "", "LD_LIBRARY_PATH")}};
  return made;
}

}  // namespace upsweep::tool
