// Threads that pass data through flags, tickets and locks, in the ways that CUDA allows.
#ifdef UPSWEEP_SIMULATOR
#include <atomic>
namespace standard = std;
#else
#include <cuda/std/atomic>
namespace standard = cuda::std;
#endif

#include "corpus.hpp"

namespace {

// The order of CUDA's guide: a fence before the ticket, and a barrier after it.
__global__ void last_block_done(arrays a) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    a.fresh[blockIdx.x] = a.in[blockIdx.x];
    __threadfence();
    is_last = atomicInc(reinterpret_cast<unsigned*>(a.flags), gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  a.out[threadIdx.x] = a.fresh[threadIdx.x];
  if (threadIdx.x == 0) a.flags[0] = 0;
}
LEGAL(last_block_done, (32), 32, 50 + i);

__global__ void last_block_done_with_every_threads_data(arrays a) {
  a.fresh[blockIdx.x * 64 + threadIdx.x] = a.in[blockIdx.x * 64 + threadIdx.x];
  __threadfence();
  __syncthreads();
  if (!__syncthreads_or(threadIdx.x == 0 && atomicAdd(a.flags, 1) == 7)) return;
  __threadfence();
  for (int block = 0; block < 8; ++block) a.out[threadIdx.x] += a.fresh[block * 64 + threadIdx.x];
}
LEGAL(last_block_done_with_every_threads_data, (8, 64), 64, 8 * (50 + i) + 28 * 64);

__global__ void counter_reset_by_the_last_to_arrive(arrays a) {
  if (atomicAdd(a.flags, 1) != 127) return;
  a.flags[0] = 0;
  a.out[0] = 1;
}
LEGAL(counter_reset_by_the_last_to_arrive, (4), 1, 1);

__global__ void flag_lowered_by_its_only_reader(arrays a) {
  volatile int* ready = a.flags;
  if (blockIdx.x == 0) {
    *ready = 6;
    return;
  }
  while (*ready == 0) __nanosleep(20);
  a.out[0] = a.flags[0];
  a.flags[0] = 0;
}
LEGAL(flag_lowered_by_its_only_reader, (2, 1), 1, 6);

// A warp reads 32 earlier tiles at once. A state of 1 guards a tile's own total, and 2 its prefix.
__global__ void decoupled_look_back(arrays a) {
  volatile int* states = a.flags;
  int* totals = a.fresh;
  int* prefixes = a.fresh + 512;
  const int lane = threadIdx.x;
  const int tile = __shfl_sync(all_lanes, lane == 0 ? atomicAdd(a.spare, 1) : 0, 0);
  const auto publish = [&](int* values, int value, int state) {
    if (lane != 0) return;
    values[tile] = value;
    __threadfence();
    states[tile] = state;
  };
  publish(totals, a.in[tile], 1);
  int before = 0;
  unsigned complete = 0;
  for (int other = tile - 1 - lane; complete == 0; other -= 32) {
    int state = 0;
    while (__any_sync(all_lanes, state == 0)) state = other < 0 ? 2 : states[other];
    __threadfence();
    const int value = other < 0 ? 0 : (state == 2 ? prefixes : totals)[other];
    complete = __ballot_sync(all_lanes, state == 2);
    before += __reduce_add_sync(all_lanes, complete == 0 || lane < __ffs(complete) ? value : 0);
  }
  publish(prefixes, before + a.in[tile], 2);
  if (lane == 0) a.out[tile] = before;
}
LEGAL(decoupled_look_back, (100, 32, 0, 40), 100, sum_of_inputs(0, i));

__global__ void look_back_with_flag_and_value_in_one_word(arrays a) {
  auto* cells = reinterpret_cast<volatile unsigned long long*>(a.flags);
  const int tile = blockIdx.x;
  cells[tile] = (tile == 0 ? 2ULL : 1ULL) << 32 | a.in[tile];
  int before = 0;
  for (int other = tile - 1; other >= 0; --other) {
    unsigned long long cell = cells[other];
    while (cell >> 32 == 0) cell = cells[other];
    before += static_cast<int>(cell);
    if (cell >> 32 == 2) break;
  }
  cells[tile] = 2ULL << 32 | (before + a.in[tile]);
  a.out[tile] = before;
}
LEGAL(look_back_with_flag_and_value_in_one_word, (64, 1), 64, sum_of_inputs(0, i));

__global__ void grid_barrier_of_resident_blocks(arrays a) {
  const int i = blockIdx.x * 32 + threadIdx.x;
  a.fresh[i] = a.in[i];
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(a.flags, 1);
    while (atomicAdd(a.flags, 0) < 16) __nanosleep(20);
    __threadfence();
  }
  __syncthreads();
  a.out[i] = a.fresh[511 - i];
}
LEGAL(grid_barrier_of_resident_blocks, (16), 512, 561 - i);

__global__ void lock_among_the_lanes_of_a_warp(arrays a) {
  __shared__ int lock;
  __shared__ int count;
  if (threadIdx.x == 0) lock = count = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) __nanosleep(20);
  __threadfence_block();
  ++count;
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  a.out[threadIdx.x] = count;
}
LEGAL(lock_among_the_lanes_of_a_warp, (1, 64), 64, 64);

__global__ void one_warp_waits_for_another(arrays a) {
  __shared__ volatile int ready;
  __shared__ int data;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 63) {
    data = 11;
    __threadfence_block();
    ready = 1;
  } else if (threadIdx.x < 32) {
    while (ready == 0) __nanosleep(20);
    __threadfence_block();
    a.out[threadIdx.x] = data;
  }
}
LEGAL(one_warp_waits_for_another, (1, 64), 32, 11);

__global__ void compare_and_swap_from_a_plain_read(arrays a) {
  int seen = a.out[0];
  for (int assumed = -1; assumed != seen;) {
    assumed = seen;
    seen = atomicCAS(a.out, assumed, assumed + 2);
  }
}
LEGAL(compare_and_swap_from_a_plain_read, (3, 16), 1, 96);

__global__ void release_and_acquire(arrays a) {
  auto& ready = *reinterpret_cast<standard::atomic<int>*>(a.flags);
  if (blockIdx.x == 1) {
    a.fresh[0] = 13;
    ready.store(1, standard::memory_order_release);
    return;
  }
  while (ready.load(standard::memory_order_acquire) == 0) __nanosleep(20);
  a.out[0] = a.fresh[0];
}
LEGAL(release_and_acquire, (2, 1), 1, 13);

__global__ void wait_that_gives_up(arrays a) {
  int spins = 0;
  while (spins < 100'000 && atomicAdd(a.flags, 0) == 0) ++spins;
  a.out[0] = spins;
}
LEGAL(wait_that_gives_up, (1, 1), 1, 100'000);

__global__ void wait_for_a_block_that_works_for_long(arrays a) {
  if (blockIdx.x == 0) {
    while (atomicAdd(a.flags, 0) == 0) __nanosleep(20);
    return;
  }
  for (int turn = 0; turn < 200'000; ++turn) a.out[turn % 8] += a.in[turn % 8] - 49 - turn % 8;
  atomicExch(a.flags, 1);
}
LEGAL(wait_for_a_block_that_works_for_long, (2, 1), 8, 25'000);

__global__ void work_drawn_from_a_queue(arrays a) {
  __shared__ int item;
  for (;;) {
    if (threadIdx.x == 0) item = atomicAdd(a.flags, 1);
    __syncthreads();
    const int own = item;
    __syncthreads();
    if (own >= 32) return;
    a.out[own * 32 + threadIdx.x] = own;
  }
}
LEGAL(work_drawn_from_a_queue, (5), 1024, i / 32);

}  // namespace
