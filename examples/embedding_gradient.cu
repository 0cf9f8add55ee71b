// The gradient of an embedding table: each token adds its row of the output's gradient to its word's row.
// Atomic adds would give other bits on each run. One `reduce_by_id` gives the same bits on any device.
#include "support.hpp"

namespace {

constexpr int tokens = on_simulator ? 600 : 32768;
constexpr int words = on_simulator ? 100 : 50257;
constexpr int width = on_simulator ? 48 : 768;
constexpr int padding = -1;  // out of range, so it is left out

// As in real text, a few words are most of it.
std::vector<int> make_text() {
  std::vector<int> text;
  for (const float rarity : random_floats(tokens, 0, 1, /*seed=*/1))
    text.push_back(text.size() % 100 > 90 ? padding : static_cast<int>(std::pow(double{words}, rarity)) - 1);
  return text;
}

std::vector<double> sum_by_a_loop(const std::vector<int>& text, const std::vector<float>& rows) {
  std::vector<double> table(std::size_t{words} * width);
  for (int token = 0; token < tokens; ++token)
    for (int c = 0; c < width && text[token] != padding; ++c)
      table[text[token] * width + c] += rows[token * width + c];
  return table;
}

}  // namespace

int main() try {
  const std::vector<int> text = make_text();
  const std::vector<float> rows = random_floats(std::size_t{tokens} * width, -1, 1, /*seed=*/2);

  up::context gpu;
  const up::buffer<int> ids(gpu, text);
  const up::buffer<float> output_gradient(gpu, rows);
  up::buffer<float> table_gradient(gpu, words * width);
  const double seconds = seconds_per_call(gpu, [&] {
    up::reduce_by_id(gpu, ids, output_gradient, table_gradient, up::rows{tokens, width}, words);
  });
  std::printf("%d tokens into %d words of %d floats in %.3f ms, on %s\n", tokens, words, width, seconds * 1e3,
              up::backend::name);

  const std::vector<float> got = table_gradient.to_host();
  std::vector<float> on_host(got.size());
  up::reduce_by_id(up::host, text, rows, on_host, up::rows{tokens, width}, words);
  const bool repeats = got == on_host;
  std::printf("%-20s %s\n", "bits", repeats ? "ok: the same as the CPU's" : "WRONG: not the CPU's");
  return report_error("gradient", got, sum_by_a_loop(text, rows)) && repeats ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "embedding_gradient: %s\n", error.what());
  return 2;
}
