// The functions that the driver supplies to kernels: printf, assert, malloc and free.
#pragma once

#include "ptx/code.hpp"

namespace upsweep::sim::ptx {

// Where a call's values lie in its caller's local memory.
struct call_places {
  std::vector<local_place> results;
  std::vector<local_place> arguments;
  const function_code* callee = nullptr;
};

// Its instruction's detail must be the places. Throws `unsupported` for any other function.
handler library_function(std::string_view name, const call_places& places);

}  // namespace upsweep::sim::ptx
