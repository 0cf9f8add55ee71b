// What lets one test body run on the host, the simulator and a GPU.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <string>
#include <upsweep/upsweep.hpp>
#include <vector>

#include "reference.hpp"
#include "samples.hpp"

// Compares item by item, so that a failure can say where.
::testing::AssertionResult same_bytes(const void* got, std::size_t got_count, const void* expected,
                                      std::size_t expected_count, std::size_t item_bytes);

// A tolerance would hide a changed order of operations.
template <class T>
::testing::AssertionResult same_bits(const std::vector<T>& got, const std::vector<T>& expected) {
  return same_bytes(got.data(), got.size(), expected.data(), expected.size(), sizeof(T));
}

// What the call throws, or "nothing thrown".
template <class Call>
std::string complaint_of(const Call& call) {
  try {
    call();
  } catch (const up::error& thrown) {
    return thrown.what();
  }
  return "nothing thrown";
}

#if UPSWEEP_HAS_DEVICE

#if defined(UPSWEEP_SIMULATOR) || defined(UPSWEEP_FOR_THE_CHECKER)
inline constexpr bool on_simulator = true;
#else
inline constexpr bool on_simulator = false;
#endif
inline constexpr bool on_gpu = !on_simulator;

// One size of tile, whatever the chip and the items.
template <int Threads, int ThreadBytes, int RadixBits>
constexpr up::detail::tiling_policy one_tile(up::detail::chip /*which*/, int /*bytes*/) {
  return {{Threads, ThreadBytes, 5}, {Threads, ThreadBytes, 5}, 4, 4 << 20, RadixBits};
}

// Tiles of a few hundred items under a tree of radix 4, so that small inputs reach many levels.
struct tiny_tiles {
  using chip = up::detail::chip;

  static constexpr auto scan = &one_tile<64, 32, 2>;
  static constexpr auto reduce = scan;
  static constexpr auto select = scan;
  static constexpr auto reduce_by_key = scan;

  static constexpr up::detail::batched_policy batched(chip /*which*/, int /*bytes*/, bool /*has_fast_path*/,
                                                      bool /*are_rows*/) {
    return {{32, 32, 2}, 4 << 20, 2};
  }
  static constexpr up::detail::segments_policy segments(chip /*which*/, int /*bytes*/) {
    return {{64, 32, 5}, 8, 4 << 20, 2};
  }
  static constexpr up::detail::walk_policy walk(chip /*which*/, int /*bytes*/, bool /*has_fast_path*/) {
    return {{64, 32, 1}, 8, 8, 8};
  }
  static constexpr up::detail::histogram_policy histogram(chip /*which*/) { return {64, 512}; }
  static constexpr up::detail::tiling_policy onesweep(chip /*which*/, int /*key_bytes*/, int value_bytes) {
    return {{256, 12, 3}, {256, value_bytes == 0 ? 12 : 24, 2, value_bytes != 0}, 4, 4 << 20};
  }
  static constexpr up::detail::row_sort_policy row_sort(chip /*which*/) {
    return {{256, 512, 1}, {256, 1024, 2}, {800, 3}, {400, 5}};
  }
  // Buckets never pay, which saves building their kernels in every test.
  static constexpr up::detail::bucket_policy buckets(chip /*which*/, int /*key_bytes*/, int /*value_bytes*/) {
    return {{}, {}, 9, 0, 0, 0};
  }
  static constexpr std::int64_t free_table_bytes(chip /*which*/) { return 40 << 10; }
  static constexpr int digit_counting_threads(chip /*which*/) { return 64; }
  static constexpr up::detail::block_policy segment_batch(chip /*which*/) { return {256, 512, 3}; }
  // With so small a margin, samples often miss.
  static constexpr up::detail::top_k_policy top_k(chip which) {
    up::detail::top_k_policy policy = up::detail::top_k_policy_for(which);
    policy.tournament_length = 100;
    policy.small = {32, 160, 2};
    policy.large = {64, 352, 2};
    policy.small_length = 400;
    policy.most_room = 480;
    policy.most_parts = 3;
    policy.narrowing = {64, 4096, 2};
    policy.piece_bits = on_gpu ? 17 : 13;
    policy.shared_from = 3000;
    policy.most_samples = 128;
    policy.sample_spacing = 8;
    policy.margin = 1;
    return policy;
  }
  static constexpr up::detail::group_by_policy group_by(chip /*which*/) { return {256, 8, 2, 2, 767, 2000}; }
};

struct tiny_buckets : tiny_tiles {
  static constexpr up::detail::bucket_policy buckets(chip which, int key_bytes, int value_bytes) {
    return {onesweep(which, key_bytes, value_bytes),
            {256, 512, 2},
            1,
            1100,
            on_gpu ? 1000000 : 4000,
            on_gpu ? 8000 : 1500};
  }
};

template <up::detail::top_k_route Route>
struct tiny_tiles_by : tiny_tiles {
  static constexpr up::detail::top_k_policy top_k(chip which) {
    up::detail::top_k_policy policy = tiny_tiles::top_k(which);
    policy.route = Route;
    return policy;
  }
};

using executor = up::context;
using tiny_executor = up::detail::tuned_context<tiny_tiles>;

template <class T>
using array_of = up::buffer<T>;

template <class T>
array_of<T> make_array(const up::context& gpu, const std::vector<T>& items) {
  return {gpu, items};
}

template <class T>
std::vector<T> read(const array_of<T>& array) {
  return array.to_host();
}

inline constexpr up::progress default_progress = up::context_options{}.progress;

// Launch order may hang where blocks start in any order.
inline const std::vector<up::progress> every_progress =
    up::backend::is_like_amd
        ? std::vector{up::progress::ticket, up::progress::never_wait}
        : std::vector{up::progress::launch_order, up::progress::ticket, up::progress::never_wait};

// Tiny tiles under each progress setting.
template <class Body>
void on_each_progress(const Body& body) {
  for (const up::progress progress : every_progress) {
    SCOPED_TRACE("tiny tiles, progress " + std::to_string(static_cast<int>(progress)));
    tiny_executor tiny({}, {progress});
    body(tiny);
  }
}

// The shipped tiles too.
template <class Body>
void on_each_executor(const Body& body) {
  executor gpu;
  body(gpu);
  on_each_progress(body);
}

inline void finish(up::context& gpu) { gpu.wait(); }

#if defined(UPSWEEP_SIMULATOR)
// Puts the simulator's settings back at its end.
class changed_settings {
 public:
  changed_settings() = default;
  changed_settings(const changed_settings&) = delete;
  ~changed_settings() { up::sim::current_settings() = saved_; }

 private:
  up::sim::settings saved_ = up::sim::current_settings();
};

// While it lives, blocks start out of order, and two at a time or with no promise of progress.
struct hostile_settings : changed_settings {
  explicit hostile_settings(bool is_unfair) {
    up::sim::current_settings().out_of_order = true;
    up::sim::current_settings().unfair = is_unfair;
    if (!is_unfair) up::sim::current_settings().resident = 2;
  }
};
#endif

#else

inline constexpr bool on_simulator = false;
inline constexpr bool on_gpu = false;

using executor = up::host_t;
using tiny_executor = up::host_t;

template <class T>
using array_of = std::vector<T>;

template <class T>
array_of<T> make_array(up::host_t /*host*/, const std::vector<T>& items) {
  return items;
}

template <class T>
std::vector<T> read(const array_of<T>& array) {
  return array;
}

template <class Body>
void on_each_executor(const Body& body) {
  body(up::host);
}

template <class Body>
void on_each_progress(const Body& body) {
  body(up::host);
}

inline void finish(up::host_t /*host*/) {}

#endif

// An output full of a pattern, which shows the items that were never written.
template <class T>
T unwritten() {
  T item = zeroed<T>();
  std::memset(static_cast<void*>(&item), 0x5a, sizeof item);
  return item;
}

template <class T, class Who>
array_of<T> make_output(const Who& who, std::int64_t n) {
  return make_array(who, std::vector<T>(n, unwritten<T>()));
}

// Enough bytes for the large tiles, and for several rounds of the host's threads.
template <class Who>
constexpr std::int64_t plenty_of_bytes() {
  if (!UPSWEEP_HAS_DEVICE) return 7 << 20;
  if (std::is_same_v<std::decay_t<Who>, tiny_executor>) return on_gpu ? 4 << 20 : 36 << 10;
  return on_gpu ? 40 << 20 : 560 << 10;
}

// Mistakes gather where a chunk, a warp or a tile ends.
template <class T, class Who>
std::vector<std::int64_t> edge_sizes(const Who& /*who*/) {
  const std::int64_t large = plenty_of_bytes<Who>() / sizeof(T);
  std::vector<std::int64_t> sizes{0, 1, 2, 31, 33, large + 13};
  for (std::int64_t bytes = 2048; bytes <= plenty_of_bytes<Who>(); bytes *= on_simulator ? 16 : 4) {
    const std::int64_t whole = up::detail::power_of_two_down(static_cast<int>(bytes / sizeof(T)));
    sizes.insert(sizes.end(), {whole - 1, whole, whole + 1});
  }
  return sizes;
}
