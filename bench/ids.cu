// reduce_by_id and histogram. The peer of both is the usual kernel of atomic adds, which does not repeat.
#include <upsweep/histogram.hpp>
#include <upsweep/reduce_by_id.hpp>

#include "timing.hpp"

namespace bench {

enum class ids_are : std::uint8_t { even, zipf, half_one };

up::buffer<int> make_ids(const up::context& gpu, std::int64_t n, int groups, ids_are kind) {
  return tabulate<int>(gpu, n, [=] __device__(std::int64_t i) -> int {
    const std::uint64_t bits = random_bits(i);
    if (kind == ids_are::zipf)
      return static_cast<int>(pow(1.0 * groups, static_cast<double>(bits >> 11) * 0x1p-53)) - 1;
    return kind == ids_are::half_one && bits >> 63 != 0 ? groups / 3 : static_cast<int>(bits % groups);
  });
}

template <class T, class ItemAt>
double scatter_micros(const int* ids, std::int64_t n, int width_bits, up::buffer<T>& out, ItemAt item_at) {
  return micros([&] {
    require(cudaMemsetAsync(out.data(), 0, out.size() * sizeof(T)));
    each_index<<<4096, 256>>>(n << width_bits, [=, sums = out.data()] __device__(std::int64_t i) {
      atomicAdd(sums + (std::int64_t{ids[i >> width_bits]} << width_bits) + (i & ((1 << width_bits) - 1)),
                item_at(i));
    });
  });
}

template <class T>
bool are_equal(const up::context& gpu, const up::buffer<T>& ours, const up::buffer<T>& theirs) {
  return holds_for_all(gpu, ours.size(), [a = ours.data(), b = theirs.data()] __device__(std::int64_t i) {
    return a[i] == b[i];
  });
}

// Items of -1, 0 and 1 sum exactly in any order.
outcome sums_by_id(int width_bits, ids_are kind) {
  const std::int64_t width = std::int64_t{1} << width_bits;
  const std::int64_t n = large<float> / width;
  const auto groups = static_cast<int>(std::min<std::int64_t>(50257, n / 8));
  up::context gpu;
  const auto ids = make_ids(gpu, n, groups, kind);
  const auto in = tabulate<float>(
      gpu, n * width, [] __device__(std::int64_t i) { return static_cast<float>(random_bits(~i) % 3) - 1; });
  auto out = output<float>(gpu, groups * width);
  auto expected = output<float>(gpu, groups * width);
  const double ours = micros([&] { up::reduce_by_id(gpu, ids, in, out, up::rows{n, width}, groups); });
  const double theirs = scatter_micros(ids.data(), n, width_bits, expected,
                                       [item = in.data()] __device__(std::int64_t i) { return item[i]; });
  return {4.0 * (n + in.size() + out.size()), ours, theirs, are_equal(gpu, out, expected)};
}

outcome counts_of_ids(int groups, ids_are kind) {
  constexpr std::int64_t n = large<int>;
  up::context gpu;
  const auto ids = make_ids(gpu, n, groups, kind);
  auto out = output<int>(gpu, groups);
  auto expected = output<int>(gpu, groups);
  const double ours = micros([&] { up::histogram(gpu, ids, out, n, groups); });
  const double theirs =
      scatter_micros(ids.data(), n, 0, expected, [] __device__(std::int64_t /*i*/) { return 1; });
  return {4.0 * (n + groups), ours, theirs, are_equal(gpu, out, expected)};
}

void add_id_cases(case_list& cases) {
  const std::pair<std::string, ids_are> kinds[] = {
      {"even", ids_are::even}, {"Zipf", ids_are::zipf}, {"half one id", ids_are::half_one}};
  for (const auto& named : kinds) {
    const ids_are kind = named.second;
    for (const int bits : {0, 4, 7, 12})
      cases.push_back({"ids/sums of rows of " + std::to_string(1 << bits) + ", " + named.first,
                       [=] { return sums_by_id(bits, kind); }});
    for (const int groups : {256, 50257, 1000000})
      cases.push_back({"ids/histogram of " + std::to_string(groups) + ", " + named.first,
                       [=] { return counts_of_ids(groups, kind); }});
  }
}

}  // namespace bench
