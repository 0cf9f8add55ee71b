// Runs each kernel of the corpus in a process of its own, since a finding ends the program.
#include <gtest/gtest.h>

#include <string>

#include "corpus/run.hpp"

namespace {

std::vector<int> run(const specimen& subject, bool mended, int seed) {
  const device_setup& setup = subject.setup;
  upsweep::sim::current_settings() = {
      setup.lanes, static_cast<std::uint64_t>(seed), setup.resident, setup.unfair, setup.out_of_order, false};
  return output_of(subject, mended);
}

[[noreturn]] void run_faulty(const specimen& subject) {
  // The schedules that upsweep-check tries by default.
  for (int seed = 1; seed <= 4; ++seed) run(subject, false, seed);
  std::_Exit(0);
}

[[noreturn]] void run_correct(const specimen& subject) {
  for (int seed = 1; seed <= 16; ++seed) {
    if (!is_right(subject, run(subject, true, seed))) std::_Exit(1);
  }
  std::_Exit(0);
}

std::vector<specimen> specimens(bool faulty) {
  std::vector<specimen> chosen;
  for (const specimen& subject : corpus()) {
    if ((subject.kind != nullptr) == faulty) chosen.push_back(subject);
  }
  return chosen;
}

std::string name_of(const testing::TestParamInfo<specimen>& info) { return info.param.name; }

struct faulty_kernel : testing::TestWithParam<specimen> {};
struct legal_kernel : testing::TestWithParam<specimen> {};

TEST_P(faulty_kernel, gets_its_kind_at_its_line) {
  const std::string first_finding =
      std::string("^[^\n]*\\.cu:[0-9]+: error: [^\n]*\\[") + GetParam().kind + "\\]\n[^\n]*// fault\n";
  EXPECT_EXIT(run_faulty(GetParam()), testing::ExitedWithCode(3), first_finding);
}

TEST_P(faulty_kernel, has_a_twin_with_no_finding_and_the_right_result) {
  EXPECT_EXIT(run_correct(GetParam()), testing::ExitedWithCode(0), "^$");
}

TEST_P(legal_kernel, gets_no_finding_and_the_right_result) {
  EXPECT_EXIT(run_correct(GetParam()), testing::ExitedWithCode(0), "^$");
}

TEST(settings, a_bad_variable_is_named) {
  const auto run_with = [](const char* name, const char* value) {
    setenv(name, value, 1);
    upsweep::sim::lanes();
  };
  EXPECT_EXIT(run_with("UPSWEEP_SIM_SEED", "-3"), testing::ExitedWithCode(2), "UPSWEEP_SIM_SEED is '-3'");
  EXPECT_EXIT(run_with("UPSWEEP_SIM_LANES", "48"), testing::ExitedWithCode(2), "lanes is 48");
}

INSTANTIATE_TEST_SUITE_P(corpus, faulty_kernel, testing::ValuesIn(specimens(true)), name_of);
INSTANTIATE_TEST_SUITE_P(corpus, legal_kernel, testing::ValuesIn(specimens(false)), name_of);

}  // namespace
