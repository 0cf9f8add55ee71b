#include "barrier_removal.hpp"

// After the declaration that the marked headers call.
#include "../support/suite.hpp"

namespace {

constexpr int n = 9000;

struct is_odd {
  bool operator()(int x) const { return x % 2 != 0; }
};

// A lane then counts flags that other lanes wrote.
struct long_chunks : tiny_tiles {
  static constexpr auto select = &one_tile<64, 256, 2>;
};

struct arrays {
  tiny_executor gpu;
  up::buffer<int> in = make_array(gpu, tabulate(n + 1, [](auto i) { return static_cast<int>(i * i % 601); }));
  up::buffer<int> out = make_output<int>(gpu, n + 1);
  up::buffer<int> more = make_output<int>(gpu, n + 1);
  up::buffer<int> count = make_output<int>(gpu, 1);

  explicit arrays(up::progress progress = up::progress::launch_order) : gpu({}, {progress}) {}
};

template <class Call>
std::function<void()> with_arrays(Call call, up::progress progress = up::progress::launch_order) {
  return [=] {
    arrays all(progress);
    call(all);
    all.gpu.wait();
  };
}

// As a binding to another language might give it.
struct every_other : up::detail::converting_view<int> {
  const int* data;

  template <class Who>
  static up::detail::footprint inspect(const char* /*verb*/, const char* name, std::int64_t /*needed*/) {
    return {name};
  }

  const char* address(std::int64_t i) const { return reinterpret_cast<const char*>(data + 2 * i); }
  static int stored_bytes() { return sizeof(int); }
  static const int* plain(std::int64_t /*first*/, int /*count*/) { return nullptr; }
  static bool has_vectors() { return false; }

  template <class Access>
  int at(const Access& /*access*/, std::int64_t i) const {
    return data[2 * i];
  }
  template <class Position, class Place>
  void fetch(int count, const Position& position, const Place& place) const {
    for (int k = 0; k < count; ++k) *place(k) = data[2 * position(k)];
  }
};

using up::detail::top_k_route;

int crowded(std::int64_t i) { return i == 0 ? 1 << 30 : static_cast<int>(i * i % 601); }
int rising(std::int64_t i) { return static_cast<int>(i); }

std::uint64_t scattered(std::int64_t i) { return (i + 1) * 0x9e3779b97f4a7c15; }
std::uint64_t repeated(std::int64_t i) { return scattered(i % 5) + i % 2; }
std::uint64_t in_runs(std::int64_t i) { return scattered(i / 300) + i % 7; }
std::uint64_t lopsided(std::int64_t i) { return scattered(i) >> (i % 4 == 0 ? 0 : i % 4 == 1 ? 20 : 29); }

std::function<void()> sort_wide(std::uint64_t (*key_at)(std::int64_t), int length) {
  return [=] {
    up::detail::tuned_context<tiny_buckets> gpu;
    auto keys = make_array(gpu, tabulate(length, key_at));
    auto values = make_array(gpu, tabulate(length, rising));
    up::sort_pairs(gpu, keys, values, keys, values, length);
    gpu.wait();
  };
}

// Its samples let too few pass.
template <top_k_route Route>
struct careless : tiny_tiles_by<Route> {
  static constexpr up::detail::top_k_policy top_k(up::detail::chip which) {
    up::detail::top_k_policy policy = tiny_tiles_by<Route>::top_k(which);
    policy.margin = -1;
    return policy;
  }
};

template <top_k_route Route>
std::function<void()> top_k_by(int (*key_at)(std::int64_t), int length, int k) {
  return [=] {
    up::detail::tuned_context<careless<Route>> gpu;
    auto out = make_output<int>(gpu, k);
    up::top_k(gpu, make_array(gpu, tabulate(length, key_at)), out, up::discard, length, k);
    gpu.wait();
  };
}

}  // namespace

std::vector<std::function<void()>> calls_of_every_kernel() {
  return {
      with_arrays(
          [](arrays& a) { up::inclusive_scan(a.gpu, a.in.data() + 1, a.out.data() + 1, up::reversed(n)); },
          up::progress::ticket),
      with_arrays([](arrays& a) { up::inclusive_scan(a.gpu, a.in, a.out, up::axis{1, n / 3, 3}); }),
      with_arrays([](arrays& a) {
        const auto offsets = make_array(a.gpu, std::vector{0, 3, 3, 90, 700, 720, 2000, 2100, n / 3});
        for (const int inner : {1, 3})
          up::inclusive_scan(a.gpu, a.in, up::with_total(a.out, a.more),
                             up::by_offsets(offsets, 8, n / 3, inner));
        up::inclusive_scan(a.gpu, a.in, a.out, up::by_offsets(offsets, 8, n / 3));
        a.gpu.wait();
      }),
      with_arrays([](arrays& a) { up::inclusive_scan(a.gpu, every_other{{}, a.in.data()}, a.out, n / 2); }),
      with_arrays([](arrays& a) { up::histogram(a.gpu, a.in, a.out, n, n); }),
      with_arrays([](arrays& a) { up::select(a.gpu, a.in, a.in, a.count, n, is_odd{}); }),
      with_arrays([](arrays& a) {
        up::detail::tuned_context<long_chunks> gpu;
        up::select(gpu, a.in, a.out, a.count, n, is_odd{});
        gpu.wait();
      }),
      with_arrays([](arrays& a) { up::partition(a.gpu, a.in, a.out, a.more, a.count, n, is_odd{}); }),
      with_arrays([](arrays& a) { up::reduce_by_key(a.gpu, a.in, a.in, a.out, a.more, a.count, n); }),
      with_arrays([](arrays& a) { up::sort_pairs(a.gpu, a.in, a.in, a.out, a.more, 400); }),
      with_arrays([](arrays& a) {
        up::sort_pairs(a.gpu, a.in, a.in, a.out, a.more, up::rows{5, n / 5}, up::ascending.bits(0, 8));
        up::sort(a.gpu, a.in, a.out, up::rows{3, n / 3}, up::ascending.bits(0, 8));
      }),
      // Blocks that start out of order count each other's keys.
      with_arrays([](arrays& a) {
        const hostile_settings hostile(false);
        up::sort(a.gpu, a.in, a.out, n);
        a.gpu.wait();
      }),
      sort_wide(scattered, 1000),
      sort_wide(repeated, 1000),
      sort_wide(lopsided, 7000),
      sort_wide(in_runs, 1500),
      // More segments of middle length than blocks.
      with_arrays([](arrays& a) {
        const auto offsets = make_array(a.gpu, tabulate(41, [](auto s) { return 410 * s; }));
        auto keys = make_array(a.gpu, tabulate(410 * 40, scattered));
        up::sort(a.gpu, keys, keys, up::by_offsets(offsets, 40, 410 * 40));
        a.gpu.wait();
      }),
      top_k_by<top_k_route::direct>(crowded, 300, 200),
      top_k_by<top_k_route::direct>(rising, 2000, 200),
      top_k_by<top_k_route::listed>(rising, 8000, 600),
      // A reduction with more entries than a warp has lanes.
      [] {
        up::context gpu;
        auto best = make_output<int>(gpu, 1);
        up::top_k(gpu, make_array(gpu, tabulate(30000, rising)), best, up::discard, 30000, 1);
        gpu.wait();
      },
      // More segments than blocks.
      with_arrays([](arrays& a) {
        const auto offsets = make_array(a.gpu, tabulate(71, [](auto s) { return (130 + 3 * s) * s; }));
        const auto keys = make_array(a.gpu, tabulate(340 * 70, rising));
        auto best = make_output<int>(a.gpu, 400 * 70);
        up::detail::tuned_context<tiny_tiles_by<top_k_route::direct>> gpu;
        up::top_k(gpu, keys, best, up::discard, up::by_offsets(offsets, 70, 340 * 70), 400);
        gpu.wait();
      }),
      with_arrays([](arrays& a) { up::group_by(a.gpu, a.in, a.out, a.more, n / 3, 300); }),
  };
}
