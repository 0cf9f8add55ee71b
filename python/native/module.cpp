// upsweep._native, whose interface is in _native.pyi.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <upsweep/core/shard_subtrees.hpp>

#include "call.hpp"
#include "own_array.hpp"
#include "verbs.hpp"

namespace upsweep::python {
namespace {

using array = const held_view&;
using maybe_array = const held_view*;

void* pointer_to(std::uintptr_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr): Python has only integers
}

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

// Unless each axis steps past all that the axes with smaller strides reach, as in any slice or transpose.
bool may_overlap_itself(array x) {
  if (x.is_packed()) return false;
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (int d = 0; d < x.dimensions(); ++d)
    if (x.shape[d] > 1) axes.emplace_back(std::abs(x.strides[d]), x.shape[d]);
  std::sort(axes.begin(), axes.end());
  std::int64_t reach = 0;
  for (const auto& [stride, size] : axes) {
    if (stride <= reach) return true;
    reach += stride * (size - 1);
  }
  return false;
}

void bind_arrays(nb::module_& m) {
  nb::class_<held_view>(m, "View")
      .def("__init__", [](held_view* self, nb::handle source) { new (self) held_view(import_array(source)); })
      .def_prop_ro("shape", [](array x) { return nb::tuple(nb::cast(x.shape)); })
      .def_prop_ro("ndim", [](array x) { return x.has_axes ? x.dimensions() : 0; })
      .def_prop_ro("size", [](array x) { return x.size(); })
      .def_prop_ro("dtype", [](array x) { return facts(x.type).name; })
      .def_prop_ro("may_overlap_itself", may_overlap_itself)
      .def("broadcast", broadcast);
  m.def("view_at", [](std::uintptr_t address, const nb::tuple& shape, std::string_view type, int device) {
    return view_at(pointer_to(address), shape, dtype_named(type), device);
  });
  nb::class_<own_array>(m, "OwnArray")
      .def("__dlpack_device__", &own_array::dlpack_device)
      .def("__dlpack__", [](const own_array& self, const nb::kwargs& options) {
        const nb::object newest = options.get("max_version", nb::none());
        return self.dlpack(!newest.is_none() && nb::cast<int>(newest[0]) >= 1);
      });
  m.def("empty", [](const std::vector<std::int64_t>& shape, std::string_view type, int device) {
    return own_array(shape, dtype_named(type), device);
  });
  nb::list names;
  for (const dtype_facts& known : all_dtypes) names.append(known.name);
  m.attr("dtypes") = nb::tuple(names);
  m.def("finish", [](nb::handle site, array x) {
    call("finish", site, {&x}).run([](const workspace& work) { work.kernels().finish(); });
  });
}

// Whatever is unusual or wrong is left to the general path.
nb::object accumulate_packed_floats(const char* verb, nb::handle site, nb::handle capsule, int op,
                                    nb::handle given_axis, nb::handle empty_like, nb::handle tensor) {
  const held_view x = import_array(capsule);
  const int axes = x.dimensions();
  int axis = 0;
  const bool has_axis = given_axis.is_none() ? axes == 1 : nb::try_cast(given_axis, axis, false);
  if (!has_axis || axis < -axes || axis >= axes || !x.has_axes || !is_float(x.type) || !x.is_packed())
    return nb::none();
  nb::object made = parking_at_exit([&] { return empty_like(tensor); });
  view out = x;
  out.data = pointer_to(nb::cast<std::uintptr_t>(made.attr("data_ptr")()));
  call(verb, site, {&x}).run([&](const workspace& work) {
    scan(work, x, out, static_cast<operation>(op), x.type, outputs::inclusive,
         {(axis + axes) % axes, nullptr, false}, {});
  });
  return made;
}

void bind_scans(nb::module_& m) {
  m.def("accumulate_packed_floats", accumulate_packed_floats, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
        nb::arg().none(), nb::arg(), nb::arg());
  m.def(
      "scan",
      [](const char* verb, nb::handle site, array x, array out, int op, std::string_view type, int gives,
         std::optional<int> axis, maybe_array starts, bool reverse) {
        const dtype meaning = dtype_named(type);
        call(verb, site, {&x, &out, starts}).run([&](const workspace& work) {
          scan(work, x, out, static_cast<operation>(op), meaning, static_cast<outputs>(gives),
               {axis, starts, reverse}, {});
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
      nb::arg().none(), nb::arg());
  m.def(
      "linear_recurrence",
      [](nb::handle site, array a, array b, array out, int axis, maybe_array starts, bool reverse) {
        call("linear_recurrence", site, {&b, &a, &out, starts}).run([&](const workspace& work) {
          linear_recurrence(work, a, b, out, {axis, starts, reverse});
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  m.def("cdf", [](nb::handle site, array x, array out, int axis) {
    call("cdf", site, {&x, &out}).run([&](const workspace& work) { cdf(work, x, out, axis); });
  });
  m.def("offsets", [](nb::handle site, array counts, array out) {
    call("offsets", site, {&counts, &out}).run([&](const workspace& work) { offsets(work, counts, out); });
  });
}

void bind_shards(nb::module_& m) {
  m.def("shard_subtrees", [](const std::vector<std::int64_t>& lengths) {
    const detail::shard_subtrees subtrees(lengths);
    return std::pair{subtrees.stops, subtrees.firsts};
  });
  m.attr("partial_bytes") = sizeof(partial);
  m.def(
      "scan_subtree",
      [](nb::handle site, array x, array out, int op, int gives, maybe_array start, maybe_array total) {
        handover ends;
        if (start != nullptr) ends.start = *static_cast<const partial*>(start->data);
        if (total != nullptr) ends.total = static_cast<partial*>(total->data);
        call("scan", site, {&x, &out, total}).run([&](const workspace& work) {
          scan(work, x, out, static_cast<operation>(op), out.type, static_cast<outputs>(gives), {}, ends);
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
  m.def("fold_subtrees",
        [](nb::handle site, array sums, array stops, array out, int op, std::string_view type) {
          const dtype meaning = dtype_named(type);
          call("scan", site, {&sums, &stops, &out}).run([&](const workspace& work) {
            work.kernels().fold_subtrees(
                static_cast<operation>(op), meaning, static_cast<partial*>(sums.data),
                static_cast<const std::int64_t*>(stops.data), static_cast<partial*>(out.data), stops.size());
          });
        });
}

// `make(count)` gives an output, once the count is known.
void bind_compactions(nb::module_& m) {
  m.def("select", [](nb::handle site, array x, array mask, nb::handle make) {
    call here("select", site, {&x, &mask});
    const marks kept = here.run([&](const workspace& work) { return mark_nonzero(work, mask); });
    const auto out = make_array(make, kept.count);
    here.run([&](const workspace& work) { select(work, x, kept, out.second); });
    return out.first;
  });
  m.def("nonzero", [](nb::handle site, array x, nb::handle make) {
    call here("nonzero", site, {&x});
    const marks kept = here.run([&](const workspace& work) { return mark_nonzero(work, x); });
    const auto out = make_array(make, kept.count);
    here.run([&](const workspace& work) { nonzero(work, kept, out.second); });
    return out.first;
  });
  m.def(
      "unique_consecutive",
      [](nb::handle site, array x, nb::handle make, nb::handle make_counts) {
        call here("unique_consecutive", site, {&x});
        const marks heads = here.run([&](const workspace& work) { return mark_runs(work, x); });
        const auto values = make_array(make, heads.count);
        here.run([&](const workspace& work) { select(work, x, heads, values.second); });
        if (make_counts.is_none()) return std::pair<nb::object, nb::object>{values.first, nb::none()};
        const auto counts = make_array(make_counts, heads.count);
        here.run([&](const workspace& work) { run_lengths(work, heads, counts.second); });
        return std::pair{values.first, counts.first};
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  m.def("group_by",
        [](nb::handle site, array ids, std::int64_t pad, array order, array starts, array blocks) {
          call("group_by", site, {&ids, &order, &starts, &blocks}).run([&](const workspace& work) {
            group_by(work, ids, pad, order, starts, blocks);
          });
        });
}

void bind_sorts(nb::module_& m) {
  m.def(
      "sort",
      [](nb::handle site, array x, array out, std::optional<int> axis, bool descending) {
        call("sort", site, {&x, &out}).run([&](const workspace& work) {
          sort(work, x, out, axis, descending);
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  m.def(
      "argsort",
      [](nb::handle site, array x, array out, std::optional<int> axis, bool descending) {
        call("argsort", site, {&x, &out}).run([&](const workspace& work) {
          argsort(work, x, out, axis, descending);
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  m.def(
      "top_k",
      [](nb::handle site, array x, array values, array indices, std::optional<int> axis, bool descending,
         maybe_array lengths, maybe_array starts) {
        call("top_k", site, {&x, &values, &indices, lengths, starts}).run([&](const workspace& work) {
          top_k(work, x, values, indices, {axis, starts, false}, lengths, descending);
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(),
      nb::arg().none());
}

}  // namespace
}  // namespace upsweep::python

NB_MODULE(_native, m) {  // NOLINT(performance-unnecessary-value-param): the macro's own signature
  using namespace upsweep::python;
  nb::register_exception_translator(translate_error);
  nb::set_leak_warnings(false);  // a daemon thread may hold views to the end
  m.attr("version") = UPSWEEP_VERSION;
  m.attr("has_cuda") = static_cast<bool>(UPSWEEP_PYTHON_HAS_DEVICE);
  bind_arrays(m);
  bind_scans(m);
  bind_shards(m);
  bind_compactions(m);
  bind_sorts(m);
}
