// Runs programs that nvcc has built under upsweep-check.
#include <set>
#include <sstream>

#include "../sim/stream_cases.hpp"

namespace {

using upsweep::tool::command;
using upsweep::tool::read_file;
using built_by_nvcc = in_empty_folder;

command call(const std::string& program, const command& arguments = {}) {
  return command{"--", UPSWEEP_PROGRAMS + program} + arguments;
}

TEST_F(built_by_nvcc, each_instruction_gives_what_a_gpu_gave) {
  const auto result = check(command{"--unchecked"} +
                            call("instructions", {"compare", UPSWEEP_ROOT "/tests/ptx/instructions.txt"}));
  EXPECT_EQ(result.status, 0) << result.output << result.errors;
}

TEST_F(built_by_nvcc, the_language_groups_copies_clusters_and_graphs_run_checked_or_not) {
  for (const char* option : {"--keep-going", "--unchecked"}) {
    const auto result = check(command{option} + call("features"));
    EXPECT_EQ(result.status, 0) << result.errors;
    EXPECT_EQ(result.output, "lane  2.50 1099511627776 x%   3\nall is well\n");
  }
}

TEST_F(built_by_nvcc, cub_and_thrust_run_with_no_finding) {
  const auto result = check(call("libraries"));
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_EQ(result.output, "all is well\n");
}

TEST_F(built_by_nvcc, a_launch_gets_the_error_that_a_gpu_gave) {
  EXPECT_EQ(check(call("refusals")).output, read_file(UPSWEEP_ROOT "/tests/sim/programs/refusals.txt"));
}

TEST_F(built_by_nvcc, a_race_between_streams_or_with_the_host_names_both_sides) {
  expect_stream_races([](const command& arguments) { return check(call("streams", arguments)); });
}

TEST_F(built_by_nvcc, a_fault_that_needs_ptx_gets_its_kind_at_its_line) {
  const std::pair<std::string, std::string> faults[] = {
      {"copy_not_waited_for", "shared-race"},      {"wrong_group_waited_for", "shared-race"},
      {"mbarrier_not_waited_for", "shared-race"},  {"exit_while_read", "shared-race"},
      {"storage_used_twice", "shared-race"},       {"mask_without_the_caller", "lane-not-in-mask"},
      {"arrival_taken_for_a_wait", "shared-race"}, {"barrier_that_counts_too_many", "divergent-barrier"},
      {"local_array_overrun", "out-of-bounds"}};
  for (const auto& [name, kind] : faults) {
    const auto faulty = check(call("faults", {name}));
    EXPECT_TRUE(starts_with_finding(faulty, kind, "// " + name));
    const auto mended = check(call("faults", {name, "mended"}));
    EXPECT_EQ(mended.status, 0) << mended.errors;
  }
}

TEST_F(built_by_nvcc, an_instruction_that_it_lacks_is_refused_in_one_line_when_it_is_reached) {
  const auto result = check(call("faults", {"texture"}));
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(holds(result.errors, "faults.cu:"));
  EXPECT_TRUE(holds(result.errors, ": error: the simulator cannot run the instruction tex."));
  EXPECT_EQ(std::count(result.errors.begin(), result.errors.end(), '\n'), 1);
  EXPECT_EQ(check(call("faults", {"texture", "mended"})).status, 0);
}

TEST_F(built_by_nvcc, the_corpus_gets_the_verdicts_of_the_source_route) {
  const std::set<std::string> mended_by_nvcc = {
      "value_left_by_an_earlier_block",  // It puts the only value that is ever stored in place of the load.
      "vector_load_at_an_odd_item",      // It loads only the element that is used.
      "word_in_the_middle_of_packed_bytes"  // It merges the load with the twin's, which takes single bytes.
  };
  std::istringstream listed(check(call("corpus")).output);
  int kernels = 0;
  for (std::string line; std::getline(listed, line); ++kernels) {
    std::istringstream words(line);
    std::string name;
    std::string kind;
    words >> name >> kind;
    const command options{std::istream_iterator<std::string>(words), {}};
    const auto twin = check(options + call("corpus", {name, "mended"}));
    EXPECT_EQ(twin.status, 0) << name << '\n' << twin.errors;
    if (kind == "legal" || mended_by_nvcc.count(name) != 0) continue;
    EXPECT_TRUE(starts_with_finding(check(options + call("corpus", {name})), kind, "// fault")) << name;
  }
  EXPECT_GT(kernels, 100);
}

}  // namespace
