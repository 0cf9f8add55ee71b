// The engine for a GPU, and what each stream keeps between calls.
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "backend_engine.hpp"

namespace upsweep::python {
namespace {

// The framework's current device need not be the array's.
class device_guard {
 public:
  device_guard(const char* verb, int device) : wanted_(device) {
    detail::require_success(verb, cudaGetDevice(&previous_));
    if (previous_ != wanted_) detail::require_success(verb, cudaSetDevice(wanted_));
  }
  device_guard(const device_guard&) = delete;
  device_guard& operator=(const device_guard&) = delete;
  ~device_guard() {
    if (previous_ != wanted_) static_cast<void>(cudaSetDevice(previous_));
  }

 private:
  int wanted_;
  int previous_ = 0;
};

struct is_set {
  UPSWEEP_INLINE std::uint8_t operator()(std::uint8_t flag) const { return flag != 0; }
};

struct stream_state final : allocator {
  explicit stream_state(stream queue) : own(queue), borrower(queue, {context_options{}.progress, this}) {}

  void* allocate(std::size_t bytes, stream /*queue*/) override { return memory->lend(bytes); }
  void deallocate(void* /*memory*/, std::size_t /*bytes*/, stream /*queue*/) noexcept override {}

  context own;
  context borrower;
  void* count = nullptr;  // in host memory, which saves a copy
  lender* memory = nullptr;
  std::mutex in_use;
};

// States are never destroyed: a graph may still replay, and at exit the driver may be gone.
stream_state& state_of(place where) {
  static std::mutex in_use;
  static auto& states = *new std::map<std::tuple<int, std::uintptr_t, std::thread::id>, stream_state>;
  const auto queue = reinterpret_cast<stream>(where.stream);  // NOLINT(performance-no-int-to-ptr): a handle
  const std::thread::id thread =
      queue == cudaStreamPerThread ? std::this_thread::get_id() : std::thread::id{};
  const std::lock_guard lock(in_use);
  return states.try_emplace({where.device, where.stream, thread}, queue).first->second;
}

class device_engine final : public backend_engine {
 public:
  device_engine(const char* verb, std::unique_ptr<device_guard> guard, stream_state& state, lender& memory)
      : backend_engine(verb, state.own, state.borrower),
        guard_(std::move(guard)),
        state_(state),
        lock_(state.in_use) {
    state.memory = &memory;
  }

  std::int64_t count_set(const std::uint8_t* mask, std::int64_t n) override {
    if (is_captured())
      detail::fail(error_kind::device, verb_,
                   "the result's size depends on the data, so it cannot be captured");
    if (state_.count == nullptr)
      detail::require_memory(verb_, sizeof n, backend::allocate_shared_with_host(state_.count, sizeof n));
    auto* const count = static_cast<std::int64_t*>(state_.count);
    reduce(who_, transform(mask, is_set{}), count, n);
    detail::require_success(verb_, backend::wait(who_.stream()));
    return *count;
  }

  void finish() override {
    if (!is_captured()) who_.wait();
  }

 private:
  bool is_captured() const {
    std::uint64_t capture = 0;
    detail::require_success(verb_, backend::capture_id(who_.stream(), capture));
    return capture != 0;
  }

  std::unique_ptr<device_guard> guard_;
  stream_state& state_;
  std::lock_guard<std::mutex> lock_;
};

}  // namespace

std::unique_ptr<engine> open_device(const char* verb, place where, lender& memory) {
  auto guard = std::make_unique<device_guard>(verb, where.device);
  stream_state& state = state_of(where);
  return std::make_unique<device_engine>(verb, std::move(guard), state, memory);
}

std::shared_ptr<void> allocate_on_device(int device, std::int64_t bytes) {
  const device_guard guard("empty", device);
  void* memory = nullptr;
  detail::require_memory("empty", bytes, backend::allocate(memory, bytes));
  return {memory, [](void* held) { static_cast<void>(backend::deallocate(held)); }};
}

}  // namespace upsweep::python
