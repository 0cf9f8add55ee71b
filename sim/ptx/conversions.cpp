// cvt.
#include <limits>

#include "ptx/floats.hpp"
#include "ptx/primitives.hpp"

namespace upsweep::sim::ptx {
namespace {

struct narrowing_form {
  float_format format;
  narrowing how;
  bool keeps_payload;  // of a NaN, as from a double
};

const instruction* narrow_lanes(const instruction& in, context& c) {
  const auto& form = in.detail_as<narrowing_form>();
  const double* from = c.at<double>(in.operands[1]);
  const float_format format = form.format;
  for_each_lane(c.active, [&](int lane) {
    const auto bits = std::bit_cast<u64>(from[lane]);
    const u32 payload =
        static_cast<u32>(bits << 12 >> (64 - format.fraction_bits)) | 1U << (format.fraction_bits - 1);
    c.at<u32>(in.operands[0])[lane] = form.keeps_payload && std::isnan(from[lane])
                                          ? (bits >> 63) * format.sign() | (format.largest() + 1) | payload
                                          : narrow(from[lane], format, form.how);
  });
  return &in + 1;
}

const instruction* widen_halves(const instruction& in, context& c) {
  const u32* from = c.at<u32>(in.operands[1]);
  alignas(64) u16 halves[warp_lanes];
  alignas(64) float wide[warp_lanes];
  for (int lane = 0; lane < warp_lanes; ++lane) halves[lane] = static_cast<u16>(from[lane]);
  for (int i = 0; i < warp_lanes; i += 8)
    _mm256_store_ps(wide + i, _mm256_cvtph_ps(_mm_load_si128(reinterpret_cast<__m128i*>(halves + i))));
  set_lanes<float>(c, in.operands[0], [&](int lane) { return wide[lane]; });
  return &in + 1;
}

const instruction* round_to_halves(const instruction& in, context& c) {
  const float* from = c.at<float>(in.operands[1]);
  alignas(64) u16 halves[warp_lanes];
  for (int i = 0; i < warp_lanes; i += 8)
    _mm_store_si128(reinterpret_cast<__m128i*>(halves + i),
                    _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT));
  set_lanes<u32>(c, in.operands[0],
                 [&](int lane) { return from[lane] != from[lane] ? 0x7fffU : halves[lane]; });
  return &in + 1;
}

constexpr primitive flush = lanewise([](float x) { return flushed(x); });

// `step_back` is taken from a result that is not finite.
constexpr primitive round_away_to_tf32 = lanewise([](u32 x, u32 step_back) {
  const auto is_finite = [](u32 bits) { return (bits & 0x7f800000) != 0x7f800000; };
  const u32 rounded = (is_finite(x) ? x + 0x1000 : x) & ~0x1fffU;
  return is_finite(rounded) ? rounded : rounded - step_back;
});

value flush_small(builder& b, value bits, type of) {
  const u32 exponent = of.kind == type::half ? 0x7c00 : 0x7f80;
  return b(lanewise([](u32 x, u32 mask) { return (x & mask) == 0 ? x & 0x8000 : x; }), bits,
           b.constant(exponent));
}

template <class Integer, class Real>
Integer saturated(Real whole) {
  using limits = std::numeric_limits<Integer>;
  constexpr auto least = static_cast<Real>(limits::min());
  constexpr Real beyond = static_cast<Real>(Integer{1} << (limits::digits - 1)) * 2;
  constexpr Integer of_nan =
      sizeof(Integer) < 8 && sizeof(Real) < 8 ? 0 : static_cast<Integer>(u64{1} << (8 * sizeof(Integer) - 1));
  const auto within = static_cast<Integer>((whole > least) & (whole < beyond) ? whole : least);
  return whole != whole ? of_nan : whole >= beyond ? limits::max() : within;
}

value round_to_whole(builder& b, value wide, rounding mode) {
  const type as{type::real, wide.bytes * 8};
  if (mode == rounding::down) return b(BY_PRECISION(as, [](T x) { return canonical(std::floor(x)); }), wide);
  if (mode == rounding::up) return b(BY_PRECISION(as, [](T x) { return canonical(std::ceil(x)); }), wide);
  if (mode == rounding::toward_zero)
    return b(BY_PRECISION(as, [](T x) { return canonical(std::trunc(x)); }), wide);
  return b(BY_PRECISION(as, [](T x) { return canonical(std::nearbyint(x)); }), wide);
}

// To the range of `to`, for a value that is extended to 32 or 64 bits.
value clamp_integer(builder& b, value x, type from, type to) {
  const int digits = to.bits - to.is_signed();
  const type wide{from.kind, x.bytes * 8};
  if (digits < from.bits - from.is_signed())
    x = b(by_sign(wide, []<class T>(T) { return least<T>; }), x, b.constant(bit_range(0, digits), x.bytes));
  if (from.is_signed() && (!to.is_signed() || to.bits < from.bits))
    x = b(by_sign(wide, []<class T>(T) { return greatest<T>; }), x,
          b.constant(to.is_signed() ? ~bit_range(0, digits) : 0, x.bytes));
  return x;
}

value integer_to_integer(builder& b, type to, type from) {
  value x = b.read_extended(1, from);
  if (b.take("sat")) x = clamp_integer(b, x, from, to);
  x = b.resize(x, std::max(to.bytes(), 4), from.is_signed());
  const bool fits = from.bits < to.bits ? to.is_signed() || !from.is_signed() : from == to;
  return fits ? x : b.extend(x, to);
}

value float_to_integer(builder& b, type to, type from, bool flushes) {
  const int mode = b.take_one_of({"rni", "rmi", "rpi", "rzi"});
  if (mode < 0) throw unsupported{};
  b.take("sat");
  const value whole = round_to_whole(b, widen_float(b, b.read(1, from), from, flushes && from.bits == 32),
                                     static_cast<rounding>(mode));
  const value x = b(whole.bytes == 8 ? BY_SIGN(to, [](double r) { return saturated<T>(r); })
                                     : BY_SIGN(to, [](float r) { return saturated<T>(r); }),
                    whole);
  if (to.bits >= 32) return x;
  const value clamped = clamp_integer(b, x, {to.kind, 32}, to);
  if (whole.bytes == 4) return clamped;
  const value of_nan = b.constant(to.is_signed() ? ~bit_range(0, to.bits - 1) : u64{1} << (to.bits - 1));
  return b(choose<u32>, clamped, of_nan, b(equals<double>, whole, whole));
}

// Below the 53 bits that a double keeps, it matters only whether any is set.
template <class T>
double to_double_for_narrowing(T x) {
  const bool is_long = (x < T{} ? ~x : x) >> 52 != 0;
  return static_cast<double>(is_long && (x & 4095) != 0 ? (x & ~T{4095}) | 2048 : x);
}

value integer_to_float(builder& b, type to, type from, rounding mode) {
  const value x = b.read_extended(1, from);
  if (to.kind != type::real) {
    const value wide = b.resize(x, 8, from.is_signed());
    return b(from.is_signed() ? lanewise([](s64 n) { return to_double_for_narrowing(n); })
                              : lanewise([](u64 n) { return to_double_for_narrowing(n); }),
             wide);
  }
  return under(b, mode, [&] {
    return b(to.bits == 64 ? by_sign(from, []<class T>(T) { return cast<double, T>; })
                           : by_sign(from, []<class T>(T) { return cast<float, T>; }),
             x);
  });
}

struct float_target {
  type to;
  narrowing how;
  bool flushes, saturates, is_rectified;
  int whole_mode;
};

value to_float(builder& b, value wide, const float_target& target) {
  const type to = target.to;
  if (target.whole_mode >= 0) wide = round_to_whole(b, wide, static_cast<rounding>(target.whole_mode));
  if (to.kind == type::real && to.bits == 64 && wide.bytes == 4) wide = b(cast<double, float>, wide);
  if (to.kind == type::real && to.bits == 32 && wide.bytes == 8)
    wide = under(b, target.how.mode, [&] { return b(cast<float, double>, wide); });
  if (target.saturates) wide = saturate(b, wide);
  if (target.is_rectified)
    wide = b(BY_PRECISION((type{type::real, wide.bytes * 8}), [](T x) { return x <= 0 ? 0 : x; }), wide);
  return narrow_float(b, wide, to, target.how, target.flushes && to.bits == 32);
}

// Clamps two integers and packs them, above which go the low bits of a third operand.
value pack_integers(builder& b) {
  b.take("sat");
  const type to = b.take_type();
  const type from = b.take_type();
  b.take("b32");
  if (to.bits > 16 || to.is_float() || from.bits != 32) throw unsupported{};
  const auto field = [&](int place) {
    return b.extend(clamp_integer(b, b.read(place, from), from, to), {type::untyped, to.bits});
  };
  constexpr primitive shift_in = lanewise([](u32 above, u32 x, u32 bits) { return above << bits | x; });
  const value upper = to.bits == 16 ? field(1) : b(shift_in, b.read(3, b32), field(1), b.constant(to.bits));
  return b(shift_in, upper, field(2), b.constant(to.bits));
}

}  // namespace

value widen_float(builder& b, value bits, type from, bool flushes) {
  if (from.kind == type::real || from.kind == type::tf32)
    return flushes && from.bits == 32 && !bits.is_constant ? b(flush, bits) : bits;
  if (from.kind == type::e4m3)
    return b(lanewise([](u32 x) { return static_cast<float>(widen(x & 255, {4, 3, false})); }), bits);
  if (from.kind == type::e5m2)
    return b(lanewise([](u32 x) { return static_cast<float>(widen(x & 255, {5, 2})); }), bits);
  if (flushes) bits = flush_small(b, bits, from);
  return from.kind == type::half ? b({widen_halves, 4, {4}}, bits)
                                 : b(lanewise([](u32 x) { return x << 16; }), bits);
}

value narrow_float(builder& b, value wide, type to, narrowing how, bool flushes) {
  if (to.kind == type::real) return flushes && to.bits == 32 ? b(flush, wide) : wide;
  const bool is_usual = wide.bytes == 4 && how.mode == rounding::nearest && !how.stays_finite;
  value bits;
  if (is_usual && to.kind == type::half) {
    bits = b({round_to_halves, 4, {4}}, wide);
  } else if (is_usual && to.kind == type::bfloat) {
    bits = b(lanewise([](u32 x) {
               return (x & 0x7fffffff) > 0x7f800000 ? 0x7fff : (x + 0x7fff + (x >> 16 & 1)) >> 16;
             }),
             wide);
  } else {
    bits = b.apply({narrow_lanes, 4, {8}}, {wide.bytes == 8 ? wide : b(cast<double, float>, wide)},
                   b.kernel.keep(narrowing_form{format_of(to), how, wide.bytes == 8}));
  }
  if (to.kind == type::tf32) return b(lanewise([](u32 x) { return x << 13; }), bits);
  return flushes ? flush_small(b, bits, to) : bits;
}

bool lower_conversion(builder& b) {
  if (b.name() != "cvt") return false;
  if (b.take("pack")) {
    b.write(pack_integers(b));
    return true;
  }
  const type to = b.take_type();
  const type from = b.take_type();
  if (to.bits > 64 || to.kind == type::predicate || from.kind == type::predicate ||
      (!to.is_float() && to.count > 1))
    throw unsupported{};
  const bool flushes = b.take("ftz");
  if (!to.is_float()) {
    b.write(from.is_float() ? float_to_integer(b, to, from, flushes) : integer_to_integer(b, to, from),
            to.is_signed());
    return true;
  }
  if (to.kind == type::tf32 && b.take("rna")) {
    b.write(b(round_away_to_tf32, b.read(1, from), b.constant(b.take("satfinite") ? 0x2000 : 0)));
    return true;
  }
  const rounding mode = take_rounding(b).value_or(rounding::nearest);
  const float_target target{to,
                            {mode, b.take("satfinite")},
                            flushes,
                            b.take("sat"),
                            b.take("relu"),
                            b.take_one_of({"rni", "rmi", "rpi", "rzi"})};
  // These go through the arithmetic of floats, which has one NaN.
  const bool loses_payload = (flushes && from.bits == 32) || (from.kind == type::half && to.bits == 32);
  const auto convert = [&](value bits) {
    const value wide = widen_float(b, bits, from, flushes && from.bits == 32);
    return to_float(b, loses_payload ? b(lanewise([](float x) { return canonical(x); }), wide) : wide,
                    target);
  };
  if (!from.is_float()) {
    b.write(to_float(b, integer_to_float(b, to, from, mode), target));
  } else if (to.count == 1) {
    b.write(convert(b.read(1, from)));
  } else {
    // Of two operands, the first goes above the second.
    const value first = b.read(1, from);
    const value low = convert(from.count == 1 ? b.read(2, from) : first);
    const value high = convert(from.count == 1 ? first
                                               : b(lanewise([](u32 x, u32 bits) { return x >> bits; }), first,
                                                   b.constant(from.bits)));
    b.write(to.bits == 16 ? b(join_halves, low, high)
                          : b(lanewise([](u32 x, u32 y) { return x | y << 8; }), low, high));
  }
  return true;
}

}  // namespace upsweep::sim::ptx
