// What a program that comes from CUB relies on: its bit ranges, and outputs of other types than their inputs.
#include "../support/cub_order.hpp"

namespace {

// A key's place among all keys of its type, counted from the least. Zeros share the place of +0.
std::int64_t place_of(int key) { return std::int64_t{key} + (std::int64_t{1} << 31); }
std::int64_t place_of(float key) {
  const std::int64_t magnitude = up::detail::from_bytes<std::uint32_t>(key) & 0x7fffffff;
  return (std::int64_t{1} << 31) + (std::signbit(key) && key != 0 ? -1 - magnitude : magnitude);
}

template <class Key>
void check_ported_ranges() {
  const auto keys = random_keys<Key>(700, 1);
  const auto places = tabulate(700, [&](auto i) { return place_of(keys[i]); });
  for (const up::sort_order order : ported_ranges)
    EXPECT_TRUE(same_bits(sorted_as_ported(keys, order), in_order(keys, stable_order(places, order))))
        << "from bit " << order.begin_bit;
}

TEST(porting, a_bit_range_of_signed_keys_puts_the_negative_first) { check_ported_ranges<int>(); }
TEST(porting, a_bit_range_of_float_keys_follows_their_order) { check_ported_ranges<float>(); }

template <class Out, class In>
constexpr bool holds = up::detail::can_hold<Out*, const In*>;
enum class colour : std::uint16_t {};

static_assert(holds<std::int64_t, std::uint32_t> && !holds<int, unsigned> && !holds<std::uint64_t, int>);
static_assert(holds<double, int> && !holds<float, int> && !holds<double, std::int64_t> &&
              !holds<long, float>);
static_assert(holds<float, up::half> && !holds<up::bfloat16, up::half> && !holds<float, double>);
static_assert(holds<up::bfloat16, std::uint8_t> && !holds<up::half, std::int16_t>);
static_assert(holds<std::int8_t, bool> && !holds<bool, std::uint8_t>);
static_assert(holds<int, colour> && !holds<std::uint8_t, colour> && !holds<colour, int>);
static_assert(holds<interval, interval> && !holds<interval, int> && !holds<const int, int>);

}  // namespace
