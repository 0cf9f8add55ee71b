// The patterns that pick kernels, and the files that suppress findings. Errors are thrown.
#pragma once

#include <regex.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/kinds.hpp"

namespace upsweep::sim::detail {

// An extended regular expression, which may match any part of a text.
class pattern {
 public:
  explicit pattern(const std::string& text);
  [[nodiscard]] bool is_in(const std::string& text) const {
    return regexec(compiled_.get(), text.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  std::shared_ptr<regex_t> compiled_;
};

struct suppression {
  std::optional<fault> kind;  // none for every kind
  pattern name;
};

std::vector<suppression> read_suppressions(const std::string& file);

}  // namespace upsweep::sim::detail
