// Float products, whose partial results may leave the range of a float though the running product does not.
#include <limits>

#include "suite.hpp"

namespace {

using floats = std::vector<float>;
constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

// A float's digits, with an exponent that has no bound.
struct unbounded {
  float digits;
  int exponent;

  static unbounded of(float x, int scale = 0) {
    int exponent = 0;
    const float digits = std::frexp(x, &exponent);
    return {digits, exponent + scale};
  }
  float rounded() const { return std::isnan(digits) ? not_a_number : std::ldexp(digits, exponent); }
};

// In the promised order, with a start at item 0 and at each head.
floats running_products(const floats& items, const words& heads, float init) {
  const auto wide = tabulate(items.size(), [&](auto i) { return unbounded::of(items[i]); });
  const auto times = [](unbounded a, unbounded b) {
    return unbounded::of(a.digits * b.digits, a.exponent + b.exponent);
  };
  const auto results = heads.empty() ? reference::inclusive_scan(wide, times, unbounded::of(init))
                                     : reference::segmented_scan(wide, heads, times, unbounded::of(init));
  return tabulate(items.size(), [&](auto i) { return results[i].rounded(); });
}

floats products_of(const floats& items) {
  station& at = usual();
  const auto data = at.device.upload(items);
  at.submit([&] { up::inclusive_scan(at.gpu, data, data, items.size(), up::times{}); });
  return at.device.download(data);
}

// The running product leaps between about 2^-100 and 2^100.
floats leaping_factors(std::int64_t n) {
  seeded_random random(n);
  double product = 1;
  return tabulate(n, [&](auto /*i*/) {
    const double goal = std::ldexp(static_cast<double>(random.below(2001)) - 1000.5, random.below(201) - 108);
    const auto factor =
        static_cast<float>(std::copysign(std::clamp(std::abs(goal / product), 1e-37, 1e37), goal));
    product *= factor;
    return factor;
  });
}

void check_products(station& at, const floats& items, const words& heads, float init) {
  const auto n = items.size();
  const auto in = at.device.upload(items);
  const auto flags = at.device.upload(heads);
  const auto inclusive = at.output<float>(n);
  const auto exclusive = at.output<float>(n);
  const auto total = at.output<float>(1);
  const auto scan = [&](const auto& shape) {
    up::inclusive_scan(at.gpu, in, inclusive, shape, up::times{}, init);
    up::exclusive_scan(at.gpu, in, exclusive, shape, up::times{}, init);
  };
  at.submit([&] {
    heads.empty() ? scan(n) : scan(up::by_flags(flags, n));
    up::reduce(at.gpu, in, total, n, up::times{}, init);
  });
  floats expected = running_products(items, heads, init);
  at.expect_output("inclusive_scan", inclusive, expected);
  expected = reference::shifted(expected, init);
  for (std::size_t i = 0; i < heads.size(); ++i)
    if (heads[i] != 0) expected[i] = init;
  at.expect_output("exclusive_scan", exclusive, expected);
  at.expect_output("reduce", total, {running_products(items, {}, init).back()});
}

TEST(float_product, stays_zero_after_a_zero) {
  EXPECT_TRUE(
      same_bits(products_of(tabulate(64, [](auto i) { return static_cast<float>(i); })), floats(64, 0)));
}

TEST(float_product, neither_overflows_nor_vanishes_where_a_plain_loop_does_not) {
  EXPECT_FLOAT_EQ(products_of({1e-20F, 1, 1e20F, 1e20F}).back(), 1e20F);
  EXPECT_FLOAT_EQ(products_of({1e30F, 1, 1e-25F, 1e-25F}).back(), 1e-20F);
}

TEST(float_product, treats_infinities_nans_and_denormals_as_a_plain_loop_does) {
  for (const floats& items :
       {floats{2, -infinity, 0x1p-100F, 0x1p-100F, -1, 0, 5}, floats{1, 3, not_a_number, 0},
        floats{-0.0F, 0x1p100F, 0x1p100F, -0x1p100F, infinity},
        floats{0x3p-149F, 0x1p127F, 0x1p-127F, 0.5F, -0.125F}, floats{0x1p127F, 1.5F, -2}}) {
    floats expected;
    float product = 1;
    for (const float item : items) expected.push_back(std::isnan(product *= item) ? not_a_number : product);
    EXPECT_TRUE(same_bits(products_of(items), expected)) << items[0];
  }
}

TEST(float_product, has_the_same_bits_in_every_shape_and_with_any_tile) {
  up::webgpu::context_options options = settings.options;
  options.scan_items_per_thread = 16;
  options.last_tile_first = true;
  options.patience = 0;
  station other(usual().device, options);
  const floats items = leaping_factors(many_items());
  for (const float product : running_products(items, {}, 3)) ASSERT_TRUE(std::isnormal(product));
  check_products(usual(), items, {}, 3);
  check_products(usual(), items, random_flags(many_items(), 3000, 1), 1e-30F);
  check_products(other, leaping_factors(20'011), {}, 1);
}

TEST(float_product, stays_infinite_or_zero_however_far_it_leaves_the_range) {
  station& at = usual();
  const auto total = at.output<float>(1);
  for (const float factor : {0x1p127F, 0x1p-149F}) {
    const auto in = at.device.upload(floats(2'200'000, factor));
    at.submit([&] { up::reduce(at.gpu, in, total, in.size, up::times{}); });
    at.expect_output("reduce", total, {factor > 1 ? infinity : 0});
  }
}

}  // namespace
