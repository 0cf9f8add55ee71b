// The seam. Every back end defines the same functions in `upsweep::backend`; docs/back-ends.md is their
// contract.
#pragma once

#include <upsweep/backend/compiler.hpp>

#if defined(UPSWEEP_SIMULATOR)
#include <upsweep/backend/sim.hpp>
#elif defined(__HIP__)
#include <upsweep/backend/hip.hpp>
#elif defined(__CUDACC__)
#include <upsweep/backend/cuda.hpp>
#endif
