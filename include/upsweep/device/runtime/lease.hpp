// Scratch memory for the length of one call, and the interface through which a framework lends it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <upsweep/device/runtime/status.hpp>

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

  // Whether memory that it lends while the stream is being captured stays set aside for that graph.
  virtual bool serves_captures() const { return false; }
};

}  // namespace UPSWEEP_BACKEND

namespace detail {
inline namespace UPSWEEP_BACKEND {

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
    try_or<std::bad_alloc>([&] { memory = lender.allocate(bytes, queue); }, [] {});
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

}  // namespace UPSWEEP_BACKEND
}  // namespace detail
}  // namespace upsweep
#endif
