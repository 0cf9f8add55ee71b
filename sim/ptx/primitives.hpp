// Makes a handler from a function of one lane's values, and has the primitives that several families use.
#pragma once

#include <utility>

#include "ptx/builder.hpp"
#include "ptx/context.hpp"

namespace upsweep::sim::ptx {

template <class F, class Signature>
struct lanewise_handler;

template <class F, class Result, class... Arguments>
struct lanewise_handler<F, Result (F::*)(Arguments...) const> {
  template <std::size_t... I>
  [[gnu::always_inline]] static void run_on(const instruction& in, const context& c, std::index_sequence<I...> /*places*/) {
    [&](const Arguments*... from) __attribute__((always_inline)) {
      set_lanes<Result>(c, in.operands[0], [=](int lane) __attribute__((always_inline)) { return F{}(from[lane]...); });
    }(c.at<Arguments>(in.operands[1 + I])...);
  }
  static const instruction* run(const instruction& in, context& c) {
    run_on(in, c, std::index_sequence_for<Arguments...>{});
    return &in + 1;
  }
  static_assert(((sizeof(Arguments) >= 4) && ... && (sizeof(Result) >= 4)));
  static constexpr primitive described{run, sizeof(Result), {sizeof(Arguments)...}};
};

// The function must be safe for any values, since it also gets those of lanes that are not active.
template <class F>
constexpr primitive lanewise(F /*function*/) {
  return lanewise_handler<F, decltype(&F::operator())>::described;
}

constexpr u32 truth(bool holds) { return holds ? ~0U : 0U; }

template <class To, class From>
inline constexpr primitive cast = lanewise([](From x) { return static_cast<To>(x); });
template <class T>
inline constexpr primitive add = lanewise([](T a, T b) { return a + b; });
template <class T>
inline constexpr primitive bit_and = lanewise([](T a, T b) { return a & b; });
template <class T>
inline constexpr primitive bit_or = lanewise([](T a, T b) { return a | b; });
template <class T>
inline constexpr primitive bit_xor = lanewise([](T a, T b) { return a ^ b; });
template <class T>
inline constexpr primitive least = lanewise([](T a, T b) { return b < a ? b : a; });
template <class T>
inline constexpr primitive greatest = lanewise([](T a, T b) { return a < b ? b : a; });
template <class T>
inline constexpr primitive equals = lanewise([](T a, T b) { return truth(a == b); });
template <class T>
inline constexpr primitive choose = lanewise([](T yes, T no, u32 condition) { return condition != 0 ? yes : no; });

inline constexpr primitive upper_half = lanewise([](u32 x) { return x >> 16; });
inline constexpr primitive join_halves = lanewise([](u32 low, u32 high) { return (low & 0xffff) | high << 16; });

// Picks among the versions of a primitive, which `of` gives for a value of each type.
template <class F>
primitive by_size(type as, F of) {
  return as.bytes() == 8 ? of(u64{}) : of(u32{});
}
template <class F>
primitive by_sign(type as, F of) {
  if (as.bytes() == 8) return as.is_signed() ? of(s64{}) : of(u64{});
  return as.is_signed() ? of(s32{}) : of(u32{});
}
template <class F>
primitive by_precision(type as, F of) {
  return as.bits == 64 ? of(double{}) : of(float{});
}

// In each of these, `T` is the type that was picked.
#define UPSWEEP_PTX_PICK(by, as, ...) by(as, []<class T>(T) { return lanewise(__VA_ARGS__); })
#define BY_SIZE(as, ...) UPSWEEP_PTX_PICK(by_size, as, __VA_ARGS__)
#define BY_SIGN(as, ...) UPSWEEP_PTX_PICK(by_sign, as, __VA_ARGS__)
#define BY_PRECISION(as, ...) UPSWEEP_PTX_PICK(by_precision, as, __VA_ARGS__)

// Works on each element of packed operands, such as those of f16x2, and packs the results.
template <class F>
value on_each_element(builder& b, type as, std::vector<value> arguments, F of) {
  const value low = of(arguments);
  if (as.count == 1) return low;
  for (value& argument : arguments) argument = b(upper_half, argument);
  return b(join_halves, low, of(arguments));
}

}  // namespace upsweep::sim::ptx
