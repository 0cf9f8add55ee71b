// Atomics and fences.
#include "runtime/atomics.hpp"

#include "check/checker.hpp"
#include "ptx/addresses.hpp"
#include "ptx/floats.hpp"
#include "ptx/ordering.hpp"
#include "ptx/primitives.hpp"

namespace upsweep::sim::ptx {
namespace {

struct update_form {
  space in;
  std::size_t bytes;
  strength kind;
  combination combine;
};

// Under the checks, the seed picks the order of the lanes.
template <class F>
void in_any_order(const context& c, F visit) {
  if (!c.checks) return for_each_lane(c.active, visit);
  const u32 first = active->random.below(warp_lanes);
  const u32 odd_step = 2 * active->random.below(warp_lanes / 2) + 1;
  for (u32 i = 0; i < warp_lanes; ++i) {
    if (const u32 lane = (first + i * odd_step) % warp_lanes; c.active >> lane & 1)
      visit(static_cast<int>(lane));
  }
}

template <class Word>
const instruction* update(const instruction& in, context& c) {
  const auto& form = in.detail_as<update_form>();
  const site where = c.site_of(in);
  located found;
  locate(in, c, form.in, in.operands[1], form.bytes, use::both, found);
  found.spell_out(form.bytes);
  const Word* operands = c.at<Word>(in.operands[2]);
  const Word* others = c.at<Word>(in.operands[3]);
  const u64 mask = bit_range(0, 8 * form.bytes);
  // With no checks, a lane that changes memory or wants no answer cannot be spinning.
  const bool may_spin = in.unread == 0;
  bool spins = false;
  in_any_order(c, [&](int lane) {
    char* at = found.addresses[lane];
    const bool is_followed = (found.checked >> lane & 1) != 0 && (c.checks || may_spin);
    u64 old = 0;
    with_size(form.bytes, [&](auto size) { std::memcpy(&old, at, std::min<std::size_t>(size, 8)); });
    if (is_followed) old = begin_update_by(c.arrive(lane, where), at, form.bytes, form.kind);
    const u64 next = form.combine(old, operands[lane] & mask, others[lane]) & mask;
    if (is_followed) spins |= end_update_by(c.owner->lanes[lane], at, form.bytes, next);
    if (!is_followed)
      with_size(form.bytes, [&](auto size) { std::memcpy(at, &next, std::min<std::size_t>(size, 8)); });
    c.at<Word>(in.operands[0])[lane] = static_cast<Word>(old);
  });
  if (!c.checks && !may_spin) ++c.state->stores;
  if (spins || c.checks) c.rest(spins);
  return &in + 1;
}

// Swaps 128 bits, if they equal the first pair of operands or the form has no combination.
const instruction* swap_wide(const instruction& in, context& c) {
  const auto& form = in.detail_as<update_form>();
  located found;
  locate(in, c, form.in, in.operands[2], 16, use::both, found);
  found.spell_out(16);
  bool spins = false;
  in_any_order(c, [&](int lane) {
    thread& self = c.arrive(lane, c.site_of(in));
    const auto operand = [&](int place) -> u64& { return c.at<u64>(in.operands[place])[lane]; };
    char* at = found.addresses[lane];
    const std::array old{begin_update_by(self, at, 8, form.kind), reinterpret_cast<u64*>(at)[1]};
    const bool swaps = !form.combine || old == std::array{operand(3), operand(4)};
    spins |= end_update_by(self, at, 8, swaps ? operand(5) : old[0]);
    begin_update_by(self, at + 8, 8, form.kind);
    end_update_by(self, at + 8, 8, swaps ? operand(6) : old[1]);
    operand(0) = old[0];
    operand(1) = old[1];
  });
  c.rest(spins);
  return &in + 1;
}

template <bool OnlyAcquires>
const instruction* fence_lanes(const instruction& in, context& c) {
  ordering* order = active_order();
  const auto reach = static_cast<scope>(in.number);
  // Each takes the checks long, and takes room.
  if (c.checks) c.jumps_left = std::max(c.jumps_left - 64, 1);
  for_each_lane(order ? c.active : 0, [&](int lane) {
    OnlyAcquires ? order->acquire(c.owner->lanes[lane], reach) : order->fence(c.owner->lanes[lane], reach);
  });
  return &in + 1;
}

template <class T, bool IsLeast>
u64 extreme(u64 old, u64 operand, u64 /*other*/) {
  return (static_cast<T>(operand) < static_cast<T>(old)) == IsLeast ? operand : old;
}

template <bool IsLeast>
combination extreme_of(type of) {
  if (!of.is_signed()) return extreme<u64, IsLeast>;
  return of.bits == 64 ? extreme<s64, IsLeast> : extreme<s32, IsLeast>;
}

template <type::family Kind, char Operation>
u64 combine_small(u64 old, u64 operand, u64 /*other*/) {
  const float_format format = format_of({Kind});
  u64 both = 0;
  for (const int shift : {0, 16}) {
    const auto a = static_cast<float>(widen(old >> shift & 0xffff, format));
    const auto b = static_cast<float>(widen(operand >> shift & 0xffff, format));
    both |= u64{narrow(Operation == '+'   ? a + b
                       : Operation == '<' ? smaller(a, b)
                                          : larger(a, b),
                       format, {})}
            << shift;
  }
  return both;
}

template <type::family Kind>
combination small_combination(builder& b) {
  if (b.take("add")) return combine_small<Kind, '+'>;
  if (b.take("min")) return combine_small<Kind, '<'>;
  if (b.take("max")) return combine_small<Kind, '>'>;
  throw unsupported{};
}

// Global memory's adder flushes subnormal floats, and shared memory's does not.
template <bool Flushes>
u64 add_singles(u64 old, u64 operand, u64 /*other*/) {
  const auto take = [](float x) { return Flushes ? flushed(x) : x; };
  const auto of = [&](u64 bits) { return take(std::bit_cast<float>(static_cast<u32>(bits))); };
  return std::bit_cast<u32>(take(canonical(of(old) + of(operand))));
}

void lower_wide_swap(builder& b, const address& where, const memory_order& order) {
  const bool compares = b.take("cas");
  if (!compares && !b.take("exch")) throw unsupported{};
  const auto old = b.halves_of(b.at(0));
  const auto expected = b.halves_of(b.at(2));
  const auto fresh = b.halves_of(b.at(compares ? 3 : 2));
  b.emit({.run = swap_wide,
          .results = {old[0], old[1]},
          .arguments = {where.base, expected[0], expected[1], fresh[0], fresh[1]},
          .number = where.offset,
          .detail =
              b.kernel.keep(update_form{where.in, 16, order.kind, compares ? extreme<u64, true> : nullptr})});
}

// A vector is atomic element by element.
void lower_update(builder& b, bool answers) {
  const memory_order order = take_order(b, strength::atomic);
  const address where = b.read_address(answers, b.take_space());
  b.ignore_hints();
  b.take_one_of({"v2", "v4", "v8"});
  const type of = b.take_type();
  emit_release(b, order);
  if (of.bits == 128) {
    lower_wide_swap(b, where, order);
    return emit_acquire(b, order);
  }
  const bool compares = b.has("cas");
  const auto* form = b.kernel.keep(update_form{where.in, static_cast<std::size_t>(of.bytes()), order.kind,
                                               take_combination(b, of, where.in)});
  const auto operands = b.elements(answers + 1);
  if (answers && b.elements(0).size() != operands.size()) b.complain("the vectors differ in length");
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const value operand = b.read(operands[i], of);
    const value old = answers ? b.target(b.elements(0)[i], operand.bytes) : b.temporary(operand.bytes);
    b.emit({.run = operand.bytes == 8 ? update<u64> : update<u32>,
            .results = {old},
            .arguments = {where.base, operand, compares ? b.read(answers + 2, of) : operand},
            .number = where.offset + static_cast<s64>(i) * of.bytes(),
            .detail = form});
    if (answers) b.write(b.elements(0)[i], old);
  }
  emit_acquire(b, order);
}

void lower_fence(builder& b) {
  // The checks know no proxies.
  const bool is_of_proxy = b.take("proxy");
  const scope reach = b.has("cta") ? scope::block : scope::device;
  while (!b.take_starting("").empty()) {
  }
  if (!is_of_proxy) b.emit({.run = fence_lanes<false>, .number = static_cast<s64>(reach)});
}

}  // namespace

memory_order take_order(builder& b, strength usual) {
  const int order = b.take_one_of({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel"});
  b.take("mmio");
  const scope reach = b.take_one_of({"cta", "cluster", "gpu", "sys"}) == 0 ? scope::block : scope::device;
  const strength atomic = reach == scope::block ? strength::block_atomic : strength::atomic;
  const strength kind = order == 1                               ? strength::is_volatile
                        : order > 1 || usual == strength::atomic ? atomic
                                                                 : usual;
  return {kind, reach, order == 3 || order == 5, order >= 4};
}

void emit_release(builder& b, const memory_order& order) {
  if (order.releases) b.emit({.run = fence_lanes<false>, .number = static_cast<s64>(order.reach)});
}

void emit_acquire(builder& b, const memory_order& order) {
  if (order.acquires) b.emit({.run = fence_lanes<true>, .number = static_cast<s64>(order.reach)});
}

combination take_combination(builder& b, type of, space in) {
  b.take("noftz");
  if (of.kind == type::half) return small_combination<type::half>(b);
  if (of.kind == type::bfloat) return small_combination<type::bfloat>(b);
  if (of.bits < 16 || of.bits > 64) throw unsupported{};
  if (of.is_float()) {
    if (!b.take("add")) throw unsupported{};
    if (of.bits == 32) return in == space::shared ? add_singles<false> : add_singles<true>;
    return [](u64 old, u64 x, u64) {
      return std::bit_cast<u64>(std::bit_cast<double>(old) + std::bit_cast<double>(x));
    };
  }
  if (b.take("add")) return [](u64 old, u64 x, u64) { return old + x; };
  if (b.take("and")) return [](u64 old, u64 x, u64) { return old & x; };
  if (b.take("or")) return [](u64 old, u64 x, u64) { return old | x; };
  if (b.take("xor")) return [](u64 old, u64 x, u64) { return old ^ x; };
  if (b.take("exch")) return [](u64, u64 x, u64) { return x; };
  if (b.take("cas")) return [](u64 old, u64 expected, u64 x) { return old == expected ? x : old; };
  if (b.take("inc")) return [](u64 old, u64 last, u64) { return old >= last ? 0 : old + 1; };
  if (b.take("dec")) return [](u64 old, u64 last, u64) { return old == 0 || old > last ? last : old - 1; };
  if (b.take("min")) return extreme_of<true>(of);
  if (b.take("max")) return extreme_of<false>(of);
  throw unsupported{};
}

bool lower_atomic(builder& b) {
  if (b.name() == "atom" || (b.name() == "red" && !b.has("async"))) {
    lower_update(b, b.name() == "atom");
  } else if (b.name() == "fence" || b.name() == "membar") {
    lower_fence(b);
  } else {
    return false;
  }
  return true;
}

}  // namespace upsweep::sim::ptx
