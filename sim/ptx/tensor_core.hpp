// The arithmetic of Hopper's tensor cores, bit for bit.
#pragma once

#include "ptx/code.hpp"

namespace upsweep::sim::ptx {

inline constexpr int most_elements = 16 * 256;

struct matrix_product {
  int m, n, k;
  type d, a, b, c;
  bool saturates;
  bool counts_differences;  // of single bits, in place of their products
};

bool is_supported(const matrix_product& product);

// Each element is its bits. `a` is m by k, `b` is n by k, and `sums` is m by n.
void multiply_and_add(const matrix_product& product, const u64* a, const u64* b, u64* sums);

}  // namespace upsweep::sim::ptx
