// Logic, shifts, and the instructions on single bits and bytes.
#include <bit>

#include "ptx/primitives.hpp"

namespace upsweep::sim::ptx {
namespace {

template <class T>
constexpr u32 width_of = 8 * sizeof(T);

template <class T>
T low_bits(u32 count) {
  return count >= width_of<T> ? ~T{0} : (T{1} << count) - 1;
}

template <class T>
T shifted_right(T x, u32 count) {
  if constexpr (std::is_signed_v<T>) return x >> std::min(count, width_of<T> - 1);
  return count < width_of<T> ? x >> count % width_of<T> : 0;
}

template <class T>
T extract_field(T x, u32 start, u32 length) {
  start &= 255;
  length &= 255;
  const auto mask = low_bits<word_of<T>>(length);
  const auto field = static_cast<word_of<T>>(shifted_right(x, start)) & mask;
  const bool is_negative =
      std::is_signed_v<T> && length > 0 && (shifted_right(x, start + length - 1) & 1) != 0;
  return static_cast<T>(is_negative ? field | ~mask : field);
}

template <class T>
T insert_field(T field, T into, u32 start, u32 length) {
  start &= 255;
  if (start >= width_of<T>) return into;
  const T mask = low_bits<T>(length & 255) << start;
  return (into & ~mask) | (field << start & mask);
}

template <class T>
T reversed(T x) {
  const auto swap = [&](int distance, u64 mask) {
    x = (x >> distance & static_cast<T>(mask)) | (x & static_cast<T>(mask)) << distance;
  };
  swap(1, 0x5555555555555555);
  swap(2, 0x3333333333333333);
  swap(4, 0x0f0f0f0f0f0f0f0f);
  return static_cast<T>(__builtin_bswap64(x) >> (64 - width_of<T>));
}

// The `count`th set bit from `start`, upwards or downwards.
u32 nth_set_bit(u32 mask, u32 start, s32 count) {
  if (count == 0) return start < 32 && (mask >> start & 1) != 0 ? start : ~0U;
  const int step = count > 0 ? 1 : -1;
  for (u32 place = start; place < 32; place += step) {
    if ((mask >> place & 1) != 0) count -= step;
    if (count == 0) return place;
  }
  return ~0U;
}

u32 permuted(u32 low, u32 high, u32 selectors) {
  u32 result = 0;
  for (int i = 0; i < 4; ++i) {
    const u32 selector = selectors >> 4 * i;
    const u32 byte = (selector & 4 ? high : low) >> 8 * (selector & 3) & 255;
    result |= (selector & 8 ? (byte >> 7) * 255 : byte) << 8 * i;
  }
  return result;
}

value permute(builder& b) {
  // For each mode, the four sets of selectors that the last operand picks among.
  constexpr u64 modes[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                           0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  value selectors = b.read(3, b32);
  if (const int mode = b.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}); mode >= 0)
    selectors = b(lanewise([](u64 table, u32 which) { return static_cast<u32>(table >> 16 * (which & 3)); }),
                  b.constant(modes[mode], 8), selectors);
  return b(lanewise([](u32 low, u32 high, u32 which) { return permuted(low, high, which); }), b.read(1, b32),
           b.read(2, b32), selectors);
}

// A count of bits, as `.wrap` or `.clamp` limits it.
value limited(builder& b, int place, bool wraps) {
  return b(wraps ? bit_and<u32> : least<u32>, b.read(place, b32), b.constant(wraps ? 31 : 32));
}

value with_limited_counts(builder& b, type as) {
  const int mode = b.take_one_of({"clamp", "wrap"});
  if (mode < 0 || as.bits != 32) throw unsupported{};
  if (b.name() == "bmsk")
    return b(lanewise([](u32 start, u32 length) { return insert_field(~0U, 0U, start, length); }),
             limited(b, 1, mode), limited(b, 2, mode));
  if (b.name() == "szext")
    return b(BY_SIGN(as, [](T x, u32 length) { return extract_field(x, 0, length); }), b.read(1, as),
             limited(b, 2, mode));
  const int direction = b.take_one_of({"l", "r"});
  if (direction < 0) throw unsupported{};
  return b(direction == 0 ? lanewise([](u32 low, u32 high, u32 n) {
             return (n < 32 ? high << n % 32 : 0) | shifted_right(low, 32 - n);
           })
                          : lanewise([](u32 low, u32 high, u32 n) {
                              return shifted_right(low, n) | (n > 0 ? high << (32 - n) % 32 : 0);
                            }),
           b.read(1, b32), b.read(2, b32), limited(b, 3, mode));
}

u32 looked_up(u32 x, u32 y, u32 z, u32 table) {
  u32 result = 0;
  for (int row = 0; row < 8; ++row)
    result |= (row & 4 ? x : ~x) & (row & 2 ? y : ~y) & (row & 1 ? z : ~z) & (0 - (table >> row & 1));
  return result;
}

value find_highest(builder& b, type as) {
  const value place =
      b(BY_SIGN(as,
                [](T x) {
                  return static_cast<u32>(std::bit_width(static_cast<word_of<T>>(x < T{} ? ~x : x))) - 1;
                }),
        b.read(1, as));
  if (!b.take("shiftamt")) return place;
  return b(lanewise([](u32 found, u32 top) { return found == ~0U ? found : top - found; }), place,
           b.constant(as.bits - 1));
}

value result_of(builder& b, type as) {
  const std::string_view name = b.name();
  const auto x = [&](int place = 1) { return b.read(place, as); };
  const auto count = [&](int place) { return b.read(place, b32); };
  const bool is_wide = as.bits == 64;
  if (name == "and") return b(is_wide ? bit_and<u64> : bit_and<u32>, x(), x(2));
  if (name == "or") return b(is_wide ? bit_or<u64> : bit_or<u32>, x(), x(2));
  if (name == "xor") return b(is_wide ? bit_xor<u64> : bit_xor<u32>, x(), x(2));
  if (name == "not")
    return b(is_wide ? bit_xor<u64> : bit_xor<u32>, x(), b.constant(~u64{0}, is_wide ? 8 : 4));
  if (name == "cnot") return b(BY_SIZE(as, [](T p) { return T{p == 0}; }), b.read_extended(1, as));
  // With a wide count, the compiler finds the instruction that shifts wide lanes.
  const auto wide_count = [&] {
    return b.at(2).is == operand::form::integer ? b.constant(static_cast<u32>(b.at(2).bits), 8)
                                                : b.resize(count(2), 8, false);
  };
  if (name == "shl")
    return b(BY_SIZE(as, [](T p, T n) { return n < width_of<T> ? p << n % width_of<T> : 0; }), x(),
             is_wide ? wide_count() : count(2));
  if (name == "shr" && is_wide && !as.is_signed())
    return b(lanewise([](u64 p, u64 n) { return n < 64 ? p >> n % 64 : 0; }), x(), wide_count());
  if (name == "shr")
    return b(BY_SIGN(as, [](T p, u32 n) { return shifted_right(p, n); }), b.read_extended(1, as), count(2));
  if (name == "popc") return b(BY_SIZE(as, [](T p) { return std::popcount(p); }), x());
  if (name == "clz") return b(BY_SIZE(as, [](T p) { return std::countl_zero(p); }), x());
  if (name == "brev") return b(BY_SIZE(as, [](T p) { return reversed(p); }), x());
  if (name == "bfind") return find_highest(b, as);
  if (name == "bfe")
    return b(BY_SIGN(as, [](T p, u32 start, u32 length) { return extract_field(p, start, length); }), x(),
             count(2), count(3));
  if (name == "bfi")
    return b(BY_SIZE(as, [](T p, T q, u32 start, u32 length) { return insert_field(p, q, start, length); }),
             x(), x(2), count(3), count(4));
  if (name == "fns")
    return b(lanewise([](u32 mask, u32 start, s32 n) { return nth_set_bit(mask, start, n); }), x(), x(2),
             x(3));
  if (name == "lop3")
    return b(lanewise([](u32 p, u32 q, u32 r, u32 table) { return looked_up(p, q, r, table); }), x(), x(2),
             x(3), x(4));
  if (name == "prmt") return permute(b);
  return with_limited_counts(b, as);
}

}  // namespace

bool lower_bits(builder& b) {
  constexpr std::string_view names[] = {"and",  "or",   "xor",  "not",   "cnot", "shl", "shr",
                                        "popc", "clz",  "brev", "bfind", "bfe",  "bfi", "fns",
                                        "lop3", "prmt", "shf",  "bmsk",  "szext"};
  if (std::ranges::count(names, b.name()) == 0) return false;
  b.write(result_of(b, b.take_type()));
  return true;
}

}  // namespace upsweep::sim::ptx
