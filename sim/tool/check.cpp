// upsweep-check: makes a program run on the simulator, and runs it under one schedule after another.
#include <fmt/core.h>
#include <unistd.h>

#include "tool/routes.hpp"
#include "tool/sarif.hpp"
#include "tool/verdict.hpp"

using namespace upsweep::tool;
using namespace upsweep::sim::detail;

namespace {

using std::chrono::steady_clock;
using seconds = std::chrono::duration<double>;

constexpr seconds between_reports{10};

const steady_clock::time_point start = steady_clock::now();

void set_variable(const std::string& name, const std::string& value) {
  setenv(("UPSWEEP_SIM_" + name).c_str(), value.c_str(), 1);
}
void set_variable(const std::string& name, std::uint64_t value) { set_variable(name, std::to_string(value)); }

void pass_options(const options& chosen) {
  set_variable("LANES", chosen.lanes);
  set_variable("RESIDENT", chosen.resident);
  set_variable("UNFAIR", chosen.unfair);
  set_variable("OUT_OF_ORDER", chosen.out_of_order);
  set_variable("UNCHECKED", chosen.unchecked);
  set_variable("KERNEL", chosen.kernel);
  set_variable("LAUNCHES", chosen.launches);
  set_variable("KEEP_GOING", chosen.keep_going);
  set_variable("SUPPRESS",
               chosen.suppressions.empty() ? "" : std::filesystem::absolute(chosen.suppressions).string());
  const auto deadline =
      std::chrono::ceil<std::chrono::milliseconds>(start.time_since_epoch() + seconds(chosen.time_limit));
  set_variable("DEADLINE", chosen.time_limit > 0 ? deadline.count() : 0);
  std::string files = std::filesystem::current_path();
  for (const std::string& file : chosen.files) files += '\n' + file;
  set_variable("FILES", files);
}

// Follows the records, to show progress and to end a program whose time is up.
void run_once(const options& chosen, const runnable& program, const std::string& records,
              const redirection& streams, verdict& result) {
  static seconds last_report{0};
  write_file(records, "");
  result.begin_run(records);
  // In a kernel the program stops by itself, and needs a moment to judge what has run.
  const auto is_overdue = [&] {
    return chosen.time_limit > 0 && steady_clock::now() - start > seconds(chosen.time_limit * 1.05 + 1);
  };
  const ending end = run(program.line, streams, [&] {
    result.read_records();
    if (const seconds now = steady_clock::now() - start; now - last_report >= between_reports) {
      last_report = now;
      fmt::print(stderr, "upsweep-check: {:.0f} s: {}\n", now.count(), result.progress());
    }
    return !is_overdue();
  });
  result.end_run(end, chosen.time_limit > 0 && steady_clock::now() - start >= seconds(chosen.time_limit));
}

verdict run_schedules(const options& chosen, const scratch_folder& scratch, const runnable& program) {
  verdict result(chosen, program.via);
  std::fputs(program.messages.c_str(), stderr);
  if (program.line.empty()) {
    result.refuse(program.trouble);
    return result;
  }
  const std::string records = scratch / "records";
  const redirection kept{{}, scratch / "output", scratch / "errors"};
  const redirection first{{}, chosen.json ? kept.output : "", {}};
  set_variable("RECORDS", records);
  for (const auto& [name, value] : program.environment) setenv(name.c_str(), value.c_str(), 1);
  static const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
  static bool has_read_input = false;

  for (int i = 0; i < chosen.schedules && result.wants_another_run(); ++i) {
    if (has_read_input && lseek(STDIN_FILENO, input_start, SEEK_SET) < 0) {
      if (i == 0)
        result.refuse(
            "the program needs the PTX route, but has read its input: give it a file, or pass --via ptx");
      if (i > 0)
        result.warn(
            "upsweep-check: warning: the program's input cannot be read twice; give it a file to run more "
            "schedules");
      break;
    }
    set_variable("SEED", chosen.seed + i);
    const exit_code before = result.status();
    run_once(chosen, program, records, i == 0 ? first : kept, result);
    has_read_input |= result.read_input;
    // The user sees the output of the first run, and of one that goes wrong.
    if (i > 0 && (result.status() == before || result.status() == out_of_time)) continue;
    if (chosen.json) result.output = read_file(kept.output);
    if (i == 0 || result.status() == found_fault) continue;
    if (!chosen.json) std::fputs(read_file(kept.output).c_str(), stdout);
    std::fflush(stdout);
    std::fputs(read_file(kept.errors).c_str(), stderr);
  }
  return result;
}

verdict check(const options& chosen, const scratch_folder& scratch) {
  const std::string obstacle = obstacle_to_ptx(chosen);
  const auto run_all = [&](const runnable& program) { return run_schedules(chosen, scratch, program); };
  if (chosen.files.empty() || chosen.via == "ptx") {
    if (!obstacle.empty()) return run_all({"ptx", {}, {}, {}, obstacle});
    return run_all(chosen.files.empty() ? adopt(chosen.arguments, scratch)
                                        : build_with_nvcc(chosen, scratch));
  }
  runnable from_source = build_from_source(chosen, scratch);
  if (from_source.wants_ptx && !obstacle.empty()) from_source.trouble += "; " + obstacle;
  if (!chosen.via.empty() || !obstacle.empty()) return run_all(from_source);

  if (from_source.line.empty() || from_source.wants_ptx) {
    const runnable by_nvcc = build_with_nvcc(chosen, scratch);
    // Where neither compiles it, GCC's messages are the clearer unless it lacked a header.
    const bool is_nvccs = !by_nvcc.line.empty() || (from_source.line.empty() && from_source.wants_ptx);
    return run_all(is_nvccs ? by_nvcc : from_source);
  }
  verdict result = run_all(from_source);
  if (!result.met_unsupported) return result;
  const runnable by_nvcc = build_with_nvcc(chosen, scratch);
  if (by_nvcc.line.empty()) return result;
  fmt::print(stderr, "upsweep-check: starting again via ptx, after {}\n", result.summary());
  return run_all(by_nvcc);
}

}  // namespace

int main(int argc, char** argv) try {
  const options chosen = parse_options(argc, argv);
  // A path that cannot be written should show before the run.
  if (!chosen.sarif.empty()) prepare_sarif(chosen);
  pass_options(chosen);
  const scratch_folder scratch;
  const verdict result = check(chosen, scratch);
  result.print();
  if (!chosen.sarif.empty()) write_sarif(chosen.sarif, result.as_json());
  return result.status();
} catch (const std::exception& error) {
  std::fprintf(stderr, "upsweep-check: %s\n", error.what());
  return wrong_call;
}
