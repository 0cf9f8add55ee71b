// Makes a thread wait for its per-thread streams as it ends. In a process that has used a memory pool,
// NVIDIA's driver 580 deadlocks a thread that ends with work on such a stream.
#pragma once

#include <upsweep/device/runtime/device_guard.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_BACKEND {

class per_thread_streams {
 public:
  static void note_use(backend::binding device, std::uint64_t incarnation, backend::stream queue) {
    static thread_local per_thread_streams own;
    for (used_stream& one : own.used_) {
      if (one.incarnation != 0 && one.device != device) continue;
      one = {device, incarnation, queue};
      return;
    }
  }

  ~per_thread_streams() {
    for (const used_stream& one : used_) {
      if (one.incarnation == 0 || backend::incarnation(one.device) != one.incarnation) continue;
      const device_guard guard(one.device);
      backend::succeeds(backend::wait(one.queue));
    }
  }

 private:
  struct used_stream {
    backend::binding device;
    std::uint64_t incarnation;  // 0 for none
    backend::stream queue;
  };

  // Not a vector, since a static object may still make a call after this has ended.
  used_stream used_[32]{};
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::detail
#endif
