#include "ptx/tokens.hpp"

#include <algorithm>
#include <utility>

namespace upsweep::sim::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_name(char c) { return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$' || c == '%'; }
bool is_in_word(char c) { return starts_name(c) || is_digit(c) || c == '.'; }

}  // namespace

void tokens::skip_blanks() {
  while (!rest_.empty()) {
    std::size_t length = rest_[0] == ' ' || (rest_[0] >= '\t' && rest_[0] <= '\r');
    if (length == 0 && rest_[0] != '/') return;
    if (rest_.starts_with("//")) length = std::min(rest_.find('\n'), rest_.size());
    if (rest_.starts_with("/*")) length = std::min(rest_.find("*/", 2), rest_.size() - 2) + 2;
    if (length == 0) return;
    line_ += static_cast<int>(std::count(rest_.begin(), rest_.begin() + length, '\n'));
    rest_.remove_prefix(length);
  }
}

std::size_t tokens::token_length() const {
  std::size_t end = 1;
  if (rest_[0] == '"') {
    while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) throw malformed(line_, "a string does not end");
    return end + 1;
  }
  if (!is_in_word(rest_[0])) return rest_.starts_with("<<") || rest_.starts_with(">>") ? 2 : 1;
  const bool is_decimal = is_digit(rest_[0]) && rest_.size() > 1 && !starts_name(rest_[1]);
  for (; end < rest_.size(); ++end) {
    const bool is_exponent_sign =
        is_decimal && (rest_[end - 1] | 32) == 'e' && (rest_[end] == '-' || rest_[end] == '+');
    if (rest_[end] == ':' && rest_.substr(end, 2) == "::") {
      ++end;
    } else if (rest_[end] == '%' || (!is_in_word(rest_[end]) && !is_exponent_sign)) {
      break;
    }
  }
  return end;
}

std::string_view tokens::next() {
  skip_blanks();
  const std::string_view found = rest_.substr(0, rest_.empty() ? 0 : token_length());
  rest_.remove_prefix(found.size());
  return std::exchange(current_, found);
}

bool tokens::accept(std::string_view text) {
  if (current_ != text) return false;
  next();
  return true;
}

void tokens::expect(std::string_view text) {
  if (!accept(text)) complain("'" + std::string(text) + "'");
}

bool tokens::at_name() const { return !current_.empty() && starts_name(current_[0]); }

std::string_view tokens::name() {
  if (!at_name()) complain("a name");
  return next();
}

std::string_view tokens::skip_braces() {
  if (current_ != "{") complain("'{'");
  const char* first = current_.data();
  // Only comments and strings can hide a brace, so the other tokens need not be cut.
  for (int depth = 1; depth > 0;) {
    const auto is_special = [](char c) { return c == '{' || c == '}' || c == '/' || c == '"'; };
    const auto special = std::ranges::find_if(rest_, is_special);
    line_ += static_cast<int>(std::count(rest_.begin(), special, '\n'));
    rest_.remove_prefix(special - rest_.begin());
    next();
    if (current_.empty()) complain("'}'");
    depth += (current_ == "{") - (current_ == "}");
  }
  return {first, static_cast<std::size_t>(next().data() + 1 - first)};
}

void tokens::complain(const std::string& expected) const {
  std::string found(current_.substr(0, 40));
  std::replace_if(found.begin(), found.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  throw malformed(line_,
                  "expected " + expected + (found.empty() ? ", but the text ends" : ", not '" + found + "'"));
}

}  // namespace upsweep::sim::ptx
