// The chained look-back, by which the tiles of a sort learn where each digit's keys go. Counts are integers,
// so any order gives the same sum. Each digit has a thread, and a chain of states with one for each tile.
//
// A tile publishes its own count at once, and later a running one that includes all before it. A reader walks
// back, adding own counts until it meets a running one. If tiles 4, 5 and 6 show "running 90", "own 7" and
// "own 3", tile 7 starts at 100. No thread votes or waits for another digit's state.
#pragma once

#include <upsweep/backend/backend.hpp>
#include <upsweep/core/items.hpp>
#include <upsweep/core/sort_order.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// A state is one word: the number of the pass that wrote it, whether its count is a running one, and the
// count.
class chained_look_back {
 public:
  UPSWEEP_DEVICE chained_look_back(std::uint64_t* states, int pass)
      : states_(states + threadIdx.x), tag_(std::uint64_t{1U + pass} << tag_shift) {}

  UPSWEEP_DEVICE void publish(std::int64_t tile, std::uint64_t count, bool is_running) const {
    backend::store_relaxed(states_ + tile * digit_values, tag_ | (is_running ? running : 0) | count);
  }

  static constexpr std::uint64_t not_known = ~std::uint64_t{0};

  // The `earlier` tiles of the segment come just before `tile`. The first of them publishes a running count.
  // It is `not_known` if one stays silent for so long that its block may not have started.
  UPSWEEP_DEVICE std::uint64_t sum_before(std::int64_t tile, int earlier) const {
    int patience = backend::patient_reads;
    constexpr int batch = 4;
    std::uint64_t sum = 0;
    for (const std::uint64_t* next = states_ + (tile - 1) * digit_values;;
         next -= batch * digit_values, earlier -= batch) {
      items<std::uint64_t, batch> found;
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k)
        found[k] = k < earlier ? backend::load_relaxed(next - k * digit_values) : 0;
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k) {
        for (; found[k] < tag_; found[k] = backend::load_relaxed(next - k * digit_values))
          if (--patience < 0) return not_known;
        sum += found[k];
        if ((found[k] & running) != 0) return sum % running;
      }
    }
  }

  // Decoupled fallback: a block that has waited too long counts the silent tiles' keys itself, and so blocks
  // may start in any order. Tickets would promise the same, but cost a sort of a few million keys up to a
  // sixth. Called by the whole block. count_tile(index) gives what a tile of the segment would publish first.
  template <class CountTile>
  UPSWEEP_DEVICE std::uint64_t sum_before_unaided(std::int64_t first_tile, int index, bool is_wanted,
                                                  const CountTile& count_tile) const {
    std::uint64_t sum = 0;
    UPSWEEP_KEEP_ROLLED
    while (--index >= 0 && backend::block_any(is_wanted)) {
      const std::uint64_t found =
          is_wanted ? backend::load_relaxed(states_ + (first_tile + index) * digit_values) : tag_ | running;
      const bool is_there = found >= tag_;
      const std::uint64_t counted = backend::block_any(!is_there) ? count_tile(index) : 0;
      sum += is_there ? found % running : counted;
      is_wanted = !is_there || (found & running) == 0;
    }
    return sum;
  }

  // Where no tile may wait: once all have published, one thread makes every count a running one.
  UPSWEEP_DEVICE void run_through(std::int64_t tiles) const {
    std::uint64_t sum = 0;
    UPSWEEP_UNROLL_BY_8
    for (std::int64_t tile = 0; tile < tiles; ++tile) {
      std::uint64_t& state = states_[tile * digit_values];
      if (state < tag_) break;
      sum = ((state & running) != 0 ? 0 : sum) + state % running;
      state = tag_ | running | sum;
    }
  }

 private:
  static constexpr int tag_shift = 60;
  static constexpr std::uint64_t running = std::uint64_t{1} << 59;

  std::uint64_t* states_;
  std::uint64_t tag_;
};

// A template, so that it can live in a header.
template <int Threads>
__global__ void run_through_states(std::uint64_t* states, std::int64_t tiles, int pass) {
  chained_look_back(states, pass).run_through(tiles);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
