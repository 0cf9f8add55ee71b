// A block's scan of small values: the first warp takes them all, and the other warps shuffle nothing.
#pragma once

#include <upsweep/block/block_team.hpp>
#include <upsweep/warp/lane_tree.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {

template <class Team, class T>
class rake {
 public:
  static constexpr int length = Team::rake_length;

  UPSWEEP_DEVICE rake(const Team& team, const T& x) : team_(team) {
    put(going_up, padded(team.rank()), x);
    team.sync();
  }

  template <class Count, bool Certain, class Op>
  UPSWEEP_DEVICE bounds_and_total<T, Certain> scan(Count count, const prefix<T, Certain>& start,
                                                   const Op& op) const {
    if (team_.warp_index() == 0) {
      const auto real = count_if_it_matters<!allows_padding<Op, T>>(at_most(Team::max_size, count));
      const auto mine = real - team_.rank() * length;
      auto x = gather();
      up_sweep(x, mine, op);
      down_sweep(x, mine, scan_members(team_.warp(), x[length - 1], real / length, start, op), op);
      UPSWEEP_UNROLL
      for (int k = 0; k < length; ++k) put(coming_down, first_place() + k, x[k]);
    }
    team_.sync();
    const int rank = team_.rank();
    const prefix<T, Certain> previous{get(coming_down, padded(larger(rank - 1, 0))), true};
    const auto before = rank == 0 ? start : previous;
    const bounds_and_total<T, Certain> ends{{before, get(coming_down, padded(rank))},
                                            get(coming_down, padded(Team::max_size - 1))};
    team_.release();
    return ends;
  }

  template <bool Certain, class Op>
  UPSWEEP_DEVICE T reduce(const prefix<T, Certain>& start, const Op& op) const {
    if constexpr (!is_power_of_two(Team::max_size)) return scan(every_item{}, start, op).total;
    if (team_.warp_index() == 0) {
      auto x = gather();
      up_sweep(x, every_item{}, op);
      const T total = reduce_members(team_.warp(), x[length - 1], start, op);
      if (team_.rank() == 0) put(coming_down, 0, total);
    }
    team_.sync();
    const T total = get(coming_down, 0);
    team_.release();
    return total;
  }

 private:
  static constexpr int going_up = 0;
  static constexpr int coming_down = 1;
  static constexpr int places = padded(length * warp_width);

  UPSWEEP_DEVICE word* memory(int half) const {
    return team_.template relay_area<Team::template rake_words<T>>(half).words;
  }
  UPSWEEP_DEVICE int first_place() const { return padded(team_.rank() * length); }

  UPSWEEP_DEVICE items<T, length> gather() const {
    auto x = blank<items<T, length>>();
    UPSWEEP_UNROLL
    for (int k = 0; k < length; ++k)
      if (is_power_of_two(Team::max_size) || team_.rank() * length + k < Team::max_size)
        x[k] = get(going_up, first_place() + k);
    return x;
  }

  UPSWEEP_DEVICE void put(int half, int place, const T& x) const {
    const auto words = to_words(x);
    for (int w = 0; w < words_of<T>; ++w) memory(half)[w * places + place] = words.at[w];
  }

  UPSWEEP_DEVICE T get(int half, int place) const {
    as_words<T> words;
    for (int w = 0; w < words_of<T>; ++w) words.at[w] = memory(half)[w * places + place];
    return from_bytes<T>(words);
  }

  Team team_;
};

}  // namespace upsweep::detail
#endif
