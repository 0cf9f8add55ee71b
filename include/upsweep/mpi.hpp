// Scans and reductions of one array that lies in shards on MPI ranks, with the bits of a single device.
// It needs MPI, so upsweep.hpp leaves it out.
#pragma once

#include <upsweep/ranks/sharded_scan.hpp>

namespace upsweep {

// All ranks of a communicator, each with its own context or `up::host`. Shards lie in the order of the ranks.
template <class Who>
struct across {
  across(MPI_Comm communicator, Who& own) : ranks(communicator), who(own) {}

  MPI_Comm ranks;
  Who& who;
};

namespace detail {

template <bool NeedsInit, class In, class Out, class Op, class Init>
inline constexpr bool is_sound_scan =
    scan_rules<item_t<view_t<In>>, item_t<view_t<Out>>, Op, Init, NeedsInit>::value;

}  // namespace detail

// Every rank calls these with the same types, `op` and `init`, and with the length of its own shard.
template <class Who, class In, class Out, class Op = plus, class Init = detail::no_init>
UPSWEEP_HIDDEN void inclusive_scan(across<Who> all, In&& in, Out&& out, detail::extent n, Op op = {},
                                   Init init = {}) {
  using namespace detail;
  if constexpr (is_sound_scan<false, In, Out, Op, Init>)
    sharded_scan("inclusive_scan", all.who, all.ranks, view_of(in), view_of(out), n, false, op, init)
        .template write_scan<false>();
}

template <class Who, class In, class Out, class Op = plus, class Init = detail::no_init>
UPSWEEP_HIDDEN void exclusive_scan(across<Who> all, In&& in, Out&& out, detail::extent n, Op op = {},
                                   Init init = {}) {
  using namespace detail;
  if constexpr (is_sound_scan<true, In, Out, Op, Init>)
    sharded_scan("exclusive_scan", all.who, all.ranks, view_of(in), view_of(out), n, false, op, init)
        .template write_scan<true>();
}

// Every rank gets the result in out[0].
template <class Who, class In, class Out, class Op = plus, class Init = detail::no_init>
UPSWEEP_HIDDEN void reduce(across<Who> all, In&& in, Out&& out, detail::extent n, Op op = {},
                           Init init = {}) {
  using namespace detail;
  if constexpr (is_sound_scan<true, In, Out, Op, Init>)
    sharded_scan("reduce", all.who, all.ranks, view_of(in), view_of(out), n, true, op, init).write_total();
}

}  // namespace upsweep
