// What the running program's own file says about its code: segments, symbols and source lines.
#pragma once

#include <link.h>

#include <cstdint>
#include <string>
#include <vector>

struct Dwfl_Module;

namespace upsweep::sim::detail {

// Its thread-local data is the calling thread's.
dl_phdr_info executable_image();
Dwfl_Module* executable_module();

struct source_line {
  std::string file;  // as the compiler was given it
  int line = 0;
  int column = 0;

  bool operator==(const source_line& other) const {
    return file == other.file && line == other.line && column == other.column;
  }
};

// The lines of the call with this return address, inlined ones included, innermost first.
const std::vector<source_line>& lines_of_call(const void* return_address);

bool has_source_lines(std::uintptr_t code);
}  // namespace upsweep::sim::detail
