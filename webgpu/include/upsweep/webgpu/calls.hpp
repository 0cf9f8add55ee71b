// A verb's arguments with their types erased, as the compiled library takes them.
#pragma once

#include <cstring>
#include <optional>
#include <string_view>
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

template <class T>
T item_of(array<T> given);

// A plain `n`, or up::on_device.
struct length {
  template <class N, std::enable_if_t<std::is_convertible_v<N, extent>, bool> = true>
  length(N n) : capacity(n) {}

  template <class Array, class Count = decltype(item_of(std::declval<Array>()))>
  length(const upsweep::detail::given_count<Array>& n)
      : capacity(n.capacity),
        count(argument("the count of on_device", n.count)),
        is_signed(std::is_signed_v<Count>) {
    static_assert(std::is_integral_v<Count>, "upsweep: on WebGPU, a count is a uint32_t or an int32_t");
  }

  extent capacity;
  std::optional<argument> count;
  bool is_signed = false;
};

// The name of one in operators.wgsl, or else the user's own.
struct scan_operator {
  std::string_view built_in;
  std::string source;
};

struct scan_call {
  scan_kind kind;
  item_type type;
  in_and_out items;
  std::optional<argument> heads;
  length n;
  scan_operator op;
  bool has_init;
  // Without an init, the result of no items.
  std::uint32_t init_bits;
};

struct select_call {
  in_and_out items;
  argument flags;
  argument count;
  length n;
};

struct sort_call {
  item_type type;
  in_and_out keys;
  std::optional<in_and_out> values;
  length n;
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
constexpr const char* name_of() {
  if (std::is_same_v<Op, plus>) return "plus";
  if (std::is_same_v<Op, times>) return "times";
  if (std::is_same_v<Op, minimum>) return "minimum";
  if (std::is_same_v<Op, maximum>) return "maximum";
  if (std::is_floating_point_v<T>) return nullptr;
  if (std::is_same_v<Op, bit_and>) return "bit_and";
  if (std::is_same_v<Op, bit_or>) return "bit_or";
  if (std::is_same_v<Op, bit_xor>) return "bit_xor";
  return nullptr;
}

template <class T, class Op>
scan_operator operator_of(const Op& op) {
  if constexpr (std::is_same_v<Op, wgsl>) {
    return {"", op.source};
  } else {
    constexpr const char* name = name_of<T, Op>();
    static_assert(name != nullptr,
                  "upsweep: WebGPU cannot run this operator on these items; write it as up::webgpu::wgsl");
    return {name, ""};
  }
}

template <class Flag>
argument flags_argument(const char* name, array<Flag> flags) {
  static_assert(std::is_integral_v<Flag>, "upsweep: on WebGPU, flags are uint32_t or int32_t");
  return {name, flags};
}

template <class Shape>
void set_shape(scan_call& call, const Shape& n) {
  static_assert(std::is_convertible_v<Shape, length>,
                "upsweep: on WebGPU, a shape is an integer, up::on_device or up::by_flags");
  if constexpr (std::is_convertible_v<Shape, length>) call.n = n;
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

  scan_call call{Kind, type_of<T>, {{"in", in}, {"out", out}}, {}, 0, operator_of<T>(op), has_init, 0};
  const T first = upsweep::detail::result_of_nothing<T, Op>(init);
  std::memcpy(&call.init_bits, &first, sizeof first);
  set_shape(call, shape);
  record(verb, gpu, call);
}

}  // namespace upsweep::webgpu::detail
