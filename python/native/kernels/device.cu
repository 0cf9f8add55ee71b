// Requests on a GPU, and what each stream keeps between them.
#include <algorithm>
#include <list>
#include <mutex>
#include <set>
#include <thread>
#include <tuple>

#include "call.hpp"

namespace upsweep::python {
namespace {

// The framework's current device need not be the array's, and this thread may have none yet.
template <class Work>
auto with_device(const char* verb, int device, const Work& work) {
  const device_guard guard;
  require_success(verb, backend::set_device(device));
  return work();
}

// Its context takes scratch from whoever makes the current call.
class stream_state final : allocator {
 public:
  explicit stream_state(stream queue) : gpu(queue, {context_options{}.progress, this}) {
    allow_reserve(gpu, 8 << 20);
  }

  void throw_earlier_fault() const {
    try {
      faults_of(gpu).throw_if_any();
    } catch (const error& fault) {
      fail("a GPU saw bad input in an earlier call", "%s", fault.what());
    }
  }

  context gpu;
  lender* memory = nullptr;
  std::mutex in_use;

 private:
  void* allocate(std::size_t bytes, stream /*queue*/) override {
    return memory->lend(static_cast<index>(bytes));
  }
  void deallocate(void* /*memory*/, std::size_t /*bytes*/, stream /*queue*/) noexcept override {}
  bool serves_captures() const override { return memory->serves_captures(); }
};

// Nothing says when a stream ends, so only the latest are remembered.
class known_streams {
 public:
  static known_streams& get() {
    static auto& all = *new known_streams;  // never destroyed: at exit the driver may be gone
    return all;
  }

  std::shared_ptr<stream_state> state_of(const char* verb, place where) {
    constexpr std::size_t most_streams = 128;
    const auto queue = reinterpret_cast<stream>(where.stream);  // NOLINT(performance-no-int-to-ptr): a handle
    const key wanted{where.device, where.stream,
                     backend::is_per_thread(queue) ? std::this_thread::get_id() : std::thread::id{}};
    entries oldest;  // ends after the lock, since it may wait for its work
    const std::lock_guard lock(in_use_);
    const auto found = std::find_if(latest_.begin(), latest_.end(),
                                    [&](const auto& entry) { return entry.first == wanted; });
    if (found != latest_.end()) {
      latest_.splice(latest_.begin(), latest_, found);
    } else {
      latest_.emplace_front(
          wanted, with_device(verb, where.device, [&] { return std::make_shared<stream_state>(queue); }));
      if (latest_.size() > most_streams) oldest.splice(oldest.end(), latest_, std::prev(latest_.end()));
    }
    return latest_.front().second;
  }

  std::vector<std::shared_ptr<stream_state>> states() {
    const std::lock_guard lock(in_use_);
    std::vector<std::shared_ptr<stream_state>> all;
    for (const auto& entry : latest_) all.push_back(entry.second);
    return all;
  }

 private:
  using key = std::tuple<int, std::uintptr_t, std::thread::id>;
  using entries = std::list<std::pair<key, std::shared_ptr<stream_state>>>;

  std::mutex in_use_;
  entries latest_;
};

}  // namespace

void run_on_device(const request& asked, place where, lender& memory) {
  const verb_entry& verb = verb_entry::named(asked.verb);
  const std::shared_ptr<stream_state> state = known_streams::get().state_of(verb.name, where);
  const std::lock_guard lock(state->in_use);
  state->throw_earlier_fault();
  state->memory = &memory;
  const device_call scope(state->gpu, verb.name, {}, {});
  call here(verb.name, state->gpu, asked, memory, where.device);
  verb.run(here);
}

void wait_for_stream(place where) {
  const std::shared_ptr<stream_state> state = known_streams::get().state_of("wait", where);
  const std::lock_guard lock(state->in_use);
  state->gpu.wait();
}

// A graph may be replayed on any stream, so this waits for whole devices.
void wait_for_devices() {
  const char* const verb = "synchronize";
  const auto states = known_streams::get().states();
  std::set<int> devices;
  for (const auto& state : states) devices.insert(state->gpu.device());
  for (const int device : devices)
    with_device(verb, device, [&] { require_success(verb, backend::wait_for_device()); });
  for (const auto& state : states) state->throw_earlier_fault();
}

std::shared_ptr<void> allocate_on_device(int device, std::int64_t bytes) {
  void* memory = nullptr;
  with_device("empty", device, [&] { require_memory("empty", bytes, backend::allocate(memory, bytes)); });
  return {memory, [device](void* held) {
            const device_guard guard;
            if (backend::succeeds(backend::set_device(device))) backend::succeeds(backend::deallocate(held));
          }};
}

}  // namespace upsweep::python
