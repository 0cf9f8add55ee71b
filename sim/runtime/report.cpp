#include "runtime/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/fail.hpp"
#include "runtime/lasting.hpp"
#include "runtime/places.hpp"
#include "runtime/records.hpp"
#include "runtime/route.hpp"
#include "runtime/selection.hpp"

namespace upsweep::sim::detail {
namespace {

using json = nlohmann::ordered_json;

constexpr std::size_t most_findings = 10;

struct placed_finding {
  finding found;
  std::vector<remark> remarks;  // the error, then its notes

  bool operator==(const placed_finding& other) const {
    return found.kind == other.found.kind &&
           std::is_permutation(remarks.begin(), remarks.end(), other.remarks.begin(), other.remarks.end());
  }
};

bool has_findings = false;

// A program that went on must still fail.
[[gnu::destructor(101)]] void fail_after_findings() {
  if (has_findings) end_program(found_fault);
}

const char* name_of(fault kind) { return fault_texts[static_cast<int>(kind)].name; }

// A program has lines on the host only if it was built with -g.
std::string prefix_of(const source_line& at) {
  return at.line > 0 ? fmt::format("{}:{}: ", at.file, at.line) : "";
}

// Unrolled loops and inlined calls give one fault many sites.
std::vector<placed_finding> place_and_fold(const std::vector<finding>& findings,
                                           const kernel_launch& launch) {
  std::vector<placed_finding> folded;
  for (const finding& found : findings) {
    placed_finding placed{found, place(found.where, launch.host_calls, found.message, found.is_of_streams)};
    for (const note& more : found.notes) {
      const auto& on_host = found.is_of_streams ? more.host_calls : launch.host_calls;
      for (remark& added : place(more.where, on_host, more.text, found.is_of_streams))
        placed.remarks.push_back(std::move(added));
    }
    const auto same = std::find(folded.begin(), folded.end(), placed);
    if (same != folded.end()) {
      same->found.times += found.times;
    } else {
      folded.push_back(std::move(placed));
    }
  }
  return folded;
}

bool is_suppressed(const placed_finding& placed, const kernel_launch& launch) {
  std::vector<std::string> names;
  if (launch.kernel) names.push_back(kernel_name(launch.kernel));
  for (const remark& said : placed.remarks) names.push_back(fmt::format("{}:{}", said.at.file, said.at.line));
  return is_suppressed(placed.found.kind, names);
}

std::string replay_options() {
  const settings first = settings_from_environment();
  const bool as_options = is_under_upsweep_check();
  std::string text;
  const auto add = [&](const char* option, const char* variable, std::uint64_t value, bool is_flag = false) {
    if (!as_options) text += fmt::format(" UPSWEEP_SIM_{}={}", variable, value);
    if (as_options) text += is_flag ? fmt::format(" --{}", option) : fmt::format(" --{} {}", option, value);
  };
  if (as_options) text += fmt::format(" --via {}", route::name);
  add("lanes", "LANES", first.lanes);
  add("seed", "SEED", first.seed);
  if (as_options) text += " --schedules 1";
  if (first.resident > 0) add("resident", "RESIDENT", first.resident);
  if (first.unfair) add("unfair", "UNFAIR", 1, true);
  if (first.out_of_order) add("out-of-order", "OUT_OF_ORDER", 1, true);
  if (first.unchecked) add("unchecked", "UNCHECKED", 1, true);
  // Launches that are not checked leave other schedules and results behind.
  if (const auto most = number_from_environment("UPSWEEP_SIM_LAUNCHES")) add("launches", "LAUNCHES", most);
  if (keeps_going()) add("keep-going", "KEEP_GOING", 1, true);
  return text.substr(1);
}

std::string draw(const std::vector<lane_row>& picture) {
  std::string numbers;
  for (int lane = 0; lane < lanes(); lane += 8) numbers += fmt::format(" {:<8}", lane);
  std::string text = fmt::format("  {:>18}{}\n", "lane", numbers.erase(numbers.find_last_not_of(' ') + 1));
  for (const lane_row& row : picture) {
    text += fmt::format("  {:>18}", row.label);
    for (int lane = 0; lane < lanes(); ++lane) {
      if (lane % 8 == 0) text += ' ';
      text += row.lanes & lane_bit(lane) ? '#' : '.';
    }
    text += '\n';
  }
  return text;
}

std::string describe_threads(const finding& found, const kernel_launch& launch) {
  const std::string kernel = short_kernel_name(launch.kernel);
  const uint3 index = coordinates(found.block_number, launch.grid);
  const std::string block_name = launch.grid.y * launch.grid.z == 1
                                     ? std::to_string(index.x)
                                     : fmt::format("({}, {}, {})", index.x, index.y, index.z);
  return fmt::format("  in kernel {}, block {}, warp {}, {}{}\n", kernel, block_name, found.warp_index,
                     name_lanes(found.lanes),
                     found.times > 1 ? fmt::format(" (the first of {} alike)", found.times) : "");
}

std::string as_text(const placed_finding& placed, const kernel_launch& launch) {
  const finding& found = placed.found;
  std::string text;
  for (const remark& said : placed.remarks) {
    const bool is_error = text.empty();
    text += prefix_of(said.at);
    text += is_error ? fmt::format("error: {} [{}]\n", said.text, name_of(found.kind))
                     : "note: " + said.text + '\n';
    if (const std::string source = text_of(said.at); !source.empty())
      text += fmt::format("{:>5} | {}\n", said.at.line, source);
    if (is_error && found.lanes != 0) text += describe_threads(found, launch);
    if (is_error && !found.picture.empty()) text += draw(found.picture);
  }
  if (std::any_of(placed.remarks.begin(), placed.remarks.end(),
                  [](const remark& said) { return said.at.line == 0; }))
    text += "  note: build with -g to be told the lines on the host\n";
  return text + fmt::format("  help: {}\n  replay: {}\n", found.help, replay_options());
}

json as_json(const remark& said) {
  return {
      {"file", said.at.file}, {"line", said.at.line}, {"message", said.text}, {"source", text_of(said.at)}};
}

json as_json(const placed_finding& placed, const kernel_launch& launch) {
  const finding& found = placed.found;
  json entry = {{"kind", name_of(found.kind)}};
  entry.update(as_json(placed.remarks[0]));
  if (launch.kernel) entry["kernel"] = kernel_name(launch.kernel);
  if (found.lanes != 0) {
    const uint3 index = coordinates(found.block_number, launch.grid);
    entry["block"] = {index.x, index.y, index.z};
    entry["warp"] = found.warp_index;
    for_each_lane(found.lanes, [&](int lane) { entry["lanes"].push_back(lane); });
  }
  entry["count"] = found.times;
  entry["notes"] = json::array();
  for (std::size_t i = 1; i < placed.remarks.size(); ++i)
    entry["notes"].push_back(as_json(placed.remarks[i]));
  entry["help"] = found.help;
  entry["replay"] = replay_options();
  entry["text"] = as_text(placed, launch);
  return entry;
}

}  // namespace

std::string name_lanes(lane_set lanes) {
  std::string text = count_of(lanes) == 1 ? "lane " : "lanes ";
  while (lanes != 0) {
    const int first = lowest(lanes);
    int end = first;
    while (end < 64 && (lanes & lane_bit(end))) ++end;
    lanes &= ~first_lanes(end);
    text += end - first == 1 ? std::to_string(first) : fmt::format("{}-{}", first, end - 1);
    if (lanes != 0) text += ", ";
  }
  return text;
}

kernel_launch host_call() {
  kernel_launch call;
  call.host_calls = host_calls();
  return call;
}

void report(const std::vector<finding>& findings, const kernel_launch& launch) {
  auto& told = lasting<std::vector<placed_finding>>();
  std::fflush(stdout);
  std::size_t shown = 0;
  for (const placed_finding& placed : place_and_fold(findings, launch)) {
    const bool suppressed = is_suppressed(placed, launch);
    // The same lines may be suppressed in one kernel and not in another.
    if (!suppressed && std::find(told.begin(), told.end(), placed) != told.end()) continue;
    if (!suppressed) told.push_back(placed);
    if (is_under_upsweep_check()) {
      record({{suppressed ? "suppressed" : "finding", as_json(placed, launch)}});
    } else if (!suppressed) {
      std::fputs(as_text(placed, launch).c_str(), stderr);
    }
    has_findings |= !suppressed;
    if (!suppressed && ++shown == most_findings && !keeps_going()) break;
  }
  if (has_findings && !keeps_going()) end_program(found_fault);
}

void fail(exit_code code, const std::string& why) {
  std::fflush(stdout);
  if (code == wrong_call && is_under_upsweep_check()) {
    record({{"refusal", why}});
  } else {
    fmt::print(stderr, "upsweep simulator: {}\n", why);
  }
  end_program(has_findings ? found_fault : code);
}

void report_unsupported(site where, const kernel_launch& launch, const std::string& construct) {
  const source_line at = place(where, launch.host_calls, {})[0].at;
  record({{"unsupported", construct}, {"read_input", has_read_input()}});
  fail(wrong_call,
       fmt::format("{}the simulator cannot run {}",
                   at.line > 0 ? fmt::format("{}:{}: error: ", at.file, at.line) : "", construct));
}

void report_refused_launch(const kernel_launch& launch, const std::string& why) {
  if (!is_under_upsweep_check()) return;
  const source_line at = place(no_site, launch.host_calls, {})[0].at;
  record({{"warning", fmt::format("{}warning: kernel {} did not run: {}", prefix_of(at),
                                  short_kernel_name(launch.kernel), why)}});
}

}  // namespace upsweep::sim::detail
