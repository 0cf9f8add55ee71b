#include "tool/verdict.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstring>
#include <set>
#include <utility>

namespace upsweep::tool {
namespace {

using json = verdict::json;
using namespace sim::detail;

std::string counted(std::size_t count, const char* one, const char* many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

void print_costs(const json& launches) {
  constexpr const char* columns[] = {"blocks", "threads",  "operations", "shuffles",
                                     "votes",  "barriers", "depth"};
  for (const char* column : columns) fmt::print("{:>11}", column);
  fmt::print("  kernel\n");
  for (const json& launch : launches) {
    for (const char* column : columns) fmt::print("{:>11}", launch[column].get<std::int64_t>());
    fmt::print("  {}\n", launch["kernel"].get<std::string>());
    const auto busy = launch["busy_threads"].get<std::vector<int>>();
    if (!busy.empty())
      fmt::print("     busy threads in {}: {}\n", counted(busy.size(), "step", "steps"),
                 fmt::join(busy, " "));
  }
}

// Another schedule may meet the two sides of a race in the other order.
void add_if_new(json& all, const json& found) {
  const auto key_of = [](const json& one) {
    std::multiset<std::string> key{one["kind"].dump(), one["file"].dump() + one["line"].dump()};
    for (const json& note : one["notes"]) key.insert(note["file"].dump() + note["line"].dump());
    return key;
  };
  if (std::none_of(all.begin(), all.end(), [&](const json& other) { return key_of(other) == key_of(found); }))
    all.push_back(found);
}

std::string shortened(const std::string& kernel) {
  return kernel.size() > 100 ? kernel.substr(0, 97) + "..." : kernel;
}

std::string describe_running(const json& launch) {
  return fmt::format("{} kernel {}, with {} of its {} blocks done",
                     launch["checked"] ? "checking" : "running", shortened(launch["kernel"]),
                     launch["blocks_done"].dump(), launch["blocks"].dump());
}

}  // namespace

void verdict::begin_run(const std::string& records) {
  ++runs_;
  records_ = std::ifstream(records);
  unfinished_record_.clear();
  launches_of_run_ = 0;
  running_ = nullptr;
}

void verdict::read_records() {
  records_.clear();
  for (std::string part; std::getline(records_, part);) {
    unfinished_record_ += part;
    if (!records_.eof()) take(json::parse(std::exchange(unfinished_record_, {})));
  }
}

void verdict::take(const json& record) {
  const bool is_first = runs_ == 1;
  if (record.contains("finding")) add_if_new(findings_, record["finding"]);
  if (record.contains("suppressed")) add_if_new(suppressed_, record["suppressed"]);
  if (record.contains("running")) running_ = record["running"];
  if (record.contains("refusal")) refusal_ = record["refusal"];
  if (record.contains("warning") && std::count(warnings_.begin(), warnings_.end(), record["warning"]) == 0)
    warn(record["warning"]);
  met_unsupported |= record.contains("unsupported");
  read_input |= record.value("read_input", false);
  if (!record.contains("launch")) return;
  const json& launch = record["launch"];
  ++launches_of_run_;
  running_ = nullptr;
  if (!is_first) return;
  coverage& of_kernel = kernels_[launch["kernel"]];
  ++of_kernel.launches;
  of_kernel.checked += launch["checked"].get<bool>();
  if (chosen_->cost) launches_.push_back(launch);
}

void verdict::end_run(const ending& end, bool is_late) {
  read_records();
  is_out_of_time_ = is_late && (end.code == out_of_time || end.signal == SIGKILL ||
                                (end.ok() && runs_ < chosen_->schedules));
  if (!end.ok() && !is_out_of_time_ && (findings_.empty() || end.code != found_fault)) {
    failure_ = end.signal != 0 ? fmt::format("the program was killed by a signal ({})", strsignal(end.signal))
                               : fmt::format("the program exited with status {}", end.code);
    failure_ += fmt::format(", with --via {} --seed {}", via_, chosen_->seed + runs_ - 1);
  }
  if (status() == all_well && !chosen_->kernel.empty() && !chosen_->unchecked && total().checked == 0)
    refuse("--kernel '" + chosen_->kernel + "' matches none of the kernels that the program launched");
}

exit_code verdict::status() const {
  if (!findings_.empty()) return found_fault;
  if (!refusal_.empty()) return wrong_call;
  if (!failure_.empty()) return program_failed;
  return is_out_of_time_ ? out_of_time : all_well;
}

bool verdict::wants_another_run() const {
  return refusal_.empty() && failure_.empty() && !is_out_of_time_ &&
         (findings_.empty() || chosen_->keep_going);
}

verdict::coverage verdict::total() const {
  coverage all;
  for (const auto& [name, one] : kernels_) all = {all.launches + one.launches, all.checked + one.checked};
  return all;
}

std::string verdict::summary() const {
  if (findings_.empty() && status() != all_well && status() != out_of_time)
    return refusal_.empty() ? failure_ : refusal_;
  const coverage all = total();
  std::string text = is_out_of_time_ ? "out of time, with " : "";
  text += findings_.empty() ? "no finding" : counted(findings_.size(), "finding", "findings");
  text += all.checked == all.launches || chosen_->unchecked ? " in "
                                                            : fmt::format(" in {} checked of ", all.checked);
  text += fmt::format("{}, under {}, via {}", counted(all.launches, "launch", "launches"),
                      counted(runs_, "schedule", "schedules"), via_);
  if (!suppressed_.empty()) text += fmt::format("; {} suppressed", suppressed_.size());
  if (!refusal_.empty() || !failure_.empty()) text += "; then " + (refusal_.empty() ? failure_ : refusal_);
  return text;
}

std::string verdict::progress() const {
  std::string text = fmt::format("schedule {} of {}, {} done", runs_, chosen_->schedules,
                                 counted(launches_of_run_, "launch", "launches"));
  if (!findings_.empty()) text += ", " + counted(findings_.size(), "finding", "findings");
  return running_.is_null() ? text : text + "; " + describe_running(running_);
}

std::string verdict::what_was_covered() const {
  std::string text;
  for (const auto& [name, one] : kernels_)
    text += fmt::format("  checked {} of {} of {}\n", one.checked,
                        counted(one.launches, "launch", "launches"), shortened(name));
  return running_.is_null() ? text : text + "  stopped while " + describe_running(running_) + '\n';
}

json verdict::as_json() const {
  json kernels = json::array();
  for (const auto& [name, one] : kernels_)
    kernels.push_back({{"kernel", name}, {"launches", one.launches}, {"checked", one.checked}});
  json all = {{"status", static_cast<int>(status())},
              {"summary", summary()},
              {"via", via_},
              {"schedules", runs_},
              {"findings", findings_},
              {"suppressed", suppressed_},
              {"warnings", warnings_},
              {"kernels", kernels},
              {"output", output}};
  if (is_out_of_time_) all["stopped_in"] = running_;
  if (chosen_->cost) all["launches"] = launches_;
  return all;
}

void verdict::print() const {
  if (chosen_->json) return fmt::print("{}\n", as_json().dump(2, ' ', false, json::error_handler_t::replace));
  if (chosen_->cost && runs_ > 0) print_costs(launches_);
  std::fflush(stdout);
  for (const std::string& warning : warnings_) fmt::print(stderr, "{}\n", warning);
  for (const json& found : findings_) fmt::print(stderr, "{}", found["text"].get<std::string>());
  // A finding names the route itself. A refusal that has a place reads as a compiler's error does.
  const bool is_plain = findings_.empty() ? chosen_->unchecked && status() == all_well &&
                                                via_ == (chosen_->via.empty() ? "source" : chosen_->via)
                                          : !chosen_->keep_going;
  if (!is_plain)
    fmt::print(stderr, "{}{}\n", summary().find(": error: ") == std::string::npos ? "upsweep-check: " : "",
               summary());
  if (is_out_of_time_) fmt::print(stderr, "{}", what_was_covered());
}

}  // namespace upsweep::tool
