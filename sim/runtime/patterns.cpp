#include "runtime/patterns.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <stdexcept>

namespace upsweep::sim::detail {
namespace {

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(" \t\r") + 1);
  return text.erase(0, text.find_first_not_of(" \t"));
}

suppression read_suppression(const std::string& line) {
  const std::size_t colon = line.find(':');
  const std::string name = colon == std::string::npos ? "" : trimmed(line.substr(colon + 1));
  if (name.empty()) throw std::runtime_error("expected KIND:PATTERN, as in shared-race:my_kernel");
  const std::string kind = trimmed(line.substr(0, colon));
  if (kind == "*") return {{}, pattern(name)};
  const auto* known = std::find_if(std::begin(fault_texts), std::end(fault_texts),
                                   [&](const fault_text& text) { return kind == text.name; });
  if (known == std::end(fault_texts)) throw std::runtime_error("'" + kind + "' is no kind of finding");
  return {static_cast<fault>(known - fault_texts), pattern(name)};
}

}  // namespace

pattern::pattern(const std::string& text) {
  auto made = std::make_unique<regex_t>();
  if (const int error = regcomp(made.get(), text.c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 200> why{};
    regerror(error, made.get(), why.data(), why.size());
    throw std::runtime_error("'" + text + "' is no regular expression: " + why.data());
  }
  compiled_ = {made.release(), [](regex_t* done) {
                 regfree(done);
                 delete done;
               }};
}

std::vector<suppression> read_suppressions(const std::string& file) {
  std::ifstream in(file);
  if (!in) throw std::runtime_error("cannot read " + file);
  std::vector<suppression> all;
  int number = 0;
  for (std::string line; std::getline(in, line);) {
    if (++number == 1 && line.rfind("\xef\xbb\xbf", 0) == 0) line.erase(0, 3);
    line = trimmed(line);
    try {
      if (line.find('\0') != std::string::npos) throw std::runtime_error("the file is not in UTF-8");
      if (!line.empty() && line[0] != '#') all.push_back(read_suppression(line));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(file + ':' + std::to_string(number) + ": " + error.what());
    }
  }
  return all;
}

}  // namespace upsweep::sim::detail
