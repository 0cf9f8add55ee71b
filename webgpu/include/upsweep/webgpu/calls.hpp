// A verb's arguments with their types erased, as the compiled library takes them.
#pragma once

#include <cstring>
#include <optional>
#include <upsweep/core/operator_traits.hpp>
#include <upsweep/core/shapes.hpp>
#include <upsweep/core/sort_order.hpp>
#include <upsweep/webgpu/arguments.hpp>
#include <upsweep/webgpu/context.hpp>

namespace upsweep::webgpu::detail {

using upsweep::detail::extent;
using upsweep::detail::no_init;

enum class item_type : std::uint8_t { u32, i32, f32 };
enum class scan_kind : std::uint8_t { inclusive, exclusive, reduce };
enum class operator_kind : std::uint8_t { built_in, float_product, users_own };

struct argument {
  template <class T>
  argument(const char* called, array<T> given) : name(called), buffer(given.buffer), offset(given.offset) {}

  const char* name;
  WGPUBuffer buffer;
  std::uint64_t offset;
};

struct in_and_out {
  argument in;
  argument out;
};

struct scan_operator {
  operator_kind kind;
  std::string source;
};

struct scan_call {
  scan_kind kind;
  item_type type;
  in_and_out items;
  std::optional<argument> heads;
  extent n;
  scan_operator op;
  bool has_init;
  // Without an init, the result of no items.
  std::uint32_t init_bits;
};

struct select_call {
  in_and_out items;
  argument flags;
  argument count;
  extent n;
};

struct sort_call {
  item_type type;
  in_and_out keys;
  std::optional<in_and_out> values;
  extent n;
  sort_order by;
};

void record(const char* verb, context& gpu, const scan_call& call);
void record(const char* verb, context& gpu, const select_call& call);
void record(const char* verb, context& gpu, const sort_call& call);

template <class T>
inline constexpr item_type type_of = std::is_floating_point_v<T> ? item_type::f32
                                     : std::is_signed_v<T>       ? item_type::i32
                                                                 : item_type::u32;

template <class T, class Op>
constexpr const char* expression_of() {
  constexpr bool is_float = std::is_floating_point_v<T>;
  if (std::is_same_v<Op, plus>) return "a + b";
  if (std::is_same_v<Op, times>) return "a * b";
  if (std::is_same_v<Op, minimum>) return is_float ? "float_min(a, b)" : "min(a, b)";
  if (std::is_same_v<Op, maximum>) return is_float ? "float_max(a, b)" : "max(a, b)";
  if (std::is_same_v<Op, bit_and> && !is_float) return "a & b";
  if (std::is_same_v<Op, bit_or> && !is_float) return "a | b";
  if (std::is_same_v<Op, bit_xor> && !is_float) return "a ^ b";
  return nullptr;
}

template <class T, class Op>
scan_operator operator_of(const Op& op) {
  if constexpr (std::is_same_v<Op, wgsl>) {
    return {operator_kind::users_own, op.source};
  } else if constexpr (std::is_same_v<Op, times> && std::is_floating_point_v<T>) {
    return {operator_kind::float_product, ""};
  } else {
    constexpr const char* expression = expression_of<T, Op>();
    static_assert(expression != nullptr,
                  "upsweep: WebGPU cannot run this operator on these items; write it as up::webgpu::wgsl");
    return {operator_kind::built_in, std::string("fn op(a: T, b: T) -> T { return ") + expression + "; }"};
  }
}

template <class Flag>
argument flags_argument(const char* name, array<Flag> flags) {
  static_assert(std::is_integral_v<Flag>, "upsweep: on WebGPU, flags are uint32_t or int32_t");
  return {name, flags};
}

template <class Shape>
void set_shape(scan_call& call, const Shape& n) {
  static_assert(std::is_convertible_v<Shape, extent>,
                "upsweep: on WebGPU, a shape is an integer or up::by_flags");
  if constexpr (std::is_convertible_v<Shape, extent>) call.n = n;
}

template <class Heads, class N>
void set_shape(scan_call& call, const upsweep::detail::given_marks<Heads, N, false>& by_flags) {
  call.heads = flags_argument("heads", by_flags.marks);
  set_shape(call, by_flags.n);
}

template <scan_kind Kind, class T, class Shape, class Op, class Init>
void scan(const char* verb, context& gpu, array<T> in, array<T> out, const Shape& shape, const Op& op,
          const Init& init) {
  constexpr bool has_init = !std::is_same_v<Init, no_init>;
  static_assert(Kind == scan_kind::inclusive || has_init || upsweep::detail::has_identity<Op>,
                "upsweep: your own operator has no known identity, so this call needs an init");

  scan_call call{Kind, type_of<T>, {{"in", in}, {"out", out}}, {}, {}, operator_of<T>(op), has_init, 0};
  const T first = upsweep::detail::result_of_nothing<T, Op>(init);
  std::memcpy(&call.init_bits, &first, sizeof first);
  set_shape(call, shape);
  record(verb, gpu, call);
}

}  // namespace upsweep::webgpu::detail
