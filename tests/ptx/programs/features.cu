// The language, libcu++, cooperative groups, Hopper's instructions and explicit graphs.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cublas_v2.h>
#include <mma.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/ptx>

#include "expect.hpp"

namespace cg = cooperative_groups;

// ---- The language ----

struct shape {
  __device__ virtual int area() const = 0;
};
struct square : shape {
  int side;
  __device__ explicit square(int side) : side(side) {}
  __device__ int area() const override { return side * side; }
};
struct line : shape {
  __device__ int area() const override { return 0; }
};

__constant__ int weights[3];
__device__ int table[4] = {5, 6, 7, 8};
__device__ int* second_of_table = &table[1];
__managed__ int calls = 100;

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ int area_of(const shape& any) { return any.area(); }

struct wide_argument {
  int items[40];
};

__global__ void language(int* out, const __grid_constant__ wide_argument given) {
  const int t = threadIdx.x;
  int local[7];
  for (int i = 0; i < 7; ++i) local[(i + t) % 7] = i;
  auto* heap = static_cast<int*>(malloc(sizeof(int)));
  *heap = given.items[t];
  const square four_sides(t);
  const line no_sides;
  out[t] = fibonacci(t % 11) + area_of(t % 3 == 0 ? static_cast<const shape&>(no_sides) : four_sides) +
           weights[t % 3] + *second_of_table + local[0] + *heap +
           static_cast<int>(lround(100 * sin(1e22 * (t % 2))));
  free(heap);
  atomicAdd(&calls, 1);
  if (t == 3) printf("%s %5.2f %lld %c%% %*d\n", "lane", 2.5, 1LL << 40, 'x', 3, t);
}

void try_language() {
  const int on_host[] = {10, 20, 30};
  cudaMemcpyToSymbol(weights, on_host, sizeof on_host);
  wide_argument given{};
  for (int i = 0; i < 40; ++i) given.items[i] = 1000 * i;
  int* out = zeros(40);
  language<<<1, 40>>>(out, given);
  EXPECT(each_is(out, 40, [&](int t) {
    const int numbers[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55};
    return numbers[t % 11] + (t % 3 == 0 ? 0 : t * t) + on_host[t % 3] + 6 + (7 - t % 7) % 7 + 1000 * t -
           85 * (t % 2);
  }));
  EXPECT(calls == 140);
}

// ---- Groups and barriers ----

__global__ void across_the_grid(int* out, int* sums) {
  const cg::grid_group grid = cg::this_grid();
  const auto two_warps = cg::tiled_partition<64>(cg::this_thread_block());
  const int rank = static_cast<int>(grid.thread_rank());
  const int sum = cg::reduce(two_warps, rank, cg::plus<int>());
  if (two_warps.thread_rank() == 0) sums[rank / 64] = sum;
  grid.sync();
  out[rank] = sums[(rank / 64 + 3) % (grid.size() / 64)];
}

__global__ void producer_and_consumer(int* out) {
  __shared__ int passed[32];
  const int lane = threadIdx.x % 32;
  for (int round = 0; round < 5 && threadIdx.x < 64; ++round) {
    if (threadIdx.x < 32) {
      if (round > 0) asm volatile("bar.sync 2, 64;" ::: "memory");
      passed[lane] = lane + round;
      asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      out[lane] += passed[31 - lane];
      if (round < 4) asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
  __syncthreads();
}

__global__ void released_and_acquired(int* out, int* flag) {
  const cuda::atomic_ref<int, cuda::thread_scope_device> turn(*flag);
  while (turn.load(cuda::memory_order_acquire) != static_cast<int>(blockIdx.x)) __nanosleep(20);
  out[blockIdx.x + 1] = out[blockIdx.x] + 2;
  turn.store(blockIdx.x + 1, cuda::memory_order_release);
}

__global__ void __cluster_dims__(4) around_the_cluster(int* out) {
  __shared__ int own[32];
  const cg::cluster_group cluster = cg::this_cluster();
  own[threadIdx.x] = 100 * blockIdx.x + threadIdx.x;
  cluster.sync();
  out[blockIdx.x * 32 + threadIdx.x] =
      cluster.map_shared_rank(own, (cluster.block_rank() + 1) % 4)[threadIdx.x];
  cluster.sync();
}

void try_groups() {
  int* out = zeros(768);
  int* sums = zeros(12);
  void* arguments[] = {static_cast<void*>(&out), static_cast<void*>(&sums)};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(across_the_grid), 6, 128, arguments);
  EXPECT(each_is(out, 768, [](int i) { return (i / 64 + 3) % 12 * 4096 + 2016; }));
  producer_and_consumer<<<1, 96>>>(out = zeros(32));
  EXPECT(each_is(out, 32, [](int i) { return 5 * (31 - i) + 10; }));
  released_and_acquired<<<8, 1>>>(out = zeros(9), zeros(1));
  EXPECT(each_is(out, 9, [](int i) { return 2 * i; }));
  around_the_cluster<<<8, 32>>>(out = zeros(256));
  EXPECT(each_is(out, 256, [](int i) { return 100 * (i / 128 * 4 + (i / 32 + 1) % 4) + i % 32; }));
}

// ---- Asynchronous copies ----

template <class T>
__device__ T& unconstructed() {
  alignas(T) __shared__ char bytes[sizeof(T)];
  return *reinterpret_cast<T*>(bytes);
}

__global__ void through_a_pipeline(const int* in, int* out) {
  __shared__ int stages[2][64];
  auto& state = unconstructed<cuda::pipeline_shared_state<cuda::thread_scope_block, 2>>();
  const cg::thread_block block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int next = 0, used = 0; used < 6; ++used) {
    for (; next < 6 && next < used + 2; ++next) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[next % 2], in + 64 * next, sizeof stages[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    out[threadIdx.x] += stages[used % 2][63 - threadIdx.x];
    pipeline.consumer_release();
  }
}

__global__ void in_bulk(const int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  auto& arrived = unconstructed<cuda::barrier<cuda::thread_scope_block>>();
  if (threadIdx.x == 0) init(&arrived, blockDim.x);
  cuda::ptx::fence_proxy_async();
  __syncthreads();
  for (int round = 0; round < 3; ++round) {
    if (threadIdx.x == 0)
      cuda::memcpy_async(tile, in + 64 * round, cuda::aligned_size_t<16>(sizeof tile), arrived);
    arrived.arrive_and_wait();
    tile[threadIdx.x] *= 2;
    cuda::ptx::fence_proxy_async();
    __syncthreads();
    if (threadIdx.x != 0) continue;
    cuda::ptx::cp_async_bulk(cuda::ptx::space_global, cuda::ptx::space_shared, out + 64 * round, tile,
                             sizeof tile);
    cuda::ptx::cp_async_bulk_commit_group();
    cuda::ptx::cp_async_bulk_wait_group_read(cuda::ptx::n32_t<0>());
  }
}

__global__ void __cluster_dims__(2) to_a_neighbour(int* out) {
  __shared__ int inbox[32];
  __shared__ std::uint64_t arrived;
  const cg::cluster_group cluster = cg::this_cluster();
  if (threadIdx.x == 0) cuda::ptx::mbarrier_init(&arrived, 1);
  cluster.sync();
  const unsigned other = cluster.block_rank() ^ 1;
  cuda::ptx::st_async(cluster.map_shared_rank(inbox + threadIdx.x, other),
                      static_cast<int>(blockIdx.x + threadIdx.x), cluster.map_shared_rank(&arrived, other));
  if (threadIdx.x == 0)
    cuda::ptx::mbarrier_arrive_expect_tx(cuda::ptx::sem_release, cuda::ptx::scope_cluster,
                                         cuda::ptx::space_shared, &arrived, sizeof inbox);
  while (
      !cuda::ptx::mbarrier_try_wait_parity(cuda::ptx::sem_acquire, cuda::ptx::scope_cluster, &arrived, 0)) {
  }
  out[blockIdx.x * 32 + threadIdx.x] = inbox[31 - threadIdx.x];
}

__global__ void by_the_block(const int* in, int* out) {
  __shared__ int tile[50];
  cg::memcpy_async(cg::this_thread_block(), tile, in, sizeof tile);
  cg::wait(cg::this_thread_block());
  out[threadIdx.x] = tile[49 - threadIdx.x];
}

void try_copies() {
  const int* in = array_of<int>(384, [](int i) { return i; });
  int* out = zeros(64);
  through_a_pipeline<<<1, 64>>>(in, out);
  EXPECT(each_is(out, 64, [](int i) { return 6 * (63 - i) + 15 * 64; }));
  in_bulk<<<1, 64>>>(in, out = zeros(192));
  EXPECT(each_is(out, 192, [](int i) { return 2 * i; }));
  to_a_neighbour<<<2, 32>>>(out);
  EXPECT(each_is(out, 64, [](int i) { return 1 - i / 32 + 31 - i % 32; }));
  by_the_block<<<1, 32>>>(in, out);
  EXPECT(each_is(out, 32, [](int i) { return 49 - i; }));
}

// ---- Tensor cores ----

template <class In, class Out>
__global__ void multiply(const In* a, const In* b, Out* product) {
  namespace wmma = nvcuda::wmma;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, In, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, In, wmma::row_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, Out> sums;
  wmma::fill_fragment(sums, 1);
  wmma::load_matrix_sync(left, a, 16);
  wmma::load_matrix_sync(right, b, 16);
  wmma::mma_sync(sums, left, right, sums);
  wmma::store_matrix_sync(product, sums, 16, wmma::mem_col_major);
}

template <class In, class Out>
void try_product() {
  const auto left = [](int i) { return i % 7 - 3; };
  const auto right = [](int i) { return i % 5 - 1; };
  Out* product = array_of<Out>(256, left);
  multiply<<<1, 32>>>(array_of<In>(256, left), array_of<In>(256, right), product);
  EXPECT(each_is(product, 256, [&](int i) {
    int sum = 1;
    for (int k = 0; k < 16; ++k) sum += left(i % 16 * 16 + k) * right(k * 16 + i / 16);
    return sum;
  }));
}

// ---- Graphs ----

__global__ void add_to_each(int* items, int added) { items[threadIdx.x] += added; }

void try_graph() {
  int* on_device = nullptr;
  cudaMalloc(&on_device, 64 * sizeof(int));
  int* out = zeros(64);
  cudaGraph_t graph{};
  cudaGraphCreate(&graph, 0);
  cudaGraphNode_t fill{}, halves[2]{}, copy{};
  const cudaMemsetParams filled{on_device, 0, 7, 4, 64, 1};
  cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &filled);
  int* half = nullptr;
  int added = 0;
  void* arguments[] = {static_cast<void*>(&half), &added};
  const cudaKernelNodeParams launch{reinterpret_cast<void*>(add_to_each), 1, 32, 0, arguments, nullptr};
  for (added = 0; added < 2; ++added) {
    half = on_device + 32 * added;
    cudaGraphAddKernelNode(&halves[added], graph, &fill, 1, &launch);
  }
  cudaGraphAddMemcpyNode1D(&copy, graph, halves, 2, out, on_device, 64 * sizeof(int), cudaMemcpyDefault);
  cudaGraphExec_t runnable{};
  cudaGraphInstantiate(&runnable, graph);
  cudaGraphLaunch(runnable, nullptr);
  EXPECT(each_is(out, 64, [](int i) { return 7 + i / 32; }));
  cudaGraphExecKernelNodeSetParams(runnable, halves[1], &launch);
  cudaGraphLaunch(runnable, nullptr);
  EXPECT(each_is(out, 64, [](int i) { return 7 + i / 32 * 2; }));
}

int main() {
  cublasHandle_t handle{};
  EXPECT(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  try_language();
  try_groups();
  try_copies();
  try_product<half, float>();
  try_product<signed char, int>();
  try_graph();
  cublasDestroy(handle);
  std::puts("all is well");
}
