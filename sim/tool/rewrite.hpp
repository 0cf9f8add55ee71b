// Turns preprocessed CUDA or HIP into C++ for the simulator. Every token stays on its line.
#pragma once

#include <string>
#include <string_view>

namespace upsweep::tool {

// What the user's own code mentions. Most need an instrumentation that other files need not pay for.
struct features {
  bool wide_types = false;       // with more alignment than their members
  bool polling = false;          // volatile or C++ atomics
  bool converged_lanes = false;  // shuffles and votes with no mask
  bool ptx = false;              // what only the PTX route can run, if a thread reaches it
};

struct rewritten {
  std::string text;
  features uses;
};

// What it cannot make sense of is left for the compiler to complain about.
rewritten rewrite_source(std::string_view preprocessed);

}  // namespace upsweep::tool
