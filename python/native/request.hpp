// The seam between the frameworks and the kernels, which are compiled once for the host and once for the
// device. Every call is a request, whether it comes from Python or from XLA.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "view.hpp"

namespace upsweep::python {

// A verb's arguments and results, in the order of its description in Python, which has checked them.
struct request {
  static constexpr int most_arrays = 6;
  static constexpr int most_options = 8;

  std::string_view verb;
  std::optional<view> arrays[most_arrays];
  std::optional<view> results[most_arrays];
  std::int64_t options[most_options]{};
};

// An option is a number. None is -1, and a word is its place in its list.
enum class operation : std::uint8_t { add, multiply, minimum, maximum, logaddexp };
inline constexpr std::string_view operation_names[] = {"add", "multiply", "minimum", "maximum", "logaddexp"};

// Memory from the caller's framework, which lasts until the call returns.
class lender {
 public:
  virtual ~lender() = default;
  virtual void* lend(std::int64_t bytes) = 0;
  // Whether what it lends during a capture stays set aside for the graph.
  virtual bool serves_captures() = 0;
};

struct place {
  int device;
  std::uintptr_t stream;
};

void run_on_host(const request& asked, lender& memory);

// ---- Only in a build for a device ----

// It first throws for bad input that an earlier call's kernels have seen on that stream.
void run_on_device(const request& asked, place where, lender& memory);
// These two wait, and throw likewise.
void wait_for_stream(place where);
void wait_for_devices();
std::shared_ptr<void> allocate_on_device(int device, std::int64_t bytes);

}  // namespace upsweep::python
