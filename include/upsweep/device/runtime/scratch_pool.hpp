// The device memory that verbs work in: the context's own, a captured graph's, or a user's allocator's.
#pragma once

#include <upsweep/device/runtime/graph_memory.hpp>
#include <upsweep/device/runtime/lease.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_BACKEND {

class scratch_pool {
 public:
  scratch_pool(std::shared_ptr<work_queue> queue, allocator* lender)
      : queue_(std::move(queue)), lender_(lender) {}
  scratch_pool(const scratch_pool&) = delete;
  scratch_pool& operator=(const scratch_pool&) = delete;

  // The stream may be gone by now, and nothing here touches it.
  ~scratch_pool() {
    queue_->close();
    if (queue_->was_reset()) return;
    const device_guard guard(queue_->binding());
    if (!kept_for_graphs_.empty()) backend::succeeds(backend::wait_for_device());
    if (captured_.capture != 0) graph_memory::await_word_of_dropped();
    release_unused();
  }

  const std::shared_ptr<work_queue>& queue() const { return queue_; }

  // 64-bit words, none of which has the lease's epoch in its upper half. The first is 0. Users store only
  // words tagged with that epoch, and leave the first at 0, so nothing is cleared between calls.
  lease tagged(const char* verb, std::size_t bytes) {
    if (bytes == 0) return {};
    arena* memory = current(verb, bytes <= reserve_bytes_);
    if (memory != nullptr && bytes > memory->tagged.bytes) {
      memory->epoch = last_epoch;
      if (!grow(verb, *memory, memory->tagged, bytes)) memory = nullptr;
    }
    if (memory == nullptr) return {verb, *lender_, bytes, queue_->stream(), true};
    if (memory->epoch == last_epoch) {
      // Under capture this is recorded, and so gives each replay fresh tile states.
      require_success(verb, backend::zero(memory->tagged.data, memory->tagged.bytes, queue_->stream()));
      memory->epoch = 0;
    }
    return {memory->tagged.data, std::uint32_t{++memory->epoch}};
  }

  // So many 64-bit counters. They are 0, and users leave them so.
  static constexpr int counter_words = 1024;

  lease counters(const char* verb) {
    constexpr std::size_t bytes = counter_words * sizeof(std::uint64_t);
    arena* const memory = current(verb, bytes <= reserve_bytes_);
    if (memory != nullptr && memory->counters.data == nullptr && grow(verb, *memory, memory->counters, bytes))
      require_success(verb, backend::zero(memory->counters.data, bytes, queue_->stream()));
    if (memory == nullptr || memory->counters.data == nullptr)
      return {verb, *lender_, bytes, queue_->stream(), true};
    return {memory->counters.data, std::uint32_t{0}};
  }

  // Dirty memory. Leases end in the reverse of the order in which they began.
  lease plain(const char* verb, std::size_t bytes) {
    if (bytes == 0) return {};
    arena* memory = current(verb, false);
    if (memory == nullptr) return {verb, *lender_, bytes, queue_->stream(), false};
    if (memory->plain.size() == static_cast<std::size_t>(open_leases_)) memory->plain.emplace_back();
    region& part = memory->plain[open_leases_];
    if (bytes > part.bytes) grow(verb, *memory, part, bytes);
    return {part.data, open_leases_};
  }

  fault prepare_fault(const char* verb, const char* format) {
    const backend::capture capture = queue_->capture(verb);
    if (capture.id != 0) arena_of(capture);  // so that the graph keeps the log
    return queue_->faults().prepare(verb, format, capture.id != 0);
  }

  // Borrowed tile states must be cleared for each call, which a small scan feels. With this, a context that
  // has an allocator keeps states of up to so many bytes itself, if the device has that much to spare.
  void allow_reserve(std::size_t bytes) { reserve_bytes_ = bytes; }

  // Frees the context's own memory once its calls are done, and that of the graphs that have ended.
  void release_unused() {
    direct_.plain.push_back(direct_.tagged);
    direct_.plain.push_back(direct_.counters);
    for (const region& part : std::exchange(direct_, {}).plain)
      if (part.data != nullptr && backend::succeeds(queue_->wait_for_calls()))
        backend::succeeds(backend::deallocate(part.data));
    graph_memory::free_dropped();
  }

  // Lets a test reach the wrap without making four billion calls.
  void skip_to_epoch(std::uint32_t epoch) { direct_.epoch = epoch; }

 private:
  static constexpr std::uint32_t last_epoch = 0xffffffff;

  struct region {
    void* data = nullptr;
    std::size_t bytes = 0;
  };

  struct arena {
    std::uint64_t capture = 0;
    graph_memory* graph = nullptr;  // alive for as long as that capture is under way
    region tagged;
    region counters;
    std::vector<region> plain;
    std::uint32_t epoch = 0;
  };

  // Null if the user's allocator serves this lease.
  arena* current(const char* verb, bool fits_reserve) {
    const backend::capture capture = queue_->capture(verb);
    if (capture.id == 0) return lender_ == nullptr || fits_reserve ? &direct_ : nullptr;
    return lender_ != nullptr && lender_->serves_captures() ? nullptr : &arena_of(capture);
  }

  // A graph outlives the call and may be replayed on any stream, so each capture gets memory of its own.
  arena& arena_of(const backend::capture& capture) {
    if (captured_.capture == capture.id) return captured_;
    auto memory = std::make_unique<graph_memory>(queue_);
    graph_memory* const graph = memory->give_to(capture.recorded)
                                    ? memory.release()
                                    : kept_for_graphs_.emplace_back(std::move(memory)).get();
    captured_ = {capture.id, graph, {}, {}, {}, 0};
    return captured_;
  }

  // False if there is no room for a reserve, which is then not tried again.
  bool grow(const char* verb, const arena& memory, region& part, std::size_t bytes) {
    if (memory.graph != nullptr) {
      part = {memory.graph->allocate(verb, bytes), bytes};
      return true;
    }
    const bool has_pools = queue_->facts().has_pools;
    if (void* const old = std::exchange(part, {}).data)
      require_success(
          verb, has_pools ? backend::deallocate_in_order(old, queue_->stream()) : backend::deallocate(old));
    void* data = nullptr;
    const backend::status code = has_pools ? backend::allocate_in_order(data, bytes, queue_->stream())
                                           : backend::allocate(data, bytes);
    if (lender_ != nullptr && !backend::succeeds(code)) {
      reserve_bytes_ = 0;
      return false;
    }
    require_memory(verb, bytes, code);
    part = {data, bytes};
    return true;
  }

  std::shared_ptr<work_queue> queue_;
  allocator* lender_;
  std::size_t reserve_bytes_ = 0;
  int open_leases_ = 0;
  arena direct_;
  arena captured_;
  std::vector<std::unique_ptr<graph_memory>> kept_for_graphs_;  // by a runtime that cannot say when one ends
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::detail
#endif
