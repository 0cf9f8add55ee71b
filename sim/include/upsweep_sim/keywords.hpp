// CUDA's qualifiers and built-in variables in plain C++.
#pragma once

#include <upsweep_sim/vectors.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

// upsweep-sim-compile rewrites these itself.
#ifndef UPSWEEP_SIM_REWRITING
#define __device__
#define __global__
#define __launch_bounds__(...)
// Each resident block has its own thread-local storage.
#define __shared__ thread_local
#endif
// NOLINTEND(bugprone-reserved-identifier)

// The scheduler sets these whenever it resumes a thread, so each thread sees constants.
extern const uint3 threadIdx asm("upsweep_sim_thread_index");
extern const uint3 blockIdx asm("upsweep_sim_block_index");
extern const uint3 blockDim asm("upsweep_sim_block_size");
extern const uint3 gridDim asm("upsweep_sim_grid_size");
extern const int warpSize asm("upsweep_sim_warp_size");
