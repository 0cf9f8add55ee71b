// Compiles a workload for each tile that the sweep tries.
//
// A workload is made from a context and an input, is called with any context, and leaves its results in
// `out`.
#pragma once

#include <array>
#include <memory>
#include <stdexcept>
#include <upsweep/reduce.hpp>
#include <utility>

#include "../inputs.hpp"
#include "families.hpp"

namespace bench {

template <int Threads, int ThreadBytes, int Resident, bool StoresInLines = false>
struct tile {
  static constexpr tile_policy policy{Threads, ThreadBytes, Resident, StoresInLines};

  // Every family takes this tile at every size.
  template <int PrefetchBytes>
  struct tuning : up::detail::default_tuning {
    static constexpr up::detail::tiling_policy scan(up::detail::chip /*which*/, int /*bytes*/) {
      return {policy, policy, 0, PrefetchBytes};
    }
    static constexpr up::detail::tiling_policy onesweep(up::detail::chip which, int key_bytes,
                                                        int /*value_bytes*/) {
      return scan(which, key_bytes);
    }
    static constexpr auto reduce = &scan;
    static constexpr auto select = &scan;
    static constexpr auto reduce_by_key = &scan;
  };
};

struct hashed_word {
  const std::uint32_t* words;
  UPSWEEP_HOST_DEVICE std::uint64_t operator()(std::int64_t i) const {
    return random_bits(i << 32 | words[i]);
  }
};

template <class Workload>
class trial {
 public:
  explicit trial(const input& given) : work_(gpu_, given) {}

  template <class Tuning>
  double time() {
    // The scratch goes from one context to the next, as getting it would take longer than the timing.
    up::detail::tuned_context<Tuning> tuned;
    std::swap<up::context>(tuned, gpu_);
    const std::size_t bytes = work_.out.size() * sizeof(*work_.out.data());
    require(cudaMemset(work_.out.data(), 0x5a, bytes));
    const double taken = micros([&] { work_(tuned); });
    std::swap<up::context>(tuned, gpu_);
    up::reduce(gpu_, up::generate(hashed_word{reinterpret_cast<const std::uint32_t*>(work_.out.data())}),
               hash_, bytes / 4);
    const std::uint64_t hash = hash_.to_host()[0];
    if (first_hash_.value_or(hash) != hash) throw std::runtime_error("two tiles gave different bits");
    first_hash_ = hash;
    return taken;
  }

 private:
  up::context gpu_;
  Workload work_;
  up::buffer<std::uint64_t> hash_{gpu_, 1};
  std::optional<std::uint64_t> first_hash_;
};

template <class Workload, class Tile, std::size_t... Choice>
auto timers_of(std::index_sequence<Choice...> /*choices*/) {
  return std::array{
      &trial<Workload>::template time<typename Tile::template tuning<prefetch_choices[Choice]>>...};
}

template <class Workload, class... Tiles>
family make_family(const std::string& name, int item_bytes, const std::vector<input>& inputs) {
  const std::vector timers{
      timers_of<Workload, Tiles>(std::make_index_sequence<std::size(prefetch_choices)>{})...};
  const auto prepare = [=](const input& given) -> timer {
    return [=, ready = std::make_shared<trial<Workload>>(given)](int tile, int prefetch) {
      return std::invoke(timers[tile][prefetch], *ready);
    };
  };
  return {name, item_bytes, {Tiles::policy...}, inputs, prepare};
}

// For the agents that keep a tile in static shared memory, which holds 32 KB of it.
template <class Workload>
family make_tiled_family(const std::string& name, int item_bytes) {
  return make_family<Workload, tile<128, 64, 6>, tile<128, 64, 8>, tile<128, 128, 6>, tile<128, 128, 10>,
                     tile<256, 128, 6>, tile<128, 256, 5>, tile<128, 256, 6>, tile<64, 512, 6>>(
      name, item_bytes, sizes({20, 22, 23, 24, 25, 26, 28, 30}, item_bytes));
}

}  // namespace bench
