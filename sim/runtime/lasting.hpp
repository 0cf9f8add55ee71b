// State of the simulator that is never destroyed: a program's own destructors may still call the runtime.
#pragma once

namespace upsweep::sim::detail {

template <class T>
T& lasting() {
  static T& only = *new T;
  return only;
}

}  // namespace upsweep::sim::detail
