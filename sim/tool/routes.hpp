// Makes a program that runs on the simulator, by the source route or by the PTX route.
#pragma once

#include <map>

#include "tool/options.hpp"

namespace upsweep::tool {

struct runnable {
  std::string via;
  command line{};  // empty if it could not be made
  std::map<std::string, std::string> environment{};
  std::string messages{};  // the compilers'
  std::string trouble{};   // why it could not be made
  bool wants_ptx = false;  // the source route could not or may not do
};

runnable build_from_source(const options& chosen, const scratch_folder& scratch);
runnable build_with_nvcc(const options& chosen, const scratch_folder& scratch);
// A program that nvcc has built, with its arguments.
runnable adopt(const command& line, const scratch_folder& scratch);

// Empty if the PTX route is open to this call.
std::string obstacle_to_ptx(const options& chosen);

}  // namespace upsweep::tool
