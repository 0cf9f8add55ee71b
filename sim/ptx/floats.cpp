// Arithmetic on floats. Where a GPU only approximates, the result here is the nearest or next to it.
#include "ptx/floats.hpp"

#include <numbers>

#include "ptx/primitives.hpp"

namespace upsweep::sim::ptx {
namespace {

using arguments = std::vector<value>;

const instruction* set_rounding(const instruction& in, context& /*c*/) {
  _MM_SET_ROUNDING_MODE(static_cast<unsigned>(in.number) << 13);
  return &in + 1;
}

// Rounded to odd, so that rounding it again to a half gives what one rounding would. The product is exact.
float fused_for_halves(float a, float b, float c) {
  const float product = a * b;
  const float sum = std::fma(a, b, c);
  const float of_c = sum - product;
  const float error = (product - (sum - of_c)) + (c - of_c);
  const auto bits = std::bit_cast<u32>(sum);
  const u32 toward_zero = bits - ((std::bit_cast<u32>(error) ^ bits) >> 31);
  return std::bit_cast<float>((std::abs(error) > 0) & (sum != 0) ? toward_zero | 1 : bits);
}

// The library's would go lane by lane. This is Taylor's series about the nearest whole number.
float two_to_the(float x) {
  const float bounded = std::min(std::max(x, -160.F), 130.F);
  const float whole = std::nearbyint(bounded);
  const float y = (bounded - whole) * std::numbers::ln2_v<float>;
  float sum = 1.F / 5040;
#pragma GCC unroll 7
  for (const float term : {1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 0.5F, 1.F, 1.F})
    sum = std::fma(sum, y, term);
  // In two steps, since the result may lie beyond the normal numbers.
  const s32 exponent = x == x ? static_cast<s32>(whole) : 0;
  const auto power = [](s32 n) { return std::bit_cast<float>(static_cast<u32>(n + 127) << 23); };
  return sum * power(exponent >> 1) * power(exponent - (exponent >> 1));
}

// It looks only at the upper word, and gives only that.
template <bool TakesRoot>
double rough_inverse(double x) {
  const auto upper = [](double y) {
    const auto bits = std::bit_cast<u64>(y);
    return std::bit_cast<double>(bits & ((bits >> 52 & 2047) == 0 ? u64{1} << 63 : ~u64{0} << 32));
  };
  const double result = 1 / (TakesRoot ? std::sqrt(upper(x)) : upper(x));
  return result != result ? std::bit_cast<double>(u64{0x7fffffff} << 32) : upper(result);
}

struct operation {
  primitive op;
  std::size_t arity;
};

std::optional<operation> approximation(std::string_view name, type as, bool flushes) {
  if (as.bits == 64 && flushes && name == "rcp")
    return {{lanewise([](double x) { return rough_inverse<false>(x); }), 1}};
  if (as.bits == 64 && flushes && name == "rsqrt")
    return {{lanewise([](double x) { return rough_inverse<true>(x); }), 1}};
  if (name == "rsqrt")
    return {{BY_PRECISION(as, [](T x) { return canonical(static_cast<T>(1 / std::sqrt(double{x}))); }), 1}};
  if (name == "sin") return {{lanewise([](float x) { return canonical(std::sin(x)); }), 1}};
  if (name == "cos") return {{lanewise([](float x) { return canonical(std::cos(x)); }), 1}};
  if (name == "lg2") return {{lanewise([](float x) { return canonical(std::log2(x)); }), 1}};
  if (name == "ex2") return {{lanewise([](float x) { return canonical(two_to_the(x)); }), 1}};
  if (name == "tanh") return {{lanewise([](float x) { return canonical(std::tanh(x)); }), 1}};
  // The reciprocal of a huge divisor is flushed.
  if (name == "div")
    return {{lanewise([](float a, float b) {
               return canonical(std::abs(b) > 0x1p126F ? a * std::copysign(0.F, b) : a / b);
             }),
             2}};
  return {};
}

std::optional<operation> operation_named(builder& b, type as, bool flushes) {
  const std::string_view name = b.name();
  if (const auto rough = b.take("approx") ? approximation(name, as, flushes) : std::nullopt) return rough;
  if (name == "add") return {{BY_PRECISION(as, [](T x, T y) { return canonical(x + y); }), 2}};
  if (name == "sub") return {{BY_PRECISION(as, [](T x, T y) { return canonical(x - y); }), 2}};
  if (name == "mul") return {{BY_PRECISION(as, [](T x, T y) { return canonical(x * y); }), 2}};
  if (name == "div") return {{BY_PRECISION(as, [](T x, T y) { return canonical(x / y); }), 2}};
  if (name == "rcp") return {{BY_PRECISION(as, [](T x) { return canonical(1 / x); }), 1}};
  if (name == "sqrt") return {{BY_PRECISION(as, [](T x) { return canonical(std::sqrt(x)); }), 1}};
  if (name == "abs") return {{BY_PRECISION(as, [](T x) { return canonical(std::abs(x)); }), 1}};
  if (name == "neg") return {{BY_PRECISION(as, [](T x) { return canonical(-x); }), 1}};
  if (name == "copysign") return {{BY_PRECISION(as, [](T sign, T x) { return std::copysign(x, sign); }), 2}};
  if (name == "fma" && as.bits == 16)
    return {{lanewise([](float x, float y, float z) { return fused_for_halves(x, y, z); }), 3}};
  if (name == "fma" || name == "mad")
    return {{BY_PRECISION(as, [](T x, T y, T z) { return canonical(std::fma(x, y, z)); }), 3}};
  if (name == "min") return {{BY_PRECISION(as, [](T x, T y) { return smaller(x, y); }), 2}};
  if (name == "max") return {{BY_PRECISION(as, [](T x, T y) { return larger(x, y); }), 2}};
  return {};
}

value apply_to(builder& b, const operation& chosen, const arguments& x) {
  return chosen.arity == 1   ? b(chosen.op, x[0])
         : chosen.arity == 2 ? b(chosen.op, x[0], x[1])
                             : b(chosen.op, x[0], x[1], x[2]);
}

value extreme_by_size(builder& b, const operation& chosen, const arguments& x) {
  const value size = b.constant(0x7fffffff);
  const value found = b(chosen.op, b(bit_and<u32>, x[0], size), b(bit_and<u32>, x[1], size));
  return b(lanewise([](float result, u32 p, u32 q) {
             return canonical(std::copysign(result, std::bit_cast<float>(p ^ q)));
           }),
           found, x[0], x[1]);
}

}  // namespace

std::optional<rounding> take_rounding(builder& b) {
  const int mode = b.take_one_of({"rn", "rm", "rp", "rz"});
  return mode < 0 ? std::nullopt : std::optional(static_cast<rounding>(mode));
}

void emit_rounding(builder& b, rounding mode) {
  b.emit({.run = set_rounding, .number = static_cast<s64>(mode)});
}

value saturate(builder& b, value wide) {
  return b(
      BY_PRECISION((type{type::real, wide.bytes * 8}), [](T x) { return x > 0 ? std::min<T>(x, 1) : 0; }),
      wide);
}

bool lower_float(builder& b) {
  if (!b.peek_type().value_or(b32).is_float()) return false;
  const type as = b.take_type();
  const bool flushes = b.take("ftz");
  const std::optional<operation> chosen =
      as.kind <= type::bfloat ? operation_named(b, as, flushes) : std::nullopt;
  if (!chosen) throw unsupported{};
  b.take("full");
  const rounding mode = take_rounding(b).value_or(rounding::nearest);
  const bool saturates = b.take("sat");
  const bool is_rectified = b.take("relu");
  const bool keeps_nan = chosen->arity == 2 && b.take("NaN");
  const bool is_by_size = chosen->arity == 2 && b.take("xorsign") && b.take("abs");
  if (b.count() != chosen->arity + 1) throw unsupported{};
  arguments packed;
  for (std::size_t i = 1; i <= chosen->arity; ++i) packed.push_back(b.read(i, as));
  b.write(on_each_element(b, as, packed, [&](arguments x) {
    for (value& each : x) each = widen_float(b, each, as, flushes);
    value result =
        is_by_size ? extreme_by_size(b, *chosen, x) : under(b, mode, [&] { return apply_to(b, *chosen, x); });
    if (keeps_nan)
      result = b(lanewise([](float r, float p, float q) { return (p != p) | (q != q) ? canonical(NAN) : r; }),
                 result, x[0], x[1]);
    if (saturates) result = saturate(b, result);
    if (is_rectified) result = b(lanewise([](float r) { return r <= 0 ? 0 : r; }), result);
    return narrow_float(b, result, as, {}, flushes);
  }));
  return true;
}

}  // namespace upsweep::sim::ptx
