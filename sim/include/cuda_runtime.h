// CUDA's language extensions and runtime, as the CPU simulator supplies them.
#pragma once

#include <upsweep_sim/atomics.hpp>
#include <upsweep_sim/bits.hpp>
#include <upsweep_sim/device_calls.hpp>
#include <upsweep_sim/kernel_api.hpp>
#include <upsweep_sim/keywords.hpp>
#include <upsweep_sim/launch.hpp>
#include <upsweep_sim/math.hpp>
#include <upsweep_sim/primitives.hpp>
#include <upsweep_sim/runtime_overloads.hpp>
#include <upsweep_sim/settings.hpp>
#include <upsweep_sim/vectors.hpp>
#include <upsweep_sim/warp.hpp>
