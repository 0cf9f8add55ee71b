#include "ptx/tensor_core.hpp"

#include <limits>

#include "ptx/small_floats.hpp"

namespace upsweep::sim::ptx {
namespace {

// Each term is cut off this many bits below the largest exponent in its sum.
constexpr int kept_bits = 25;
constexpr int no_exponent = -1000;
constexpr int most_rows = 32;
constexpr int longest_row = 32;

// The elements of a matrix, with column k of every row side by side, so that many sums advance at once.
struct decoded {
  std::array<std::array<double, most_rows>, longest_row> values;
  std::array<std::array<int, most_rows>, longest_row> exponents;
};

int exponent_of(double value, int least) {
  return value == 0 ? no_exponent
                    : std::max(static_cast<int>(std::bit_cast<u64>(value) >> 52 & 2047) - 1023, least);
}

void decode(const u64* elements, type of, int rows, int length, decoded& into) {
  const float_format format = format_of(of);
  // Hopper widens floats of 8 bits to halves, and takes the first two of every four in a first product.
  const int least = of.bits == 8 ? -14 : format.least_exponent();
  for (int row = 0; row < rows; ++row) {
    for (int k = 0; k < length; ++k) {
      const double value =
          widen(static_cast<u32>(elements[row * length + k]) >> (of.kind == type::tf32 ? 13 : 0), format);
      const int place = of.bits == 8 ? k % 4 / 2 * (length / 2) + k / 4 * 2 + k % 2 : k;
      into.values[place][row] = value;
      into.exponents[place][row] = exponent_of(value, least);
    }
  }
}

// Products are exact, and keep the sum of their factors' exponents. They and the old sum are aligned, cut off
// and added exactly. The total is cut off too, unless it becomes a half.
void add_floats(const matrix_product& p, const u64* a, const u64* b, u64* sums) {
  static decoded left, right;
  decode(a, p.a, p.m, p.k, left);
  decode(b, p.b, p.n, p.k, right);
  const int block = std::min(p.k, p.a.kind == type::tf32 ? 8 : 16);
  const float_format to = format_of(p.d);
  for (int row = 0; row < p.m; ++row) {
    for (int first = 0; first < p.k; first += block) {
      const float_format from = first == 0 ? format_of(p.c) : to;
      for (int column = 0; column < p.n; column += 8) {
        u64* results = sums + std::ptrdiff_t{row} * p.n + column;
        std::array<double, 8> total{}, scale{};
        std::array<int, 8> top{};
        for (int i = 0; i < 8; ++i) {
          total[i] = widen(static_cast<u32>(results[i]), from);
          top[i] = exponent_of(total[i], from.least_exponent());
        }
        for (int k = first; k < first + block; ++k) {
          for (int i = 0; i < 8; ++i)
            top[i] = std::max(top[i], left.exponents[k][row] + right.exponents[k][column + i]);
        }
        for (int i = 0; i < 8; ++i) {
          scale[i] = power_of_two(kept_bits - std::clamp(top[i], -133, 300));
          total[i] = std::trunc(total[i] * scale[i]);
        }
        for (int k = first; k < first + block; ++k) {
          for (int i = 0; i < 8; ++i)
            total[i] += std::trunc(left.values[k][row] * right.values[k][column + i] * scale[i]);
        }
        for (int i = 0; i < 8; ++i) {
          const double sum = total[i] / scale[i];
          const bool is_cut = p.d.bits == 32 && std::abs(sum) < 0x1p128;
          const u32 bits = narrow(sum, to, {is_cut ? rounding::toward_zero : rounding::nearest});
          results[i] = bits == to.sign() ? 0 : bits;
        }
      }
    }
  }
}

// The old sums are added last, in the usual way.
void add_bytes_of_floats(const matrix_product& p, const u64* a, const u64* b, u64* sums) {
  std::array<u64, std::size_t{most_rows} * most_rows> products{};
  add_floats(p, a, b, products.data());
  for (int i = 0; i < p.m * p.n; ++i) {
    const auto single = [](u64 bits, type of) {
      return static_cast<float>(widen(static_cast<u32>(bits), format_of(of)));
    };
    sums[i] = narrow(single(sums[i], p.c) + single(products[i], p.d), format_of(p.d), {});
  }
}

s64 integer_of(u64 bits, type of) {
  return of.is_signed() ? static_cast<s64>(bits << (64 - of.bits)) >> (64 - of.bits) : static_cast<s64>(bits);
}

u64 add_row(const matrix_product& p, const u64* a, const u64* b, u64 old) {
  if (p.d.bits == 64) {
    auto sum = std::bit_cast<double>(old);
    for (int k = 0; k < p.k; ++k)
      sum = std::fma(std::bit_cast<double>(a[k]), std::bit_cast<double>(b[k]), sum);
    return std::bit_cast<u64>(sum);
  }
  s64 sum = integer_of(old, p.c);
  for (int k = 0; k < p.k; ++k)
    sum += p.counts_differences ? a[k] != b[k] : integer_of(a[k], p.a) * integer_of(b[k], p.b);
  if (p.saturates)
    sum = std::clamp<s64>(sum, std::numeric_limits<s32>::min(), std::numeric_limits<s32>::max());
  return static_cast<u32>(sum);
}

}  // namespace

bool is_supported(const matrix_product& p) {
  const auto is_accumulator = [](type of) {
    return of == type{type::half, 16} || of == type{type::real, 32};
  };
  if (p.d.bits == 64) return p.d.is_float() && p.a == p.d && p.b == p.d && p.c == p.d;
  if (!p.d.is_float())
    return p.d == type{type::signed_integer, 32} && p.c == p.d && !p.a.is_float() && p.a.bits <= 8 &&
           p.b.bits <= 8;
  return is_accumulator(p.d) && is_accumulator(p.c) && p.a.kind > type::real && p.b.kind > type::real &&
         p.k <= longest_row && !p.saturates;
}

void multiply_and_add(const matrix_product& p, const u64* a, const u64* b, u64* sums) {
  if (p.a.is_float() && p.a.bits == 8) return add_bytes_of_floats(p, a, b, sums);
  if (p.d.is_float() && p.d.bits < 64) return add_floats(p, a, b, sums);
  for (std::ptrdiff_t row = 0; row < p.m; ++row) {
    for (std::ptrdiff_t column = 0; column < p.n; ++column)
      sums[row * p.n + column] = add_row(p, a + row * p.k, b + column * p.k, sums[row * p.n + column]);
  }
}

}  // namespace upsweep::sim::ptx
