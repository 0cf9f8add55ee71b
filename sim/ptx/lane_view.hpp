// For instructions that act one lane at a time, on generic addresses.
#pragma once

#include "check/checker.hpp"
#include "ptx/addresses.hpp"
#include "ptx/primitives.hpp"
#include "runtime/atomics.hpp"

namespace upsweep::sim::ptx {

// One lane's view of an instruction whose arguments start at a place.
struct lane_view {
  const instruction& in;
  const context& c;
  thread& self;

  template <class T = u32>
  [[nodiscard]] T& at(int place) const {
    return c.at<T>(in.operands[place])[self.lane];
  }
  // Addresses are generic here.
  [[nodiscard]] char* memory(int place, std::size_t bytes, std::size_t alignment, use how,
                             const char* what) const {
    const auto [found, is_private] = locate_one(in, c, self.lane, space::generic, at<u64>(place), bytes, how);
    if (is_private) active->stop(explain_bad_access(self, {found, bytes, self.where, how != use::reads}));
    if (c.checks) check_alignment(self, found, alignment, what);
    return found;
  }
  [[nodiscard]] char* barrier(int place) const { return memory(place, 8, 8, use::both, "an mbarrier"); }
};

template <void (*Function)(const lane_view&)>
const instruction* in_each_lane(const instruction& in, context& c) {
  const site where = c.site_of(in);
  if (!c.checks) ++c.state->stores;
  for_each_lane(c.active, [&](int lane) { Function({in, c, c.arrive(lane, where)}); });
  return &in + 1;
}

inline value generic_address(builder& b, std::size_t place, space in) {
  const address read = b.read_address(place, in);
  const value wide =
      b.resize(read.base.bytes == 4 ? b(add<u32>, read.base, b.constant(read.offset)) : read.base, 8, false);
  return b(add<u64>, wide,
           b.constant(read.in == space::shared  ? shared_window
                      : read.in == space::local ? local_window
                                                : read.offset,
                      8));
}

}  // namespace upsweep::sim::ptx
