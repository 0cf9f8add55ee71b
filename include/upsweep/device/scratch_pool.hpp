// The device memory that verbs work in: the context's own, a captured graph's, or a user's allocator's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <upsweep/core/bytes.hpp>
#include <upsweep/device/status.hpp>
#include <vector>

#if UPSWEEP_HAS_DEVICE
namespace upsweep {
inline namespace UPSWEEP_BACKEND {

using stream = backend::stream;

// A framework's pool. Memory may come dirty, aligned to 16 bytes or more. It goes back, in reverse order,
// before the verb returns, while work on `queue` may still be using it.
class allocator {
 public:
  virtual ~allocator() = default;

  // Returns null, or throws std::bad_alloc, if there is no memory.
  virtual void* allocate(std::size_t bytes, stream queue) = 0;
  virtual void deallocate(void* memory, std::size_t bytes, stream queue) noexcept = 0;
};

}  // namespace UPSWEEP_BACKEND

namespace detail {
inline namespace UPSWEEP_BACKEND {

// Memory for the length of one call.
class lease {
 public:
  lease() = default;
  lease(void* memory, std::uint32_t epoch) : memory_(memory), epoch_(epoch) {}

  lease(void* memory, int& open_leases) : memory_(memory), open_leases_(&++open_leases) {}

  lease(const char* verb, allocator& lender, std::size_t bytes, stream queue, bool zeroed)
      : lease(borrow(verb, lender, bytes, queue), 1) {
    lender_ = &lender;
    bytes_ = bytes;
    queue_ = queue;
    if (zeroed) require_success(verb, backend::zero(memory_, bytes, queue));
  }

  lease(const lease&) = delete;
  lease& operator=(const lease&) = delete;

  ~lease() {
    if (open_leases_ != nullptr) --*open_leases_;
    if (lender_ != nullptr) lender_->deallocate(memory_, bytes_, queue_);
  }

  template <class T>
  T* as() const {
    return static_cast<T*>(memory_);
  }

  std::uint32_t epoch() const { return epoch_; }

 private:
  static void* borrow(const char* verb, allocator& lender, std::size_t bytes, stream queue) {
    void* memory = nullptr;
    try {
      memory = lender.allocate(bytes, queue);
    } catch (const std::bad_alloc&) {
      memory = nullptr;
    }
    if (memory == nullptr)
      fail(error_kind::no_memory, verb, "no memory for %zu bytes in options.allocator", bytes);
    return memory;
  }

  void* memory_ = nullptr;
  std::uint32_t epoch_ = 0;
  int* open_leases_ = nullptr;
  allocator* lender_ = nullptr;
  std::size_t bytes_ = 0;
  stream queue_{};
};

class scratch_pool {
 public:
  scratch_pool(stream queue, allocator* lender) : queue_(queue), lender_(lender) {}
  scratch_pool(scratch_pool&&) = default;

  scratch_pool& operator=(scratch_pool&& other) noexcept {
    std::swap(queue_, other.queue_);
    std::swap(lender_, other.lender_);
    std::swap(direct_, other.direct_);
    std::swap(captured_, other.captured_);
    owned_.swap(other.owned_);
    return *this;
  }

  // The stream may be gone by now, so this waits for the whole device, as freeing device memory does anyway.
  ~scratch_pool() {
    if (owned_.empty()) return;
    static_cast<void>(backend::wait_for_device());
    for (void* memory : owned_) static_cast<void>(backend::deallocate(memory));
  }

  // 64-bit words, none of which has the lease's epoch in its upper half. The first is 0. Users store only
  // words tagged with that epoch, and leave the first at 0, so nothing is cleared between calls.
  lease tagged(const char* verb, std::size_t bytes) {
    if (bytes == 0) return {};
    arena* memory = current(verb);
    if (memory == nullptr) return {verb, *lender_, bytes, queue_, true};
    if (grow(verb, *memory, memory->tagged, bytes)) memory->epoch = last_epoch;
    if (memory->epoch == last_epoch) {
      // Under capture this is recorded, and so gives each replay fresh cells.
      require_success(verb, backend::zero(memory->tagged.data, memory->tagged.bytes, queue_));
      memory->epoch = 0;
    }
    return {memory->tagged.data, std::uint32_t{++memory->epoch}};
  }

  // Dirty memory. Leases end in the reverse of the order in which they began.
  lease plain(const char* verb, std::size_t bytes) {
    if (bytes == 0) return {};
    arena* memory = current(verb);
    if (memory == nullptr) return {verb, *lender_, bytes, queue_, false};
    if (memory->plain.size() == static_cast<std::size_t>(open_leases_)) memory->plain.emplace_back();
    region& part = memory->plain[open_leases_];
    grow(verb, *memory, part, bytes);
    return {part.data, open_leases_};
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
    region tagged;
    std::vector<region> plain;
    std::uint32_t epoch = 0;
  };

  // Null if the user's allocator serves this call. A graph outlives the call and may be replayed on any
  // stream, so each capture gets memory of its own, for as long as the context lives.
  arena* current(const char* verb) {
    std::uint64_t capture = 0;
    require_success(verb, backend::capture_id(queue_, capture));
    if (capture == 0) return lender_ == nullptr ? &direct_ : nullptr;
    if (captured_.capture != capture) captured_ = {capture, {}, {}, 0};
    return &captured_;
  }

  bool grow(const char* verb, const arena& memory, region& part, std::size_t bytes) {
    if (bytes <= part.bytes) return false;
    owned_.reserve(owned_.size() + 1);
    void* data = nullptr;
    if (memory.capture != 0) {
      require_memory(verb, bytes, backend::allocate(data, bytes));
    } else {
      release(verb, part);
      require_memory(verb, bytes, backend::allocate_in_order(data, bytes, queue_));
    }
    owned_.push_back(data);
    part = {data, bytes};
    return true;
  }

  void release(const char* verb, region& part) {
    if (part.data == nullptr) return;
    require_success(verb, backend::deallocate_in_order(part.data, queue_));
    for (void*& memory : owned_)
      if (memory == part.data) std::swap(memory, owned_.back());
    owned_.pop_back();
    part = {};
  }

  stream queue_;
  allocator* lender_;
  int open_leases_ = 0;
  arena direct_;
  arena captured_;
  std::vector<void*> owned_;
};

}  // namespace UPSWEEP_BACKEND
}  // namespace detail
}  // namespace upsweep
#endif
