// upsweep-bench: each case beside a copy and CUB or rocPRIM, in one run.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>

#include "cases.hpp"

namespace bench {
namespace {

struct options {
  std::string filter;
  std::string plot;
  bool json = false;
  bool list = false;
};

case_list matching_cases(const std::string& filter) {
  case_list all;
  add_scan_cases(all);
  add_collective_cases(all);
  add_shape_cases(all);
  add_segment_cases(all);
  add_id_cases(all);
  add_compaction_cases(all);
  add_sort_cases(all);
  add_top_k_cases(all);

  std::regex pattern;
  try {
    pattern = filter;
  } catch (const std::regex_error& fault) {
    throw std::runtime_error(
        fmt::format("the filter '{}' is no regular expression: {}", filter, fault.what()));
  }
  case_list chosen;
  for (const bench_case& one : all)
    if (std::regex_search(one.name, pattern)) chosen.push_back(one);
  if (chosen.empty())
    throw std::runtime_error(fmt::format("no case matches '{}'; --list shows them all", filter));
  return chosen;
}

constexpr const char* table_row = "{:<48} {:>10} {:>8} {:>10} {:>8} {:>7}  {}\n";

void print_row(std::FILE* to, const machine& card, const result& one) {
  const outcome& got = one.measured;
  const auto of_copy = [&](double micros) {
    if (got.useful_bytes == 0) return std::string();
    return fmt::format("{:.1f}%", 100 * gigabytes_per_second(got.useful_bytes, micros) / card.copy_gbps);
  };
  fmt::print(to, table_row, one.of->name, fmt::format("{:.1f}", got.upsweep), of_copy(got.upsweep),
             got.peer ? fmt::format("{:.1f}", *got.peer) : "", got.peer ? of_copy(*got.peer) : "",
             got.peer ? fmt::format("{:.2f}", *got.peer / got.upsweep) : "",
             got.is_right ? "right" : "WRONG");
  std::fflush(to);
}

nlohmann::ordered_json as_json(const machine& card, const std::vector<result>& results) {
  nlohmann::ordered_json all{{"card", card.card}, {"peer", card.peer}, {"copy_gbps", card.copy_gbps}};
  for (const auto& [of, got] : results) {
    nlohmann::ordered_json one{{"name", of->name},
                               {"useful_bytes", got.useful_bytes},
                               {"upsweep_us", got.upsweep},
                               {"right", got.is_right}};
    if (got.peer) one["peer_us"] = *got.peer;
    all["cases"].push_back(one);
  }
  return all;
}

int run(const options& given) {
  const case_list cases = matching_cases(given.filter);
  if (given.list) {
    for (const bench_case& one : cases) fmt::print("{}\n", one.name);
    return 0;
  }
  if (!given.plot.empty() && !std::ofstream(given.plot, std::ios::app))
    throw std::runtime_error(fmt::format("cannot write '{}'", given.plot));

  // Beside JSON, the table still shows the progress.
  std::FILE* table = given.json ? stderr : stdout;
  const machine card = measure_machine(peer_name());
  fmt::print(table, "{}, beside {}; a 1 GiB copy runs at {:.0f} GB/s; {} cases\n", card.card, card.peer,
             card.copy_gbps, cases.size());
  fmt::print(table, table_row, "case", "time, us", "of copy", "peer, us", "of copy", "x peer", "output");

  std::vector<result> results;
  bool all_right = true;
  for (const bench_case& one : cases) {
    results.push_back({&one, one.run()});
    print_row(table, card, results.back());
    all_right = all_right && results.back().measured.is_right;
  }
  if (given.json) fmt::print("{}\n", as_json(card, results).dump(2));
  if (!given.plot.empty()) std::ofstream(given.plot) << plot_as_svg(card, results);
  return all_right ? 0 : 1;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  bench::options given;
  CLI::App command("Times Upsweep beside a copy and CUB or rocPRIM, and checks every output.",
                   "upsweep-bench");
  command.add_option("FILTER", given.filter, "Runs the cases whose names match this regular expression");
  command.add_flag("--list", given.list, "Names the cases, and runs none");
  command.add_flag("--json", given.json, "Prints JSON, and the table on standard error");
  command.add_option("--plot", given.plot, "Draws the sweeps among the cases into this SVG file");
  CLI11_PARSE(command, argc, argv);
  return bench::run(given);
} catch (const std::exception& fault) {
  std::fprintf(stderr, "upsweep-bench: %s\n", fault.what());
  return 2;
}
