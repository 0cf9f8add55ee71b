// The promised order over an array in shards. Each shard is cut into aligned subtrees of a power of two of
// items. Their sums are nodes of the whole array's tree, so they give the result at every subtree's end.
#pragma once

#include <cstdint>
#include <upsweep/core/tree.hpp>
#include <vector>

namespace upsweep::detail {

struct shard_subtrees {
  // Where each subtree of the whole array ends.
  std::vector<std::int64_t> stops;
  // Shard s has the subtrees from firsts[s] to firsts[s + 1].
  std::vector<std::int64_t> firsts{0};

  explicit shard_subtrees(const std::vector<std::int64_t>& lengths) {
    std::int64_t place = 0;
    for (const std::int64_t length : lengths) {
      for (const std::int64_t end = place + length; place < end; stops.push_back(place)) {
        std::int64_t size = 1;
        while ((place & size) == 0 && size <= (end - place) / 2) size *= 2;
        place += size;
      }
      firsts.push_back(count());
    }
  }

  std::int64_t count() const { return static_cast<std::int64_t>(stops.size()); }
  std::int64_t start(std::int64_t subtree) const { return subtree == 0 ? 0 : stops[subtree - 1]; }
  std::int64_t size(std::int64_t subtree) const { return stops[subtree] - start(subtree); }
};

// One thread's work: results[b] becomes the result of all items up to the end of subtree b. It runs where the
// items were summed, since an operator may exist only there, or round in its own way.
template <class T, class Op, class Start>
struct fold_shard_subtrees {
  const std::int64_t* stops;
  T* sums;  // each becomes the sum of the largest aligned subtree that ends with it
  T* results;
  std::int64_t count;
  either_side_operator<Op> op;
  Start start;

  UPSWEEP_INLINE void operator()(std::int64_t /*thread*/) const {
    for (std::int64_t b = 0; b < count; ++b) {
      std::int64_t below = b - 1;
      for (std::int64_t size = stops[b] - (b == 0 ? 0 : stops[b - 1]); (stops[b] & size) == 0; size *= 2) {
        sums[b] = op(sums[below], sums[b]);
        while (below >= 0 && stops[below] > stops[b] - 2 * size) --below;
      }
      results[b] = below < 0 ? start.then(op, sums[b]) : op(results[below], sums[b]);
    }
  }
};

}  // namespace upsweep::detail
