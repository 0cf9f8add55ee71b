// top_k, beside the peer's own, which need not sort its results or repeat them.
#include <upsweep/sort.hpp>

#include "inputs.hpp"
#include "peer.hpp"

namespace bench {

// In a plateau, about 500 keys of a row are not zero, and the cut falls among the zeros.
enum class scores : std::uint8_t { normal, plateau, rising };

static up::buffer<float> make_scores(const up::context& gpu, int n, int length, scores kind) {
  return tabulate<float>(gpu, n, [=] __device__(std::int64_t i) -> float {
    const float score = normcdfinvf(static_cast<float>(random_bits(i) >> 40 | 1) * 0x1p-24F);
    if (kind == scores::rising) return static_cast<float>(i % length);
    return kind == scores::normal || random_bits(~i) % length < 500 ? score : 0;
  });
}

template <int Length, int K>
outcome top_k(int rows, scores kind = scores::normal) {
  const int n = rows * Length;
  const up::rows shape{rows, Length};
  up::context gpu;
  const auto keys = make_scores(gpu, n, Length, kind);
  auto best_keys = output<float>(gpu, std::int64_t{rows} * K);
  auto best = output<int>(gpu, std::int64_t{rows} * K);
  const double ours = micros([&] { up::top_k(gpu, keys, best_keys, best, shape, K); });

  auto order = output<int>(gpu, n);
  up::argsort(gpu, keys, order, shape, up::descending);
  const bool starts_the_sort =
      holds_for_all(gpu, best.size(),
                    [in = keys.data(), key = best_keys.data(), place = best.data(),
                     sorted = order.data()] __device__(std::int64_t i) {
                      const std::int64_t row_start = i / K * Length;
                      return place[i] == sorted[row_start + i % K] && key[i] == in[row_start + place[i]];
                    });
  return {4.0 * n, ours, peer::top_k<Length, K>(keys.data(), best_keys.data(), best.data(), rows),
          starts_the_sort};
}

void add_top_k_cases(case_list& cases) {
  constexpr int length = 131072;
  constexpr int all = large<float>;
  for (const int rows : {1, 8, 64, 256}) {
    const std::string of = " of " + std::to_string(rows) + " rows of 131072";
    cases.insert(cases.end(), {{"top_k/50" + of, [=] { return top_k<length, 50>(rows); }},
                               {"top_k/2048" + of, [=] { return top_k<length, 2048>(rows); }}});
  }
  cases.insert(cases.end(),
               {{"top_k/50 of 64 rows of 50257", [] { return top_k<50257, 50>(64); }},
                {"top_k/2048 of 256 plateaus", [] { return top_k<length, 2048>(256, scores::plateau); }},
                {"top_k/2048 of 256 rising rows", [] { return top_k<length, 2048>(256, scores::rising); }},
                {"top_k/1 of one array", [] { return top_k<all, 1>(1); }},
                {"top_k/1024 of one array", [] { return top_k<all, 1024>(1); }},
                {"top_k/16384 of one array", [] { return top_k<all, 16384>(1); }},
                {"top_k/2048 of one plateau", [] { return top_k<all, 2048>(1, scores::plateau); }},
                {"top_k/2048 of one rising array", [] { return top_k<all, 2048>(1, scores::rising); }},
                {"top_k/8 of 16384 rows of 256", [] { return top_k<256, 8>(16384); }}});
}

}  // namespace bench
