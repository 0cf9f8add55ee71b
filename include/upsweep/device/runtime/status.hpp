// Turns the runtime's failures into `up::error`.
#pragma once

#include <upsweep/backend/backend.hpp>
#include <upsweep/core/error.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

inline void require_success(const char* verb, backend::status code) {
  if (code == backend::success) return;
  fail(code == backend::out_of_memory ? error_kind::no_memory : error_kind::device, verb, "%s reports: %s",
       backend::name, backend::take_error(code));
}

inline void require_memory(const char* verb, std::size_t bytes, backend::status code) {
  if (code == backend::out_of_memory)
    fail(error_kind::no_memory, verb, "no memory for %zu bytes (%s)", bytes, backend::take_error(code));
  require_success(verb, code);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
