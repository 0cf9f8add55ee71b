// What goes around every call on a context: the thread is on its device, and the call's arrays are checked
// and noted.
#pragma once

#include <upsweep/backend/float_mode.hpp>
#include <upsweep/core/arguments.hpp>
#include <upsweep/device/runtime/buffer_registry.hpp>
#include <upsweep/device/runtime/graph_memory.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_BACKEND {

class device_call {
 public:
  template <class Context>
  device_call(const Context& gpu, const char* verb, footprints reads, footprints writes)
      : queue_(gpu.detail_queue()),
        guard_(queue_->binding()),
        outer_(work_queue::call_of_this_thread()),
        capture_(queue_->capture(verb)) {
    for (const footprint& read : reads) require_reach(verb, read, false);
    for (const footprint& written : writes) require_reach(verb, written, true);
    graph_memory::free_dropped();
    if (is_marked()) queue_->begin_call(verb);
    work_queue::call_of_this_thread() = {queue_.get(), capture_};
  }

  device_call(const device_call&) = delete;
  device_call& operator=(const device_call&) = delete;

  ~device_call() {
    work_queue::call_of_this_thread() = outer_;
    if (is_marked()) queue_->end_call();
  }

  bool is_captured() const { return capture_.id != 0; }

  // Says whether the address is in a buffer on this device.
  bool note_use(std::uintptr_t address, bool writes) const {
    return buffer_registry::get().note_use(address, queue_, writes, is_captured());
  }

 private:
  // A call made of others pays for one event.
  bool is_marked() const { return !is_captured() && outer_.queue != queue_.get(); }

  // One illegal access would end the process's use of the device.
  void require_reach(const char* verb, const footprint& array, bool writes) const {
    if (array.begin == array.end || note_use(array.begin, writes)) return;
    const backend::device_facts& facts = queue_->facts();
    const backend::reach reach = queue_->reach_of(array.begin);
    const auto address = static_cast<unsigned long long>(array.begin);
    if (reach == backend::reach::another_device)
      fail(verb, "%s is %#llx, on another device than the context's, which is %d", array.name, address,
           facts.device);
    // What a graph allocates for itself looks pageable until it runs.
    if (reach == backend::reach::pageable && !facts.reads_pageable_memory && !is_captured())
      fail(verb, "%s is %#llx, in host memory that the device cannot reach; copy it to an up::buffer",
           array.name, address);
  }

  const std::shared_ptr<work_queue>& queue_;
  standard_float_mode mode_;  // `init` is converted on the CPU
  device_guard guard_;
  work_queue::open_call outer_;
  backend::capture capture_;
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::detail
#endif
