// The CPU's cores: all of them on Linux, and elsewhere the calling one.
#pragma once

#include <cstdint>
#include <exception>

// Before 2.34, glibc has threads only under -pthread, which defines _REENTRANT.
#if defined(__linux__) && (!defined(__GLIBC__) || __GLIBC_MINOR__ >= 34 || defined(_REENTRANT))
#define UPSWEEP_HAS_THREADS 1
#include <upsweep/backend/thread_pool.hpp>
#else
#define UPSWEEP_HAS_THREADS 0
#endif

namespace upsweep::detail {

#if UPSWEEP_HAS_THREADS

inline int host_threads() { return thread_pool::instance().threads(); }

// A call's tasks, and the first exception that one of them threw.
template <class Task>
struct shared_tasks {
  const Task& task;
  std::atomic<bool> has_failed{false};
  std::exception_ptr failure{};

  static bool run_one(void* job, std::int64_t i) noexcept {
    auto& tasks = *static_cast<shared_tasks*>(job);
#if defined(__cpp_exceptions)
    try {
      tasks.task(i);
    } catch (...) {
      if (!tasks.has_failed.exchange(true)) tasks.failure = std::current_exception();
    }
#else
    tasks.task(i);
#endif
    return !tasks.has_failed;
  }
};

// Runs task(0) to task(count - 1), in any order. An exception from a user's function comes out here.
template <class Task>
void for_each_task(std::int64_t count, const Task& task) {
  shared_tasks<Task> tasks{task};
  if (count <= 1 || !thread_pool::instance().try_run(count, tasks.run_one, &tasks))
    for (std::int64_t i = 0; i < count && tasks.run_one(&tasks, i);) ++i;
  if (tasks.failure) std::rethrow_exception(tasks.failure);
}

#else

inline int host_threads() { return 1; }

template <class Task>
void for_each_task(std::int64_t count, const Task& task) {
  for (std::int64_t i = 0; i < count; ++i) task(i);
}

#endif

// Calls work(part, begin, end) for even parts of [0, n), each as a task.
template <class Work>
void for_each_part(std::int64_t n, int parts, const Work& work) {
  if (parts == 1) return work(0, 0, n);
  const auto start = [&](std::int64_t part) { return n / parts * part + n % parts * part / parts; };
  for_each_task(parts,
                [&](std::int64_t part) { work(static_cast<int>(part), start(part), start(part + 1)); });
}

}  // namespace upsweep::detail
