// Scans and reductions over rows, axes and ragged segments.
#include <upsweep/upsweep.hpp>

#include "peer.hpp"

namespace bench {

template <class T, bool Reversed = false>
outcome along_axis(std::int64_t length, std::int64_t inner, std::int64_t outer = 0) {
  if (outer == 0) outer = std::max<std::int64_t>(1, (large<T> + length * inner / 2) / length / inner);
  const std::int64_t n = outer * length * inner;
  up::context gpu;
  // Where item i lies along its line, counting on from line to line.
  const auto step_of = [=] __device__(std::int64_t i) -> std::int64_t {
    return (i / inner / length * inner + i % inner) * length + i / inner % length;
  };
  const auto in =
      tabulate<T>(gpu, n, [=] __device__(std::int64_t i) { return climb<T>(step_of(i), step_of(i) + 1); });
  auto out = output<T>(gpu, n);
  const double ours = micros([&] {
    if constexpr (Reversed) {
      up::inclusive_scan(gpu, in, out, up::reversed(up::rows{outer, length}));
    } else {
      up::inclusive_scan(gpu, in, out, up::axis{outer, length, inner});
    }
  });
  const bool is_right = holds_for_all(gpu, n, [=, got = out.data()] __device__(std::int64_t i) {
    const std::int64_t step = step_of(i);
    const std::int64_t first = step - step % length;
    return got[i] == (Reversed ? climb<T>(step, first + length) : climb<T>(first, step + 1));
  });
  return {2.0 * n * sizeof(T), ours, {}, is_right};
}

outcome row_sums(std::int64_t length) {
  const std::int64_t count = large<float> / length;
  up::context gpu;
  const auto in = climbs<float>(gpu, count * length);
  auto out = output<float>(gpu, count);
  const double ours = micros([&] { up::reduce(gpu, in, out, up::rows{count, length}); });
  const bool is_right = holds_for_all(gpu, count, [=, got = out.data()] __device__(std::int64_t row) {
    return got[row] == climb<float>(row * length, (row + 1) * length);
  });
  return {4.0 * count * (length + 1), ours, {}, is_right};
}

// Random signs times `size`. With a size of 1, every partial result is exact.
up::buffer<float> factors(const up::context& gpu, std::int64_t n, float size) {
  return tabulate<float>(gpu, n,
                         [=] __device__(std::int64_t i) { return random_bits(i) % 2 == 0 ? size : -size; });
}

outcome product(std::int64_t length, std::int64_t inner) {
  const std::int64_t outer = large<float> / length / inner;
  const up::axis shape{outer, length, inner};
  const std::int64_t n = outer * length * inner;
  up::context gpu;
  const auto in = factors(gpu, n, 1);
  auto out = output<float>(gpu, n);
  const double ours = micros([&] { up::inclusive_scan(gpu, in, out, shape, up::times{}); });
  const bool is_right =
      holds_for_all(gpu, n, [=, scale = in.data(), got = out.data()] __device__(std::int64_t i) {
        return got[i] == scale[i] * (i / inner % length == 0 ? 1 : got[i - inner]);
      });
  return {8.0 * n, ours, {}, is_right};
}

outcome recurrence(std::int64_t length, std::int64_t inner = 1, float factor = 1) {
  const std::int64_t outer = large<double> / length / inner;
  const up::axis shape{outer, length, inner};
  const std::int64_t n = outer * length * inner;
  up::context gpu;
  const auto a = factors(gpu, n, factor);
  const auto b = climbs<float>(gpu, n);
  auto out = output<float>(gpu, n);
  const double ours = micros([&] { up::linear_recurrence(gpu, a, b, out, shape); });
  const float rounding = factor == 1 ? 0 : 1e-3F;
  const bool is_right = holds_for_all(
      gpu, n, [=, scale = a.data(), add = b.data(), got = out.data()] __device__(std::int64_t i) {
        const float state = i / inner % length == 0 ? 0 : got[i - inner];
        return fabsf(scale[i] * state + add[i] - got[i]) <= rounding;
      });
  return {12.0 * n, ours, {}, is_right};
}

outcome sampling_cdf(std::int64_t count) {
  constexpr std::int64_t length = 128512;
  up::context gpu;
  const auto weights =
      tabulate<float>(gpu, count * length, [] __device__(std::int64_t i) { return climb<float>(i, i + 1); });
  auto out = output<float>(gpu, count * length);
  const double ours = micros([&] { up::cdf(gpu, weights, out, up::rows{count, length}); });
  const bool is_right =
      holds_for_all(gpu, count * length, [in = weights.data(), got = out.data()] __device__(std::int64_t i) {
        return got[i] == (i % length == 0 ? 0 : got[i - 1]) + (in[i] > 0 ? in[i] : 0);
      });
  return {8.0 * count * length, ours, {}, is_right};
}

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

outcome by_offsets(segment_mix mix, bool reduces) {
  up::context gpu;
  const segments cuts = cut(gpu, mix, large<float>);
  const auto shape = up::by_offsets(cuts.offsets, cuts.count, cuts.n);
  const auto in = climbs<float>(gpu, cuts.n);
  auto out = output<float>(gpu, reduces ? cuts.count : cuts.n);
  const double ours =
      micros([&] { reduces ? up::reduce(gpu, in, out, shape) : up::inclusive_scan(gpu, in, out, shape); });
  const bool is_right = holds_for_all(
      gpu, out.size(),
      [=, count = cuts.count, at = cuts.offsets.data(), got = out.data()] __device__(std::int64_t i) {
        return got[i] ==
               (reduces ? climb<float>(at[i], at[i + 1]) : climb<float>(at[segment_of(at, count, i)], i + 1));
      });
  const peer_time theirs =
      reduces ? peer::sum_by_offsets(in.data(), out.data(), cuts.count, cuts.offsets.data())
              : peer::inclusive_sum_by_offsets(in.data(), out.data(), cuts.count, cuts.offsets.data());
  return {4.0 * (cuts.n + cuts.count + out.size()), ours, theirs, is_right};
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

// Each power of two, and the lengths just past it and halfway to the next.
std::vector<std::int64_t> sweep_to(int last_log, int dense_log) {
  std::vector<std::int64_t> sizes{2, 3};
  for (int log = 2; log <= last_log; ++log) {
    sizes.insert(sizes.end(), {std::int64_t{1} << log, (std::int64_t{1} << log) + 1});
    if (log <= dense_log) sizes.push_back((std::int64_t{3} << (log - 1)) + 1);
  }
  return sizes;
}

void add_shape_cases(case_list& cases) {
  for (const std::int64_t length : sweep_to(25, 14))
    cases.push_back({"rows/length " + std::to_string(length), [=] { return along_axis<float>(length, 1); },
                     "length of a row of floats", 1.0 * length});
  for (const std::int64_t inner : sweep_to(16, 6))
    cases.push_back({"axis/1 x long x " + std::to_string(inner),
                     [=] { return along_axis<float>(large<float> / inner, inner); },
                     "inner, with one long middle axis", 1.0 * inner});
  for (const std::int64_t length : {2, 17, 100, 1000})
    for (const std::int64_t inner : {3, 33, 1000})
      cases.push_back({"axis/many x " + std::to_string(length) + " x " + std::to_string(inner),
                       [=] { return along_axis<float>(length, inner); }});
  for (const std::int64_t length : {37, 2048, 65536, 1 << 27}) {
    const std::string rows = ", rows of " + std::to_string(length);
    cases.insert(cases.end(), {{"shapes/reversed" + rows, [=] { return along_axis<float, true>(length, 1); }},
                               {"shapes/half" + rows, [=] { return along_axis<up::half>(length, 1); }},
                               {"shapes/reduce" + rows, [=] { return row_sums(length); }},
                               {"shapes/product" + rows, [=] { return product(length, 1); }},
                               {"shapes/linear recurrence" + rows,
                                [=] { return recurrence(std::min(length, large<double>)); }}});
  }
  cases.insert(
      cases.end(),
      {{"shapes/product, middle axis", [] { return product(4096, 2048); }},
       {"shapes/linear recurrence, middle axis", [] { return recurrence(4096, 2048); }},
       {"shapes/linear recurrence, factors of 0.9", [] { return recurrence(large<double>, 1, 0.9F); }},
       {"shapes/linear recurrence, factors of 0.01", [] { return recurrence(large<double>, 1, 0.01F); }}});
  const std::pair<std::string, segment_mix> mixes[] = {{"1", {1, 1}},
                                                       {"3", {3, 3}},
                                                       {"37", {37, 37}},
                                                       {"0 to 512", {0, 512}},
                                                       {"a million", {1000000, 1000000}},
                                                       {"3, and rarely a million", {3, 3, 100000, 1000000}},
                                                       {"0, and rarely a million", {0, 0, 100000, 1000000}}};
  for (const auto& named : mixes)
    for (const bool reduces : {false, true})
      cases.push_back({(reduces ? "offsets/reduce, lengths " : "offsets/scan, lengths ") + named.first,
                       [mix = named.second, reduces] { return by_offsets(mix, reduces); }});
  cases.insert(cases.end(), {
                                {"keys/scan, runs of 1 to 7", [] { return by_marks({1, 7}, true); }},
                                {"keys/scan, runs of 1 to 512", [] { return by_marks({1, 512}, true); }},
                                {"flags/scan, runs of 1 to 512", [] { return by_marks({1, 512}, false); }},
                                {"cdf/8 x 128512", [] { return sampling_cdf(8); }},
                                {"cdf/512 x 128512", [] { return sampling_cdf(512); }},
                            });
}

}  // namespace bench
