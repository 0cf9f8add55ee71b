// Inputs and outputs that fuse a user's work into the one pass. They are plain data: each back end reads
// and writes them in its own way.
#pragma once

#include <cstdint>
#include <type_traits>
#include <upsweep/core/bytes.hpp>
#include <utility>
#include <vector>

namespace upsweep {

struct discard_t {};

// An output that keeps nothing.
inline constexpr discard_t discard{};

namespace detail {

enum class memory_space : std::uint8_t { unknown, host, device };

inline constexpr std::int64_t unknown_size = -1;

// A pointer, with its size where the caller gave a container.
template <class T, memory_space Space = memory_space::unknown>
struct array {
  T* data;
  std::int64_t size;
};

template <class In, class F>
struct transformed {
  In in;
  mutable F f;
};

template <class F>
struct generated {
  mutable F f;
};

template <class T, class F>
struct sunk {
  mutable F f;
};

template <class Out, class Totals>
struct totalled {
  Out out;
  Totals totals;
};

// ---- From what the caller passes to what is stored ----

template <class X, class = void>
inline constexpr bool is_container = false;
template <class X>
inline constexpr bool
    is_container<X, std::void_t<decltype(std::declval<X&>().data() + std::declval<X&>().size())>> =
        std::is_pointer_v<decltype(std::declval<X&>().data())>;

// Such as thrust::device_vector, whose data() gives an object that holds the pointer.
template <class X, class = void>
inline constexpr bool wraps_its_pointer = false;
template <class X>
inline constexpr bool
    wraps_its_pointer<X, std::void_t<decltype(std::declval<X&>().data().get() + std::declval<X&>().size())>> =
        std::is_pointer_v<decltype(std::declval<X&>().data().get())>;

template <class X, class = void>
inline constexpr memory_space space_of_container = memory_space::unknown;
template <class X>
inline constexpr memory_space space_of_container<X, typename X::lives_on_device> = memory_space::device;
template <class T>
inline constexpr memory_space space_of_container<std::vector<T>> = memory_space::host;

template <class X>
auto view_of(X&& x) {
  using given = std::remove_reference_t<X>;
  if constexpr (std::is_pointer_v<std::decay_t<X>>) {
    return array<std::remove_pointer_t<std::decay_t<X>>>{x, unknown_size};
  } else if constexpr (is_container<given>) {
    using item = std::remove_pointer_t<decltype(x.data())>;
    return array<item, space_of_container<plain_t<X>>>{x.data(), static_cast<std::int64_t>(x.size())};
  } else if constexpr (wraps_its_pointer<given>) {
    using item = std::remove_pointer_t<decltype(x.data().get())>;
    // A container hands out proxies where the host cannot reach its items.
    constexpr auto space =
        std::is_reference_v<decltype(*x.data())> ? memory_space::unknown : memory_space::device;
    return array<item, space>{x.data().get(), static_cast<std::int64_t>(x.size())};
  } else {
    return x;
  }
}

template <class X>
using view_t = decltype(view_of(std::declval<X>()));

// ---- The type of a view's items ----

// An iterator's own `value_type` comes first, because its operator[] may return a proxy.
template <class X, class = void>
struct iterator_item {
  using type = plain_t<decltype(std::declval<X&>()[0])>;
};
template <class X>
struct iterator_item<X, std::void_t<typename X::value_type>> {
  using type = typename X::value_type;
};

template <class X>
struct item_of : iterator_item<X> {};

template <class X>
using item_t = typename item_of<X>::type;

template <class F, class Argument>
struct result_of_call {
  static_assert(
      !hides_its_result_type<F>,
      "upsweep: state the return type of a __device__ lambda, as in [] __device__ (int x) -> float {}");
  using type = plain_t<call_result_t<F, Argument>>;
};

template <class T, memory_space Space>
struct item_of<array<T, Space>> {
  using type = std::remove_cv_t<T>;
};
template <class In, class F>
struct item_of<transformed<In, F>> : result_of_call<F, const item_t<In>&> {};
template <class F>
struct item_of<generated<F>> : result_of_call<F, std::int64_t> {};
template <class T, class F>
struct item_of<sunk<T, F>> {
  using type = T;
};
template <>
struct item_of<discard_t> {
  using type = void;
};

// A view that is defined once for both sides, by at(access, i) or put(access, i, value).
template <class T>
struct computed_view {
  using value_type = T;
};

template <class X, class = void>
inline constexpr bool is_computed = false;
template <class X>
inline constexpr bool
    is_computed<X, std::enable_if_t<std::is_base_of_v<computed_view<typename X::value_type>, X>>> = true;

template <class X>
inline constexpr bool is_array = false;
template <class T, memory_space Space>
inline constexpr bool is_array<array<T, Space>> = true;

template <class X>
inline constexpr bool is_discard = std::is_same_v<X, discard_t>;

// Every scan has an output for its items and one for its totals.
template <class Out>
totalled<Out, discard_t> split_output(Out out) {
  return {out, {}};
}
template <class Out, class Totals>
totalled<Out, Totals> split_output(totalled<Out, Totals> both) {
  return both;
}

}  // namespace detail

// The input f(in[i]). `f` may run more than once on an item, but never out of range.
template <class In, class F>
detail::transformed<detail::view_t<In>, F> transform(In&& in, F f) {
  return {detail::view_of(in), f};
}

// The input f(i), for a 64-bit i.
template <class F>
detail::generated<F> generate(F f) {
  return {f};
}

// An output that calls f(i, value) once for each item, in any order.
template <class T, class F>
detail::sunk<T, F> sink(F f) {
  return {f};
}

// A scan's output that also writes to `totals` what `reduce` would.
template <class Out, class Totals>
detail::totalled<detail::view_t<Out>, detail::view_t<Totals>> with_total(Out&& out, Totals&& totals) {
  return {detail::view_of(out), detail::view_of(totals)};
}

}  // namespace upsweep
