// Every verb and shape with the shipped tiles, on small and large inputs. It is for compilers to read, and
// its arrays hold no data.
#include <cstdio>
#include <upsweep/upsweep.hpp>

namespace up = upsweep;

namespace {

struct is_positive {
  __device__ bool operator()(float x) const { return x > 0; }
};

struct index_as_float {
  __device__ float operator()(std::int64_t i) const { return static_cast<float>(i); }
};

void scans(up::context& gpu, std::int64_t n) {
  up::buffer<float> in(gpu, n), out(gpu, n);
  up::buffer<int> marks(gpu, n), starts(gpu, n + 1);
  up::inclusive_scan(gpu, in, out, n);
  up::exclusive_scan(gpu, up::generate(index_as_float{}), out, up::reversed(n));
  up::reduce(gpu, in, out, up::on_device(marks.data(), n));
  for (const std::int64_t length : {std::int64_t{37}, std::int64_t{1000}, n / 2}) {
    up::inclusive_scan(gpu, in, out, up::rows{n / length, length});
    up::inclusive_scan(gpu, in, out, up::axis{1, n / length, length});
  }
  up::inclusive_scan(gpu, in, out, up::by_offsets(starts, 10, n));
  up::reduce(gpu, in, out, up::by_offsets(starts, 10, n));
  up::linear_recurrence(gpu, in, in, out, up::by_offsets(starts, 10, n / 4, 4));
  up::inclusive_scan(gpu, in, out, up::by_flags(marks, n));
  up::inclusive_scan(gpu, in, out, up::by_keys(marks, n));
  up::offsets(gpu, marks, starts, n);
  up::linear_recurrence(gpu, in, in, out, n);
  up::cdf(gpu, in, out, n);
}

template <class T>
void flat_scan(up::context& gpu, std::int64_t n) {
  up::buffer<T> items(gpu, n);
  up::inclusive_scan(gpu, items, items, n);
}

void compactions(up::context& gpu, std::int64_t n) {
  up::buffer<float> in(gpu, n), out(gpu, n), rest(gpu, n);
  up::buffer<int> keys(gpu, n), places(gpu, n), count(gpu, 1);
  up::select(gpu, in, out, count, n, is_positive{});
  up::select_flagged(gpu, in, keys, out, count, n);
  up::nonzero(gpu, in, places, count, n);
  up::partition(gpu, in, out, rest, count, n, is_positive{});
  up::unique(gpu, in, out, count, n);
  up::run_lengths(gpu, in, out, places, count, n);
  up::reduce_by_key(gpu, keys, in, places, out, count, n);
}

void sorts(up::context& gpu, std::int64_t n) {
  up::buffer<float> keys(gpu, n);
  up::buffer<std::uint64_t> wide_keys(gpu, n);
  up::buffer<float> best(gpu, 1000);
  up::buffer<int> values(gpu, n), places(gpu, n), starts(gpu, 1001);
  up::sort(gpu, keys, keys, n);
  up::sort(gpu, keys, keys, up::by_offsets(starts, 10, n));
  up::sort_pairs(gpu, wide_keys, values, wide_keys, values, n);
  up::argsort(gpu, keys, places, up::rows{n / 1000, 1000});
  up::top_k(gpu, keys, best, places, n, 1000);
  up::search_sorted(gpu, keys, best, places, n, 1000);
  for (const int groups : {8, 767, 1000}) up::group_by(gpu, values, places, starts, n, groups);
  up::reduce_by_id(gpu, values, keys, best, up::rows{n / 4, 4}, 250);
  for (const int groups : {8, 100000}) up::histogram(gpu, values, places, n, groups < n ? groups : n);
}

template <class Who>
__global__ void collectives(float* data, int count) {
  const Who who{};
  auto x = up::load<4>(who, data, count);
  x = up::sort(who, up::scan(who.first(count), x).exclusive);
  x[0] += up::reduce(up::reversed(who), x[1]) + up::broadcast(who, x[2], count);
  if (up::any(who, x[0] > 0)) x[1] = static_cast<float>(up::rank_if(who, x[2] > 0).rank);
  up::store(who, x, data, count);
}

__global__ void chosen_lanes(int* data) {
  const up::warp<> warp;
  const int x = up::shuffle_xor(warp, data[threadIdx.x], 1);
  const auto side = warp.where(x > 0);
  if (x > 0) data[threadIdx.x] = up::reduce(side, up::match(side, x).count()) + up::reduce(up::active(), x);
}

}  // namespace

int main() try {
  up::context gpu;
  for (const std::int64_t n : {2000, 100000, 1 << 26}) {
    scans(gpu, n);
    flat_scan<std::int8_t>(gpu, n);
    flat_scan<up::half>(gpu, n);
    flat_scan<up::bfloat16>(gpu, n);
    flat_scan<double>(gpu, n);
    compactions(gpu, n);
    sorts(gpu, n);
  }
  up::launch(gpu, collectives<up::warp<8>>, 1, 64, nullptr, 0);
  up::launch(gpu, collectives<up::warp<up::backend::max_lanes>>, 1, 64, nullptr, 0);
  up::launch(gpu, collectives<up::warp<32, up::via_shared>>, 1, 64, nullptr, 0);
  up::launch(gpu, collectives<up::block<200>>, 1, 200, nullptr, 0);
  up::launch(gpu, chosen_lanes, 1, 64, nullptr);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
