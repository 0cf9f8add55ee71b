// Scans and reductions over rows and axes.
#include <upsweep/cdf.hpp>
#include <upsweep/linear_recurrence.hpp>
#include <upsweep/reduce.hpp>

#include "timing.hpp"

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

// A recurrent layer over [8, 4096, 2048]. Its gates are sigmoids of normal numbers.
template <class T, bool Reversed>
outcome layer() {
  constexpr std::int64_t length = 4096;
  constexpr std::int64_t inner = 2048;
  constexpr std::int64_t n = 8 * length * inner;
  up::context gpu;
  const auto a = tabulate<T>(gpu, n, [] __device__(std::int64_t i) {
    return T(1 / (1 + expf(normcdfinvf(static_cast<float>(random_bits(i) >> 40 | 1) * 0x1p-24F))));
  });
  const auto small = [] __device__(std::int64_t i) { return T(static_cast<float>(random_bits(~i) % 3) - 1); };
  const auto b = tabulate<T>(gpu, n, small);
  const auto states = tabulate<T>(gpu, 8 * inner, small);
  auto out = output<T>(gpu, n);
  const double ours = micros([&] {
    if constexpr (Reversed) {
      up::linear_recurrence(gpu, a, b, out, up::reversed(up::axis{8, length, inner}), states);
    } else {
      up::linear_recurrence(gpu, a, b, out, up::axis{8, length, inner}, states);
    }
  });
  const bool is_right = holds_for_all(
      gpu, n,
      [scale = a.data(), add = b.data(), first = states.data(), got = out.data()] __device__(std::int64_t i) {
        const bool starts = i / inner % length == (Reversed ? length - 1 : 0);
        const float state =
            starts ? first[i / inner / length * inner + i % inner] : got[Reversed ? i + inner : i - inner];
        return fabsf(static_cast<float>(scale[i]) * state + static_cast<float>(add[i]) -
                     static_cast<float>(got[i])) <= (sizeof(T) == 2 ? 0.05F : 1e-5F);
      });
  return {3.0 * n * sizeof(T), ours, {}, is_right};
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
       {"shapes/layer of float", layer<float, false>},
       {"shapes/layer of float, reversed", layer<float, true>},
       {"shapes/layer of bfloat16", layer<up::bfloat16, false>},
       {"shapes/half, middle axis", [] { return along_axis<up::half>(4096, 2048); }},
       {"shapes/half, rows of 5", [] { return along_axis<up::half>(5, 1); }},
       {"shapes/half, rows of 64", [] { return along_axis<up::half>(64, 1); }},
       {"shapes/linear recurrence, factors of 0.9", [] { return recurrence(large<double>, 1, 0.9F); }},
       {"shapes/linear recurrence, factors of 0.01", [] { return recurrence(large<double>, 1, 0.01F); }}});
  cases.insert(cases.end(), {{"cdf/8 x 128512", [] { return sampling_cdf(8); }},
                             {"cdf/512 x 128512", [] { return sampling_cdf(512); }}});
}

}  // namespace bench
