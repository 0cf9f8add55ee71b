// The host's threads, in a process that forks, exits, runs out of threads or changes its floating-point mode.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <filesystem>
#include <functional>
#include <thread>

#include "../support/flat_checks.hpp"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace {

constexpr std::int64_t many = (1 << 19) + 77;

// Scans ones, and calls `visit` with the place of each on whichever thread reads it.
bool counts_rightly(const std::function<void(std::int64_t)>& visit) {
  std::vector<int> out(many);
  up::inclusive_scan(up::host, up::generate([&](std::int64_t i) { return visit(i), 1; }), out, many);
  return out == tabulate(many, [](std::int64_t i) { return static_cast<int>(i + 1); });
}

bool counts_rightly() {
  return counts_rightly([](std::int64_t /*i*/) {});
}

// The caller stays at item 0 until another thread has read an item, and has run `visit`.
template <class Visit>
bool counts_with_a_helper(const Visit& visit) {
  const auto caller = std::this_thread::get_id();
  std::atomic<bool> has_come{false};
  return counts_rightly([&](std::int64_t /*i*/) {
    if (std::this_thread::get_id() != caller && !has_come.exchange(true)) visit();
    while (!has_come) std::this_thread::yield();
  });
}

std::vector<int> threads_of_the_process() {
  std::vector<int> ids;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task"))
    ids.push_back(std::stoi(task.path().filename()));
  return ids;
}

// `claim` holds in a fresh process with this OMP_NUM_THREADS, which then exits. The alarm ends a hang.
template <class Claim>
void expect_in_a_new_process(const char* threads, const Claim& claim) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    alarm(30);
    setenv("OMP_NUM_THREADS", threads, 1);
    std::exit(claim() ? 0 : 1);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

template <class Claim>
bool holds_in_a_child(const Claim& claim) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    std::exit(claim() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

// Starts a call that never ends, and returns once all of its `threads` are in it.
void start_an_endless_call(int threads) {
  static std::atomic<int> stuck{0};
  std::thread([] {
    counts_rightly([](std::int64_t /*i*/) {
      for (++stuck;;) pause();
    });
  }).detach();
  while (stuck < threads) std::this_thread::yield();
}

TEST(host_threads, omp_num_threads_says_how_many) {
  expect_in_a_new_process("5,2", [] { return counts_rightly() && threads_of_the_process().size() == 5; });
}

TEST(host_threads, by_default_they_fit_the_affinity_mask) {
  expect_in_a_new_process("", [] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0 && counts_rightly() &&
           threads_of_the_process().size() == 1;
  });
}

TEST(host_threads, a_call_does_not_wait_for_threads_that_get_no_core) {
  expect_in_a_new_process("3", [] {
    static std::atomic<int> stopped{0};
    static std::atomic<bool> may_go_on{false};
    std::signal(SIGUSR1, [](int /*signal*/) {
      for (++stopped; !may_go_on;) sleep(0);
    });
    if (!counts_rightly()) return false;
    for (const int id : threads_of_the_process())
      if (id != gettid()) tgkill(getpid(), id, SIGUSR1);
    while (stopped < 2) std::this_thread::yield();
    const bool is_right = counts_rightly();
    may_go_on = true;
    return is_right && counts_with_a_helper([] {});
  });
}

TEST(host_threads, a_call_works_when_no_thread_can_be_started) {
  expect_in_a_new_process("3", [] {
    pthread_attr_t vast_stack;
    pthread_attr_init(&vast_stack);
    pthread_attr_setstacksize(&vast_stack, std::size_t{1} << 60);
    return pthread_setattr_default_np(&vast_stack) == 0 && counts_rightly() &&
           threads_of_the_process().size() == 1;
  });
}

TEST(host_threads, a_forked_child_gets_threads_of_its_own) {
  expect_in_a_new_process("3", [] {
    return counts_rightly() && holds_in_a_child([] { return counts_with_a_helper([] {}); }) &&
           counts_with_a_helper([] {});
  });
}

TEST(host_threads, a_process_can_call_fork_and_exit_while_another_thread_is_in_a_call) {
  expect_in_a_new_process("3", [] {
    start_an_endless_call(3);
    return counts_rightly() && holds_in_a_child([] { return counts_with_a_helper([] {}); });
  });
}

TEST(host_threads, a_call_works_after_the_threads_have_ended_at_exit) {
  expect_in_a_new_process("3", [] {
    std::atexit([] { _exit(counts_rightly() ? 0 : 1); });
    return !counts_rightly();  // so that only the handler's status passes
  });
}

TEST(host_threads, several_threads_can_call_at_once) {
  std::atomic<int> right{0};
  const auto call = [&] {
    for (int k = 0; k < 10; ++k) right += counts_rightly();
  };
  for (std::thread& caller : tabulate(4, [&](auto /*i*/) { return std::thread(call); })) caller.join();
  EXPECT_EQ(right, 40);
}

TEST(host_threads, a_users_function_can_make_a_call_of_its_own) {
  expect_in_a_new_process("3", [] {
    bool on_a_helper = false;
    std::atomic<bool> at_the_start{false};
    return counts_with_a_helper([&] { on_a_helper = counts_rightly(); }) && on_a_helper &&
           counts_rightly([&](std::int64_t i) {
             if (i == 0) at_the_start = counts_rightly();
           }) &&
           at_the_start;
  });
}

TEST(host_threads, an_exception_on_another_thread_comes_out_of_the_call) {
  expect_in_a_new_process("3", [] {
    try {
      counts_with_a_helper([] { throw std::range_error("mine"); });
    } catch (const std::range_error&) {
      return counts_with_a_helper([] {});
    }
    return false;
  });
}

void flush_denormals() {
#if defined(__x86_64__)
  _mm_setcsr(_mm_getcsr() | 0x8040);
#else
  __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1 << 24);
#endif
}

bool flushes_denormals() {
  const volatile float least = 0x1p-149F;
  return least + least == 0;
}

// Runs `call` in a mode that `set` makes and `is_set` knows.
template <class Set, class IsSet, class Call>
void in_mode(const Set& set, const IsSet& is_set, const Call& call) {
  std::fenv_t saved;
  std::fegetenv(&saved);
  set();
  call();
  const bool is_restored = is_set();
  std::fesetenv(&saved);
  EXPECT_TRUE(is_restored);
}

TEST(float_mode, denormals_count_though_the_caller_flushes_them) {
  for (const std::int64_t n : {std::int64_t{100}, many}) {
    const std::vector<float> least(n, 0x1p-149F);
    std::vector<float> sums(n);
    std::vector<int> places(n);
    std::int64_t count = 0;
    in_mode(flush_denormals, flushes_denormals, [&] {
      up::inclusive_scan(up::host, least, sums, n);
      up::nonzero(up::host, least, places, &count, n);
    });
    EXPECT_TRUE(same_bits(sums, reference::inclusive_scan(least)));
    EXPECT_EQ(count, n);
  }
}

TEST(float_mode, sums_round_to_nearest_whichever_way_the_caller_rounds) {
  const auto items = random_items<float>(many, 1);
  const auto thirds = tabulate(1000, [](std::int64_t i) { return static_cast<long double>(i) / 3; });
  for (const int way : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    std::vector<float> sums(items.size());
    std::vector<long double> long_sums(thirds.size());
    in_mode([&] { std::fesetround(way); }, [&] { return std::fegetround() == way; },
            [&] {
              up::inclusive_scan(up::host, items, sums, items.size());
              up::inclusive_scan(up::host, thirds, long_sums, thirds.size());
            });
    EXPECT_TRUE(same_bits(sums, reference::inclusive_scan(items)));
    EXPECT_TRUE(long_sums == reference::inclusive_scan(thirds));
  }
}

TEST(float_mode, an_error_leaves_the_callers_mode) {
  const std::vector<int> falling{0, 4, 2, 6};
  std::vector<float> items(6);
  in_mode(flush_denormals, flushes_denormals, [&] {
    EXPECT_THROW(up::inclusive_scan(up::host, items, items, up::by_offsets(falling, 3, 6)), up::error);
  });
}

}  // namespace
