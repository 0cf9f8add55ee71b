// Scans and reductions of ragged segments.
#include <upsweep/offsets.hpp>
#include <upsweep/reduce.hpp>

#include "peer.hpp"

namespace bench {

// Lengths from `least` to `most`, and one in every `rare` of `huge`.
struct segment_mix {
  int least;
  int most;
  int rare = 0;
  int huge = 0;
};

struct segments {
  std::int64_t count;
  std::int64_t n;
  up::buffer<int> offsets;
};

segments cut(up::context& gpu, segment_mix mix, std::int64_t about) {
  const double mean = (mix.least + mix.most) / 2.0 + (mix.rare == 0 ? 0 : 1.0 * mix.huge / mix.rare);
  const auto count = static_cast<std::int64_t>(about / mean);
  auto offsets = tabulate<int>(gpu, count + 1, [=] __device__(std::int64_t s) {
    if (mix.rare != 0 && s % mix.rare == mix.rare / 2) return mix.huge;
    return mix.least + static_cast<int>(random_bits(s) % (mix.most - mix.least + 1));
  });
  up::offsets(gpu, offsets, offsets, count);
  int n = 0;
  require(cudaMemcpy(&n, offsets.data() + count, sizeof n, cudaMemcpyDefault));
  return {count, n, std::move(offsets)};
}

__device__ std::int64_t segment_of(const int* offsets, std::int64_t count, std::int64_t i) {
  std::int64_t s = 0;
  for (std::int64_t step = 1 << 30; step > 0; step /= 2)
    if (s + step < count && offsets[s + step] <= i) s += step;
  return s;
}

template <class T>
outcome by_offsets(segment_mix mix, int inner, bool reduces) {
  up::context gpu;
  const segments cuts = cut(gpu, mix, large<T> / inner);
  const std::int64_t n = cuts.n;
  const auto in = tabulate<T>(gpu, n * inner, [=] __device__(std::int64_t i) {
    const std::int64_t step = i % inner * n + i / inner;
    return climb<T>(step, step + 1);
  });
  auto out = output<T>(gpu, (reduces ? cuts.count : n) * inner);
  const double ours = micros([&] {
    if constexpr (std::is_integral_v<T>) {
      up::inclusive_scan(gpu, in, out, up::by_offsets(cuts.offsets, cuts.count, n));
    } else {
      const auto shape = up::by_offsets(cuts.offsets, cuts.count, n, inner);
      reduces ? up::reduce(gpu, in, out, shape) : up::inclusive_scan(gpu, in, out, shape);
    }
  });
  const bool is_right = holds_for_all(
      gpu, out.size(),
      [=, count = cuts.count, at = cuts.offsets.data(), got = out.data()] __device__(std::int64_t i) {
        const std::int64_t row = i / inner;
        const std::int64_t base = i % inner * n;
        return got[i] == (reduces ? climb<T>(base + at[row], base + at[row + 1])
                                  : climb<T>(base + at[segment_of(at, count, row)], base + row + 1));
      });
  peer_time theirs;
  if constexpr (!std::is_integral_v<T>) {
    if (inner == 1)
      theirs = reduces
                   ? peer::sum_by_offsets(in.data(), out.data(), cuts.count, cuts.offsets.data())
                   : peer::inclusive_sum_by_offsets(in.data(), out.data(), cuts.count, cuts.offsets.data());
  }
  return {4.0 * (in.size() + cuts.count + out.size()), ours, theirs, is_right};
}

outcome by_marks(segment_mix mix, bool are_keys) {
  up::context gpu;
  const segments cuts = cut(gpu, mix, large<float>);
  const std::int64_t n = cuts.n;
  const int* at = cuts.offsets.data();
  const auto keys = tabulate<int>(gpu, n, [=, count = cuts.count] __device__(std::int64_t i) {
    return static_cast<int>(segment_of(at, count, i));
  });
  const int* key = keys.data();
  const auto heads =
      tabulate<std::uint8_t>(gpu, n, [=] __device__(std::int64_t i) { return at[key[i]] == i; });
  const auto in = climbs<float>(gpu, n);
  auto out = output<float>(gpu, n);
  const double ours = micros([&] {
    are_keys ? up::inclusive_scan(gpu, in, out, up::by_keys(keys, n))
             : up::inclusive_scan(gpu, in, out, up::by_flags(heads, n));
  });
  const bool is_right = holds_for_all(gpu, n, [=, got = out.data()] __device__(std::int64_t i) {
    return got[i] == climb<float>(at[key[i]], i + 1);
  });
  if (!are_keys) return {9.0 * n, ours, {}, is_right};
  return {12.0 * n, ours, peer::inclusive_sum_by_key(key, in.data(), out.data(), static_cast<int>(n)),
          is_right};
}

void add_segment_cases(case_list& cases) {
  const std::pair<std::string, segment_mix> mixes[] = {{"1", {1, 1}},
                                                       {"5", {5, 5}},
                                                       {"31", {31, 31}},
                                                       {"37", {37, 37}},
                                                       {"0 to 512", {0, 512}},
                                                       {"1000", {1000, 1000}},
                                                       {"0 to 10000", {0, 10000}},
                                                       {"20000", {20000, 20000}},
                                                       {"a million", {1000000, 1000000}},
                                                       {"3, and rarely a million", {3, 3, 100000, 1000000}},
                                                       {"0, and rarely a million", {0, 0, 100000, 1000000}}};
  for (const auto& named : mixes) {
    const segment_mix mix = named.second;
    cases.insert(
        cases.end(),
        {{"offsets/scan, lengths " + named.first, [=] { return by_offsets<float>(mix, 1, false); }},
         {"offsets/reduce, lengths " + named.first, [=] { return by_offsets<float>(mix, 1, true); }},
         {"offsets/int scan, lengths " + named.first, [=] { return by_offsets<int>(mix, 1, false); }}});
  }
  for (const int inner : {3, 16, 33, 128, 1001, 1024})
    for (const int longest : {20, 1000, 100000}) {
      const std::string name = ", inner " + std::to_string(inner) + ", lengths to " + std::to_string(longest);
      cases.insert(cases.end(),
                   {{"columns/scan" + name, [=] { return by_offsets<float>({0, longest}, inner, false); }},
                    {"columns/reduce" + name, [=] { return by_offsets<float>({0, longest}, inner, true); }}});
    }
  cases.insert(cases.end(), {{"keys/scan, runs of 1 to 7", [] { return by_marks({1, 7}, true); }},
                             {"keys/scan, runs of 1 to 512", [] { return by_marks({1, 512}, true); }},
                             {"flags/scan, runs of 1 to 512", [] { return by_marks({1, 512}, false); }}});
}

}  // namespace bench
