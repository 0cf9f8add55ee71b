// Small kernels whose instructions instructions.sh reads.
#include <upsweep/upsweep.hpp>

namespace up = upsweep;

extern "C" {

__global__ void warp_scan(float* x) { x[threadIdx.x] = up::inclusive_scan(up::warp<16>{}, x[threadIdx.x]); }
__global__ void warp_reduce(float* x) { x[threadIdx.x] = up::reduce(up::warp<32>{}, x[threadIdx.x]); }
__global__ void wide_warp(float* x) { x[threadIdx.x] = up::reduce(up::warp<64>{}, x[threadIdx.x]); }

__global__ void built_in_sum(float* x) { x[0] = up::plus{}(x[1] * x[2], x[3]); }
__global__ void built_in_product(float* x) { x[0] = up::times{}(x[1], x[2]) + x[3]; }
__global__ void plain_sum(float* x) { x[0] = x[1] * x[2] + x[3]; }

__global__ void pass_a_state(std::uint64_t* states) {
  up::backend::store_relaxed(states + threadIdx.x, up::backend::load_relaxed(states + 1000 + threadIdx.x));
}
}

int main() {}
