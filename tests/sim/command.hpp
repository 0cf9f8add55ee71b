// Runs upsweep-check as a user would, in an empty folder.
#pragma once

#include <gtest/gtest.h>

#include "tool/process.hpp"

using upsweep::tool::operator+;  // NOLINT(misc-unused-using-decls): the tests join commands.

struct command_result {
  int status;
  std::string output;
  std::string errors;
};

inline testing::AssertionResult holds(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

class in_empty_folder : public testing::Test {
 protected:
  in_empty_folder() { std::filesystem::current_path(folder_ / "."); }
  ~in_empty_folder() override { std::filesystem::current_path("/"); }

  static command_result check(const upsweep::tool::command& arguments, const std::string& input = {}) {
    using namespace upsweep::tool;
    command line{UPSWEEP_CHECK};
    write_file("input", input);
    const ending end = run(line += arguments, {"input", "output", "errors"});
    return {end.signal != 0 ? -end.signal : end.code, read_file("output"), read_file("errors")};
  }

  static command_result check_source(const std::string& source, upsweep::tool::command arguments = {},
                                     const std::string& input = {}) {
    upsweep::tool::write_file("program.cu", source);
    arguments.insert(arguments.begin(), "program.cu");
    return check(arguments, input);
  }

  // Each call must end with status 2, and name its cause.
  static void expect_refusals(std::initializer_list<std::pair<upsweep::tool::command, const char*>> calls) {
    for (const auto& [arguments, cause] : calls) {
      const auto result = check(arguments);
      EXPECT_EQ(result.status, 2) << cause;
      EXPECT_TRUE(holds(result.errors, cause));
    }
  }

 private:
  upsweep::tool::scratch_folder folder_;
};

// The first finding has this kind, and lies at a line that ends so.
inline testing::AssertionResult starts_with_finding(const command_result& result, const std::string& kind,
                                                    const std::string& line_end) {
  const std::size_t first = result.errors.find('\n', result.errors.find(": error: "));
  const std::size_t second = result.errors.find('\n', first + 1);
  const auto is_before = [&](std::size_t end, const std::string& text) {
    return result.errors.rfind(text, end) + text.size() == end;
  };
  if (result.status == 3 && is_before(first, '[' + kind + ']') && is_before(second, line_end))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << result.status << ", and no " << kind << " at '"
                                     << line_end << "' in:\n"
                                     << result.errors;
}
