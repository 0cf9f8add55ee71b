// upsweep-sim-compile: a compiler launcher that builds .cu and .hip files for the simulator.
#include <algorithm>
#include <cstdio>

#include "tool/build.hpp"

using namespace upsweep::tool;

namespace {

// Takes an option and its value off the line.
std::string take(command& line, const char* option) {
  const auto found = std::find(line.begin(), line.end() - 1, option);
  if (found == line.end() - 1) return {};
  std::string value = found[1];
  line.erase(found, found + 2);
  return value;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string mode = argc > 2 ? argv[1] : "";
  if (mode != "checked" && mode != "unchecked") {
    throw std::runtime_error("usage: upsweep-sim-compile checked|unchecked g++ [FLAGS] -o OBJECT -c SOURCE");
  }
  const command line(argv + 2, argv + argc);
  compilation job{line, {}, {}, mode == "checked"};
  job.source = take(job.compiler, "-c");
  job.object = take(job.compiler, "-o");
  return (holds_kernels(job.source) ? compile_for_simulator(job).succeeded : run(line).ok()) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "upsweep-sim-compile: %s\n", error.what());
  return 2;
}
