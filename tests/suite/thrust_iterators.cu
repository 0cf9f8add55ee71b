// What CUDA programs already have, as inputs, outputs and operators.
#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/universal_vector.h>

#include "../support/flat_checks.hpp"

namespace {

std::vector<float> halves_summed(int n) {
  executor gpu;
  auto out = make_output<float>(gpu, n);
  const auto half_of = [] __device__(int i) -> float { return 0.5F * static_cast<float>(i); };
  const auto add = [] __device__(float a, float b) { return a + b; };
  up::inclusive_scan(gpu, up::transform(thrust::counting_iterator<int>(0), half_of),
                     thrust::device_pointer_cast(out.data()), n, add);
  return read(out);
}

TEST(cuda_types, thrust_iterators_and_device_lambdas_work) {
  EXPECT_EQ(halves_summed(3000), tabulate(3000, [](auto i) { return static_cast<float>(i * (i + 1)) / 4; }));
}

TEST(cuda_types, a_device_vector_is_an_array_whose_size_is_checked) {
  executor gpu;
  const auto items = random_items<float>(3000, 1);
  const thrust::device_vector<float> in(items.begin(), items.end());
  thrust::device_vector<float> out(items.size());
  EXPECT_EQ(complaint_of([&] { up::inclusive_scan(gpu, in, out, 3001); }),
            "inclusive_scan: in holds 3000 items, but the shape needs 3001");
  up::inclusive_scan(gpu, in, out, in.size());
  std::vector<float> sums(out.size());
  thrust::copy(out.begin(), out.end(), sums.begin());
  EXPECT_TRUE(same_bits(sums, reference::inclusive_scan(items)));
}

TEST(cuda_types, a_universal_vector_serves_the_device_and_the_host) {
  executor gpu;
  const std::vector<float> ones(3, 1);
  thrust::universal_vector<float> items(ones.begin(), ones.end());
  up::inclusive_scan(gpu, items, items, 3);
  gpu.wait();
  up::inclusive_scan(up::host, items, items, 3);
  EXPECT_TRUE(same_bits(std::vector<float>{items[0], items[1], items[2]}, {1, 3, 6}));
}

}  // namespace
