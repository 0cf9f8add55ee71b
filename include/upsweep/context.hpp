// Contexts, buffers and launches.
#pragma once

#include <upsweep/device/runtime/buffer.hpp>
#include <upsweep/device/runtime/context.hpp>
#include <upsweep/device/runtime/launch.hpp>
