// Takes the PTX out of the container that nvcc puts in a program. Not every toolkit comes with cuobjdump.
#pragma once

#include <string>

namespace upsweep::sim::cudart {

struct embedded_ptx {
  std::string text;  // empty if there is none that the simulated device can run
  int chip = 0;
};

// That for the newest chip up to compute_90. Throws if the container is damaged.
embedded_ptx ptx_in(const void* fat_binary);

}  // namespace upsweep::sim::cudart
