// Minima and maxima of every type, as the greatest of unsigned keys.
#include "scans.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

// An item's bits go to the top of the key, and are flipped by their sign. The bias then makes the identity 0,
// so that whatever lay below it, a NaN or "not a time", wraps around and wins.
struct key_map {
  std::uint64_t if_negative;
  std::uint64_t if_positive;
  std::uint64_t bias;

  static key_map of(dtype type, bool is_least) {
    constexpr std::uint64_t sign = std::uint64_t{1} << 63;
    const std::uint64_t all = ~std::uint64_t{0} << (64 - 8 * facts(type).bytes);
    const std::uint64_t way = is_least ? all : 0;
    if (!is_float(type)) {
      const std::uint64_t flip = way ^ (facts(type).family == family::signed_integer ? sign : 0);
      return {flip, flip, type == dtype::time && !is_least ? all : 0};
    }
    const int exponent_bits = type == dtype::float16 ? 5 : type == dtype::float64 ? 11 : 8;
    const std::uint64_t infinity = ((std::uint64_t{1} << exponent_bits) - 1) << (63 - exponent_bits);
    return {way ^ all, way ^ sign, 0 - (infinity ^ sign ^ all)};
  }
};

template <class Key>
struct extreme_rule : scan_rule<Key, false, maximum, Key, true> {
  static constexpr int bits = 8 * bytes_of<Key>;

  int shift;
  Key if_negative;
  Key if_positive;
  Key bias;
  Key largest_item;
  bool is_exclusive;
  partial* unrounded_total;

  static extreme_rule of(const arranged_scan& scan) {
    const auto top = [](std::uint64_t x) { return static_cast<Key>(x >> (64 - bits)); };
    const key_map map = key_map::of(scan.meaning, scan.op == operation::minimum);
    return {{{}, scan.start ? top(scan.start->words[0]) : Key{0}},
            bits - 8 * facts(scan.meaning).bytes,
            top(map.if_negative),
            top(map.if_positive),
            top(map.bias),
            scan.meaning == dtype::boolean ? Key{1} : std::numeric_limits<Key>::max(),
            scan.gives == outputs::exclusive,
            scan.unrounded_total};
  }

  UPSWEEP_INLINE Key flip_by_sign_of(Key x) const {
    return static_cast<std::make_signed_t<Key>>(x) < 0 ? if_negative : if_positive;
  }

  template <class Item, class Access>
  UPSWEEP_INLINE Key to_accumulator(Item item, const item_place& /*place*/, const Access& /*access*/) const {
    // Only kernels of 32 bits read narrower items too, and no float has 8.
    const auto x = static_cast<Key>(Key{item} << (sizeof(Item) == 4 ? shift : bits - 8 * bytes_of<Item>));
    if constexpr (sizeof(Item) == 1) {
      return x ^ if_positive;
    } else {
      return (x ^ flip_by_sign_of(x)) + bias;
    }
  }

  UPSWEEP_INLINE Key item_of(Key key) const {
    const Key flipped = key - bias;
    return smaller<Key>((flipped ^ flip_by_sign_of(flipped ^ if_positive)) >> shift, largest_item);
  }

  template <class Item>
  UPSWEEP_INLINE Item to_output(Key before, Key after, Key /*own*/, bool starts_row) const {
    return item_of(!is_exclusive ? after : starts_row ? this->init : before);
  }

  template <class Item>
  UPSWEEP_INLINE Item total(Key last) const {
    if (unrounded_total != nullptr) *unrounded_total = {{std::uint64_t{last} << (64 - bits), 0, 0}};
    return item_of(last);
  }

  template <class Item, class Access>
  UPSWEEP_INLINE Item empty_total(index /*row*/, const Access& /*access*/) const {
    return item_of(this->init);
  }
};

}  // namespace

void run_extremes(const arranged_scan& scan) {
  arranged_scan of_bits = scan;
  if (!have_same_bits(scan.in.type, scan.meaning))
    of_bits.in = scan.c.copied(scan.in, scan.meaning, scan.room());
  of_bits.in.type = of_bits.out.type = of_bits.meaning = scan.out.as_bits().type;
  with_type(word_types{}, of_bits.meaning, [&](auto tag) {
    using item = type_in<decltype(tag)>;
    using word = std::conditional_t<sizeof(item) == 8, item, std::uint32_t>;
    // A CPU's vectors hold more keys if those are narrow.
    using key = std::conditional_t<UPSWEEP_HAS_DEVICE, word, item>;
    if (scan.gives == outputs::totals) {
      const auto rule = extreme_rule<key>::of(scan);
      if (!of_bits.try_strided<key, true>(rule)) of_bits.reduce_with<item, key>(rule);
    } else {
      const auto rule = extreme_rule<word>::of(scan);
      if (!of_bits.try_strided<word, false>(rule)) of_bits.scan_with<word>(rule);
    }
  });
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
