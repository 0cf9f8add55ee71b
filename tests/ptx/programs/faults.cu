// faults NAME [mended]: faults that only the PTX route can run. A comment marks the line that each is found
// at.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <cub/block/block_reduce.cuh>
#include <cuda/ptx>
#include <map>
#include <string>

#include "expect.hpp"

namespace cg = cooperative_groups;

__global__ void copy_not_waited_for(int* out, bool mended) {
  __shared__ int tile[64];
  __pipeline_memcpy_async(tile + threadIdx.x, out + 64 + threadIdx.x, sizeof(int));
  __pipeline_commit();
  if (mended) __pipeline_wait_prior(0);
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];  // copy_not_waited_for
  __pipeline_wait_prior(0);
}

__global__ void wrong_group_waited_for(int* out, bool mended) {
  __shared__ int tiles[2][64];
  for (auto& tile : tiles) {
    __pipeline_memcpy_async(tile + threadIdx.x, out + 64 + threadIdx.x, sizeof(int));
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  out[threadIdx.x] = tiles[!mended][threadIdx.x];  // wrong_group_waited_for
}

__global__ void mbarrier_not_waited_for(int* out, bool mended) {
  namespace ptx = cuda::ptx;
  __shared__ alignas(16) int tile[64];
  __shared__ std::uint64_t arrived;
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(&arrived, 1);
    ptx::fence_proxy_async();
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &arrived,
                                   sizeof tile);
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, out + 64, sizeof tile, &arrived);
  }
  __syncthreads();
  // One warp's wait does not serve the other.
  while ((mended || threadIdx.x < 32) && !ptx::mbarrier_try_wait_parity(&arrived, 0)) {
  }
  out[threadIdx.x] = tile[threadIdx.x];  // mbarrier_not_waited_for
}

__global__ void __cluster_dims__(2) exit_while_read(int* out, bool mended) {
  __shared__ int own[64];
  const cg::cluster_group cluster = cg::this_cluster();
  own[threadIdx.x] = 1;
  cluster.sync();
  if (blockIdx.x == 0) out[threadIdx.x] = cluster.map_shared_rank(own, 1)[threadIdx.x];  // exit_while_read
  if (mended) cluster.sync();
}

__global__ void storage_used_twice(int* out, bool mended) {
  using reducer = cub::BlockReduce<int, 64>;
  __shared__ reducer::TempStorage storage;
  const int sum = reducer(storage).Sum(out[64 + threadIdx.x]);  // storage_used_twice
  if (mended) __syncthreads();
  const int count = reducer(storage).Sum(static_cast<int>(threadIdx.x));  // storage_used_twice
  if (threadIdx.x == 0) out[0] = sum + count;
}

__global__ void mask_without_the_caller(int* out, bool mended) {
  int x = threadIdx.x;
  asm volatile("shfl.sync.idx.b32 %0, %0, 3, 31, %1;"
               : "+r"(x)
               : "r"(mended ? ~0U : 0xffffU));  // mask_without_the_caller
  out[threadIdx.x] = x;
}

__global__ void arrival_taken_for_a_wait(int* out, bool mended) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 1;
  if (mended || threadIdx.x < 32) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  }
  out[threadIdx.x] = tile[threadIdx.x ^ 32];  // arrival_taken_for_a_wait
}

__global__ void barrier_that_counts_too_many(int* out, bool mended) {
  asm volatile("bar.sync 1, %0;" ::"r"(mended ? 64 : 96) : "memory");  // barrier_that_counts_too_many
  out[threadIdx.x] = 1;
}

__global__ void local_array_overrun(int* out, bool mended) {
  int local[8] = {};
  local[out[64] + (mended ? 0 : 4000)] = 1;  // local_array_overrun
  out[threadIdx.x] = local[out[65]];
}

__global__ void texture(int* out, bool mended) {
  if (!mended) out[threadIdx.x] = tex1Dfetch<int>(out[64], 0);  // texture
}

int main(int count, char** arguments) {
#define KERNEL(name) \
  {                  \
    #name, name      \
  }
  const std::map<std::string, void (*)(int*, bool)> kernels = {
      KERNEL(copy_not_waited_for),      KERNEL(wrong_group_waited_for),
      KERNEL(mbarrier_not_waited_for),  KERNEL(exit_while_read),
      KERNEL(storage_used_twice),       KERNEL(mask_without_the_caller),
      KERNEL(arrival_taken_for_a_wait), KERNEL(barrier_that_counts_too_many),
      KERNEL(local_array_overrun),      KERNEL(texture)};
  const auto kernel = kernels.find(count > 1 ? arguments[1] : "");
  if (kernel == kernels.end()) return 2;
  kernel->second<<<kernel->second == exit_while_read ? 2 : 1, 64>>>(zeros(128), count > 2);
  return cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess;
}
