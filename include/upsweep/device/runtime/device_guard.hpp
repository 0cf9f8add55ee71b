// Puts the calling thread on a device for a while.
#pragma once

#include <upsweep/backend/backend.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_BACKEND {

// It never throws, so that destructors can use it. If the runtime is broken, the next call says so.
class device_guard {
 public:
  // Only undoes what the thread does meanwhile.
  device_guard() : restores_(backend::succeeds(backend::current_binding(previous_))) {}

  explicit device_guard(backend::binding wanted) : device_guard() {
    restores_ = restores_ && previous_ != wanted && backend::succeeds(backend::bind(wanted));
  }

  device_guard(const device_guard&) = delete;
  device_guard& operator=(const device_guard&) = delete;

  ~device_guard() {
    if (restores_) backend::succeeds(backend::bind(previous_));
  }

 private:
  backend::binding previous_{};
  bool restores_;
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::detail
#endif
