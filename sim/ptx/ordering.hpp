// The modifiers by which an access synchronizes, and the fences that they come to.
#pragma once

#include "check/access.hpp"
#include "ptx/builder.hpp"

namespace upsweep::sim::ptx {

struct memory_order {
  strength kind = strength::plain;
  scope reach = scope::device;
  bool acquires = false;
  bool releases = false;
};

// `usual` is the strength of an instruction that names no order. A cluster counts as the device.
memory_order take_order(builder& b, strength usual);

// Before and after the access.
void emit_release(builder& b, const memory_order& order);
void emit_acquire(builder& b, const memory_order& order);

// What an atomic or a reduction makes of the bits in memory, and of its one or two operands.
using combination = u64 (*)(u64 old, u64 operand, u64 other);
// Takes the operation's modifier.
combination take_combination(builder& b, type of, space in);

}  // namespace upsweep::sim::ptx
