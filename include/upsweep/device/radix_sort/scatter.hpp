// Two ways in which the threads of a sort's tile share out its `count` slots, to write them out.
#pragma once

#include <upsweep/block/radix_rank.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Calls move(slot), in the fewest instructions.
template <int Threads, class Move>
UPSWEEP_DEVICE void scatter_in_order(int count, const Move& move) {
  const int thread = static_cast<int>(threadIdx.x);
  const int turns = (count - thread + Threads - 1) / Threads;
  UPSWEEP_UNROLL_BY_8
  for (int k = 0; k < turns; ++k) move(k * Threads + thread);
}

// Calls move(slot, position), in the fewest requests to memory: each store of a warp stays within one aligned
// line of 32 positions.
template <int Threads, class Move>
UPSWEEP_DEVICE void scatter_in_lines(const digit_rank<Threads>& ranker, const std::int64_t* slot_to_output,
                                     int count, const Move& move) {
  // Warps get equal shares of the work however the digits are spread, if a digit counts as so many slots.
  constexpr int digit_cost = 96;
  constexpr int batch = 3;
  const int lane = full_warp{}.rank();
  const int share = divide_up(count + digit_cost * digit_values, digit_rank<Threads>::warps);
  const int work_before = static_cast<int>(threadIdx.x) / warp_width * share;
  int digit = 0;
  UPSWEEP_UNROLL
  for (int d = 0; d < digit_values; d += warp_width)
    digit += ranker.end_slot(d + lane) + (d + lane) * digit_cost <= work_before;
  digit = balanced_total(full_warp{}, digit, plus{});

  int begin = larger(work_before - digit * digit_cost, digit == 0 ? 0 : ranker.end_slot(digit - 1));
  UPSWEEP_KEEP_ROLLED
  for (int limit = work_before + share - digit * digit_cost; begin < smaller(limit, count);
       ++digit, limit -= digit_cost) {
    const int end = smaller(ranker.end_slot(digit), smaller(limit, count));
    const std::int64_t base = slot_to_output[digit];
    int line = begin - static_cast<int>((base + begin) & (warp_width - 1));
    UPSWEEP_KEEP_ROLLED
    do {
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int slot = line + lane + k * warp_width;
        if ((k > 0 || slot >= begin) && slot < end) move(slot, base + slot);
      }
      line += batch * warp_width;
    } while (line < end);
    begin = end;
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
