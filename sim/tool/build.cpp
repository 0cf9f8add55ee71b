#include "tool/build.hpp"

#include <cctype>
#include <set>
#include <sstream>

#include "runtime/toolkit_headers.hpp"
#include "tool/assembly.hpp"
#include "tool/rewrite.hpp"

namespace upsweep::tool {
namespace {

// Findings name lines, so calls must stay apart and keep their return addresses.
const command keep_calls = {"-g1",
                            "-fno-lto",
                            "-fplt",
                            "-fno-optimize-sibling-calls",
                            "-fno-crossjumping",
                            "-fno-tree-tail-merge",
                            "-fno-ipa-icf",
                            "-fno-builtin-printf",
                            "-fno-extern-tls-init",
                            "-Wno-attributes"};

const command gpu_semantics = {"-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv", "-fno-finite-loops",
                               "-fstack-clash-protection"};

const command see_accesses = {"-fsanitize=thread", "--param=tsan-distinguish-volatile=1", "-Wno-tsan"};

// The checks must see the accesses of the source: none invented, and none dropped with its variable.
const command keep_accesses = {"-O1", "-fno-tree-loop-im", "-fno-tree-cselim",
                               "-fno-ipa-reference-addressable", "-fdata-sections"};

// A function for both sides is compiled once, as for the device.
command prelude_for(const compilation& job) {
  const std::string extension = extension_of(job.source);
  command flags{"-DUPSWEEP_SIM_REWRITING", "-U_FORTIFY_SOURCE", "-D__restrict__="};
  if (job.checked) flags += {"-O1", "-include", "upsweep_sim/checked_copies.hpp"};
  if (extension == ".cu")
    flags += {"-D__CUDACC__",
              "-D__CUDACC_VER_MAJOR__=12",
              "-D__CUDACC_VER_MINOR__=0",
              "-D__CUDA_ARCH__=800",
              "-include",
              "cuda_runtime.h"};
  if (extension == ".hip") flags += {"-include", "hip/hip_runtime.h"};
  return flags;
}

command instrumentation_for(const features& uses, bool checked) {
  command flags;
  // Even an unchecked thread must let others run while it polls, and know its calls where lanes rejoin.
  if (checked || uses.polling || uses.converged_lanes) flags += see_accesses;
  if (checked) flags += keep_accesses;
  if (checked && uses.wide_types) flags += {"-fsanitize=alignment"};
  // Where lanes rejoin is read from the order of the code, which must therefore be that of the source.
  if (uses.converged_lanes) flags += {"-fsanitize-coverage=trace-pc", "-O0"};
  return flags;
}

// The first that the preprocessor has entered.
std::string toolkit_header_in(const std::string& preprocessed) {
  std::set<std::filesystem::path> folders;
  std::istringstream lines(preprocessed);
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind("# 1 \"", 0) != 0) continue;
    const std::filesystem::path file = line.substr(5, line.rfind('"') - 5);
    const bool is_new = folders.insert(file.parent_path()).second;
    if (is_new && file.extension() != ".cu" && sim::detail::is_toolkit_header(file)) return file;
  }
  return {};
}

}  // namespace

std::string extension_of(const std::filesystem::path& file) {
  std::string extension = file.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

bool holds_kernels(const std::filesystem::path& source) {
  return extension_of(source) == ".cu" || extension_of(source) == ".hip";
}

compiled compile_for_simulator(const compilation& job) {
  const scratch_folder scratch;
  const std::string source = scratch / "source.ii";
  const std::string assembly = scratch / "code.s";
  const bool is_whole = run(job.compiler + prelude_for(job) + command{"-E", "-x", "c++", job.source},
                            {{}, source, job.messages})
                            .ok();
  const std::string preprocessed = read_file(source);
  compiled result{false, false, toolkit_header_in(preprocessed)};
  if (!is_whole) return result;

  const rewritten plain = rewrite_source(preprocessed);
  result.needs_ptx = plain.uses.ptx;
  write_file(source, plain.text);
  const command compile =
      job.compiler + keep_calls + gpu_semantics + instrumentation_for(plain.uses, job.checked);
  if (!run(compile + command{"-S", "-x", "c++-cpp-output", source, "-o", assembly}, {{}, {}, job.messages})
           .ok())
    return result;

  write_file(assembly, rewrite_assembly(read_file(assembly), job.checked));
  result.succeeded = run({job.compiler[0], "-c", assembly, "-o", job.object}).ok();
  return result;
}

}  // namespace upsweep::tool
