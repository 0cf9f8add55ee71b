// Times kernels of several kinds on the simulator, in processor time, and checks their results.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>
#include <string>
#include <upsweep/scan.hpp>
#include <vector>

namespace up = upsweep;

namespace {

constexpr int side = 2048;
constexpr int n = side * side;
constexpr int tile = 16;
constexpr int matrix = 256;

__global__ void add_in_place(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] += 2 * in[i];
}

__global__ void sum(const int* in, int* out) {
  __shared__ int sums[256];
  const int t = threadIdx.x;
  sums[t] = in[blockIdx.x * 256 + t];
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) sums[t] += sums[t + half];
  }
  if (t == 0) atomicAdd(out, sums[0]);
}

__global__ void transpose(const int* in, int* out) {
  __shared__ int held[tile][tile + 1];
  held[threadIdx.y][threadIdx.x] =
      in[(blockIdx.y * tile + threadIdx.y) * side + blockIdx.x * tile + threadIdx.x];
  __syncthreads();
  out[(blockIdx.x * tile + threadIdx.y) * side + blockIdx.y * tile + threadIdx.x] =
      held[threadIdx.x][threadIdx.y];
}

__global__ void square_matrix(const int* in, int* out) {
  __shared__ int left[tile][tile], right[tile][tile];
  const int row = blockIdx.y * tile + threadIdx.y;
  const int column = blockIdx.x * tile + threadIdx.x;
  int total = 0;
  for (int first = 0; first < matrix; first += tile) {
    left[threadIdx.y][threadIdx.x] = in[row * matrix + first + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = in[(first + threadIdx.y) * matrix + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) total += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  out[row * matrix + column] = total;
}

__host__ __device__ int scattered(int i) { return static_cast<int>(i * 2654435761U % n); }

__global__ void scatter(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[scattered(i)] = in[i];
}

__global__ void count(const int* in, int* out) {
  atomicAdd(&out[in[blockIdx.x * blockDim.x + threadIdx.x]], 1);
}

long peak_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

bool measure(std::string_view name) {
  std::vector<int> items(n);
  std::vector<int> expected(n);
  for (int i = 0; i < n; ++i) items[i] = i % 7;
  for (int i = 0; i < n; ++i) {
    if (name == "scan") expected[i] = items[i] + (i > 0 ? expected[i - 1] : 0);
    if (name == "add") expected[i] = 2 * items[i];
    if (name == "sum") expected[0] += items[i];
    if (name == "transpose") expected[i % side * side + i / side] = items[i];
    if (name == "scatter") expected[scattered(i)] = items[i];
    if (name == "count") ++expected[items[i]];
    for (int k = 0; name == "product" && i < matrix * matrix && k < matrix; ++k)
      expected[i] += items[i / matrix * matrix + k] * items[k * matrix + i % matrix];
  }
  const long of_host = peak_kib();
  up::context gpu;
  const up::buffer<int> in(gpu, items);
  up::buffer<int> out(gpu, n);
  cudaMemset(out.data(), 0, n * sizeof(int));

  const std::clock_t start = std::clock();
  if (name == "scan") up::inclusive_scan(gpu, in, out, n);
  if (name == "add") add_in_place<<<n / 256, 256>>>(in.data(), out.data());
  if (name == "sum") sum<<<n / 256, 256>>>(in.data(), out.data());
  if (name == "transpose")
    transpose<<<dim3(side / tile, side / tile), dim3(tile, tile)>>>(in.data(), out.data());
  if (name == "product")
    square_matrix<<<dim3(matrix / tile, matrix / tile), dim3(tile, tile)>>>(in.data(), out.data());
  if (name == "scatter") scatter<<<n / 256, 256>>>(in.data(), out.data());
  if (name == "count") count<<<n / 256, 256>>>(in.data(), out.data());
  gpu.wait();
  const double milliseconds = 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::printf("%-10s %7.1f ms, %4.1f times the device's data\n", std::string(name).c_str(), milliseconds,
              static_cast<double>(peak_kib() - of_host) * 1024 / (2.0 * n * sizeof(int)));
  return out.to_host() == expected;
}

}  // namespace

// A process for each, since the peak of its memory is wanted.
int main() try {
  for (const char* name : {"scan", "add", "sum", "transpose", "product", "scatter", "count"}) {
    if (fork() == 0) return measure(name) ? 0 : 1;
    if (int status = 0; wait(&status) < 0 || status != 0) return 1;
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
