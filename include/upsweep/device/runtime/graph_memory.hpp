// The scratch of one captured graph, which goes with the last copy of that graph.
//
// Memory nodes would forbid cloning the graph, and the runtime's word that a graph has gone comes on a thread
// that may not free anything. So that thread lists the memory, and any context's next call frees it.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>
#include <upsweep/device/runtime/work_queue.hpp>
#include <utility>
#include <vector>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_BACKEND {

class graph_memory {
 public:
  // It keeps the queue, since the graph's kernels may report faults there.
  explicit graph_memory(std::shared_ptr<work_queue> queue) : queue_(std::move(queue)) {}
  graph_memory(const graph_memory&) = delete;
  graph_memory& operator=(const graph_memory&) = delete;

  ~graph_memory() {
    if (queue_->was_reset()) return;
    const device_guard guard(queue_->binding());
    for (void* memory : owned_) backend::succeeds(backend::deallocate(memory));
  }

  // From a pool if there is one, since freeing other memory waits for the device.
  void* allocate(const char* verb, std::size_t bytes) {
    void*& memory = owned_.emplace_back();
    const auto from_pool = [&](backend::stream aside) {
      return backend::allocate_in_order(memory, bytes, aside);
    };
    require_memory(
        verb, bytes,
        queue_->facts().has_pools ? backend::run_aside(from_pool) : backend::allocate(memory, bytes));
    return memory;
  }

  // If true, the graph owns this now. A runtime too old for that leaves it with the caller.
  bool give_to(backend::graph owner) {
    ++all().with_graphs;
    if (backend::call_when_dropped(owner, list_as_dropped, this)) return true;
    --all().with_graphs;
    backend::take_error(backend::success);
    return false;
  }

  static void free_dropped() {
    if (all().dropped.load(std::memory_order_relaxed) == nullptr) return;
    for (graph_memory* next = all().dropped.exchange(nullptr); next != nullptr;)
      delete std::exchange(next, next->next_dropped_);
  }

  // The word that a graph has gone comes some tens of microseconds late, and nothing else tells such a graph
  // from one that lives. So while any may, this gives the word a few milliseconds.
  static void await_word_of_dropped() {
    for (int turn = 0; turn < 50 && all().with_graphs != 0; ++turn)
      std::this_thread::sleep_for(std::chrono::microseconds(50));
  }

 private:
  struct census {
    std::atomic<graph_memory*> dropped{nullptr};
    std::atomic<std::int64_t> with_graphs{0};
  };

  UPSWEEP_ONE_PER_PROCESS static census& all() {
    static census only;
    return only;
  }

  static void list_as_dropped(void* object) {
    auto* const memory = static_cast<graph_memory*>(object);
    while (!all().dropped.compare_exchange_weak(memory->next_dropped_, memory)) {
    }
    --all().with_graphs;
  }

  std::shared_ptr<work_queue> queue_;
  std::vector<void*> owned_;
  graph_memory* next_dropped_ = nullptr;
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::detail
#endif
