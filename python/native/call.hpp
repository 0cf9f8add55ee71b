// One call from Python: where it runs, the scratch that it borrows, and the GIL.
#pragma once

#include <nanobind/stl/pair.h>

#include <initializer_list>
#include <string>

#include "dlpack.hpp"
#include "gil.hpp"
#include "workspace.hpp"

namespace upsweep::python {

// What Site.new gives.
using new_array = std::pair<nb::object, held_view>;

// Calls make(arguments...), a Python function that gives what Site.new does.
template <class... Arguments>
new_array make_array(nb::handle make, const Arguments&... arguments) {
  return nb::cast<new_array>(parking_at_exit([&] { return make(arguments...); }));
}

// `site` is an upsweep._sites.Site. The scratch goes back to its framework when this ends.
class call final : public lender {
 public:
  call(const char* verb, nb::handle site, std::initializer_list<const view*> arrays)
      : verb_(verb), site_(site), where_{(*arrays.begin())->device, 0} {
    for (const view* array : arrays)
      if (array != nullptr && array->device != where_.device)
        detail::fail(verb, "one array is on %s, and another on %s", name_of(where_.device).c_str(),
                     name_of(array->device).c_str());
    if (where_.device == on_cpu) return;
    require_device_build();
    where_.stream = nb::cast<std::uintptr_t>(site.attr("stream"));
  }

  // Calls body(workspace) without the GIL.
  template <class Body>
  auto run(const Body& body) {
    released_gil released;
    gil_ = &released;
    const std::unique_ptr<engine> kernels = open();
    return body(workspace(verb_, *kernels, *this, where_.device));
  }

  void* lend(std::int64_t bytes) override {
    return gil_->holding([&] {
      return borrowed_.emplace_back(make_array(site_.attr("new"), nb::make_tuple(bytes), "uint8"))
          .second.data;
    });
  }

  bool serves_captures() override {
    return gil_->holding([&] { return nb::cast<bool>(site_.attr("has_pools_for_graphs")); });
  }

 private:
  static std::string name_of(int device) {
    return device == on_cpu ? "the CPU" : "GPU " + std::to_string(device);
  }

  std::unique_ptr<engine> open() {
#if UPSWEEP_PYTHON_HAS_DEVICE
    if (where_.device != on_cpu) return open_device(verb_, where_, *this);
#endif
    return open_host(verb_);
  }

  const char* verb_;
  nb::handle site_;
  place where_;
  released_gil* gil_ = nullptr;  // while a body runs
  std::vector<new_array> borrowed_;
};

}  // namespace upsweep::python
