// Cuts PTX into words, strings and single signs.
#pragma once

#include "ptx/syntax.hpp"

namespace upsweep::sim::ptx {

class tokens {
 public:
  tokens(std::string_view text, int line) : rest_(text), line_(line) { next(); }

  // Empty at the end. A word holds its dots, as `ld.shared::cta.u32` does.
  [[nodiscard]] std::string_view peek() const { return current_; }
  std::string_view next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  [[nodiscard]] bool at_name() const;
  std::string_view name();
  // With the opening brace next: the text up to its closing one.
  std::string_view skip_braces();

  [[nodiscard]] int line() const { return line_; }
  [[noreturn]] void complain(const std::string& expected) const;

 private:
  void skip_blanks();
  [[nodiscard]] std::size_t token_length() const;

  std::string_view rest_;
  std::string_view current_;
  int line_;
};

}  // namespace upsweep::sim::ptx
