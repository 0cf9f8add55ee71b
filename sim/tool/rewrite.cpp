#include "tool/rewrite.hpp"

#include <algorithm>
#include <deque>
#include <initializer_list>

#include "tool/tokens.hpp"

namespace upsweep::tool {
namespace {

const std::string in_simulator = "::upsweep::sim::detail::";

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), text) != choices.end();
}

bool is_asm(std::string_view text) { return is_one_of(text, {"asm", "__asm", "__asm__"}); }

bool is_wide_vector(std::string_view name) {
  if (name.back() != '2' && name.back() != '4') return false;
  name.remove_suffix(1);
  if (name.substr(0, 1) == "u") name.remove_prefix(1);
  return is_one_of(name, {"char", "short", "int", "long", "longlong", "float", "double", "half", "__half"});
}

class rewriter {
 public:
  explicit rewriter(std::string_view source)
      : tokens_(tokenize(source)), edited_(tokens_), end_(tokens_.size() - 1) {}

  rewritten run() {
    for (std::size_t i = 0; i < end_; ++i) {
      if (tokens_[i].is_users) note_features(i);
      rewrite(i);
    }
    rewritten result{{}, uses_};
    for (const token& next : edited_) result.text.append(next.space).append(next.text);
    return result;
  }

 private:
  // Empty outside the file.
  [[nodiscard]] std::string_view at(std::size_t i) const { return tokens_[std::min(i, end_)].text; }

  [[nodiscard]] bool spells(std::size_t i, std::string_view characters) const {
    for (std::size_t k = 0; k < characters.size(); ++k) {
      if (at(i + k) != characters.substr(k, 1)) return false;
    }
    return true;
  }

  // The first token from `i` on, outside any brackets that open on the way, that is wanted or closes one.
  template <class Predicate>
  [[nodiscard]] std::size_t find(std::size_t i, Predicate is_wanted) const {
    for (int depth = 0; i < end_; ++i) {
      if (depth == 0 && is_wanted(i)) break;
      depth += is_one_of(at(i), {"(", "[", "{"}) - is_one_of(at(i), {")", "]", "}"});
      if (depth < 0) break;
    }
    return std::min(i, end_);
  }
  [[nodiscard]] std::size_t find_any(std::size_t from, std::initializer_list<std::string_view> wanted) const {
    return find(from, [&](std::size_t i) { return is_one_of(at(i), wanted); });
  }
  [[nodiscard]] std::size_t closing(std::size_t opening) const { return find_any(opening + 1, {}); }

  [[nodiscard]] std::string text_of(std::size_t first, std::size_t end) const {
    std::string text;
    for (; first < end; ++first) text.append(tokens_[first].space.empty() ? "" : " ").append(at(first));
    return text;
  }

  void replace(std::size_t i, std::string text) {
    edited_[i].text = new_texts_.emplace_back(std::move(text));
  }
  void prepend(std::size_t i, const std::string& text) { replace(i, text + std::string(edited_[i].text)); }
  void append(std::size_t i, const std::string& text) { replace(i, std::string(edited_[i].text) + text); }
  void erase(std::size_t first, std::size_t end) {
    for (; first < end; ++first) edited_[first].text = {};
  }

  void note_features(std::size_t i) {
    const std::string_view name = at(i);
    uses_.wide_types |=
        is_wide_vector(name) || (is_one_of(name, {"alignas", "aligned", "__aligned__"}) && at(i + 1) == "(");
    uses_.polling |= (name == "volatile" && !is_asm(at(i - 1))) ||
                     is_one_of(name, {"atomic", "atomic_ref"}) || name.substr(0, 9) == "__atomic_";
    uses_.ptx |=
        name == "cudaLaunchCooperativeKernel" || (i < device_code_end_ && is_one_of(name, {"malloc", "new"}));
    uses_.converged_lanes |= is_one_of(at(i + 1), {"(", "<"}) &&
                             is_one_of(name, {"__builtin_amdgcn_wave_barrier", "__shfl", "__shfl_up",
                                              "__shfl_down", "__shfl_xor", "__ballot", "__any", "__all"});
  }

  void rewrite(std::size_t i) {
    const std::string_view name = at(i);
    if (name == "<") {
      if (spells(i, "<<<") && at(i - 1) != "operator") rewrite_launch(i);
    } else if (name == "__global__" || name == "__device__") {
      rewrite_function(i);
    } else if (name == "__launch_bounds__") {
      rewrite_bounds(i);
    } else if (name == "__shared__") {
      rewrite_shared(i);
    } else if (name == "__noinline__") {
      // The standard library uses this name inside attributes, so it cannot be a macro.
      if (!is_one_of(at(i + 1), {")", ","})) replace(i, "__attribute__((noinline))");
    } else if (i < device_code_end_ && is_asm(name)) {
      rewrite_assembly(i);
    }
  }

  void rewrite_launch(std::size_t first) {
    const std::size_t last =
        find(first + 3, [&](std::size_t i) { return spells(i, ">>>(") || at(i) == ";"; });
    if (at(last) != ">") return;
    const std::string sizes = text_of(first + 3, last);
    erase(first, last + 3);
    append(closing(last + 3), ", " + in_simulator + "start_kernel(" + sizes + ")");
  }

  void rewrite_function(std::size_t qualifier) {
    erase(qualifier, qualifier + 1);
    const std::size_t body = find_any(qualifier, {"{", ";"});
    if (at(body) != "{") return;
    device_code_end_ = std::max(device_code_end_, closing(body));
    if (at(qualifier) != "__global__") return;
    // A kernel is known by the function from which it hands over its body.
    replace(qualifier, "__attribute__((noipa))");
    prepend(body, "{ " + in_simulator + "enter_kernel([=]() mutable ");
    prepend(closing(body), "}); ");
  }

  void rewrite_bounds(std::size_t first) {
    const std::size_t last = closing(first + 1);
    const std::size_t body = find_any(last + 1, {"{", ";"});
    if (at(body) == "{")
      append(body, " " + in_simulator + "keep_bounds" + text_of(first + 1, last + 1) + ";");
    erase(first, last + 1);
  }

  void rewrite_shared(std::size_t qualifier) {
    std::size_t first = qualifier;
    while (first > 0 && !is_one_of(at(first - 1), {";", "{", "}", ":"})) --first;
    const std::size_t end = find_any(qualifier, {";"});
    const std::size_t external = find_any(first, {"extern", ";"});
    erase(qualifier, qualifier + 1);
    // CUDA lets `alignas` stand among the specifiers, where C++ takes only an attribute.
    for (std::size_t i = first; i < end; ++i) {
      if (at(i) != "alignas") continue;
      replace(i, "__attribute__((aligned(" + in_simulator + "alignment<");
      replace(i + 1, "");
      replace(closing(i + 1), ">())))");
    }
    if (external >= end) return replace(qualifier, "thread_local");
    rewrite_dynamic_shared(external, end);
  }

  // Every such array names the same memory. GCC drops the assembler names of declarations in templates, so
  // within a function each becomes a reference, with a tag by which the checks know that it is no variable.
  void rewrite_dynamic_shared(std::size_t external, std::size_t end) {
    const bool is_local = external < device_code_end_;
    replace(external, is_local ? R"(static thread_local __attribute__((unused, abi_tag("upsweep_sim"))))"
                               : "extern __thread");
    for (std::size_t i = find_any(external, {"[", ";"}); i < end; i = find_any(i, {"[", ";"})) {
      if (is_local) replace(i - 1, "(&" + std::string(at(i - 1)) + ")");
      while (at(i) == "[") i = closing(i) + 1;
      if (!is_local) append(i - 1, " asm(\"upsweep_sim_dynamic_shared\")");
      i = find_any(i, {",", ";"});
      if (is_local) prepend(i, " = " + in_simulator + "dynamic_shared{}");
    }
  }

  // The statement becomes an error for the thread that reaches it, so unused code does no harm.
  void rewrite_assembly(std::size_t first) {
    const std::size_t opening = find_any(first, {"("});
    const std::string_view code = at(opening + 1);
    if (code.substr(0, 1) != "\"" || (code == "\"\"" && at(opening + 2).substr(0, 1) != "\"")) return;
    uses_.ptx |= tokens_[first].is_users;
    erase(first, closing(opening) + 1);
    replace(first, in_simulator + "refuse(\"inline PTX or other assembly\")");
  }

  const std::vector<token> tokens_;
  std::vector<token> edited_;
  std::deque<std::string> new_texts_;
  std::size_t end_;
  std::size_t device_code_end_ = 0;
  features uses_;
};

}  // namespace

rewritten rewrite_source(std::string_view preprocessed) { return rewriter(preprocessed).run(); }

}  // namespace upsweep::tool
