// Calls that are ported as the docs say, against CUB itself.
#include <cub/device/device_radix_sort.cuh>

#include "../support/cub_order.hpp"

namespace {

template <class Key>
std::vector<Key> sorted_by_cub(const std::vector<Key>& keys, up::sort_order order) {
  executor gpu;
  const auto in = make_array(gpu, keys);
  auto out = make_output<Key>(gpu, keys.size());
  const auto n = static_cast<int>(keys.size());
  std::size_t bytes = 0;
  const auto sort = [&](void* scratch) {
    using cub::DeviceRadixSort;
    return order.is_descending ? DeviceRadixSort::SortKeysDescending(scratch, bytes, in.data(), out.data(), n,
                                                                     order.begin_bit, order.end_bit)
                               : DeviceRadixSort::SortKeys(scratch, bytes, in.data(), out.data(), n,
                                                           order.begin_bit, order.end_bit);
  };
  EXPECT_EQ(sort(nullptr), cudaSuccess);
  up::buffer<char> scratch(gpu, bytes);
  EXPECT_EQ(sort(scratch.data()), cudaSuccess);
  return read(out);
}

template <class Key>
void check_beside_cub() {
  for (const std::int64_t n : {700, 100001}) {
    for (const up::sort_order order : ported_ranges) {
      auto keys = random_keys<Key>(n, n);
      // Descending, CUB gives both zeros the bits of +0 in one kernel, and those of -0 in another.
      if (order.is_descending) std::replace(keys.begin(), keys.end(), Key{0}, Key{1});
      EXPECT_TRUE(same_bits(sorted_as_ported(keys, order), sorted_by_cub(keys, order)))
          << "n = " << n << ", from bit " << order.begin_bit;
    }
  }
}

TEST(beside_cub, a_ported_bit_range_sorts_signed_keys_alike) { check_beside_cub<int>(); }
TEST(beside_cub, a_ported_bit_range_sorts_float_keys_alike) { check_beside_cub<float>(); }

}  // namespace
