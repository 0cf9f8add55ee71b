// Inputs that the verbs make for themselves out of their arguments, and the `bits` adaptor.
#pragma once

#include <upsweep/core/accumulator.hpp>
#include <upsweep/core/arguments.hpp>
#include <upsweep/core/item_traits.hpp>

namespace upsweep {
namespace detail {

// Whether a view has an input `in`, whose item i it reads for its own.
template <class X>
inline constexpr bool wraps_an_input = false;
template <class In, class F>
inline constexpr bool wraps_an_input<transformed<In, F>> = true;

template <class Access, class Out, class T>
UPSWEEP_INLINE void write_converted([[maybe_unused]] const Access& access, [[maybe_unused]] const Out& out,
                                    [[maybe_unused]] std::int64_t i, [[maybe_unused]] const T& x) {
  if constexpr (!is_discard<Out>) access.write(out, i, convert<item_t<Out>>(x));
}

// -0 is zero, and a NaN is not.
struct is_not_zero {
  UPSWEEP_EITHER_SIDE
  template <class T>
  UPSWEEP_INLINE bool operator()(const T& x) const {
    static_assert(can_convert<bool, T>, "upsweep: flags, and the items of nonzero, must convert to bool");
    if constexpr (can_convert<bool, T>) {
      return static_cast<bool>(convert<promoted_t<T>>(x));
    } else {
      return false;
    }
  }
};

template <class In>
struct set_flags : computed_view<bool> {
  In in;

  UPSWEEP_EITHER_SIDE
  template <class Access>
  UPSWEEP_INLINE bool at(const Access& access, std::int64_t i) const {
    return is_not_zero{}(access.read(in, i));
  }
};
template <class In>
inline constexpr bool wraps_an_input<set_flags<In>> = true;

UPSWEEP_EITHER_SIDE
template <class T>
UPSWEEP_INLINE bool are_equal(const T& a, const T& b) {
  if constexpr (run_rules<T>::value) {
    return convert<promoted_t<T>>(a) == convert<promoted_t<T>>(b);
  } else {
    return false;
  }
}

// Whether each item but the first differs from the one before it.
template <class In>
struct changes : computed_view<bool> {
  In in;

  template <class Access>
  UPSWEEP_INLINE bool at(const Access& access, std::int64_t i) const {
    return !are_equal(access.read(in, i - 1), access.read(in, i));
  }
};
template <class In>
inline constexpr bool wraps_an_input<changes<In>> = true;

template <class First, class Second>
struct both {
  First first;
  Second second;
};

template <class First, class Second>
struct zipped : computed_view<both<item_t<First>, item_t<Second>>> {
  First first;
  Second second;

  template <class Access>
  UPSWEEP_INLINE both<item_t<First>, item_t<Second>> at(const Access& access, std::int64_t i) const {
    return {access.read(first, i), access.read(second, i)};
  }

  template <class Access>
  UPSWEEP_INLINE void put(const Access& access, std::int64_t i,
                          const both<item_t<First>, item_t<Second>>& x) const {
    access.write(first, i, x.first);
    access.write(second, i, x.second);
  }
};

template <class X>
inline constexpr bool is_zipped = false;
template <class First, class Second>
inline constexpr bool is_zipped<zipped<First, Second>> = true;

template <class Words>
struct bit_view : computed_view<bool> {
  static constexpr unsigned width = 8 * sizeof(item_t<Words>);
  Words words;
  std::int64_t first_bit;

  template <class Access>
  UPSWEEP_INLINE bool at(const Access& access, std::int64_t i) const {
    const std::uint64_t bit = first_bit + i;
    return (access.read(words, static_cast<std::int64_t>(bit / width)) >> bit % width & 1) != 0;
  }

  template <class Who>
  footprint inspect(const char* verb, const char* name, std::int64_t needed) const {
    const std::uint64_t end = static_cast<std::uint64_t>(first_bit) + needed;
    const auto count = static_cast<std::int64_t>(needed == 0 ? 0 : divide_up<std::uint64_t>(end, width));
    footprint covered = detail::inspect<Who>(verb, name, words, count);
    covered.walk = 0;
    return covered;
  }
};

}  // namespace detail

// An input of one flag for each bit of `words`, lowest first, as in Arrow.
template <class Words>
detail::bit_view<detail::view_t<Words>> bits(Words&& words, detail::extent first_bit = 0) {
  static_assert(std::is_unsigned_v<detail::item_t<detail::view_t<Words>>>,
                "upsweep: bits() needs words of an unsigned type");
  return {{}, detail::view_of(words), first_bit.checked("bits", "first_bit")};
}

}  // namespace upsweep
