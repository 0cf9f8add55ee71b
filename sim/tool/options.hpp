// The command line of upsweep-check.
#pragma once

#include <cstdint>

#include "tool/process.hpp"

namespace upsweep::tool {

struct options {
  command files;
  command includes;
  command defines;
  std::string standard = "c++17";
  command arguments;  // the program's; with no files, the program comes first
  std::string via;
  int lanes = 32;
  int schedules = 4;
  std::uint64_t seed = 1;
  int resident = 0;
  bool unfair = false;
  bool out_of_order = false;
  bool unchecked = false;
  std::string kernel;
  int launches = 0;
  double time_limit = 0;
  bool keep_going = false;
  std::string suppressions;
  bool cost = false;
  bool json = false;
  std::string sarif;
};

// Ends the process after --help or a wrong call.
options parse_options(int argc, char** argv);

}  // namespace upsweep::tool
