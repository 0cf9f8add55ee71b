// With no vendor's library at hand, the cases run beside a copy alone.
#pragma once

#include <upsweep/collectives.hpp>

#include "timing.hpp"

namespace bench::peer {

inline constexpr bool exists = false;
inline std::string name() { return "no peer"; }

inline constexpr auto untimed = [](const auto&... /*arguments*/) { return peer_time{}; };
inline constexpr auto inclusive_sum = untimed, exclusive_sum = untimed, inclusive_scan = untimed,
                      sum = untimed, inclusive_sum_by_key = untimed, select = untimed,
                      select_flagged = untimed, partition = untimed, unique = untimed, run_lengths = untimed,
                      sum_by_key = untimed, sort = untimed, sort_pairs = untimed,
                      sort_segments_descending = untimed, repeatable_inclusive_sum = untimed,
                      inclusive_sum_by_offsets = untimed, sum_by_offsets = untimed;

template <int Length, int K>
peer_time top_k(const float* /*keys*/, float* /*keys_out*/, int* /*indices*/, int /*rows*/) {
  return {};
}

template <int Threads, int Width, bool Scans, bool Rakes>
struct collective;

}  // namespace bench::peer
