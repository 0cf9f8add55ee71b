// A device, a stream, and the scratch memory of the verbs that run there.
#pragma once

#include <cstdint>
#include <upsweep/core/arguments.hpp>
#include <upsweep/device/runtime/device_call.hpp>
#include <upsweep/device/runtime/scratch_pool.hpp>
#include <upsweep/tuning/tuning.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep {

// What makes it safe for a tile to wait for earlier ones. All three give the same bits.
enum class progress : std::uint8_t {
  launch_order,  // blocks start in order, which only sorts can do without
  ticket,        // a block draws its tile from a counter
  never_wait,    // several launches, for devices that promise no progress
};

inline namespace UPSWEEP_BACKEND {

struct context_options {
  upsweep::progress progress =
      backend::is_like_amd ? upsweep::progress::ticket : upsweep::progress::launch_order;
  upsweep::allocator* allocator = nullptr;
};

class context {
 public:
  static constexpr detail::memory_space memory = detail::memory_space::device;
  using tuning = detail::default_tuning;

  context() : context(upsweep::stream{}) {}

  // On the calling thread's device, which must be the stream's.
  explicit context(upsweep::stream queue, context_options options = {})
      : options_(options),
        scratch_(std::make_unique<detail::scratch_pool>(std::make_shared<detail::work_queue>(queue),
                                                        options.allocator)) {
    if (options.progress > progress::never_wait)
      detail::fail("context", "options.progress is %d, which is no up::progress",
                   static_cast<int>(options.progress));
  }

  int device() const { return detail_facts().device; }
  upsweep::stream stream() const { return detail_queue()->stream(); }
  const context_options& options() const { return options_; }

  // Returns when all work on the stream is done. Throws, once, for bad input that only the device could see.
  void wait() { detail_wait("wait"); }

  // Waits likewise, and gives back all scratch but that of graphs which still exist.
  void trim() {
    detail_queue()->wait("trim");
    const detail::device_guard guard(detail_queue()->binding());
    detail::graph_memory::await_word_of_dropped();
    scratch_->release_unused();
    detail_queue()->faults().throw_if_any();
  }

  // For the library's own use.
  using detail_call_scope = detail::device_call;
  const std::shared_ptr<detail::work_queue>& detail_queue() const { return scratch_->queue(); }
  const backend::device_facts& detail_facts() const { return detail_queue()->facts(); }
  detail::scratch_pool& detail_scratch() { return *scratch_; }

  void detail_wait(const char* verb, void* to = nullptr, const void* from = nullptr,
                   std::size_t bytes = 0) const {
    detail_queue()->wait(verb, to, from, bytes);
    detail_queue()->faults().throw_if_any();
  }

 private:
  context_options options_;
  std::unique_ptr<detail::scratch_pool> scratch_;
};

}  // namespace UPSWEEP_BACKEND

namespace detail {
inline namespace UPSWEEP_BACKEND {

// A context with other policies, for tests and for tuning.
template <class Tuning>
struct tuned_context : context {
  using context::context;
  using tuning = Tuning;
};

template <class Who>
using if_context = std::enable_if_t<std::is_base_of_v<context, Who>, bool>;

inline chip chip_of(const context& gpu) {
  return backend::is_like_amd ? chip::amd : nearest_nvidia_chip(gpu.detail_facts().memory_bus_bits);
}

// Room for `n` items, for the length of one call.
template <class T>
lease temporary(context& gpu, const char* verb, std::int64_t n) {
  return gpu.detail_scratch().plain(verb, checked_product(verb, "the scratch in bytes", n, sizeof(T)));
}

// Both texts are literals, and `format` takes one "%lld".
inline fault prepare_fault(context& gpu, const char* verb, const char* format) {
  return gpu.detail_scratch().prepare_fault(verb, format);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace detail
}  // namespace upsweep
#endif
