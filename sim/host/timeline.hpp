// Happens-before among launches, copies and the host. Each piece of work runs when it is called, which is one
// order that a GPU may choose. Where streams and events leave two pieces unordered, their footprints must not
// conflict.
#pragma once

#include <bitset>
#include <functional>
#include <string>

#include "check/footprint.hpp"
#include "runtime/allocations.hpp"
#include "runtime/machine.hpp"

namespace upsweep::sim::detail {

// The operations that are known to be over. Only the latest are remembered, and older ones count as over.
class past {
 public:
  static constexpr std::size_t remembered = 1024;

  void add(std::uint64_t number);
  void join(const past& other);
  [[nodiscard]] bool holds(std::uint64_t number) const {
    return number <= latest_ && (latest_ - number >= remembered || bits_[latest_ - number]);
  }

 private:
  std::uint64_t latest_ = 0;
  std::bitset<remembered> bits_;  // from the latest backwards
};

// A launch, a copy or a fill.
struct operation {
  std::string name;  // such as "a copy"
  const void* kernel = nullptr;
  std::vector<const void*> host_calls;
  footprint touched;
  std::uint64_t number = 0;
};

// Does the work, which says what it has touched, and adds it to `before`.
void perform(past& before, const std::function<void(operation&)>& work);
// All the host's threads count as one.
void host_waits_for(const past& done);
// Before it is freed, since its addresses will come back.
void forget_operations_on(const allocation& freed);

}  // namespace upsweep::sim::detail
