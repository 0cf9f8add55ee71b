// Arithmetic on integers.
#include <limits>

#include "ptx/primitives.hpp"

namespace upsweep::sim::ptx {
namespace {

using arguments = std::vector<value>;

template <class T>
using twice_as_wide = std::conditional_t<sizeof(T) == 4, std::conditional_t<std::is_signed_v<T>, s64, u64>,
                                         std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>>;

// Doubles divide words exactly, and several at once. By zero, a GPU gives all ones.
template <class T>
T quotient(T a, T b) {
  if constexpr (sizeof(T) == 4) {
    const double real = static_cast<double>(a) / static_cast<double>(b | T{b == 0});
    // Only a signed conversion is fast. A quotient that is too large for it is a whole number.
    const auto whole = static_cast<u32>(static_cast<s32>(real >= 0x1p31 ? real - 0x1p32 : real));
    return b == 0 ? ~T{0} : static_cast<T>(whole);
  } else {
    if (b == 0) return ~T{0};
    return std::is_signed_v<T> && b == ~T{0} ? static_cast<T>(0 - static_cast<u64>(a)) : a / b;
  }
}

template <class T>
T remainder(T a, T b) {
  return b == 0 ? ~T{0}
                : static_cast<T>(static_cast<word_of<T>>(a) -
                                 static_cast<word_of<T>>(quotient(a, b)) * static_cast<word_of<T>>(b));
}

constexpr s32 clamped(s64 x) {
  return static_cast<s32>(
      std::clamp<s64>(x, std::numeric_limits<s32>::min(), std::numeric_limits<s32>::max()));
}

// It makes most addresses, and the compiler does not find the one instruction that does it.
template <bool IsSigned>
const instruction* multiply_wide(const instruction& in, context& c) {
  const auto widened = [&](int place, int lane) {
    return _mm256_cvtepu32_epi64(
        _mm_load_si128(reinterpret_cast<const __m128i*>(c.at<u32>(in.operands[place]) + lane)));
  };
  alignas(64) u64 masked[warp_lanes];
  u64* to = c.is_whole ? c.at<u64>(in.operands[0]) : masked;
  __m256i products[warp_lanes / 4];
  for (int lane = 0; lane < warp_lanes; lane += 4)
    products[lane / 4] = IsSigned ? _mm256_mul_epi32(widened(1, lane), widened(2, lane))
                                  : _mm256_mul_epu32(widened(1, lane), widened(2, lane));
  for (int lane = 0; lane < warp_lanes; lane += 4)
    _mm256_store_si256(reinterpret_cast<__m256i*>(to + lane), products[lane / 4]);
  if (!c.is_whole) blend(c.at<u64>(in.operands[0]), masked, c.active);
  return &in + 1;
}

primitive wide_product(type as) {
  return {as.is_signed() ? multiply_wide<true> : multiply_wide<false>, 8, {4, 4}};
}

value sum(builder& b, value x, value y) { return b(x.bytes == 8 ? add<u64> : add<u32>, x, y); }

// The sum or difference, with the carry flag that the instruction asks for.
value with_carry(builder& b, type as, value x, value y, bool subtracts, bool takes_carry) {
  const bool gives_carry = b.take("cc");
  if (!takes_carry && !gives_carry) {
    if (b.take("sat"))
      return b(subtracts ? lanewise([](s32 p, s32 q) { return clamped(s64{p} - q); })
                         : lanewise([](s32 p, s32 q) { return clamped(s64{p} + q); }),
               x, y);
    return subtracts ? b(BY_SIZE(as, [](T p, T q) { return p - q; }), x, y) : sum(b, x, y);
  }
  const value in = takes_carry ? b(bit_and<u32>, b.carry(), b.constant(1)) : b.constant(0);
  const value result = b(subtracts ? BY_SIZE(as, [](T p, T q, u32 c) { return p - q - c; })
                                   : BY_SIZE(as, [](T p, T q, u32 c) { return p + q + c; }),
                         x, y, in);
  if (gives_carry) {
    b.move(
        b.carry(),
        b(subtracts ? BY_SIZE(as, [](T p, T q, u32 c) { return u32{p < q} | (u32{p == q} & c); })
                    : BY_SIZE(as, [](T p, T q,
                                     u32 c) { return u32{T(p + q) < p} | (u32{T(p + q) == T(~T{0})} & c); }),
          x, y, in));
  }
  return result;
}

value product(builder& b, type as, int part) {
  enum : s8 { low, high, wide };
  if (b.name().ends_with("24")) {
    const type narrow{as.kind, 24};
    const value whole = b(wide_product(as), b.extend(b.read(1, as), narrow), b.extend(b.read(2, as), narrow));
    return b(lanewise([](u64 p, u32 shift) { return static_cast<u32>(p >> shift); }), whole,
             b.constant(part == high ? 16 : 0));
  }
  const value x = part == low ? b.read(1, as) : b.read_extended(1, as);
  const value y = part == low ? b.read(2, as) : b.read_extended(2, as);
  if (part == low || as.bits == 16) {
    const value whole = b(BY_SIZE(as, [](T p, T q) { return p * q; }), x, y);
    return part == high ? b(upper_half, whole) : whole;
  }
  if (part == high)
    return b(BY_SIGN(as, [](T p, T q) { return static_cast<T>(twice_as_wide<T>{p} * q >> 8 * sizeof(T)); }),
             x, y);
  return b(wide_product(as), x, y);
}

value multiply(builder& b, type as) {
  const int part = b.take_one_of({"lo", "hi", "wide"});
  if (part < 0) throw unsupported{};
  if (b.name().starts_with("mul")) return product(b, as, part);
  const type added{as.kind, part == 2 ? 2 * as.bits : as.bits};
  if (b.name() == "mad" && part == 0 && !b.has("cc"))
    return b(BY_SIZE(as, [](T p, T q, T r) { return p * q + r; }), b.read(1, as), b.read(2, as),
             b.read(3, as));
  return with_carry(b, added, product(b, as, part), b.read(3, added), false, b.name() == "madc");
}

value extreme(builder& b, type as) {
  const type element{as.kind, as.bits};
  const bool is_rectified = b.take("relu");
  const primitive op = b.name() == "min" ? by_sign(element, []<class T>(T) { return least<T>; })
                                         : by_sign(element, []<class T>(T) { return greatest<T>; });
  return on_each_element(b, as, {b.read(1, as), b.read(2, as)}, [&](const arguments& x) {
    const value found = b(op, b.extend(x[0], element), b.extend(x[1], element));
    return is_rectified ? b(greatest<s32>, found, b.constant(0)) : found;
  });
}

constexpr s32 field_of(u32 word, int place, int bits, bool is_signed) {
  const u32 top = word << (32 - bits - place * bits);
  return is_signed ? static_cast<s32>(top) >> (32 - bits) : static_cast<s32>(top >> (32 - bits));
}

// `signs` has a bit for each operand that is signed.
template <int Count>
constexpr primitive dot_product = lanewise([](u32 x, u32 y, u32 total, u32 signs) {
#pragma GCC unroll 4
  for (int i = 0; i < Count; ++i)
    total += static_cast<u32>(field_of(x, i, 32 / Count, signs & 1) * field_of(y, i, 8, signs & 2));
  return total;
});

value dot(builder& b, type first) {
  const u32 signs = first.is_signed() | b.take_type().is_signed() << 1;
  const value y = b.take_one_of({"lo", "hi"}) == 1 ? b(upper_half, b.read(2, b32)) : b.read(2, b32);
  return b(b.name() == "dp4a" ? dot_product<4> : dot_product<2>, b.read(1, b32), y, b.read(3, b32),
           b.constant(signs));
}

// The video instructions on two halves or four bytes, with their usual selectors.
struct video_form {
  int count;
  std::array<bool, 3> is_signed;  // the result, and the two operands
  bool saturates, accumulates;
  s32 (*combine)(s32, s32);
};

const instruction* run_video(const instruction& in, context& c) {
  const auto& form = in.detail_as<video_form>();
  const int bits = 32 / form.count;
  const s32 least = form.is_signed[0] ? -(1 << (bits - 1)) : 0;
  set_lanes<u32>(c, in.operands[0], [&](int lane) {
    u32 result = form.accumulates ? c.at<u32>(in.operands[3])[lane] : 0;
    for (int i = 0; i < form.count; ++i) {
      const auto operand = [&](int place) {
        return field_of(c.at<u32>(in.operands[place])[lane], i, bits, form.is_signed[place]);
      };
      s32 one = form.combine(operand(1), operand(2));
      if (form.saturates) one = std::clamp(one, least, least + (1 << bits) - 1);
      result += form.accumulates ? one : (one & ((1U << bits) - 1)) << i * bits;
    }
    return result;
  });
  return &in + 1;
}

value video(builder& b, type first) {
  std::string_view name = b.name();
  const int count = name.back() - '0';
  name.remove_suffix(1);
  using combination = s32 (*)(s32, s32);
  const std::pair<std::string_view, combination> known[] = {
      {"vadd", [](s32 x, s32 y) { return x + y; }},
      {"vsub", [](s32 x, s32 y) { return x - y; }},
      {"vavrg", [](s32 x, s32 y) { return (x + y + (x + y >= 0)) >> 1; }},
      {"vabsdiff", [](s32 x, s32 y) { return std::abs(x - y); }},
      {"vmin", [](s32 x, s32 y) { return std::min(x, y); }},
      {"vmax", [](s32 x, s32 y) { return std::max(x, y); }},
      {"eq", [](s32 x, s32 y) { return s32{x == y}; }},
      {"ne", [](s32 x, s32 y) { return s32{x != y}; }},
      {"lt", [](s32 x, s32 y) { return s32{x < y}; }},
      {"le", [](s32 x, s32 y) { return s32{x <= y}; }},
      {"gt", [](s32 x, s32 y) { return s32{x > y}; }},
      {"ge", [](s32 x, s32 y) { return s32{x >= y}; }}};
  const auto* found = std::ranges::find_if(
      known, [&](const auto& each) { return name == "vset" ? b.take(each.first) : name == each.first; });
  const auto has_selector = [&](int place) { return b.at(place).name.find('.') != std::string_view::npos; };
  if (found == std::end(known) || (count != 2 && count != 4) || has_selector(0) || has_selector(1) ||
      has_selector(2))
    throw unsupported{};
  const bool first_is_signed = name == "vset" ? first.is_signed() : b.take_type().is_signed();
  const video_form form{count,
                        {name != "vset" && first.is_signed(), first_is_signed, b.take_type().is_signed()},
                        b.take("sat"),
                        b.take("add"),
                        found->second};
  return b.apply({run_video, 4, {4, 4, 4}}, {b.read(1, b32), b.read(2, b32), b.read(3, b32)},
                 b.kernel.keep(form));
}

value result_of(builder& b, type as) {
  const std::string_view name = b.name();
  if (name.starts_with("mul") || name.starts_with("mad")) return multiply(b, as);
  if (name == "min" || name == "max") return extreme(b, as);
  if (name == "dp4a" || name == "dp2a") return dot(b, as);
  if (name.starts_with('v')) return video(b, as);
  if (name == "neg") return b(BY_SIZE(as, [](T x) { return 0 - x; }), b.read(1, as));
  if (name == "abs")
    return b(BY_SIZE(as, [](T x) { return x >> (8 * sizeof(T) - 1) ? 0 - x : x; }), b.read_extended(1, as));
  if (name == "div")
    return b(BY_SIGN(as, [](T x, T y) { return quotient(x, y); }), b.read_extended(1, as),
             b.read_extended(2, as));
  if (name == "rem")
    return b(BY_SIGN(as, [](T x, T y) { return remainder(x, y); }), b.read_extended(1, as),
             b.read_extended(2, as));
  if (name == "sad") {
    const value distance =
        b(BY_SIGN(as,
                  [](T x, T y) {
                    return static_cast<word_of<T>>(std::max(x, y)) - static_cast<word_of<T>>(std::min(x, y));
                  }),
          b.read_extended(1, as), b.read_extended(2, as));
    return sum(b, distance, b.read(3, as));
  }
  return on_each_element(b, as, {b.read(1, as), b.read(2, as)}, [&](const arguments& x) {
    return with_carry(b, as, x[0], x[1], name.starts_with("sub"), name.ends_with('c'));
  });
}

}  // namespace

bool lower_integer(builder& b) {
  constexpr std::string_view names[] = {"add", "addc", "sub", "subc", "mul", "mul24", "mad", "mad24", "madc",
                                        "min", "max",  "neg", "abs",  "div", "rem",   "sad", "dp4a",  "dp2a"};
  if (std::ranges::count(names, b.name()) == 0 && !b.name().starts_with('v')) return false;
  const type as = b.take_type();
  if (as.bits < 16) throw unsupported{};
  b.write(result_of(b, as));
  return true;
}

}  // namespace upsweep::sim::ptx
