// A device scan, a block's scan and the host's, from this file and from a plain one, give the same sums.
#include <cstdio>
#include <upsweep/upsweep.hpp>

#include "host_sums.hpp"

namespace up = upsweep;

constexpr int n = 96;

__global__ void scan_subtree(const float* in, float* out) {
  const float sum = up::inclusive_scan(up::block<n>{}, in[threadIdx.x]);
  // Newer chips reduce integers in one instruction.
  if (up::reduce(up::warp<>{}, 1) == 32) out[threadIdx.x] = sum;
}

int main() try {
  std::vector<float> items(n), here(n);
  for (int i = 0; i < n; ++i) items[i] = 1.0F / static_cast<float>(i + 1);

  up::context gpu;
  up::buffer<float> in(gpu, items), by_device(gpu, n), by_block(gpu, n);
  up::inclusive_scan(gpu, in, by_device, n);
  up::launch(gpu, scan_subtree, 1, n, in, by_block);
  up::inclusive_scan(up::host, items, here, items.size());

  return here == host_sums(items) && here == by_device.to_host() && here == by_block.to_host() ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
