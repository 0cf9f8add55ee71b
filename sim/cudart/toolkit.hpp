// This folder is the CUDA runtime that a program built by nvcc gets in place of NVIDIA's. Its functions have
// C's linkage and the toolkit's own structs, and pass their work to the simulator's, which have the same
// names.
#pragma once

#include <upsweep_sim/runtime_api.hpp>

#include <climits>
#include <cstddef>
#include <cstdlib>
#include <string>

#include "host/launch.hpp"
#include "host/streams.hpp"
#include "host/transfers.hpp"
#include "ptx/program.hpp"

namespace toolkit {
#include <driver_types.h>
}

// NOLINTBEGIN(bugprone-macro-parentheses): it is a specifier.
#define EXPORTED extern "C" [[gnu::visibility("default")]]
// NOLINTEND(bugprone-macro-parentheses)

namespace upsweep::sim::cudart {

// NOLINTNEXTLINE(google-build-using-namespace): this runtime is a part of the simulator.
using namespace detail;

// Ends the program with an error that names the construct.
[[noreturn]] void refuse(const std::string& construct);

struct registered_kernel {
  const ptx::kernel_code* code = nullptr;  // null if no kernel has this address on the host
  int chip = 0;                            // as in compute_90
};
registered_kernel kernel_at(const void* on_host);
// Null, which a copy refuses, unless the bytes lie within a variable that has this address on the host.
char* within_symbol(const void* on_host, std::size_t offset, std::size_t bytes);

inline dim3 size_of(toolkit::dim3 size) { return {size.x, size.y, size.z}; }
kernel_launch launch_of(const ptx::kernel_code& code, dim3 grid, dim3 block, void** arguments,
                        std::size_t shared_bytes);

struct copy_3d {
  box_place to, from;
  box_size size;
  cudaMemcpyKind kind;
};
copy_3d copy_from(const toolkit::cudaMemcpy3DParms& given);

}  // namespace upsweep::sim::cudart
