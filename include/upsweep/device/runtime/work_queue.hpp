// A context's device and stream, and how far its work has come. Buffers and graphs share it, since they may
// outlive the context.
#pragma once

#include <atomic>
#include <upsweep/device/runtime/device_guard.hpp>
#include <upsweep/device/runtime/fault_log.hpp>
#include <upsweep/device/runtime/per_thread_streams.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_BACKEND {

class work_queue {
 public:
  // On the calling thread's device.
  explicit work_queue(backend::stream queue) : stream_(queue) {
    require_success("context", backend::query_device(facts_));
    // This also starts the device up, so that there is a binding.
    require_success("context", backend::create_event(last_call_));
    require_success("context", backend::current_binding(binding_));
    incarnation_ = backend::incarnation(binding_);
  }

  work_queue(const work_queue&) = delete;
  work_queue& operator=(const work_queue&) = delete;

  ~work_queue() {
    if (was_reset()) return;
    const device_guard guard(binding_);
    if (!faults_.is_unused() && backend::succeeds(wait_for_calls())) faults_.close();
    backend::succeeds(backend::destroy_event(last_call_));
  }

  backend::stream stream() const { return stream_; }
  backend::binding binding() const { return binding_; }
  const backend::device_facts& facts() const { return facts_; }
  fault_log& faults() { return faults_; }

  // Programs often reset the device at the end of main, before their objects end. Then nothing is left to
  // free.
  bool was_reset() const { return backend::incarnation(binding_) != incarnation_; }

  // A user need keep the stream only for as long as the context is in use.
  void close() { is_closed_ = true; }
  bool is_closed() const { return is_closed_; }

  // A verb asks the runtime once, however many steps and calls it is made of.
  struct open_call {
    const work_queue* queue = nullptr;
    backend::capture capture;
  };

  static open_call& call_of_this_thread() {
    static thread_local open_call call;
    return call;
  }

  backend::capture capture(const char* verb) const {
    if (const open_call& call = call_of_this_thread(); call.queue == this) return call.capture;
    backend::capture found;
    require_success(verb, backend::query_capture(stream_, found));
    return found;
  }

  // Asking costs a tiny call a thirtieth of its time for each array, so the last few good answers are kept.
  backend::reach reach_of(std::uintptr_t address) {
    for (const std::uintptr_t known : mapped_)
      if (known == address) return backend::reach::mapped;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it came from a pointer
    const backend::reach found = backend::reach_of(reinterpret_cast<const void*>(address));
    if (found == backend::reach::mapped) mapped_[next_mapped_++ % std::size(mapped_)] = address;
    return found;
  }

  // These two go around each call that is not captured. An event marks its end, so that others can wait for
  // it without the stream. Where each thread has its own stream, that also keeps the calls in order.
  void begin_call(const char* verb) const {
    if (!backend::is_per_thread(stream_)) return;
    per_thread_streams::note_use(binding_, incarnation_, stream_);
    require_success(verb, backend::queue_behind(last_call_, stream_));
  }
  void end_call() const { backend::succeeds(backend::record(last_call_, stream_)); }

  backend::status wait_for_calls() const { return backend::wait(last_call_); }
  bool calls_are_done() const { return backend::has_happened(last_call_); }

  // Waits for the stream, with a copy at its end if there are any bytes. The caller then reads the faults.
  void wait(const char* verb, void* to = nullptr, const void* from = nullptr, std::size_t bytes = 0) const {
    const device_guard guard(binding_);
    if (capture(verb).id != 0)
      fail(error_kind::device, verb, "the stream is being captured, so its work has not run");
    begin_call(verb);
    if (bytes > 0)
      require_success(verb,
                      backend::despite_capture([&] { return backend::copy(to, from, bytes, stream_); }));
    require_success(verb, backend::wait(stream_));
  }

 private:
  backend::stream stream_;
  backend::device_facts facts_;
  backend::binding binding_{};
  std::uint64_t incarnation_ = 0;
  backend::event last_call_{};
  std::atomic<bool> is_closed_{false};
  fault_log faults_;
  std::uintptr_t mapped_[8]{};
  unsigned next_mapped_ = 0;
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::detail
#endif
