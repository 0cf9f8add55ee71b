#include "users_names.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <string_view>
#include <vector>

namespace upsweep::webgpu::detail {
namespace {

using token = std::string_view;

bool is_in_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; }

// Words and single signs, without comments. Those in /* */ nest.
std::vector<token> tokens_of(std::string_view text) {
  std::vector<token> tokens;
  int open_comments = 0;
  while (!text.empty()) {
    const token two = text.substr(0, 2);
    std::size_t size = 1;
    if (two == "/*" || (two == "*/" && open_comments > 0)) {
      open_comments += two == "/*" ? 1 : -1;
      size = 2;
    } else if (open_comments == 0 && two == "//") {
      size = std::min(text.find_first_of("\r\n"), text.size());
    } else if (open_comments == 0 && std::isspace(static_cast<unsigned char>(text.front())) == 0) {
      size = std::max<std::size_t>(std::find_if_not(text.begin(), text.end(), is_in_word) - text.begin(), 1);
      tokens.push_back(text.substr(0, size));
    }
    text.remove_prefix(size);
  }
  return tokens;
}

// At module scope.
std::set<token> names_declared_by(const std::vector<token>& tokens) {
  const std::set<token> keywords{"alias", "const", "fn", "override", "struct", "var"};
  std::set<token> names;
  int depth = 0;
  for (auto at = tokens.begin(); at != tokens.end(); ++at) {
    depth += static_cast<int>(*at == "{") - static_cast<int>(*at == "}");
    if (depth != 0 || keywords.count(*at) == 0) continue;
    auto before_name = at;
    if (at + 1 != tokens.end() && at[1] == "<") before_name = std::find(at, tokens.end(), ">");
    if (tokens.end() - before_name > 1) names.insert(before_name[1]);
  }
  return names;
}

}  // namespace

std::string with_names_apart(const std::string& users, const std::string& ours) {
  const std::vector<token> tokens = tokens_of(users);
  const std::set<token> declared = names_declared_by(tokens);
  std::set<token> shared;
  for (const token word : tokens_of(ours))
    if (word != "op" && is_in_word(word.front()) && declared.count(word) != 0) shared.insert(word);

  std::string renamed;
  const char* copied = users.data();
  bool is_in_struct = false;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const token before = tokens[i - 1];
    is_in_struct = before == "struct" || (is_in_struct && before != "}");
    const bool is_member = before == "." || (is_in_struct && i + 1 < tokens.size() && tokens[i + 1] == ":");
    if (is_member || before == "@" || shared.count(tokens[i]) == 0) continue;
    renamed.append(copied, &tokens[i].front()).append("users_");
    copied = &tokens[i].front();
  }
  return renamed.append(copied, users.data() + users.size());
}

}  // namespace upsweep::webgpu::detail
