// How a simulated program ends when the simulator ends it.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

namespace upsweep::sim::detail {

enum exit_code : unsigned char {
  all_well = 0,
  program_failed = 1,
  wrong_call = 2,
  found_fault = 3,
  out_of_time = 4
};

// Destructors are skipped: they may wait for a device that has stopped in the middle of a kernel.
[[noreturn]] inline void end_program(exit_code code) {
  std::fflush(nullptr);
  std::_Exit(code);
}

[[noreturn]] void fail(exit_code code, const std::string& why);

}  // namespace upsweep::sim::detail
