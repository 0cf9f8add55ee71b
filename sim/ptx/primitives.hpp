// Makes a handler from a function of one lane's values, and has the primitives that several families use.
#pragma once

#include <tuple>
#include <utility>

#include "ptx/builder.hpp"
#include "ptx/context.hpp"

namespace upsweep::sim::ptx {

// Runs an instruction on all lanes, and puts back what its result held in those that are not active.
template <class Word>
[[gnu::noinline]] const instruction* under_mask(const instruction& in, context& c) {
  Word* result = c.at<Word>(in.operands[0]);
  alignas(64) Word before[warp_lanes];
  for (int lane = 0; lane < warp_lanes; ++lane) before[lane] = result[lane];
  const instruction* limit = std::exchange(c.limit, nullptr);
  c.is_whole = true;
  in.run(in, c);
  c.is_whole = false;
  c.limit = limit;
  blend(result, before, ~c.active);
  return &in + 1;
}

template <class F, class Signature>
struct lanewise_handler;

template <class F, class Result, class... Arguments>
struct lanewise_handler<F, Result (F::*)(Arguments...) const> {
  template <std::size_t... I>
  [[gnu::always_inline]] static void run_on(const instruction& in, const context& c,
                                            std::index_sequence<I...> /*places*/) {
    auto* to = reinterpret_cast<Result*>(c.frame + in.operands[0]);
    const std::tuple from{c.at<const Arguments>(in.operands[1 + I])...};
#pragma GCC ivdep
    for (int lane = 0; lane < warp_lanes; ++lane) to[lane] = F{}(std::get<I>(from)[lane]...);
  }
  static const instruction* run(const instruction& in, context& c) {
    if (!c.is_whole) return under_mask<word_of<Result>>(in, c);
    run_on(in, c, std::index_sequence_for<Arguments...>{});
    // A jump of its own to the next handler is predicted better than the loop's.
    const instruction* next = &in + 1;
    return next < c.limit ? next->run(*next, c) : next;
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
inline constexpr primitive choose =
    lanewise([](T yes, T no, u32 condition) { return condition != 0 ? yes : no; });

inline constexpr primitive upper_half = lanewise([](u32 x) { return x >> 16; });
inline constexpr primitive join_halves =
    lanewise([](u32 low, u32 high) { return (low & 0xffff) | high << 16; });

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
