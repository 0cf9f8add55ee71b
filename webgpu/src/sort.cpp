// A radix sort: one histogram of all digits, then one sweep over the keys for each digit.
#include <algorithm>

#include "plan.hpp"

namespace upsweep::webgpu::detail {
namespace {

constexpr int key_bits = 32;

struct bit_range {
  int begin;
  int end;
};

struct columns {
  range keys;
  range values;
};

// Each thread of a workgroup looks after one digit value.
std::uint32_t passes_for(const device& gpu, int bits) { return divide_up(bits, gpu.thread_bits()); }

std::uint32_t low_bits(int count) { return static_cast<std::uint32_t>((std::uint64_t{1} << count) - 1); }

bit_range checked_bits(const plan& call, const sort_call& given) {
  if (!given.by.has_range) return {0, key_bits};
  const int begin = given.by.begin_bit;
  const int end = given.by.end_bit;
  const std::string asked = "order takes bits [" + std::to_string(begin) + ", " + std::to_string(end) + ")";
  if (given.type == item_type::f32) call.reject(asked + ", but float keys are sorted whole");
  if (begin < 0 || begin > end || end > key_bits)
    call.reject(asked + ", which is no range within a 32-bit key");
  return {begin, end};
}

std::uint32_t flipped_bits(const sort_call& given) {
  const bool has_sign = given.type == item_type::i32 && !given.by.has_range;
  return (has_sign ? 0x80000000U : 0U) ^ (given.by.is_descending ? ~0U : 0U);
}

std::uint32_t last_key(const sort_call& given) {
  constexpr std::uint32_t nan = 0x7fc00000;
  constexpr std::uint32_t minus_infinity = 0xff800000;
  if (given.type != item_type::f32) return ~flipped_bits(given);
  return given.by.is_descending ? minus_infinity : nan;
}

std::uint32_t stage_rows(std::uint32_t keys) {
  return std::max(divide_up(keys, 2), constant("LEAST_STAGE_ROWS"));
}

std::uint32_t keys_per_thread(const plan& call, bool has_values) {
  const auto rows_for = [](std::uint32_t keys) { return stage_rows(keys) + constant("SORT_SPARE_ROWS"); };
  std::uint32_t keys = call.gpu().options.sort_keys_per_thread;
  if (keys == 0) {
    keys = constant(has_values ? "SORT_BEST_PAIRS" : "SORT_BEST_KEYS");
    while (keys > constant("SORT_LEAST_KEYS") && !call.gpu().has_workgroup_memory(rows_for(keys))) --keys;
  }
  call.gpu().require_workgroup_memory(call.verb(), "sort_keys_per_thread", rows_for(keys));
  return keys;
}

void run_passes(plan& call, const sort_call& given, const bit_range& bits, columns from, const columns& out) {
  const device& gpu = call.gpu();
  // An empty range of bits still has to move the keys.
  const std::uint32_t passes = std::max(passes_for(gpu, bits.end - bits.begin), 1U);
  const std::uint32_t most_passes = passes_for(gpu, key_bits);
  const std::uint32_t keys = keys_per_thread(call, given.values.has_value());
  const grid shape = call.tiles_of(keys * gpu.threads());
  const std::uint32_t totals = most_passes * gpu.threads();
  call.use_tile_states(totals + std::uint64_t{2} * shape.tiles * gpu.threads(), totals);

  // The passes take turns between `out` and the spare arrays, and end in `out`.
  const auto spare = [&](scratch_use use, const range& like) {
    return call.scratch(use, passes > 1 ? like.words : 0);
  };
  const columns turns[] = {
      out, {spare(scratch_use::spare_keys, out.keys), spare(scratch_use::spare_values, out.values)}};
  const columns& first = turns[(passes - 1) % 2];
  from = {call.unshared(from.keys, {first.keys, first.values}, scratch_use::first_copy),
          call.unshared(from.values, {first.keys, first.values}, scratch_use::second_copy)};

  const std::string digits = number("KEYS", keys) + number("STAGE_ROWS", stage_rows(keys)) +
                             number("MOST_PASSES", most_passes) +
                             flag("FLOAT_KEYS", given.type == item_type::f32);
  const auto job_for = [&](std::uint32_t pass) {
    const int shift = bits.begin + static_cast<int>(pass) * gpu.thread_bits();
    return job_fields{{"flip", flipped_bits(given)},
                      {"shift", shift},
                      {"mask", low_bits(bits.end - shift)},
                      {"pass_index", pass},
                      {"padding", last_key(given)}};
  };
  call.add({"count_digits", digits + include("sort/histogram.wgsl")},
           call.tiles_of(constant("COUNTED_KEYS") * gpu.threads(), constant("MOST_COUNTING_WORKGROUPS")),
           job_for(0), {{"keys_in", from.keys}});
  for (std::uint32_t pass = 0; pass < passes; ++pass) {
    const columns& to = turns[(passes - 1 - pass) % 2];
    call.add({"sort_pass", digits + flag("PAIRS", given.values.has_value()) + include("sort/pass.wgsl")},
             shape, job_for(pass),
             {{"keys_in", from.keys},
              {"values_in", from.values},
              {"keys_out", to.keys},
              {"values_out", to.values}});
    from = to;
  }
  call.record();
}

}  // namespace

void record(const char* verb, context& gpu, const sort_call& given) {
  plan call(verb, gpu, given.n);
  const bit_range bits = checked_bits(call, given);
  columns in{call.check(given.keys.in, call.items()), {}};
  columns out{call.check(given.keys.out, call.items()), {}};
  if (given.values) {
    in.values = call.check(given.values->in, call.items());
    out.values = call.check(given.values->out, call.items());
  }
  call.require_same_or_apart(out.keys, in.keys);
  call.require_same_or_apart(out.values, in.values);
  call.require_apart(out.keys, {in.values, out.values});
  call.require_apart(out.values, {in.keys});
  if (call.items() != 0) run_passes(call, given, bits, in, out);
}

}  // namespace upsweep::webgpu::detail
