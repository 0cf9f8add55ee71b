// Compiles one file of kernels for the simulator: preprocess, rewrite, compile, edit and assemble.
#pragma once

#include "tool/process.hpp"

namespace upsweep::tool {

struct compilation {
  command compiler;  // GCC and the user's flags
  std::string source;
  std::string object;
  bool checked = true;
  std::filesystem::path messages{};  // where the compiler's go, if not to standard error
};

struct compiled {
  bool succeeded = false;
  bool needs_ptx = false;        // if a thread gets to some place in it
  std::string foreign_header{};  // one of the toolkit's own, which may be why GCC could not build it
};

// By its extension.
bool holds_kernels(const std::filesystem::path& source);
std::string extension_of(const std::filesystem::path& file);

compiled compile_for_simulator(const compilation& job);

}  // namespace upsweep::tool
