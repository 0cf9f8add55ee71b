// Event timing, and the copy that every case is compared with.
#include <algorithm>
#include <stdexcept>

#include "timing.hpp"

namespace bench {
namespace {

double batch_micros(const std::function<void()>& call, int batch) {
  cudaEvent_t start{};
  cudaEvent_t stop{};
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&stop));
  call();  // keeps the device busy while the host queues the first timed call
  require(cudaEventRecord(start));
  for (int i = 0; i < batch; ++i) call();
  require(cudaEventRecord(stop));
  require(cudaEventSynchronize(stop));
  require(cudaGetLastError());
  float milliseconds = 0;
  require(cudaEventElapsedTime(&milliseconds, start, stop));
  require(cudaEventDestroy(start));
  require(cudaEventDestroy(stop));
  return milliseconds * 1e3 / batch;
}

__global__ void copy_vectors(const up::backend::vector* in, up::backend::vector* out) {
  const std::size_t i = blockIdx.x * std::size_t{256} + threadIdx.x;
  out[i] = in[i];
}

}  // namespace

void require(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string(up::backend::name) + " reports: " + cudaGetErrorString(status));
}

double micros(const std::function<void()>& call) {
  const double first = batch_micros(call, 1);
  const int batch = first < 100 ? 200 : 1;
  std::vector<double> times(first < 20000 ? 11 : 3);
  for (double& time : times) time = batch_micros(call, batch);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

double micros_with_scratch(const std::function<cudaError_t(void*, std::size_t&)>& call) {
  std::size_t bytes = 0;
  require(call(nullptr, bytes));
  up::buffer<char> scratch(up::context{}, bytes + 1);
  return micros([&] { require(call(scratch.data(), bytes)); });
}

machine measure_machine(const std::string& peer) {
  const up::context gpu;
  int device = 0;
  cudaDeviceProp card{};
  require(cudaGetDevice(&device));
  require(cudaGetDeviceProperties(&card, device));

  constexpr std::size_t bytes = 1 << 30;
  const auto in =
      tabulate<std::uint64_t>(gpu, bytes / 8, [] __device__(std::int64_t i) { return random_bits(i); });
  auto out = output<up::backend::vector>(gpu, bytes / 16);
  const auto* from = reinterpret_cast<const up::backend::vector*>(in.data());
  const double time =
      std::min(micros([&] { copy_vectors<<<bytes / 4096, 256>>>(from, out.data()); }),
               micros([&] { require(cudaMemcpyAsync(out.data(), from, bytes, cudaMemcpyDefault)); }));
  return {card.name, peer, gigabytes_per_second(2.0 * bytes, time)};
}

}  // namespace bench
