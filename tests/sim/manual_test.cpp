// Runs the examples of docs/checker.md: each must print what the page shows, and its mend must pass.
#include <sstream>

#include "command.hpp"

namespace {

// The first block in this language after the kind's heading.
std::string block_of(const std::string& kind, const std::string& language) {
  const std::string page = upsweep::tool::read_file(UPSWEEP_ROOT "/docs/checker.md");
  const std::string opening = "```" + language + '\n';
  const std::size_t start = page.find(opening, page.find("### " + kind + '\n'));
  if (start == std::string::npos)
    throw std::runtime_error("the page has no " + language + " block for " + kind);
  return page.substr(start + opening.size(), page.find("```\n", start + 1) - start - opening.size());
}

std::string patched(std::string source, const std::string& diff) {
  std::string before;
  std::string after;
  std::istringstream lines(diff);
  for (std::string line; std::getline(lines, line);) {
    if (line[0] != '+') before += line.substr(1) + '\n';
    if (line[0] != '-') after += line.substr(1) + '\n';
  }
  return source.replace(source.find(before), before.size(), after);
}

struct manual : in_empty_folder, testing::WithParamInterface<const char*> {};

TEST_P(manual, shows_the_real_output_and_a_mend_that_works) {
  const std::string source = block_of(GetParam(), "cuda");
  const auto faulty = check_source(source);
  EXPECT_EQ(faulty.status, 3);
  EXPECT_EQ(faulty.errors, block_of(GetParam(), "text"));
  const std::string heading = GetParam();
  EXPECT_TRUE(holds(faulty.errors, '[' + heading.substr(0, heading.find(' ')) + "]\n"));
  const auto mended = check_source(patched(source, block_of(GetParam(), "diff")));
  EXPECT_EQ(mended.status, 0) << mended.errors;
}

INSTANTIATE_TEST_SUITE_P(each_kind, manual,
                         testing::Values("lane-not-in-mask", "mask-mismatch", "shuffle-width",
                                         "global-race between streams", "absent-lane-read",
                                         "divergent-barrier", "shared-race", "global-race",
                                         "uninitialized-read", "out-of-bounds", "misaligned", "deadlock"));

}  // namespace
