// The options that make a real program's long run useful, and the report in SARIF.
#include <nlohmann/json.hpp>

#include "command.hpp"

namespace {

using nlohmann::json;
using upsweep::tool::read_file;
using upsweep::tool::write_file;
using long_run = in_empty_folder;

// The second launch of `collide` races, and each of `overrun` both misses its array and races.
const std::string two_kernels =
    R"(__global__ void collide(int* out, int step) { out[threadIdx.x * step] = threadIdx.x; }
template <int Past>
__global__ void overrun(int* out) {
  out[threadIdx.x + Past] = 1;
  out[0] = threadIdx.x;
}
int main() {
  int* out;
  cudaMalloc(&out, 32 * sizeof(int));
  for (int step : {1, 0}) collide<<<1, 32>>>(out, step);
  for (int round = 0; round < 3; ++round) overrun<1><<<1, 32>>>(out);
  puts("the end");
}
)";

std::string kinds_in(const json& findings) {
  std::string text;
  for (const json& found : findings)
    text += found["kind"].get<std::string>() + ':' + found["line"].dump() + ' ';
  return text;
}

TEST_F(long_run, checks_only_the_first_launches_of_the_kernels_that_match) {
  const auto result = check_source(two_kernels, {"--kernel", "^col+", "--launches", "1", "--json"});
  const json report = json::parse(result.output);
  EXPECT_EQ(report["summary"], "no finding in 1 checked of 5 launches, under 4 schedules, via source");
  EXPECT_EQ(report["kernels"], json::parse(R"([{"kernel": "collide", "launches": 2, "checked": 1},
                                               {"kernel": "overrun<1>", "launches": 3, "checked": 0}])"));
  const auto misspelt = check_source(two_kernels, {"--kernel", "colide"});
  EXPECT_EQ(misspelt.status, 2);
  EXPECT_TRUE(holds(misspelt.errors, "matches none of the kernels"));
}

TEST_F(long_run, goes_on_after_findings_and_tells_each_once_in_sarif_too) {
  write_file("known.txt",
             "\xef\xbb\xbf# Harmless.\r\n\r\nout-of-bounds: overrun<1>\r\nshared-race:collide\r\n");
  write_file("my café.cu", two_kernels);
  const auto result =
      check({"my café.cu", "--keep-going", "--suppress", "known.txt", "--json", "--sarif", "report.sarif"});
  EXPECT_EQ(result.status, 3);
  const json report = json::parse(result.output);
  EXPECT_EQ(kinds_in(report["findings"]), "global-race:1 global-race:5 ");
  EXPECT_EQ(kinds_in(report["suppressed"]), "out-of-bounds:4 ");
  EXPECT_EQ(report["output"], "the end\n");

  const json run = json::parse(read_file("report.sarif"))["runs"][0];
  ASSERT_EQ(run["results"].size(), 3U);
  const json& place = run["results"][1]["locations"][0]["physicalLocation"];
  EXPECT_EQ(run["results"][1]["ruleId"], "global-race");
  EXPECT_EQ(place["artifactLocation"]["uri"], "my%20caf%C3%A9.cu");
  EXPECT_EQ(place["region"]["startLine"], 5);
  EXPECT_EQ(run["results"][2]["suppressions"][0]["kind"], "external");
}

TEST_F(long_run, passes_when_every_finding_is_suppressed) {
  write_file("known.txt", "global-race:program\\.cu:1$\n*:overrun\n");
  const auto result = check_source(two_kernels, {"--suppress", "known.txt"});
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(holds(result.errors, "; 3 suppressed"));
}

TEST_F(long_run, says_what_was_covered_when_time_runs_out) {
  const auto result = check_source(R"(__global__ void quick() {}
__global__ void endless() {}
int main() {
  quick<<<1, 1>>>();
  endless<<<dim3(1 << 30, 1000), 32>>>();
})",
                                   {"--time-limit", "6"});
  EXPECT_EQ(result.status, 4);
  EXPECT_TRUE(holds(result.errors, "out of time, with no finding in 1 launch"));
  EXPECT_TRUE(
      holds(result.errors, "  checked 1 of 1 launch of quick\n  stopped while checking kernel endless"));
  EXPECT_EQ(check_source("#include <unistd.h>\nint main() { pause(); }", {"--time-limit", "0.1"}).status, 4);
}

TEST_F(long_run, refuses_bad_patterns_and_a_report_that_would_overwrite_a_source) {
  write_file("a.cu", "int main() {}");
  write_file("typo.txt", "# Fine.\nshared-rase:k\n");
  expect_refusals({{{"a.cu", "--kernel", "scan("}, "'scan(' is no regular expression"},
                   {{"a.cu", "--suppress", "typo.txt"}, "typo.txt:2: 'shared-rase' is no kind of finding"},
                   {{"a.cu", "--launches", "0"}, "--launches"},
                   {{"--sarif", "a.cu", "typo.txt"}, "would overwrite a.cu"},
                   {{"a.cu", "--sarif", "missing/report"}, "cannot write missing/report"}});
  EXPECT_EQ(read_file("a.cu"), "int main() {}");
}

}  // namespace
