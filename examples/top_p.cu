// Sampling for a batch of a language model's outputs. Each row keeps its k likeliest tokens, and draws from
// the fewest of those that hold a share p of their weight. The step is one graph, which is replayed on new
// weights.
#include <cstdint>
#include <numeric>
#include <stdexcept>

#include "gpu_runtime.hpp"
#include "support.hpp"

namespace {

constexpr int batch = on_simulator ? 4 : 16;
constexpr int vocabulary = on_simulator ? 1000 : 128'512;
constexpr int n = batch * vocabulary;
constexpr int k = on_simulator ? 50 : 1000;
constexpr float top_p = 0.9F;

// A row's nucleus ends at the first sum to reach this.
struct nucleus_target {
  const float* sums;
  UPSWEEP_HOST_DEVICE float operator()(std::int64_t row) const { return top_p * sums[row * k + k - 1]; }
};

struct draw_target {
  const float* sums;
  const int* ends;
  const float* uniforms;
  UPSWEEP_HOST_DEVICE float operator()(std::int64_t row) const {
    return uniforms[row] * sums[row * k + ends[row]];
  }
};

struct take_token {
  const int* ranked_tokens;
  int* drawn;
  UPSWEEP_HOST_DEVICE void operator()(std::int64_t row, int rank) const {
    drawn[row] = ranked_tokens[row * k + rank];
  }
};

// Float sums may tip a close call either way, so the token must rank between two slightly nudged draws.
bool is_right_draw(const float* weights, float uniform, int token) {
  std::vector<int> ranked(vocabulary);
  std::iota(ranked.begin(), ranked.end(), 0);
  std::stable_sort(ranked.begin(), ranked.end(), [&](int a, int b) { return weights[a] > weights[b]; });
  std::vector<double> sums(k);
  double total = 0;
  for (int i = 0; i < k; ++i) sums[i] = total += weights[ranked[i]];

  const auto rank_drawn = [&](double nudge) {
    const double nucleus = *std::lower_bound(sums.begin(), sums.end() - 1, nudge * top_p * total);
    return std::lower_bound(sums.begin(), sums.end() - 1, nudge * uniform * nucleus) - sums.begin();
  };
  const auto rank = std::find(ranked.begin(), ranked.end(), token) - ranked.begin();
  return rank_drawn(1 - 2e-6) <= rank && rank <= rank_drawn(1 + 2e-6);
}

// A softmax, less the division that sampling does not need.
std::vector<float> random_weights(unsigned seed) {
  std::vector<float> weights = random_floats(n, -30, 0, seed);
  for (float& logit : weights) logit = std::exp(logit);
  return weights;
}

void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void upload(up::buffer<float>& to, const std::vector<float>& from, cudaStream_t stream) {
  require(
      cudaMemcpyAsync(to.data(), from.data(), from.size() * sizeof(float), cudaMemcpyHostToDevice, stream));
}

bool sample(cudaStream_t stream) {
  up::context gpu{stream};
  up::buffer<float> weights(gpu, n), sums(gpu, batch * k), uniforms(gpu, batch);
  up::buffer<int> ranked_tokens(gpu, batch * k), ends(gpu, batch), drawn(gpu, batch);
  const up::rows kept{batch, k};

  cudaGraph_t graph{};
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  up::top_k(gpu, weights, sums, ranked_tokens, up::rows{batch, vocabulary}, k);
  // The sums of `cdf` never fall, as those of a plain float scan can, so they can be searched.
  up::cdf(gpu, sums, sums, kept);
  up::search_sorted(gpu, sums, up::generate(nucleus_target{sums.data()}), ends, kept, 1);
  up::search_sorted(gpu, sums, up::generate(draw_target{sums.data(), ends.data(), uniforms.data()}),
                    up::sink<int>(take_token{ranked_tokens.data(), drawn.data()}), kept, 1);
  require(cudaStreamEndCapture(stream, &graph));

  cudaGraphExec_t step{};
  require(cudaGraphInstantiate(&step, graph, 0));
  require(cudaGraphDestroy(graph));

  bool is_right = true;
  for (unsigned seed = 0; seed < 3; ++seed) {
    const std::vector<float> new_weights = random_weights(seed);
    const std::vector<float> new_uniforms = random_floats(batch, 0, 1, seed + 100);
    upload(weights, new_weights, stream);
    upload(uniforms, new_uniforms, stream);
    require(cudaGraphLaunch(step, stream));

    const std::vector<int> tokens = drawn.to_host();
    std::printf("Drew");
    for (int row = 0; row < batch; ++row) {
      std::printf(" %d", tokens[row]);
      is_right &= is_right_draw(&new_weights[row * vocabulary], new_uniforms[row], tokens[row]);
    }
    std::printf("\n");
  }
  require(cudaGraphExecDestroy(step));
  return report_match("tokens", is_right);
}

}  // namespace

int main() try {
  std::printf("%d rows of %d tokens, with k = %d and p = %g, on %s\n", batch, vocabulary, k, top_p,
              up::backend::name);

  // The default stream cannot be captured.
  cudaStream_t stream{};
  require(cudaStreamCreate(&stream));
  const bool is_right = sample(stream);
  require(cudaStreamDestroy(stream));
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "top_p: %s\n", error.what());
  return 2;
}
