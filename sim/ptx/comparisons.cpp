// Comparisons, and the choices that follow them.
#include "ptx/floats.hpp"
#include "ptx/primitives.hpp"

namespace upsweep::sim::ptx {
namespace {

enum class relation : u8 { equal, unequal, less, less_or_equal, ordered };

// Every comparison is one of the relations, of the operands in either order, or its opposite.
struct comparison {
  std::string_view name;
  relation is;
  bool swaps = false;
  bool is_opposite = false;
};

constexpr comparison comparisons[] = {{"eq", relation::equal},
                                      {"ne", relation::unequal},
                                      {"lt", relation::less},
                                      {"le", relation::less_or_equal},
                                      {"gt", relation::less, true},
                                      {"ge", relation::less_or_equal, true},
                                      {"lo", relation::less},
                                      {"ls", relation::less_or_equal},
                                      {"hi", relation::less, true},
                                      {"hs", relation::less_or_equal, true},
                                      {"equ", relation::unequal, false, true},
                                      {"neu", relation::equal, false, true},
                                      {"ltu", relation::less_or_equal, true, true},
                                      {"leu", relation::less, true, true},
                                      {"gtu", relation::less_or_equal, false, true},
                                      {"geu", relation::less, false, true},
                                      {"num", relation::ordered},
                                      {"nan", relation::ordered, false, true}};

template <class T>
primitive primitive_of(relation is) {
  if (is == relation::equal) return equals<T>;
  if (is == relation::less) return lanewise([](T a, T b) { return truth(a < b); });
  if (is == relation::less_or_equal) return lanewise([](T a, T b) { return truth(a <= b); });
  if constexpr (std::is_floating_point_v<T>) {
    if (is == relation::ordered) return lanewise([](T a, T b) { return truth((a == a) & (b == b)); });
    return lanewise([](T a, T b) { return truth((a < b) | (a > b)); });
  }
  return lanewise([](T a, T b) { return truth(a != b); });
}

value opposite(builder& b, value condition) { return b(bit_xor<u32>, condition, b.constant(~0U)); }

// What setp and set share.
class comparer {
 public:
  comparer(builder& b, type of)
      : b_(b), of_(of), flushes_(b.take("ftz")), joining_(b.take_one_of({"and", "or", "xor"})) {
    const auto* found =
        std::ranges::find_if(comparisons, [&](const comparison& each) { return b.take(each.name); });
    if (found == std::end(comparisons) || (found->is == relation::ordered && !of.is_float()))
      throw unsupported{};
    how_ = *found;
  }

  value compare(std::vector<value> x) {
    for (value& each : x) each = of_.is_float() ? widen_float(b_, each, of_, flushes_) : b_.extend(each, of_);
    const auto pick = [&]<class T>(T) { return primitive_of<T>(how_.is); };
    const value holds =
        b_(of_.is_float() ? by_precision(of_, pick) : by_sign(of_, pick), x[how_.swaps], x[!how_.swaps]);
    return how_.is_opposite ? opposite(b_, holds) : holds;
  }

  // With the predicate of the last operand.
  value join(value holds) {
    if (joining_ < 0) return holds;
    return b_(joining_ == 0   ? bit_and<u32>
              : joining_ == 1 ? bit_or<u32>
                              : bit_xor<u32>,
              holds, b_.read(3, pred));
  }

 private:
  builder& b_;
  type of_;
  bool flushes_;
  int joining_;
  comparison how_;
};

void lower_setp(builder& b) {
  const type of = b.take_type();
  comparer how(b, of);
  const std::vector x{b.read(1, of), b.read(2, of)};
  const value holds = how.compare(x);
  if (b.at(0).second.empty()) return b.write(how.join(holds));
  const value second =
      how.join(of.count == 1 ? opposite(b, holds) : how.compare({b(upper_half, x[0]), b(upper_half, x[1])}));
  const value first = b(bit_or<u32>, how.join(holds), b.constant(0));
  b.write(first);
  b.write_second(second);
}

void lower_set(builder& b) {
  const type to = b.take_type();
  const type of = b.take_type();
  comparer how(b, of);
  const u32 yes = to.kind == type::real     ? 0x3f800000
                  : to.kind == type::half   ? 0x3c00
                  : to.kind == type::bfloat ? 0x3f80
                                            : ~0U;
  b.write(on_each_element(b, of, {b.read(1, of), b.read(2, of)}, [&](const std::vector<value>& x) {
    return b(bit_and<u32>, how.join(how.compare(x)), b.constant(yes));
  }));
}

void lower_testp(builder& b) {
  const int test = b.take_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  if (test < 0) throw unsupported{};
  // Zero counts as normal.
  constexpr u32 zero = 1 << FP_ZERO, subnormal = 1 << FP_SUBNORMAL, normal = 1 << FP_NORMAL,
                infinite = 1 << FP_INFINITE, nan = 1 << FP_NAN;
  constexpr u32 classes[] = {zero | subnormal | normal, infinite, ~nan, nan, zero | normal, subnormal};
  const type of = b.take_type();
  b.write(b(BY_PRECISION(of, [](T x, u32 wanted) { return truth(wanted >> std::fpclassify(x) & 1); }),
            b.read(1, of), b.constant(classes[test])));
}

void lower_choice(builder& b) {
  const type of = b.take_type();
  value condition;
  if (b.name() == "selp") {
    condition = b.read(3, pred);
  } else {
    const type sign = b.take_type();
    const value x = sign.is_float() ? widen_float(b, b.read(3, sign), sign, b.take("ftz")) : b.read(3, sign);
    condition = b(sign.is_float() ? primitive_of<float>(relation::less_or_equal)
                                  : primitive_of<s32>(relation::less_or_equal),
                  b.constant(0), x);
  }
  b.write(b(of.bytes() == 8 ? choose<u64> : choose<u32>, b.read(1, of), b.read(2, of), condition));
}

}  // namespace

bool lower_comparison(builder& b) {
  const std::string_view name = b.name();
  const auto lower = name == "setp"                     ? lower_setp
                     : name == "set"                    ? lower_set
                     : name == "testp"                  ? lower_testp
                     : name == "selp" || name == "slct" ? lower_choice
                                                        : nullptr;
  if (lower) lower(b);
  return lower != nullptr;
}

}  // namespace upsweep::sim::ptx
