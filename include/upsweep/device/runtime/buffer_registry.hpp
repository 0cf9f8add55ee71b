// Which contexts have written to each buffer, so that to_host() can wait for them. Buffers are found by
// address, since a verb may be given just a pointer into one.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <upsweep/device/runtime/work_queue.hpp>
#include <vector>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_BACKEND {

class buffer_registry {
 public:
  struct writer {
    std::shared_ptr<work_queue> queue;
    bool is_captured;  // and so writes again at each replay, on any stream
  };

  // Never destroyed, since a buffer may be static too.
  UPSWEEP_ONE_PER_PROCESS static buffer_registry& get() {
    static auto& only = *new buffer_registry;
    return only;
  }

  void add(const void* data, std::size_t bytes, backend::binding device) {
    const std::lock_guard lock(in_use_);
    by_start_[address_of(data)] = {bytes, device, {}};
  }

  // The entry ends outside the lock, as the end of a queue may wait.
  void remove(const void* data) {
    std::unique_lock lock(in_use_);
    [[maybe_unused]] const auto removed = by_start_.extract(address_of(data));
    lock.unlock();
  }

  // Notes a use of an address, and says whether that is in a buffer on the user's device.
  bool note_use(std::uintptr_t address, const std::shared_ptr<work_queue>& user, bool writes,
                bool is_captured) {
    std::vector<writer> ended;
    const std::lock_guard lock(in_use_);
    auto found = by_start_.upper_bound(address);
    if (found == by_start_.begin()) return false;
    --found;
    if (address - found->first >= found->second.bytes) return false;
    if (writes) add_writer(found->second.writers, user, is_captured, ended);
    return found->second.device == user->binding();
  }

  std::vector<writer> writers_of(const void* data) {
    const std::lock_guard lock(in_use_);
    return by_start_.at(address_of(data)).writers;
  }

  // Once they have been waited for.
  void forget_direct_writers(const void* data) {
    std::vector<writer> ended;
    const std::lock_guard lock(in_use_);
    move_out(by_start_.at(address_of(data)).writers, ended,
             [](const writer& one) { return !one.is_captured; });
  }

 private:
  struct entry {
    std::size_t bytes;
    backend::binding device;
    std::vector<writer> writers;
  };

  static std::uintptr_t address_of(const void* data) { return reinterpret_cast<std::uintptr_t>(data); }

  template <class Test>
  static void move_out(std::vector<writer>& from, std::vector<writer>& to, const Test& test) {
    for (auto one = from.begin(); one != from.end();) {
      if (!test(*one)) {
        ++one;
        continue;
      }
      to.push_back(std::move(*one));
      one = from.erase(one);
    }
  }

  // Writers that have ended with nothing to report make way, or a context for each call would pile up.
  static void add_writer(std::vector<writer>& writers, const std::shared_ptr<work_queue>& queue,
                         bool is_captured, std::vector<writer>& ended) {
    for (writer& known : writers) {
      if (known.queue != queue) continue;
      known.is_captured = known.is_captured || is_captured;
      return;
    }
    move_out(writers, ended, [&](const writer& one) {
      const bool is_only_here = one.queue.use_count() == 1;
      return (one.is_captured ? is_only_here : one.queue->is_closed()) && one.queue->calls_are_done() &&
             one.queue->faults().is_empty();
    });
    writers.push_back({queue, is_captured});
  }

  std::mutex in_use_;
  std::map<std::uintptr_t, entry> by_start_;
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::detail
#endif
