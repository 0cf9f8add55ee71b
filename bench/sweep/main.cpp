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

struct choice {
  int small;
  int large;
  int large_from;

  // As the library's dispatch chooses.
  int tile_for(const family& tried, const input& given, int multiprocessors) const {
    const tile_policy& tile = tried.tiles[large];
    const std::int64_t tiles =
        given.items * tried.item_bytes / (std::int64_t{tile.threads} * tile.thread_bytes);
    return tiles >= std::int64_t{multiprocessors} * large_from ? large : small;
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

choice best_tiles(const family& tried, const times& taken, int multiprocessors) {
  choice best{};
  double least = std::numeric_limits<double>::infinity();
  const int count = static_cast<int>(tried.tiles.size());
  for (int small = 0; small < count; ++small) {
    for (int large = 0; large < count; ++large) {
      for (const int large_from : {1, 2, 3, 4, 6, 8, 16, 32}) {
        const choice one{small, large, large_from};
        const double sum =
            cost(taken, [&](std::size_t i) { return one.tile_for(tried, tried.inputs[i], multiprocessors); });
        if (sum < least) best = one;
        least = std::min(least, sum);
      }
    }
  }
  return best;
}

// The tiles first, and then the prefetch for the best of them.
void sweep(const family& tried, int multiprocessors) {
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
  const choice best = best_tiles(tried, by_tile, multiprocessors);

  constexpr int choices = static_cast<int>(std::size(prefetch_choices));
  times by_prefetch;
  for (const input& given : tried.inputs) {
    const timer time = tried.prepare(given);
    std::vector<double>& row = by_prefetch.emplace_back();
    for (int k = 0; k < choices; ++k) row.push_back(time(best.tile_for(tried, given, multiprocessors), k));
  }
  std::vector<double> costs;
  for (int k = 0; k < choices; ++k) {
    print_row(fmt::format("best, prefetch {} MiB", prefetch_choices[k] >> 20), by_prefetch, k);
    costs.push_back(cost(by_prefetch, [&](std::size_t /*input*/) { return k; }));
  }
  const int prefetch = prefetch_choices[std::min_element(costs.begin(), costs.end()) - costs.begin()];
  fmt::print("return {{{}, {}, {}, {} << 20}};\n", as_code(tried.tiles[best.small]),
             as_code(tried.tiles[best.large]), best.large_from, prefetch >> 20);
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

  const machine card = measure_machine("");
  fmt::print(
      "{}; a 1 GiB copy runs at {:.0f} GB/s. Each table ends with its row for include/upsweep/tuning/.\n",
      card.card, card.copy_gbps);
  for (const family& one : chosen) sweep(one, count_multiprocessors());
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
