// An input or an output whose stored type and strides are known only at run time, as in a binding to another
// language. Scans move its items in batches, so that it looks at the type once for many loads.
#pragma once

#include <upsweep/core/views.hpp>

namespace upsweep::detail {

// Beside at() and put(), such a view of `T`s has:
//
//   address(i), stored_bytes()         where item i lies, and its size there
//   plain(first, count)                p, if those items are the `T`s p[first] and onwards; or else null
//   has_vectors()                      whether each aligned 16 bytes of items lie so, as one aligned vector
//   fetch(count, position, place)      on a device: *place(k) = item position(k), by wait_for_copies()
//   deliver(count, position, place)    and the other way
//   read(first, step, count, to)       on the host: to[k] = item first + k * step
//   write(first, step, count, from)    and the other way
template <class T>
struct converting_view : computed_view<T> {
  using converts_items = void;
};

template <class X, class = void>
inline constexpr bool is_converting = false;
template <class X>
inline constexpr bool is_converting<X, typename X::converts_items> = true;

// Such views may be zipped, as outputs too.
template <class X>
inline constexpr bool moves_in_batches = is_converting<X>;
template <class First, class Second>
inline constexpr bool moves_in_batches<zipped<First, Second>> =
    moves_in_batches<First> && moves_in_batches<Second>;

}  // namespace upsweep::detail
