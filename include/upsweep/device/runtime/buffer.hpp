// An array in device memory.
#pragma once

#include <upsweep/core/arguments.hpp>
#include <upsweep/device/runtime/context.hpp>
#include <utility>
#include <vector>

#if UPSWEEP_HAS_DEVICE
namespace upsweep {
namespace detail {
inline namespace UPSWEEP_BACKEND {

inline void read_back(work_queue& owner, void* to, const void* data, std::size_t bytes) {
  const char* const verb = "to_host";
  buffer_registry& registry = buffer_registry::get();
  const auto writers = bytes == 0 ? std::vector<buffer_registry::writer>{} : registry.writers_of(data);
  // Nothing marks the end of a replay, nor of the user's own work on a stream that may be gone.
  const auto wait_for_device_of = [&](const work_queue& queue) {
    const device_guard guard(queue.binding());
    require_success(verb, backend::wait_for_device());
  };
  for (const auto& writer : writers) {
    require_success(verb, writer.queue->wait_for_calls());
    if (writer.is_captured) wait_for_device_of(*writer.queue);
  }
  if (!owner.is_closed()) {
    owner.wait(verb, to, data, bytes);
  } else if (bytes > 0) {
    wait_for_device_of(owner);
    const device_guard guard(owner.binding());
    require_success(verb,
                    backend::run_aside([&](stream aside) { return backend::copy(to, data, bytes, aside); }));
  }
  owner.faults().throw_if_any();
  for (const auto& writer : writers) writer.queue->faults().throw_if_any();
  if (bytes > 0) registry.forget_direct_writers(data);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace detail

inline namespace UPSWEEP_BACKEND {

template <class T>
class buffer {
  static_assert(std::is_trivially_copyable_v<T>,
                "upsweep: items are copied as bytes, so their type must be trivially copyable");

 public:
  using value_type = T;
  using lives_on_device = void;

  buffer() = default;

  // The items are not initialized.
  buffer(const context& gpu, detail::extent n) : size_(n.checked("buffer", "n")), queue_(gpu.detail_queue()) {
    if (size_ > detail::largest_size / detail::bytes_of<T>)
      detail::fail("buffer", "n is %lld, which is more than memory can hold", detail::printable(size_));
    if (size_ == 0) return;
    const detail::device_guard guard(queue_->binding());
    detail::graph_memory::free_dropped();
    void* memory = nullptr;
    detail::require_memory("buffer", bytes(), backend::allocate(memory, bytes()));
    data_ = static_cast<T*>(memory);
    detail::buffer_registry::get().add(data_, bytes(), queue_->binding());
  }

  buffer(const context& gpu, const std::vector<T>& items) : buffer(gpu, items.size()) {
    if constexpr (std::is_same_v<T, bool>) {
      gpu.detail_wait("buffer", data_, std::vector<char>(items.begin(), items.end()).data(), bytes());
    } else {
      gpu.detail_wait("buffer", data_, items.data(), bytes());
    }
  }

  buffer(buffer&& other) noexcept { swap(other); }

  buffer& operator=(buffer&& other) noexcept {
    buffer(std::move(other)).swap(*this);
    return *this;
  }

  ~buffer() {
    if (data_ == nullptr) return;
    detail::buffer_registry::get().remove(data_);
    if (queue_->was_reset()) return;
    const detail::device_guard guard(queue_->binding());
    backend::succeeds(backend::deallocate(data_));
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  std::int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  // Waits for the stream of the context that the buffer was made with, and for other contexts' calls that
  // wrote to it. Throws as their wait() would.
  std::vector<T> to_host() const {
    using stored = std::conditional_t<std::is_same_v<T, bool>, char, T>;  // vector<bool> packs its bits
    std::vector<stored> items(size_, detail::blank<stored>());
    if (queue_ != nullptr) detail::read_back(*queue_, items.data(), data_, bytes());
    if constexpr (std::is_same_v<T, bool>) {
      return {items.begin(), items.end()};
    } else {
      return items;
    }
  }

 private:
  std::size_t bytes() const { return size_ * sizeof(T); }

  void swap(buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(queue_, other.queue_);
  }

  T* data_ = nullptr;
  std::int64_t size_ = 0;
  std::shared_ptr<detail::work_queue> queue_;
};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep
#endif
