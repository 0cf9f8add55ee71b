// upsweep-sweep: times each family's tiles on the card at hand, and prints the policy that does best.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>

#include "../cases.hpp"
#include "families.hpp"

namespace bench {
namespace {

using times = std::vector<std::vector<double>>;  // in microseconds, by input and then by candidate

constexpr int usual_prefetch = 2;

using upsweep::detail::card;
using upsweep::detail::tile_size;

// Tiles go by their numbers.
struct choice {
  int small;
  int large;
  int large_from;
  int huge;
  int huge_from;

  int tile_for(const family& tried, const input& given, card at_hand) const {
    upsweep::detail::tiling_policy policy{tried.tiles[small], tried.tiles[large], large_from, 0};
    policy.huge = tried.tiles[huge];
    policy.huge_from = huge_from;
    const auto items_in = [&](tile_policy tile) {
      return tile.threads * (tile.thread_bytes / tried.item_bytes);
    };
    const tile_size size = best_tile_size(policy, at_hand, {given.items, given.items}, items_in);
    return size == tile_size::small ? small : size == tile_size::large ? large : huge;
  }
};

std::string as_code(const tile_policy& tile) {
  return fmt::format("{{{}, {}, {}{}}}", tile.threads, tile.thread_bytes, tile.resident,
                     tile.stores_in_lines ? ", true" : "");
}

void print_row(const std::string& name, const times& taken, int candidate) {
  fmt::print("{:<22}", name);
  for (const std::vector<double>& on_input : taken) fmt::print("{:>10.2f}", on_input[candidate]);
  fmt::print("\n");
}

// Lower is better. A tenth gained counts the same on every input, however short its time.
template <class CandidateFor>
double cost(const times& taken, const CandidateFor& candidate_for) {
  double sum = 0;
  for (std::size_t i = 0; i < taken.size(); ++i) sum += std::log(taken[i][candidate_for(i)]);
  return sum;
}

choice best_tiles(const family& tried, const times& taken, card at_hand) {
  // A third size is one more kernel to compile, so it must gain a tenth on some input, or as much in all.
  constexpr double price_of_huge = 0.1;
  const int count = static_cast<int>(tried.tiles.size());
  choice best{};
  double least = std::numeric_limits<double>::infinity();
  for (int tiles = 0; tiles < count * count * count; ++tiles) {
    for (const int large_from : {1, 2, 3, 4, 6, 8, 16}) {
      for (const int huge_from : {0, 4, 8, 16}) {
        const choice one{tiles % count, tiles / count % count, large_from, tiles / count / count, huge_from};
        const double sum =
            cost(taken, [&](std::size_t i) { return one.tile_for(tried, tried.inputs[i], at_hand); }) +
            (huge_from == 0 ? 0 : price_of_huge);
        if (sum < least) best = one;
        least = std::min(least, sum);
      }
    }
  }
  return best;
}

// The tiles first, and then the prefetch for the best of them.
void sweep(const family& tried, card at_hand) {
  fmt::print("\n{}, in microseconds\n{:<22}", tried.name, "");
  for (const input& given : tried.inputs) fmt::print("{:>10}", given.name);
  fmt::print("\n");

  times by_tile;
  for (const input& given : tried.inputs) {
    const timer time = tried.prepare(given);
    std::vector<double>& row = by_tile.emplace_back();
    for (int tile = 0; tile < static_cast<int>(tried.tiles.size()); ++tile)
      row.push_back(time(tile, usual_prefetch));
  }
  for (int tile = 0; tile < static_cast<int>(tried.tiles.size()); ++tile)
    print_row(as_code(tried.tiles[tile]), by_tile, tile);
  const choice best = best_tiles(tried, by_tile, at_hand);

  constexpr int choices = static_cast<int>(std::size(prefetch_choices));
  times by_prefetch;
  for (const input& given : tried.inputs) {
    const timer time = tried.prepare(given);
    std::vector<double>& row = by_prefetch.emplace_back();
    for (int k = 0; k < choices; ++k) row.push_back(time(best.tile_for(tried, given, at_hand), k));
  }
  std::vector<double> costs;
  for (int k = 0; k < choices; ++k) {
    print_row(fmt::format("best, prefetch {} MiB", prefetch_choices[k] >> 20), by_prefetch, k);
    costs.push_back(cost(by_prefetch, [&](std::size_t /*input*/) { return k; }));
  }
  const int prefetch = prefetch_choices[std::min_element(costs.begin(), costs.end()) - costs.begin()];
  const std::string huge =
      best.huge_from == 0 ? "" : fmt::format(", 5, {}, {}", as_code(tried.tiles[best.huge]), best.huge_from);
  fmt::print("return {{{}, {}, {}, {} << 20{}}};\n", as_code(tried.tiles[best.small]),
             as_code(tried.tiles[best.large]), best.large_from, prefetch >> 20, huge);
  std::fflush(stdout);
}

void run(const std::string& filter) {
  family_list all;
  add_scan_families(all);
  add_select_families(all);
  add_sort_families(all);
  add_pair_sort_families(all);
  family_list chosen;
  std::copy_if(all.begin(), all.end(), std::back_inserter(chosen),
               [&](const family& one) { return one.name.find(filter) != std::string::npos; });
  if (chosen.empty()) throw std::runtime_error(fmt::format("no family's name contains '{}'", filter));

  const machine measured = measure_machine("");
  fmt::print(
      "{}; a 1 GiB copy runs at {:.0f} GB/s. Each table ends with its row for include/upsweep/tuning/.\n",
      measured.card, measured.copy_gbps);
  for (const family& one : chosen) sweep(one, card_at_hand());
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  std::string filter;
  CLI::App command("Finds the best policies for the card at hand.", "upsweep-sweep");
  command.add_option("FILTER", filter,
                     "Tries only the families whose names contain this, such as 'scan' or 'onesweep'");
  CLI11_PARSE(command, argc, argv);
  bench::run(filter);
  return 0;
} catch (const std::exception& fault) {
  std::fprintf(stderr, "upsweep-sweep: %s\n", fault.what());
  return 2;
}
