// The order of keys, as unsigned bits that ascend.
#pragma once

#include <upsweep/core/operators.hpp>

namespace upsweep {

struct sort_order {
  bool is_descending = false;
  bool has_range = false;
  int begin_bit = 0;
  int end_bit = 0;

  // By bits [begin, end) of an integer key, read as unsigned.
  UPSWEEP_INLINE constexpr sort_order bits(int begin, int end) const {
    return {is_descending, true, begin, end};
  }
};

// Device code cannot call a member of a host constant, so these hold nothing.
template <bool Descending>
struct sort_direction {
  UPSWEEP_INLINE constexpr operator sort_order() const { return {Descending}; }
  static UPSWEEP_INLINE constexpr sort_order bits(int begin, int end) {
    return sort_order{Descending}.bits(begin, end);
  }
};

UPSWEEP_CONSTANT sort_direction<false> ascending{};
UPSWEEP_CONSTANT sort_direction<true> descending{};

namespace detail {

inline constexpr int digit_bits = 8;
inline constexpr int digit_values = 1 << digit_bits;

template <class Key>
struct key_order {
  static_assert(is_number<Key> && sizeof(Key) <= 8,
                "upsweep: a key is an integer, bool, half, bfloat16, float or double");
  using bits_type = std::conditional_t<(sizeof(Key) > 4), std::uint64_t, std::uint32_t>;
  static constexpr int key_bits = 8 * bytes_of<Key>;

  bits_type flip;
  bits_type mask;
  int begin;
  int width;

  static UPSWEEP_INLINE bool allows(sort_order order) {
    return !order.has_range || (!is_floating<Key> && order.begin_bit >= 0 &&
                                order.begin_bit <= order.end_bit && order.end_bit <= key_bits);
  }

  static UPSWEEP_INLINE key_order of(sort_order order) {
    const int width = order.has_range ? order.end_bit - order.begin_bit : key_bits;
    const bool flips_sign = is_integer<Key> && std::is_signed_v<Key> && !order.has_range;
    return {(flips_sign ? sign : 0) ^ (order.is_descending ? all : 0),
            width == 0 ? 0 : all >> (key_bits - width), width == 0 ? 0 : order.begin_bit, width};
  }

  // Keys tie if and only if these are equal.
  UPSWEEP_INLINE bits_type bits_of(const Key& key) const {
    return (ascending_bits(key) ^ flip) >> begin & mask;
  }

  // Whether key_of gives back the very key. The bits do not tell the zeros or the NaNs apart.
  UPSWEEP_INLINE bool tell_the_key(bits_type bits) const {
    return is_floating<Key> ? (bits ^ flip) != infinity && (bits ^ flip) <= 2 * infinity : width == key_bits;
  }

  UPSWEEP_INLINE Key key_of(bits_type bits) const {
    const bits_type rising = bits ^ flip;
    if constexpr (is_floating<Key>) {
      return from_bytes<Key>(rising < infinity ? infinity + sign - rising : rising - infinity);
    } else {
      return from_bytes<Key>(rising);
    }
  }

  // No key's bits are below these.
  UPSWEEP_INLINE bits_type least_bits() const { return is_floating<Key> && flip != 0 ? all ^ nan_bits : 0; }

  // In the order of bits_of, in half the instructions: they are not shifted, and NaNs differ from each other.
  // rough_bits(key) <= rough_limit(bits) just where bits_of(key) <= bits, for bits from least_bits() up.
  UPSWEEP_INLINE bits_type rough_bits(const Key& key) const {
    const auto raw = from_bytes<bits_type>(key);
    if constexpr (is_floating<Key>) {
      const bits_type way = 1 - 2 * (flip & 1);
      const bits_type zero = infinity * way - (flip & 1);
      return raw >= sign ? (zero + sign * way) + raw * (0 - way) : zero + raw * way;
    } else {
      return (raw ^ flip) & mask << begin;
    }
  }

  UPSWEEP_INLINE bits_type rough_limit(bits_type bits) const {
    if (!is_floating<Key>) return bits << begin;
    return flip != 0 ? bits | ~all : bits < nan_bits ? bits : ~bits_type{0};
  }

  UPSWEEP_INLINE bits_type bits_of_rough(bits_type rough) const {
    if (!is_floating<Key>) return rough >> begin;
    return flip != 0 ? larger(rough, ~nan_bits) & all : smaller(rough, bits_type{nan_bits});
  }

  // bits_of, but still at `begin`, which takes fewer instructions.
  UPSWEEP_INLINE bits_type unshifted_bits(const Key& key) const {
    return is_floating<Key> ? bits_of_rough(rough_bits(key)) : rough_bits(key);
  }

  UPSWEEP_INLINE int passes() const { return (width + digit_bits - 1) / digit_bits; }

  // One digit of bits_of, in fewer instructions. Passes past the last have only the digit 0.
  struct digit_order {
    int shift;
    word flip;
    word mask;
    bits_type zero = infinity;  // a member, so that two orders share no work that a compiler can see

    UPSWEEP_INLINE word operator()(const Key& key) const {
      return (static_cast<word>(ascending_bits(key, zero) >> shift) ^ flip) & mask;
    }
  };

  UPSWEEP_INLINE digit_order digit(int pass) const {
    if (pass >= passes()) return {0, 0, 0};
    const int shift = begin + pass * digit_bits;
    return {shift, static_cast<word>(flip >> shift),
            static_cast<word>(mask >> pass * digit_bits) % digit_values};
  }

  // A key whose digit in that pass is as high as any key's.
  UPSWEEP_INLINE Key last_key(int pass) const {
    if constexpr (is_floating<Key>) {
      return from_bytes<Key>(flip != 0 ? sign | infinity : pass + 1 == passes() ? all : sign - 1 - infinity);
    } else {
      return from_bytes<Key>(std::is_same_v<Key, bool> ? ~flip & 1 : ~flip);
    }
  }

 private:
  static constexpr bits_type sign = bits_type{1} << (key_bits - 1);
  static constexpr bits_type all = sign | (sign - 1);
  static constexpr int fraction_bits = sizeof(Key) == 8            ? 52
                                       : sizeof(Key) == 4          ? 23
                                       : std::is_same_v<Key, half> ? 10
                                                                   : 7;
  static constexpr bits_type infinity = (sign - 1) >> fraction_bits << fraction_bits;
  static constexpr bits_type nan_bits = 2 * infinity + 1;

  // Floats are as NumPy has them: -0 equals +0, and all NaNs tie above infinity. They count up from minus
  // infinity, so that negative NaNs wrap around.
  static UPSWEEP_INLINE bits_type ascending_bits(const Key& key, [[maybe_unused]] bits_type zero = infinity) {
    const auto raw = from_bytes<bits_type>(key);
    if constexpr (is_floating<Key>) {
      return smaller(raw >= sign ? zero + sign - raw : zero + raw, bits_type{nan_bits});
    } else {
      return raw;
    }
  }
};

// The values of a sort that has none.
struct no_value {};

}  // namespace detail
}  // namespace upsweep
