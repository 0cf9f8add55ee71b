// top_k, beside the peer's own, which need not sort its results or repeat them.
#include <upsweep/sort.hpp>

#include "inputs.hpp"
#include "peer.hpp"

namespace bench {

template <int Length, int K>
outcome top_k(int rows) {
  const int n = rows * Length;
  const up::rows shape{rows, Length};
  up::context gpu;
  const auto keys = make_keys<float>(gpu, n);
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
  for (const int rows : {8, 64, 256}) {
    const std::string of = " of " + std::to_string(rows) + " rows of 128512";
    cases.insert(cases.end(), {{"top_k/50" + of, [=] { return top_k<128512, 50>(rows); }},
                               {"top_k/1024" + of, [=] { return top_k<128512, 1024>(rows); }}});
  }
  cases.push_back({"top_k/1024 of one array", [] { return top_k<large<float>, 1024>(1); }});
}

}  // namespace bench
