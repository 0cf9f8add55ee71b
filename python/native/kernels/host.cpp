// The engine for the CPU.
#include <atomic>

#include "backend_engine.hpp"

namespace upsweep::python {
namespace {

class host_engine final : public backend_engine {
 public:
  explicit host_engine(const char* verb) : backend_engine(verb, host), call_(host, verb, {}, {}) {}

  std::int64_t count_set(const std::uint8_t* mask, std::int64_t n) override {
    constexpr int run = 128;  // a fixed count that fits a byte, which compilers turn into vector code
    constexpr std::int64_t runs_per_task = 512;
    const std::int64_t runs = n / run;
    std::atomic<std::int64_t> count{0};
    detail::for_each_task(detail::divide_up(runs, runs_per_task), [&](std::int64_t task) {
      std::int64_t in_task = 0;
      for (std::int64_t i = task * runs_per_task; i < std::min(runs, (task + 1) * runs_per_task); ++i) {
        std::uint8_t set = 0;
        for (int k = 0; k < run; ++k) set += mask[i * run + k] != 0;
        in_task += set;
      }
      count += in_task;
    });
    return count + n % run - std::count(mask + runs * run, mask + n, 0);
  }

  void finish() override {}

 private:
  detail::host_call call_;  // for the kernels that go through no verb
};

}  // namespace

std::unique_ptr<engine> open_host(const char* verb) { return std::make_unique<host_engine>(verb); }

}  // namespace upsweep::python
