// upsweep._native, whose interface is in _native.pyi.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <string>

#include "gil.hpp"
#include "internals.hpp"
#include "own_array.hpp"
#include "request.hpp"
#include "xla_handler.hpp"

namespace upsweep::python {
namespace {

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const error& failure) {
    PyObject* const kind = failure.kind() == error_kind::no_memory ? PyExc_MemoryError
                           : failure.kind() == error_kind::device  ? PyExc_RuntimeError
                                                                   : PyExc_ValueError;
    PyErr_SetString(kind, failure.what());
  }
}

std::int64_t option_number(nb::handle option) {
  if (option.is_none()) return -1;
  if (nb::isinstance<nb::bool_>(option)) return option.is(Py_True);
  if (!nb::isinstance<nb::str>(option)) return nb::cast<std::int64_t>(option);
  const auto word = nb::cast<std::string_view>(option);
  for (const std::string_view& name : operation_names)
    if (name == word) return &name - operation_names;
  return static_cast<std::int64_t>(dtype_named(word));
}

std::string name_of(int device) { return device == on_cpu ? "the CPU" : "GPU " + std::to_string(device); }

// One call from Python. `site` is an upsweep._sites.Site, to whose framework the scratch goes back when this
// ends.
class python_call final : lender {
 public:
  python_call(const char* verb, nb::handle site, nb::handle exporter) : site_(site), exporter_(exporter) {
    asked_.verb = verb;
  }

  // The first `arrays` of the fields are arrays, and the rest are options.
  void run(const nb::dict& fields, std::size_t arrays, const nb::list& results) {
    if (larger(arrays, results.size()) > request::most_arrays ||
        fields.size() > arrays + request::most_options)
      throw nb::type_error("a verb has too many arguments");
    std::size_t k = 0;
    for (const auto [name, field] : fields) {
      if (k >= arrays) {
        asked_.options[k - arrays] = option_number(field);
      } else if (!field.is_none()) {
        asked_.arrays[k] = imported(field);
      }
      ++k;
    }
    for (k = 0; k < results.size(); ++k) asked_.results[k] = imported(results[k]);

    if (device_ != on_cpu) require_device_build();
    [[maybe_unused]] const place where{
        device_, device_ == on_cpu ? 0 : nb::cast<std::uintptr_t>(site_.attr("stream"))};
    released_gil released;
    gil_ = &released;
#if UPSWEEP_PYTHON_HAS_DEVICE
    if (device_ != on_cpu) return run_on_device(asked_, where, *this);
#endif
    run_on_host(asked_, *this);
  }

 private:
  nb::object exported(nb::handle array) const {
    return parking_at_exit([&] { return exporter_(array); });
  }

  view imported(nb::handle array) {
    const view x = import_array(exported(array), holds_[held_]);
    if (held_++ == 0) device_ = x.device;
    if (x.device != device_)
      fail(asked_.verb.data(),  // NOLINT(bugprone-suspicious-stringview-data-usage): it came as a C string
           "one array is on %s, and another on %s", name_of(device_).c_str(), name_of(x.device).c_str());
    return x;
  }

  void* lend(std::int64_t bytes) override {
    return gil_->holding([&] {
      const nb::object lent = parking_at_exit([&] { return site_.attr("scratch")(bytes); });
      return import_array(exported(lent), borrowed_.emplace_back()).data;
    });
  }

  bool serves_captures() override {
    return gil_->holding([&] { return nb::cast<bool>(site_.attr("has_pools_for_graphs")); });
  }

  nb::handle site_;
  nb::handle exporter_;
  request asked_;
  int device_ = on_cpu;
  array_hold holds_[2 * request::most_arrays];
  int held_ = 0;
  std::vector<array_hold> borrowed_;
  released_gil* gil_ = nullptr;  // while the kernels run
};

void bind_calls(nb::module_& m) {
  m.def("run",
        [](const char* verb, nb::handle site, nb::handle exporter, const nb::dict& fields, std::size_t arrays,
           const nb::list& results) { python_call(verb, site, exporter).run(fields, arrays, results); });
  m.def("option_number", option_number, nb::arg().none());
  m.def("wait", []([[maybe_unused]] int device, [[maybe_unused]] std::uintptr_t queue) {
#if UPSWEEP_PYTHON_HAS_DEVICE
    const released_gil released;
    wait_for_stream({device, queue});
#endif
  });
  m.def("synchronize", [] {
#if UPSWEEP_PYTHON_HAS_DEVICE
    const released_gil released;
    wait_for_devices();
#endif
  });
  m.def("xla_handler", [](bool is_for_gpu) { return nb::capsule(xla_handler(is_for_gpu)); });
  m.def("shard_subtrees", [](const std::vector<std::int64_t>& lengths) {
    const shard_subtrees subtrees(lengths);
    return std::pair{subtrees.stops, subtrees.firsts};
  });
}

void bind_arrays(nb::module_& m) {
  m.def("dtype_of", [](nb::handle source) {
    array_hold hold;
    return facts(import_array(source, hold).type).name;
  });
  m.def("may_overlap_itself", [](nb::handle source) {
    array_hold hold;
    return import_array(source, hold).may_overlap_itself();
  });
  nb::class_<own_array>(m, "OwnArray")
      .def("__init__", [](own_array* self, const std::vector<std::int64_t>& shape, std::string_view type,
                          int device) { new (self) own_array(shape, dtype_named(type), device); })
      .def("__dlpack_device__", &own_array::dlpack_device)
      .def("__dlpack__", [](const own_array& self, const nb::kwargs& options) {
        const nb::object newest = options.get("max_version", nb::none());
        return self.dlpack(!newest.is_none() && nb::cast<int>(newest[0]) >= 1);
      });
}

// The host's kernels use what the building machine had, and an illegal instruction would say nothing of why.
void require_instructions() {
#if UPSWEEP_PYTHON_USES_AVX2
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    throw nb::import_error(
        "upsweep was built for a processor with AVX2, which this one lacks; install it from source here");
#endif
}

}  // namespace
}  // namespace upsweep::python

NB_MODULE(_native, m) {  // NOLINT(performance-unnecessary-value-param): the macro's own signature
  using namespace upsweep::python;
  require_instructions();
  nb::register_exception_translator(translate_error);
  nb::set_leak_warnings(false);  // a daemon thread may hold arrays to the end
  m.attr("version") = UPSWEEP_VERSION;
  m.attr("has_cuda") = static_cast<bool>(UPSWEEP_PYTHON_HAS_DEVICE);
  bind_calls(m);
  bind_arrays(m);
}
