// A new array in memory of our own, for frameworks that do not let others write to theirs.
#pragma once

#include <memory>
#include <vector>

#include "dlpack.hpp"

namespace upsweep::python {

// nanobind's export takes the GIL to release an array, which aborts the process if a library's own thread
// does so while the interpreter exits. These capsules hold no Python object.
class own_array {
 public:
  own_array(const std::vector<std::int64_t>& shape, dtype type, int device);

  std::pair<int, int> dlpack_device() const;
  nb::object dlpack(bool is_versioned) const;

 private:
  struct contents;
  std::shared_ptr<contents> contents_;
};

}  // namespace upsweep::python
