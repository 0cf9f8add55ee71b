// The engine for a GPU, and what each stream keeps between calls.
#include <algorithm>
#include <list>
#include <mutex>
#include <thread>
#include <tuple>

#include "backend_engine.hpp"

namespace upsweep::python {
namespace {

// The framework's current device need not be the array's, and this thread may have none yet.
template <class Work>
auto on_device(const char* verb, int device, const Work& work) {
  const detail::device_guard guard;
  detail::require_success(verb, backend::set_device(device));
  return work();
}

struct is_set {
  UPSWEEP_INLINE std::uint8_t operator()(std::uint8_t flag) const { return flag != 0; }
};

// Its context takes scratch from whoever makes the current call.
class stream_state final : allocator {
 public:
  explicit stream_state(stream queue) : gpu(queue, {context_options{}.progress, this}) {
    gpu.detail_scratch().allow_reserve(8 << 20);
  }
  stream_state(const stream_state&) = delete;
  stream_state& operator=(const stream_state&) = delete;

  ~stream_state() override {
    const detail::device_guard guard(gpu.detail_queue()->binding());
    if (count_ != nullptr) backend::succeeds(backend::deallocate_shared_with_host(count_));
  }

  // In host memory, which saves a copy.
  std::int64_t* count(const char* verb) {
    constexpr std::size_t bytes = sizeof(std::int64_t);
    if (count_ == nullptr)
      detail::require_memory(verb, bytes, backend::allocate_shared_with_host(count_, bytes));
    return static_cast<std::int64_t*>(count_);
  }

  context gpu;
  lender* memory = nullptr;
  std::mutex in_use;

 private:
  void* allocate(std::size_t bytes, stream /*queue*/) override { return memory->lend(bytes); }
  void deallocate(void* /*memory*/, std::size_t /*bytes*/, stream /*queue*/) noexcept override {}
  bool serves_captures() const override { return memory->serves_captures(); }

  void* count_ = nullptr;
};

// Nothing says when a stream ends, so only the latest are remembered.
std::shared_ptr<stream_state> state_of(const char* verb, place where) {
  constexpr std::size_t most_streams = 128;
  using key = std::tuple<int, std::uintptr_t, std::thread::id>;
  using entries = std::list<std::pair<key, std::shared_ptr<stream_state>>>;
  static std::mutex in_use;
  static auto& latest = *new entries;  // never destroyed: at exit the driver may be gone

  const auto queue = reinterpret_cast<stream>(where.stream);  // NOLINT(performance-no-int-to-ptr): a handle
  const key wanted{where.device, where.stream,
                   backend::is_per_thread(queue) ? std::this_thread::get_id() : std::thread::id{}};
  entries oldest;  // ends after the lock, since it may wait for its work
  const std::lock_guard lock(in_use);
  const auto found =
      std::find_if(latest.begin(), latest.end(), [&](const auto& entry) { return entry.first == wanted; });
  if (found != latest.end()) {
    latest.splice(latest.begin(), latest, found);
  } else {
    latest.emplace_front(
        wanted, on_device(verb, where.device, [&] { return std::make_shared<stream_state>(queue); }));
    if (latest.size() > most_streams) oldest.splice(oldest.end(), latest, std::prev(latest.end()));
  }
  return latest.front().second;
}

class device_engine final : public backend_engine {
 public:
  device_engine(const char* verb, std::shared_ptr<stream_state> state, lender& memory)
      : backend_engine(verb, state->gpu),
        state_(std::move(state)),
        lock_(state_->in_use),
        call_(who_, verb, {}, {}) {
    state_->memory = &memory;
  }

  std::int64_t count_set(const std::uint8_t* mask, std::int64_t n) override {
    if (call_.is_captured())
      detail::fail(error_kind::device, verb_,
                   "the result's size depends on the data, so it cannot be captured");
    std::int64_t* const count = state_->count(verb_);
    reduce(who_, transform(mask, is_set{}), count, n);
    finish();
    return *count;
  }

  void finish() override {
    if (!call_.is_captured()) who_.detail_wait(verb_);
  }

 private:
  std::shared_ptr<stream_state> state_;
  std::lock_guard<std::mutex> lock_;
  detail::device_call call_;  // for the kernels that go through no verb
};

}  // namespace

std::unique_ptr<engine> open_device(const char* verb, place where, lender& memory) {
  return std::make_unique<device_engine>(verb, state_of(verb, where), memory);
}

std::shared_ptr<void> allocate_on_device(int device, std::int64_t bytes) {
  void* memory = nullptr;
  on_device("empty", device,
            [&] { detail::require_memory("empty", bytes, backend::allocate(memory, bytes)); });
  return {memory, [device](void* held) {
            const detail::device_guard guard;
            if (backend::succeeds(backend::set_device(device))) backend::succeeds(backend::deallocate(held));
          }};
}

}  // namespace upsweep::python
