// Shuffles, votes and barriers. Lanes that are all at one instruction exchange their values at once. Any
// others wait in the scheduler's collectives, and take their results at a second instruction, which the first
// ones skip.
#include "runtime/collectives.hpp"

#include <bit>

#include "check/checker.hpp"
#include "ptx/primitives.hpp"
#include "runtime/barriers.hpp"
#include "runtime/stalls.hpp"

namespace upsweep::sim::ptx {
namespace {

u32 lanes_equal_to(const u32* words, u32 wanted) {
  u32 equal[warp_lanes];
  for (int lane = 0; lane < warp_lanes; ++lane) equal[lane] = truth(words[lane] == wanted);
  return lanes_of(equal);
}

// The sets of lanes that name each other.
struct groups {
  std::array<u32, warp_lanes> each;
  int count = 0;

  // False unless every lane that a mask names is here, with that mask.
  bool find(const context& c, const u32* masks) {
    for (u32 left = c.active; left != 0; left &= ~each[count++]) {
      const u32 mask = masks[lowest(left)];
      each[count] = mask & static_cast<u32>(c.owner->live);
      if ((lanes_equal_to(masks, mask) & c.active) != each[count]) return false;
    }
    return true;
  }

  void pass(const instruction& in, const context& c, const u32* masks, collective kind) const {
    for (int i = 0; i < count; ++i) {
      if (c.checks) {
        c.owner->lanes[lowest(each[i])].asked.mask = masks[lowest(each[i])];
        c.checks->arrived(c.site_of(in), each[i]);
      }
      note_collective(*c.owner, each[i], kind);
    }
  }
};

template <class Word, class Source>
const instruction* wait_for_others(const instruction& in, context& c, collective kind, const u32* masks,
                                   Word word, Source source) {
  const site where = c.site_of(in);
  c.suspend();
  for_each_lane(c.active, [&](int lane) {
    join_collective(c.arrive(lane, where), kind, masks[lane], word(lane), source(lane));
  });
  return &in + 1;
}

int no_source(int /*lane*/) { return 0; }

const instruction* collect(const instruction& in, context& c) {
  for_each_lane(c.active, [&](int lane) {
    c.at<u32>(in.operands[0])[lane] = static_cast<u32>(c.owner->lanes[lane].asked.result);
  });
  return &in + 1;
}

void check_widths(const instruction& in, const context& c, const u32* limits) {
  for (u32 left = c.active; left != 0; left &= ~lanes_equal_to(limits, limits[lowest(left)])) {
    const u32 width = warp_lanes - (limits[lowest(left)] >> 8 & 31);
    if (!std::has_single_bit(width))
      active->found(explain_shuffle_width(c.arrive(lowest(left), c.site_of(in)), static_cast<int>(width)));
  }
}

template <collective Kind>
const instruction* shuffle(const instruction& in, context& c) {
  const u32* words = c.at<u32>(in.operands[2]);
  const u32* operands = c.at<u32>(in.operands[3]);
  const u32* limits = c.at<u32>(in.operands[4]);
  const u32* masks = c.at<u32>(in.operands[5]);
  if (c.checks) check_widths(in, c, limits);
  alignas(64) s32 sources[warp_lanes];
  alignas(64) u32 is_in_range[warp_lanes];
  alignas(64) u32 is_absent[warp_lanes];
  const u32 here = c.active;
  for (s32 lane = 0; lane < warp_lanes; ++lane) {
    const auto segment = static_cast<s32>(limits[lane] >> 8 & 31);
    const auto operand = static_cast<s32>(operands[lane] & 31);
    const s32 bound = (lane & segment) | (static_cast<s32>(limits[lane]) & 31 & ~segment);
    const s32 source = Kind == collective::shuffle        ? (lane & segment) | (operand & ~segment)
                       : Kind == collective::shuffle_up   ? lane - operand
                       : Kind == collective::shuffle_down ? lane + operand
                                                          : lane ^ operand;
    is_in_range[lane] = truth(Kind == collective::shuffle_up ? source >= bound : source <= bound);
    sources[lane] = is_in_range[lane] != 0 ? source : lane;
    is_absent[lane] = ((masks[lane] & here) >> sources[lane] & 1) - 1;
  }
  if ((in.unread & 2) == 0) set_lanes<u32>(c, in.operands[1], [&](int lane) { return is_in_range[lane]; });
  groups all;
  if ((lanes_of(is_absent) & c.active) != 0 || !all.find(c, masks))
    return wait_for_others(
        in, c, Kind, masks, [&](int lane) { return words[lane]; }, [&](int lane) { return sources[lane]; });
  all.pass(in, c, masks, Kind);
  __m256i quarters[4];
  for (int i = 0; i < 4; ++i) quarters[i] = _mm256_load_si256(reinterpret_cast<const __m256i*>(words) + i);
  alignas(64) u32 moved[warp_lanes];
  for (int i = 0; i < warp_lanes; i += 8) {
    const __m256i from = _mm256_load_si256(reinterpret_cast<const __m256i*>(sources + i));
    const auto pick = [&](int quarter) {
      return _mm256_castsi256_ps(_mm256_permutevar8x32_epi32(quarters[quarter], from));
    };
    const auto bit = [&](int place) { return _mm256_castsi256_ps(_mm256_slli_epi32(from, 31 - place)); };
    _mm256_store_ps(reinterpret_cast<float*>(moved + i),
                    _mm256_blendv_ps(_mm256_blendv_ps(pick(0), pick(1), bit(3)),
                                     _mm256_blendv_ps(pick(2), pick(3), bit(3)), bit(4)));
  }
  set_lanes<u32>(c, in.operands[0], [&](int lane) { return moved[lane]; });
  return &in + 2;
}

// A vote, or a warp's barrier. The instruction's number is the kind.
const instruction* vote(const instruction& in, context& c) {
  const auto kind = static_cast<collective>(in.number);
  const u32 ayes = lanes_of(c.at<u32>(in.operands[1])) & c.active;
  const u32* masks = c.at<u32>(in.operands[2]);
  groups all;
  if (!all.find(c, masks))
    return wait_for_others(in, c, kind, masks, [&](int lane) { return ayes >> lane & 1; }, no_source);
  all.pass(in, c, masks, kind);
  if (kind >= collective::sync) return &in + 2;
  const u32 here = c.active;
  if (kind == collective::ballot) {
    set_lanes<u32>(c, in.operands[0], [=](int lane) { return masks[lane] & ayes; });
  } else {
    set_lanes<u32>(c, in.operands[0], [=](int lane) {
      const u32 any = (masks[lane] & ayes) != 0;
      const u32 every = (masks[lane] & here & ~ayes) == 0;
      return kind == collective::any ? any : kind == collective::all ? every : every | (any ^ 1);
    });
  }
  return &in + 2;
}

// A match or a reduction, of words that are extended to 64 bits.
const instruction* combine(const instruction& in, context& c) {
  const auto kind = static_cast<collective>(in.number);
  const u64* words = c.at<u64>(in.operands[1]);
  const u32* masks = c.at<u32>(in.operands[2]);
  groups all;
  if (!all.find(c, masks))
    return wait_for_others(in, c, kind, masks, [&](int lane) { return words[lane]; }, no_source);
  all.pass(in, c, masks, kind);
  for_each_lane(c.active, [&](int lane) { c.owner->lanes[lane].asked.word = words[lane]; });
  for (int i = 0; i < all.count; ++i) give_results(*c.owner, all.each[i], kind);
  return &in + 1;
}

const instruction* read_active_mask(const instruction& in, context& c) {
  const auto together = static_cast<u32>(lanes_that_stay_together(*c.owner, c.active));
  const u32 others = c.active & ~together;
  if (others != 0) c.leave(others, &in);
  set_lanes<u32>(c, in.operands[0], [=](int) { return together; });
  return &in + 1;
}

struct barrier_form {
  bool waits;
  bool is_one_call;
};

// Lanes that name another barrier arrive after these.
const instruction* arrive(const instruction& in, context& c) {
  const u32* ids = c.at<u32>(in.operands[0]);
  const int first = lowest(c.active);
  if (const u32 others = c.active & ~lanes_equal_to(ids, ids[first])) c.leave(others, &in);
  const auto& form = in.detail_as<barrier_form>();
  if (form.waits) c.suspend();
  const auto id = static_cast<int>(ids[first] % barriers_of_a_block);
  const auto threads = static_cast<int>(c.at<u32>(in.operands[1])[first] % 4096);
  arrive_at_barrier(
      *c.owner, c.active,
      {c.site_of(in), lanes_of(c.at<u32>(in.operands[2])), id, threads, form.waits, form.is_one_call});
  return &in + 1;
}

const instruction* read_barrier_votes(const instruction& in, context& c) {
  const warp& owner = *c.owner;
  const u32 result =
      in.number == 0 ? owner.ayes : truth(in.number == 1 ? owner.ayes == owner.voters : owner.ayes != 0);
  set_lanes<u32>(c, in.operands[0], [=](int) { return result; });
  return &in + 1;
}

const instruction* arrive_in_cluster(const instruction& in, context& c) {
  arrive_at_cluster_barrier(*c.owner, c.active);
  return &in + 1;
}

const instruction* wait_for_cluster(const instruction& in, context& c) {
  if (pass_cluster_barrier(*c.owner, c.active)) return &in + 1;
  const site where = c.site_of(in);
  for_each_lane(c.active, [&](int lane) { c.owner->lanes[lane].where = where; });
  c.rest(true);
  return &in;
}

value emit_exchange(builder& b, draft_instruction first, value result) {
  first.results.insert(first.results.begin(), result);
  b.emit(std::move(first));
  b.emit({.run = collect, .results = {result}});
  return result;
}

value emit_vote(builder& b, collective kind, value condition, value mask, value result) {
  return emit_exchange(b, {.run = vote, .arguments = {condition, mask}, .number = static_cast<s64>(kind)},
                       result);
}

value as_predicate(builder& b, value bit) {
  return b(lanewise([](u32 x) { return truth(x != 0); }), bit);
}

void lower_shuffle(builder& b) {
  constexpr std::array handlers{shuffle<collective::shuffle>, shuffle<collective::shuffle_up>,
                                shuffle<collective::shuffle_down>, shuffle<collective::shuffle_xor>};
  const int mode = b.take_one_of({"idx", "up", "down", "bfly"});
  if (mode < 0 || b.take_type().bits != 32) throw unsupported{};
  const value is_in_range = b.target({.is = operand::form::name, .name = b.at(0).second}, 4);
  b.write(emit_exchange(b,
                        {.run = handlers[mode],
                         .results = {is_in_range},
                         .arguments = {b.read(1, b32), b.read(2, b32), b.read(3, b32), b.read(4, b32)}},
                        b.target(b.at(0), 4)));
  b.write_second(is_in_range);
}

void lower_vote(builder& b) {
  const int mode = b.take_one_of({"ballot", "any", "all", "uni"});
  if (mode < 0) throw unsupported{};
  b.take_type();
  const auto kind = static_cast<collective>(static_cast<int>(collective::ballot) + mode);
  const value result =
      emit_vote(b, kind, b.read(1, pred), b.read(2, b32), mode == 0 ? b.target(b.at(0), 4) : b.temporary(4));
  b.write(mode == 0 ? result : as_predicate(b, result));
}

void lower_combination(builder& b) {
  const int mode = b.take_one_of({"any", "all", "add", "min", "max", "and", "or", "xor"});
  const type of = b.take_type();
  if (mode < 0 || of.is_float()) throw unsupported{};
  const auto kind = static_cast<collective>(static_cast<int>(collective::match_any) + mode);
  const value mask = b.read(2, b32);
  const value result = emit_exchange(b,
                                     {.run = combine,
                                      .arguments = {b.resize(b.read(1, of), 8, of.is_signed()), mask},
                                      .number = static_cast<s64>(kind)},
                                     b.temporary(4));
  if (kind != collective::match_all) return b.write(result);
  const value agree = as_predicate(b, result);
  b.write(b(bit_and<u32>, agree, mask));
  b.write_second(agree);
}

void lower_election(builder& b) {
  const value members = emit_vote(b, collective::ballot, b.constant(~0U), b.read(1, b32), b.temporary(4));
  const value leader = b(lanewise([](u32 lanes) { return std::countr_zero(lanes); }), members);
  b.write_second(b(equals<u32>, leader, read_special(b, "%laneid").value_or(leader)));
  b.write(leader);
}

void lower_barrier(builder& b) {
  const bool is_aligned = b.take("aligned") || b.name() == "bar";
  b.take("cta");
  if (b.take("warp") && b.take("sync"))
    return void(emit_vote(b, collective::sync, b.constant(0), b.read(0, b32), b.temporary(4)));
  if (b.take("cluster")) {
    b.take_one_of({"release", "relaxed", "acquire"});
    const int step = b.take_one_of({"arrive", "wait"});
    if (step < 0) throw unsupported{};
    return b.emit({.run = step == 0 ? arrive_in_cluster : wait_for_cluster});
  }
  const int kind = b.take_one_of({"sync", "arrive", "red"});
  if (kind < 0) throw unsupported{};
  const std::size_t reduces = kind == 2;
  const bool has_count = b.count() > 1 + 2 * reduces;
  // Only __syncthreads must be the same call for all. Warps with different roles name a barrier or a count.
  const bool is_one_call =
      is_aligned && !has_count && b.at(reduces).is == operand::form::integer && b.at(reduces).bits == 0;
  b.emit({.run = arrive,
          .arguments = {b.read(reduces, b32), has_count ? b.read(reduces + 1, b32) : b.constant(0),
                        reduces ? b.read(b.count() - 1, pred) : b.constant(0)},
          .detail = b.kernel.keep(barrier_form{kind != 1, is_one_call})});
  if (!reduces) return;
  const value result = b.temporary(4);
  b.emit({.run = read_barrier_votes,
          .results = {result},
          .number = b.take_one_of({"popc", "and", "or"}),
          .is_pure = true});
  b.take_type();
  b.write(result);
}

}  // namespace

void emit_warp_meeting(builder& b) {
  emit_vote(b, collective::matrix, b.constant(0), b.constant(~0U), b.temporary(4));
}

bool lower_collective(builder& b) {
  const std::string_view name = b.name();
  if (name == "bar" || name == "barrier") {
    lower_barrier(b);
  } else if (name == "activemask") {
    b.take_type();
    const value result = b.temporary(4);
    b.emit({.run = read_active_mask, .results = {result}, .is_pure = true});
    b.write(result);
  } else {
    const auto lower = name == "shfl"                       ? lower_shuffle
                       : name == "vote"                     ? lower_vote
                       : name == "elect"                    ? lower_election
                       : name == "match" || name == "redux" ? lower_combination
                                                            : nullptr;
    if (!lower) return false;
    if (!b.take("sync")) throw unsupported{};
    lower(b);
  }
  return true;
}

}  // namespace upsweep::sim::ptx
