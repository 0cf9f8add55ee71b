// The best few of a short row, by a warp or less. Each lane knows the best two of its own items. When both
// have won a round, the lanes together find its next.
#pragma once

#include <upsweep/device/top_k/entry.hpp>
#include <upsweep/device/top_k/rows.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

inline constexpr int tournament_threads = 128;

// Each lane takes about 8 items. A whole warp finds its least in one instruction.
inline int tournament_lane_bits(std::int64_t length) {
  const int bits = bit_width(larger<std::int64_t>(length - 1, 0) / 8);
  return bits >= 4 ? 5 : bits;
}

// 2^lane_bits lanes take each row. Rows longer than `longest` are left to other kernels.
template <bool IsWholeWarp, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(tournament_threads)
    hold_tournaments(Job job, row_table table, int longest, int lane_bits) {
  using entry_type = entry<typename Job::bits_type>;
  const device_access access;
  if (IsWholeWarp) lane_bits = 5;
  const int lanes = 1 << lane_bits;
  const int lane = static_cast<int>(threadIdx.x) & (lanes - 1);
  const std::int64_t number = (std::int64_t{blockIdx.x} * tournament_threads + threadIdx.x) >> lane_bits;
  const row_span row =
      number < table.count && !table.is_wrong() ? table.span(number) : row_span{0, 0, longest + 1};
  const int size = row.length <= longest ? static_cast<int>(row.length) : 0;
  const int wanted = static_cast<int>(smaller<std::int64_t>(job.k, size));
  const auto at = [&](int i) {
    return entry_type::of(job.order.bits_of(access.read(job.keys, row.start + i)), i);
  };

  entry_type best = entry_type::after_all();
  entry_type second = best;
  // From the last item down, so that the keys alone decide.
  UPSWEEP_UNROLL_BY_8
  for (int turn = (size - 1 - lane) >> lane_bits; turn >= 0; --turn) {
    const entry_type one = at((turn << lane_bits) + lane);
    if (one.bits() <= second.bits()) second = one.bits() <= best.bits() ? best : one;
    if (one.bits() <= best.bits()) best = one;
  }

  bool knows_second = true;
  const int rounds = IsWholeWarp ? wanted : balanced_total(full_warp{}, wanted, maximum{});
  for (int first = 0; first < rounds; first += lanes) {
    entry_type mine = best;
    UPSWEEP_KEEP_ROLLED
    for (int round = first; round < smaller(first + lanes, rounds); ++round) {
      const entry_type winner = least_of_lanes(best, lanes);
      if (round == first + lane) mine = winner;
      const bool has_won = best.index == winner.index;
      if (any_member(full_warp{}, has_won && !knows_second && round + 1 < rounds)) {
        entry_type next = entry_type::after_all();
        UPSWEEP_KEEP_ROLLED
        for (int i = static_cast<int>(winner.index & (lanes - 1)) + (lane << lane_bits); i < size;
             i += lanes << lane_bits)
          if (const entry_type one = at(i); winner < one) next = smaller(next, one);
        next = least_of_lanes(next, lanes);
        if (has_won) second = next;
      }
      if (has_won) best = second;
      knows_second &= !has_won;
    }
    if (first + lane < wanted) job.write(access, row, first + lane, mine.bits(), mine.index);
  }
  if (row.length <= longest)
    for (std::int64_t rank = wanted + lane; rank < job.k; rank += lanes) job.write_missing(access, row, rank);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
