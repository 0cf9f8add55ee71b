// Threads that help a caller with its tasks. The caller can do every task itself, and takes no
// lock. So it waits only for a task that has begun, and never for a thread to start, wake or get a core.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <new>
#include <upsweep/backend/float_mode.hpp>

namespace upsweep::detail {

// Hidden, so that each shared library has a pool of its own, which ends before its code is unloaded.
class __attribute__((visibility("hidden"))) thread_pool {
 public:
  // Runs one task, and says whether to go on.
  using task_function = bool (*)(void* job, std::int64_t task) noexcept;

  // It is never constructed or destroyed at run time, so a call may come at any point in a program's life.
  static thread_pool& instance() {
    static thread_pool pool;
    return pool;
  }

  // The caller and its helpers. It never changes.
  int threads() {
    if (int unknown = 0; threads_ == unknown) threads_.compare_exchange_strong(unknown, threads_wanted());
    return threads_;
  }

  // Runs tasks 0 to count - 1. If the helpers serve another call, or there are none, it returns false
  // instead.
  bool try_run(std::int64_t count, task_function function, void* job) noexcept {
    if (threads() == 1 || is_taken_.exchange(true)) return false;
    const int team = start_team(count < threads() ? static_cast<int>(count) : threads());
    if (team > 1) {
      function_ = function;
      job_ = job;
      const auto first_task = [&](int t) { return count / team * t + count % team * t / team; };
      for (int t = 0; t < team; ++t) {
        seats_[t].next.store(first_task(t), std::memory_order_relaxed);
        seats_[t].end = first_task(t + 1);
      }
      door_ = door{++jobs_, team, 0}.bits();
      work(0, team);
      const bool has_stragglers = door::of(door_.fetch_and(door::closing)).inside > 0;
      if (has_stragglers && !spin_until([&] { return sem_trywait(&all_left_) == 0; })) sleep_on(all_left_);
    }
    is_taken_ = false;
    return team > 1;
  }

 private:
  static constexpr int most_threads = 4096;
  // Each thread wakes this many more. On a busy machine the first get no core, and the rest sleep on.
  static constexpr int fan_out = 4;
  // Long enough to bridge the steps of a call, and calls in a row.
  static constexpr std::int64_t spin_nanoseconds = 1'000'000;

  // One word, so that a helper enters a job only while that is still open.
  struct door {
    std::uint32_t job;
    int team;  // threads numbered below this may enter
    int inside;

    static constexpr std::uint64_t closing = ~std::uint64_t{0xffff0000};  // leaves a team of 0
    static door of(std::uint64_t bits) {
      return {static_cast<std::uint32_t>(bits >> 32), static_cast<int>(bits >> 16 & 0xffff),
              static_cast<int>(bits & 0xffff)};
    }
    std::uint64_t bits() const { return std::uint64_t{job} << 32 | team << 16 | inside; }
  };

  // Seat 0 is the caller's. Each has the same tasks for the same count, so a thread finds its data in its
  // cache.
  struct alignas(128) seat {
    std::atomic<std::int64_t> next;
    std::int64_t end;
    std::atomic<bool> is_asleep;
    sem_t alarm;
    pthread_t thread;
  };

  // The first number in OMP_NUM_THREADS, or else the cores that this thread may use.
  static int threads_wanted() {
    const char* const setting = std::getenv("OMP_NUM_THREADS");
    const long given = setting == nullptr ? 0 : std::strtol(setting, nullptr, 10);
    if (given > 0) return given < most_threads ? static_cast<int>(given) : most_threads;
    cpu_set_t cores[most_threads / CPU_SETSIZE];
    return sched_getaffinity(0, sizeof cores, cores) == 0 ? CPU_COUNT_S(sizeof cores, cores) : 1;
  }

  // Returns how many of `wanted` threads there are. One that cannot be started is done without.
  int start_team(int wanted) {
    if (seats_ == nullptr) {
      if (pthread_atfork(nullptr, nullptr, [] { instance().forget_helpers(); }) != 0) return 1;
      seats_ = new (std::nothrow) seat[threads()];
      if (seats_ == nullptr) return 1;
      sem_init(&all_left_, 0, 0);
      static const struct ender {
        ~ender() { instance().end_helpers(); }
      } at_exit_or_unload;
    }
    for (; helpers_ + 1 < wanted; ++helpers_) {
      seat& own = seats_[helpers_ + 1];
      own.is_asleep = false;
      sem_init(&own.alarm, 0, 0);
      if (pthread_create(&own.thread, nullptr, help, &own) != 0) return helpers_ + 1;
    }
    return wanted;
  }

  // A forked child has only the thread that forked, and starts helpers of its own.
  void forget_helpers() {
    helpers_ = 0;
    door_ = 0;
    sem_init(&all_left_, 0, 0);
    is_taken_ = is_ending_.load();
  }

  // Later calls find the pool taken. If it is taken already, the process is exiting in the midst of a call,
  // which may never end.
  void end_helpers() {
    if (is_taken_.exchange(true)) return;
    is_ending_ = true;
    for (int t = 1; t <= helpers_; ++t) wake(seats_[t]);
    for (int t = 1; t <= helpers_; ++t) pthread_join(seats_[t].thread, nullptr);
    delete[] seats_;
  }

  // A thread's own tasks, and then those that the others have not begun.
  void work(int thread, int team) {
    for (int t = thread * fan_out + 1; t <= (thread + 1) * fan_out && t < team; ++t) wake(seats_[t]);
    for (int k = 0; k < team; ++k) {
      seat& from = seats_[(thread + k) % team];
      while (from.next < from.end)
        if (const std::int64_t task = from.next++; task < from.end && !function_(job_, task)) return;
    }
  }

  static void* help(void* own_seat) {
    thread_pool& pool = instance();
    seat& own = *static_cast<seat*>(own_seat);
    const auto thread = static_cast<int>(&own - pool.seats_);
    std::uint32_t last_job = 0;
    const auto is_invited = [&](door now) { return now.job != last_job && thread < now.team; };
    const auto is_wanted = [&] { return is_invited(door::of(pool.door_)) || pool.is_ending_; };
    // Whoever else wants this core gets it here, and not in the middle of a task.
    const auto is_wanted_after_yielding = [&] { return sched_yield(), is_wanted(); };
    while (!pool.is_ending_) {
      std::uint64_t seen = pool.door_;
      if (const door now = door::of(seen); is_invited(now)) {
        if (!pool.door_.compare_exchange_weak(seen, seen + 1)) continue;
        last_job = now.job;
        const standard_float_mode mode;
        pool.work(thread, now.team);
        const door left = door::of(--pool.door_);
        if (left.team == 0 && left.inside == 0) sem_post(&pool.all_left_);
      } else if (!spin_until(is_wanted_after_yielding)) {
        own.is_asleep = true;
        if (is_wanted()) wake(own);
        sleep_on(own.alarm);
      }
    }
    return nullptr;
  }

  static void wake(seat& sleeper) {
    if (sleeper.is_asleep && sleeper.is_asleep.exchange(false)) sem_post(&sleeper.alarm);
  }

  static void sleep_on(sem_t& alarm) {
    while (sem_wait(&alarm) != 0) continue;  // a signal came
  }

  template <class Test>
  static bool spin_until(const Test& test) {
    const auto now = [] {
      timespec time{};
      clock_gettime(CLOCK_MONOTONIC, &time);
      return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
    };
    for (const std::int64_t start = now(); !test();)
      if (now() - start > spin_nanoseconds) return false;
    return true;
  }

  std::atomic<int> threads_{0};
  std::atomic<bool> is_taken_{false};
  std::atomic<bool> is_ending_{false};
  std::atomic<std::uint64_t> door_{0};
  // Only the thread that has taken the pool writes these.
  alignas(128) seat* seats_ = nullptr;
  int helpers_ = 0;
  std::uint32_t jobs_ = 0;
  task_function function_ = nullptr;
  void* job_ = nullptr;
  alignas(128) sem_t all_left_{};
};

}  // namespace upsweep::detail
