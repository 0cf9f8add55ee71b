// A stream, and the scratch memory of the verbs that run on it.
#pragma once

#include <cstdint>
#include <upsweep/core/arguments.hpp>
#include <upsweep/device/fault_log.hpp>
#include <upsweep/device/scratch_pool.hpp>
#include <upsweep/tuning/tiles.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep {
namespace detail {
inline namespace UPSWEEP_BACKEND {
class device_call;
}  // namespace UPSWEEP_BACKEND
}  // namespace detail

// What makes it safe for a tile to wait for earlier ones. All three give the same bits.
enum class progress : std::uint8_t {
  launch_order,  // blocks start in order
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
  using tuning = std::conditional_t<backend::is_like_amd, detail::amd_tuning, detail::default_tuning>;

  context() : context(upsweep::stream{}) {}

  explicit context(upsweep::stream queue, context_options options = {})
      : queue_(queue), options_(options), scratch_(queue, options.allocator) {
    if (options.progress > progress::never_wait)
      detail::fail("context", "options.progress is %d, which is no up::progress",
                   static_cast<int>(options.progress));
    detail::require_success("context", backend::query_device(facts_));
  }

  upsweep::stream stream() const { return queue_; }
  const context_options& options() const { return options_; }

  // Returns when all work on the stream is done. Throws, once, for bad input that only the device could see.
  void wait() {
    detail::require_success("wait", backend::wait(queue_));
    faults_.throw_if_any();
  }

  // For the library's own use.
  using detail_call_scope = detail::device_call;
  const backend::device_facts& detail_facts() const { return facts_; }
  detail::scratch_pool& detail_scratch() { return scratch_; }
  detail::fault_log& detail_faults() { return faults_; }

 private:
  upsweep::stream queue_;
  context_options options_;
  backend::device_facts facts_;
  detail::scratch_pool scratch_;
  detail::fault_log faults_;
};

}  // namespace UPSWEEP_BACKEND

namespace detail {

inline namespace UPSWEEP_BACKEND {
class device_call {
 public:
  device_call(const context& /*gpu*/, const char* /*verb*/, footprints /*reads*/, footprints /*writes*/) {}
};
}  // namespace UPSWEEP_BACKEND

// A context with other tile sizes, for tests and for tuning.
template <class Tuning>
struct tuned_context : context {
  using context::context;
  using tuning = Tuning;
};

template <class Who>
using if_context = std::enable_if_t<std::is_base_of_v<context, Who>, bool>;

// Room for `n` items, for the length of one call.
template <class T>
lease temporary(context& gpu, const char* verb, std::int64_t n) {
  return gpu.detail_scratch().plain(verb, checked_product(verb, "the scratch in bytes", n, sizeof(T)));
}

}  // namespace detail
}  // namespace upsweep
#endif
