// Which items of a row top_k samples, and which of those is the threshold. Both change only its speed.
#pragma once

#include <cmath>
#include <upsweep/backend/arithmetic.hpp>
#include <upsweep/core/scramble.hpp>

namespace upsweep::detail {

// Counts are powers of two.
struct sample_policy {
  int fewest;
  int most;
  float margin;  // in standard deviations, on each side
};

// The row is cut into `depth` layers, and each layer into equal strata. A stratum gives one cluster of
// neighbours from a scrambled place, and a sample is the best of one item from each layer.
//
// Of 131,072 items, 512 samples of depth 8 see about 64 of the best 2,048, give or take 8. So the 104th best
// sample is almost surely behind them all, and about 3,700 items pass it.
struct sample_plan {
  word size;  // of the row
  int count;
  int depth;
  int cluster_bits;
  word layer;             // in clusters
  std::uint64_t stratum;  // in 2^-16 clusters
  int rank;               // of the threshold among the samples
  float margin;

  // A row has from 1 to 2^31 items. A `spacing` lets the sample take one item in so many of a very long one.
  static UPSWEEP_INLINE sample_plan of(word size, word k, sample_policy policy, word spacing = 0) {
    const auto down = [](word x) { return word{1} << highest_one(x | 1); };
    const word fewest = smaller<word>(policy.fewest, down(size));
    const word most = clamp<word>(down(size / 8), fewest, policy.most);
    // Each place costs a sector of memory, and its neighbours come free.
    const word places = smaller(larger(down(size / 256), larger<word>(fewest, 256)), most);
    word seen = clamp(8 * down(smaller(k, most)), places, smaller(most, 8 * places));
    const int cluster_bits = highest_one(seen) - highest_one(places);
    // Most samples must hold none of the best k.
    if (spacing != 0) seen *= down(smaller(size / seen / spacing, size / k / 4));
    const float hits = static_cast<float>(seen) * static_cast<float>(k) / static_cast<float>(size);
    const word count = seen > most ? most : clamp(down(static_cast<word>(12 * hits)), fewest, seen);
    const int depth_bits = highest_one(seen) - highest_one(count);
    const word layer = size >> depth_bits >> cluster_bits;
    // Neighbours are often alike, so whole clusters may be among the best.
    const float rank =
        hits + policy.margin * (sqrtf(hits) + 1 + static_cast<float>((1 << cluster_bits) - 1) / 3) + 1;
    return {size,
            static_cast<int>(count),
            1 << depth_bits,
            cluster_bits,
            layer,
            std::uint64_t{layer} << 16 << cluster_bits >> highest_one(count),
            static_cast<int>(smaller(rank, static_cast<float>(count))),
            policy.margin};
  }

  // Then the threshold is the row's end.
  UPSWEEP_INLINE bool passes_all() const { return rank == count; }

  // The least at(position) of sample j. No two samples share a position.
  UPSWEEP_EITHER_SIDE
  template <class At>
  UPSWEEP_INLINE auto draw(word j, const At& at) const {
    constexpr int batch = 8;
    const word number = j >> cluster_bits;
    const auto begin = static_cast<word>(number * stratum >> 16);
    const auto end = static_cast<word>((number + 1) * stratum >> 16);
    const auto cluster = begin + static_cast<word>(std::uint64_t{scramble(number)} * (end - begin) >> 32);
    word place = (cluster << cluster_bits) + (j - (number << cluster_bits));
    if (depth == 1) return at(place);

    // Layers are turned against each other by the golden ratio, since rows often repeat.
    const word length = layer << cluster_bits;
    const word turn = static_cast<word>(std::uint64_t{layer} * 0x9e3779b9 >> 32) << cluster_bits;
    decltype(at(place)) best{};
    UPSWEEP_KEEP_ROLLED
    for (int first = 0; first < depth; first += batch) {
      decltype(at(place)) some[batch];
      UPSWEEP_UNROLL
      for (int b = 0; b < batch; ++b) {
        some[b] = at(smaller(first + b, depth - 1) * length + place);
        if (first + b + 1 < depth) place = smaller(place + turn, place + turn - length);
      }
      UPSWEEP_UNROLL
      for (int b = 0; b < batch; ++b)
        if (first + b == 0 || some[b] < best) best = some[b];
    }
    return best;
  }

  // A threshold may be so many samples past its rank, which saves most of the search for it.
  static UPSWEEP_INLINE int slack(int samples) { return (samples + 8) / 16; }

  // The items for each sample before the threshold. It is more where a deep sample hides some behind its
  // best.
  UPSWEEP_INLINE float spacing() const {
    const float hidden = depth == 1 ? 0 : 0.6F * static_cast<float>(rank) / static_cast<float>(count);
    return static_cast<float>(size) / static_cast<float>(count * depth) * (1 + hidden);
  }

  // A bound on the items that pass the threshold, which seldom fails.
  UPSWEEP_INLINE float most_passing() const {
    const auto samples = static_cast<float>(rank + slack(rank));
    const auto all = static_cast<float>(size);
    return passes_all() ? all : smaller((samples + margin * (sqrtf(samples) + 2)) * spacing(), all);
  }

  // How many samples a band may span, for its items to fit in `room`.
  UPSWEEP_INLINE int band_samples(int room) const {
    if (most_passing() <= static_cast<float>(room)) return rank;
    // most_passing, solved for the root of the samples.
    const float reach = larger(static_cast<float>(room) / spacing() - 2 * margin, 0.0F);
    const float root = sqrtf(margin * margin / 4 + reach) - margin / 2;
    return larger(static_cast<int>(root * root * 16 / 17), 1);
  }
};

}  // namespace upsweep::detail
