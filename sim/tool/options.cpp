#include "tool/options.hpp"

#include <CLI/CLI.hpp>

#include "runtime/fail.hpp"
#include "runtime/patterns.hpp"

namespace upsweep::tool {
namespace {

constexpr const char* footer =
    R"(Arguments after -- go to the program. With no FILE, the first of them is the program, which nvcc has built with
-cudart shared -lineinfo.

Exit status: 0 all is well, 1 the program failed, 2 a wrong call or a compile error, 3 a finding, 4 out of time.)";

// The program reads these again, but a mistake should show before it is built.
template <class Read>
CLI::Validator readable_by(Read read) {
  return {[=](const std::string& text) -> std::string {
            try {
              read(text);
              return {};
            } catch (const std::runtime_error& error) {
              return error.what();
            }
          },
          ""};
}

}  // namespace

options parse_options(int argc, char** argv) {
  options chosen;
  CLI::App app("Runs a CUDA or HIP program on a CPU simulator, and reports wrong masks, races and hangs.",
               "upsweep-check");
  app.footer(footer);
  app.add_option("FILE", chosen.files, "The program's source files")->check(CLI::ExistingFile);
  app.add_option("-I", chosen.includes, "Look for headers in this folder too")->allow_extra_args(false);
  app.add_option("-D", chosen.defines, "Define a macro, as NAME or NAME=VALUE")->allow_extra_args(false);
  app.add_option("--std", chosen.standard, "The C++ standard")
      ->check(CLI::IsMember({"c++17", "c++20"}))
      ->capture_default_str();
  app.add_option("--via", chosen.via, "Build with GCC, or run nvcc's PTX (the first of those that can)")
      ->check(CLI::IsMember({"source", "ptx"}));
  app.add_option("--lanes", chosen.lanes, "Lanes in a warp")
      ->check(CLI::IsMember({32, 64}))
      ->capture_default_str();
  const auto* schedules =
      app.add_option("--schedules", chosen.schedules, "Runs, each with the next seed (4, or 1 if unchecked)")
          ->check(CLI::Range(1, 1'000'000));
  app.add_option("--seed", chosen.seed, "The first run's seed")
      ->check(CLI::NonNegativeNumber.description(""))
      ->capture_default_str();
  app.add_option("--resident", chosen.resident, "Blocks that the device holds at once")
      ->check(CLI::Range(1, 1024));
  app.add_flag("--unfair", chosen.unfair, "Promise no block progress: while one waits, no other runs");
  app.add_flag("--out-of-order", chosen.out_of_order, "Start blocks in any order");
  app.add_flag("--unchecked", chosen.unchecked, "Only run the program, fast");
  app.add_option("--kernel", chosen.kernel, "Check only kernels with this regular expression in their names")
      ->option_text("PATTERN")
      ->check(readable_by([](const std::string& text) { return sim::detail::pattern(text); }));
  app.add_option("--launches", chosen.launches, "Check only the first N launches of each kernel")
      ->option_text("N")
      ->check(CLI::Range(1, 1'000'000'000));
  app.add_option("--time-limit", chosen.time_limit, "Stop after this long, and say what was checked")
      ->option_text("SECONDS")
      ->check(CLI::Range(0.1, 1e7));
  app.add_flag("--keep-going", chosen.keep_going, "Go on after a finding");
  app.add_option("--suppress", chosen.suppressions,
                 "Pass over the findings that this file names, as KIND:PATTERN")
      ->option_text("FILE")
      ->check(CLI::ExistingFile)
      ->check(readable_by(sim::detail::read_suppressions));
  app.add_option("--sarif", chosen.sarif, "Also write the findings to this file, as SARIF")
      ->option_text("FILE");
  app.add_flag("--cost", chosen.cost, "Print each launch's operations, shuffles, barriers and depth");
  app.add_flag("--json", chosen.json, "Print the result as one JSON object");

  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string("--"));
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (chosen.files.empty() && end - dashes < 2) throw CLI::RequiredError("FILE, or -- PROGRAM,");
    if (chosen.files.empty() && chosen.via == "source")
      throw CLI::ValidationError("--via source", "it needs a FILE");
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error) == 0 ? sim::detail::all_well : sim::detail::wrong_call);
  }
  if (dashes != end) chosen.arguments.assign(dashes + 1, end);
  if (chosen.unchecked && schedules->count() == 0) chosen.schedules = 1;
  // GCC would take such a name for an option, or for a file of options.
  for (std::string& file : chosen.files) {
    if (file[0] == '-' || file[0] == '@') file.insert(0, "./");
  }
  return chosen;
}

}  // namespace upsweep::tool
