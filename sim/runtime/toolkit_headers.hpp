// Tells the headers of CUDA, CUB, Thrust and libcu++ from a user's own.
#pragma once

#include <filesystem>

namespace upsweep::sim::detail {

inline bool is_toolkit_header(const std::filesystem::path& file) {
  // A binary may have been built on another machine.
  if (file.native().find("/targets/x86_64-linux/include/") != std::string::npos) return true;
  const auto has = [](const std::filesystem::path& mark) {
    std::error_code unreadable;
    return exists(mark, unreadable);
  };
  for (auto folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    const auto name = folder.filename();
    // Debian puts the toolkit among the system's headers.
    if ((has(folder / "crt/host_defines.h") &&
         (folder != "/usr/include" || file.filename() == "host_defines.h")) ||
        (name == "cub" && has(folder / "version.cuh")) || (name == "thrust" && has(folder / "version.h")) ||
        (name == "cuda" && has(folder / "std/version")))
      return true;
  }
  return false;
}

}  // namespace upsweep::sim::detail
