// Upsweep's verbs on WebGPU. Each adds commands to the context's encoder, and never submits or waits.
#pragma once

#include <upsweep/webgpu/calls.hpp>

namespace upsweep {

template <class T, class Shape, class Op = plus, class Init = detail::no_init>
void inclusive_scan(webgpu::context& gpu, webgpu::array<T> in, webgpu::array<T> out, const Shape& shape,
                    const Op& op = {}, Init init = {}) {
  webgpu::detail::scan<webgpu::detail::scan_kind::inclusive>("inclusive_scan", gpu, in, out, shape, op, init);
}

template <class T, class Shape, class Op = plus, class Init = detail::no_init>
void exclusive_scan(webgpu::context& gpu, webgpu::array<T> in, webgpu::array<T> out, const Shape& shape,
                    const Op& op = {}, Init init = {}) {
  webgpu::detail::scan<webgpu::detail::scan_kind::exclusive>("exclusive_scan", gpu, in, out, shape, op, init);
}

template <class T, class Op = plus, class Init = detail::no_init>
void reduce(webgpu::context& gpu, webgpu::array<T> in, webgpu::array<T> out, const webgpu::detail::length& n,
            const Op& op = {}, Init init = {}) {
  webgpu::detail::scan<webgpu::detail::scan_kind::reduce>("reduce", gpu, in, out, n, op, init);
}

// Keeps, in order, the items whose flag is not zero. Entries of `out` past the count are left untouched.
template <class T, class Flag, class Count>
void select_flagged(webgpu::context& gpu, webgpu::array<T> in, webgpu::array<Flag> flags,
                    webgpu::array<T> out, webgpu::array<Count> count, const webgpu::detail::length& n) {
  static_assert(std::is_integral_v<Count>, "upsweep: on WebGPU, a count is a uint32_t or an int32_t");
  webgpu::detail::record(
      "select_flagged", gpu,
      webgpu::detail::select_call{
          {{"in", in}, {"out", out}}, webgpu::detail::flags_argument("flags", flags), {"count", count}, n});
}

// Ties keep their input order. Among floats, -0 equals +0, and all NaNs tie above infinity.
template <class Key>
void sort(webgpu::context& gpu, webgpu::array<Key> in, webgpu::array<Key> out,
          const webgpu::detail::length& n, sort_order order = ascending) {
  webgpu::detail::record(
      "sort", gpu,
      webgpu::detail::sort_call{webgpu::detail::type_of<Key>, {{"in", in}, {"out", out}}, {}, n, order});
}

template <class Key, class Value>
void sort_pairs(webgpu::context& gpu, webgpu::array<Key> keys, webgpu::array<Value> values,
                webgpu::array<Key> keys_out, webgpu::array<Value> values_out, const webgpu::detail::length& n,
                sort_order order = ascending) {
  const webgpu::detail::in_and_out carried{{"values", values}, {"values_out", values_out}};
  webgpu::detail::record(
      "sort_pairs", gpu,
      webgpu::detail::sort_call{
          webgpu::detail::type_of<Key>, {{"keys", keys}, {"keys_out", keys_out}}, carried, n, order});
}

}  // namespace upsweep
