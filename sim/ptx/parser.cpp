#include <bit>
#include <charconv>

#include "ptx/tokens.hpp"

namespace upsweep::sim::ptx {
namespace {

constexpr int deepest_nesting = 32;
constexpr std::uint64_t largest_variable = std::uint64_t{1} << 36;

template <class T, class... Base>
bool read_whole(std::string_view text, T& value, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size();
}

// `ld.global.u32` gives three, and `.reg.b32` two.
void split_at_dots(std::string_view word, std::vector<std::string_view>& parts) {
  for (std::size_t end = 0; !word.empty(); word.remove_prefix(std::min(end + 1, word.size()))) {
    end = std::min(word.find('.'), word.size());
    if (end > 0) parts.push_back(word.substr(0, end));
  }
}

std::optional<space> space_named(std::string_view word) {
  constexpr std::pair<std::string_view, space> spaces[] = {
      {".global", space::global}, {".const", space::constant},  {".shared", space::shared},
      {".local", space::local},   {".param", space::parameter}, {".reg", space::registers}};
  for (const auto& [name, which] : spaces) {
    if (word.substr(0, word.find('.', 1)) == name) return which;
  }
  return {};
}

std::string unquoted(std::string_view text) {
  std::string plain;
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    unsigned char octal = 0;
    const bool is_escaped = text[i] == '\\';
    i += is_escaped;
    if (is_escaped && read_whole(text.substr(i, 3), octal, 8)) {
      plain += static_cast<char>(octal);
      i += 2;
    } else {
      plain += text[i];
    }
  }
  return plain;
}

class parser : tokens {
 public:
  using tokens::tokens;

  module_syntax read_module() {
    module_syntax all;
    expect(".version");
    next();
    while (!peek().empty()) {
      if (accept(".target")) {
        do name();
        while (accept(","));
      } else if (accept(".address_size")) {
        expect("64");
      } else if (accept(".file")) {
        read_file(all);
      } else if (accept(".section")) {
        next();
        skip_braces();
      } else if (peek() == ".pragma" || peek() == ".alias") {
        skip_statement();
      } else {
        read_definition(all);
      }
    }
    return all;
  }

  body read_body() {
    while (!peek().empty()) {
      if (accept(".loc")) {
        read_location();
      } else if (peek() == ".pragma") {
        skip_statement();
      } else if (peek() == "{" || peek() == "}") {
        add(next() == "{" ? statement::form::open_scope : statement::form::close_scope);
      } else if (space_named(peek())) {
        for (declaration& one : read_declarations())
          add(statement::form::declaration).declared = std::move(one);
      } else if (!accept(";")) {
        read_instruction_or_label();
      }
    }
    return std::move(body_);
  }

 private:
  struct nesting {
    explicit nesting(parser& of) : of(of) {
      if (++of.depth_ > deepest_nesting) of.complain("less nesting");
    }
    nesting(const nesting&) = delete;
    ~nesting() { --of.depth_; }
    parser& of;
  };

  void skip_statement() {
    while (!accept(";")) {
      if (next().empty()) complain("';'");
    }
  }

  operand read_number() {
    std::string_view text = peek();
    operand read;
    const char letter = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 32) : '\0';
    if (text.ends_with('U')) text.remove_suffix(1);
    double decimal = 0;
    if (letter == 'f' || letter == 'd') read.is = letter == 'f' ? operand::form::single : operand::form::real;
    if (letter == 'x' || letter == 'f' || letter == 'd' || letter == 'b') {
      if (!read_whole(text.substr(2), read.bits, letter == 'b' ? 2 : 16)) complain("a number");
    } else if (!read_whole(text, read.bits, text.starts_with('0') ? 8 : 10)) {
      if (!read_whole(text, decimal)) complain("a number or a name");
      read.is = operand::form::real;
      read.bits = std::bit_cast<std::uint64_t>(decimal);
    }
    next();
    return read;
  }

  operand read_term() {
    const nesting level(*this);
    if (accept("-")) {
      operand read = read_term();
      const int sign = read.is == operand::form::single ? 31 : 63;
      read.bits = read.is == operand::form::integer ? -read.bits : read.bits ^ std::uint64_t{1} << sign;
      return read;
    }
    if (accept("~")) return {.bits = ~read_integer_term()};
    if (!accept("(")) return read_number();
    operand read = read_expression();
    expect(")");
    return read;
  }

  std::uint64_t read_integer_term() {
    const operand read = read_term();
    if (read.is != operand::form::integer) complain("a whole number before this");
    return read.bits;
  }

  // As C ranks its operators.
  operand read_expression(int least_rank = 1) {
    constexpr std::pair<std::string_view, int> ranks[] = {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4},
                                                          {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6}};
    for (operand left = read_term();;) {
      const auto* found = std::ranges::find(ranks, peek(), &std::pair<std::string_view, int>::first);
      if (found == std::end(ranks) || found->second < least_rank || left.is != operand::form::integer)
        return left;
      const char sign = next()[0];
      const std::uint64_t a = left.bits;
      const std::uint64_t b = read_expression(found->second + 1).bits;
      if (sign == '/' && b == 0) complain("a divisor that is not zero before this");
      left.bits = sign == '|'   ? a | b
                  : sign == '^' ? a ^ b
                  : sign == '&' ? a & b
                  : sign == '<' ? a << b % 64
                  : sign == '>' ? a >> b % 64
                  : sign == '+' ? a + b
                  : sign == '-' ? a - b
                  : sign == '*' ? a * b
                                : a / b;
    }
  }

  unsigned read_count() {
    const std::uint64_t count = read_integer_term();
    if (count >> 31 != 0) complain("a smaller number before this");
    return static_cast<unsigned>(count);
  }

  std::vector<operand> read_operands(std::string_view end, bool in_call = false) {
    const nesting level(*this);
    std::vector<operand> all;
    if (accept(end)) return all;
    do all.push_back(read_operand(in_call));
    while (accept(","));
    expect(end);
    return all;
  }

  operand read_operand(bool in_call = false) {
    operand read;
    if (accept("{")) {
      read = {.is = operand::form::vector, .parts = read_operands("}")};
    } else if (accept("[")) {
      return {.is = operand::form::address, .parts = read_operands("]")};
    } else if (in_call && accept("(")) {
      return {.is = operand::form::list, .parts = read_operands(")")};
    } else {
      read.is_negated = accept("!");
      if (!at_name()) return read_expression();
      read.is = operand::form::name;
      read.name = next();
      if (accept("+") || peek() == "-") read.bits = read_expression().bits;
    }
    if (accept("|")) read.second = name();
    return read;
  }

  // A number, or the address of a variable or a function, of which a mask may pick one byte.
  operand read_initial_value() {
    const nesting level(*this);
    operand read = at_name() ? operand{.is = operand::form::name, .name = next()} : read_expression();
    if (accept("(")) {
      const operand outer = std::exchange(read, read_initial_value());
      if (outer.is == operand::form::integer) read.shift = std::countr_zero(outer.bits) % 64;
      expect(")");
    }
    if (accept("+")) read.bits += read_expression().bits;
    return read;
  }

  void read_initializer(std::vector<operand>& values) {
    const nesting level(*this);
    if (!accept("{")) return values.push_back(read_initial_value());
    if (accept("}")) return;
    do read_initializer(values);
    while (accept(","));
    expect("}");
  }

  // All before the name.
  declaration read_qualifiers() {
    const std::optional<space> where = space_named(peek());
    if (!where) complain("a declaration");
    declaration read{.where = *where, .line = line()};
    std::size_t elements = 1;
    std::optional<std::size_t> alignment;
    for (std::vector<std::string_view> words; peek().starts_with('.'); words.clear()) {
      split_at_dots(next(), words);
      for (const std::string_view word : words) {
        if (const auto named = type_named(word)) read.of = *named;
        if (word == "v2" || word == "v4") elements = word[1] - '0';
        // That of a pointer's target is not the parameter's own.
        if (word == "ptr") alignment = alignment.value_or(read.of.bytes());
        if (word == "align") alignment = alignment.value_or(read_count());
        if (word == "attribute") read.is_managed = read_attributes();
      }
    }
    read.bytes = elements * read.of.bytes();
    read.alignment = alignment.value_or(read.bytes);
    if (!std::has_single_bit(read.alignment) || read.alignment > 4096)
      complain("an alignment of 1, 2, 4 and so on to 4096 before this");
    return read;
  }

  bool read_attributes() {
    bool is_managed = false;
    expect("(");
    for (int depth = 1; depth > 0;) {
      if (peek().empty()) complain("')'");
      depth += (peek() == "(") - (peek() == ")");
      is_managed |= next() == ".managed";
    }
    return is_managed;
  }

  declaration read_declarator(declaration read) {
    const std::size_t element_bytes = read.bytes;
    read.name = name();
    if (accept("<")) {
      read.numbered = read_count();
      expect(">");
    }
    for (; accept("["); expect("]")) {
      const std::uint64_t length = peek() == "]" ? 0 : read_integer_term();
      if (read.bytes > 0 && length > largest_variable / read.bytes) complain("a smaller array before this");
      read.bytes *= length;
    }
    if (accept("=")) read_initializer(read.initial);
    if (read.bytes == 0) read.bytes = read.initial.size() * element_bytes;
    if (read.initial.size() * read.of.bytes() > read.bytes) complain("fewer values before this");
    return read;
  }

  std::vector<declaration> read_declarations() {
    const declaration common = read_qualifiers();
    std::vector<declaration> all;
    do all.push_back(read_declarator(common));
    while (accept(","));
    expect(";");
    return all;
  }

  std::vector<declaration> read_parameters() {
    std::vector<declaration> all;
    if (!accept("(") || accept(")")) return all;
    do all.push_back(read_declarator(read_qualifiers()));
    while (accept(","));
    expect(")");
    return all;
  }

  function read_function() {
    function read;
    read.is_kernel = next() == ".entry";
    if (accept(".attribute")) read_attributes();
    read.results = read_parameters();
    read.name = name();
    read.parameters = read_parameters();
    while (peek().starts_with('.')) {
      if (peek() == ".pragma") {
        skip_statement();
        continue;
      }
      auto& numbers = read.directives[next()] = {1, 1, 1};
      for (unsigned& number : numbers) {
        if (peek().empty() || peek()[0] < '0' || peek()[0] > '9') break;
        number = read_count();
        accept(",");
      }
    }
    read.line = line();
    if (!accept(";")) read.text = skip_braces();
    return read;
  }

  void read_definition(module_syntax& all) {
    const bool is_external = accept(".extern");
    if (peek() == ".visible" || peek() == ".weak" || peek() == ".common") next();
    if (peek() == ".entry" || peek() == ".func") {
      function read = read_function();
      if (function& known = all.functions[read.name]; known.text.empty()) known = std::move(read);
      return;
    }
    for (declaration& read : read_declarations()) {
      read.is_external = is_external;
      all.variables[read.name] = std::move(read);
    }
  }

  void read_file(module_syntax& all) {
    const int number = static_cast<int>(read_count());
    if (!peek().starts_with('"')) complain("a file's name");
    all.files[number] = unquoted(next());
    while (accept(",")) next();
  }

  std::array<int, 3> read_position() {
    std::array<int, 3> position{};
    for (int& number : position) number = static_cast<int>(read_count());
    return position;
  }

  // `inlined_at` means the latest location that had that position.
  void read_location() {
    const std::array<int, 3> position = read_position();
    int caller = -1;
    while (accept(",")) {
      if (accept("inlined_at")) {
        const std::array<int, 3> call = read_position();
        const auto known = latest_.find(call);
        caller = known != latest_.end() ? known->second : location_at(call, -1);
      } else {
        expect("function_name");
        read_operand();
      }
    }
    const int place = location_at(position, caller);
    // Line 0 marks code that the compiler has merged.
    if (position[1] != 0) location_ = place;
  }

  int location_at(const std::array<int, 3>& position, int caller) {
    const auto [known, is_new] = places_.try_emplace({position, caller}, body_.locations.size());
    if (is_new) body_.locations.push_back({position[0], position[1], position[2], caller});
    return latest_[position] = known->second;
  }

  statement& add(statement::form kind) {
    return body_.statements.emplace_back(statement{.is = kind, .location = location_, .line = line()});
  }

  void read_instruction_or_label() {
    statement& read = add(statement::form::instruction);
    if (accept("@")) read.guard = {.is = operand::form::name, .is_negated = accept("!")};
    if (read.guard) read.guard->name = name();
    read.name = name();
    if (accept(":")) {
      read.is = peek() == ".branchtargets" ? statement::form::targets : statement::form::label;
      if (accept(".branchtargets")) read.operands = read_operands(";");
      if (peek() == ".callprototype" || peek() == ".calltargets") skip_statement();
      return;
    }
    split_at_dots(read.name, read.modifiers);
    read.name = read.modifiers[0];
    read.modifiers.erase(read.modifiers.begin());
    while (peek().starts_with('.')) split_at_dots(next(), read.modifiers);
    read.operands = read_operands(";", read.name == "call");
  }

  int depth_ = 0;
  body body_;
  int location_ = -1;
  std::map<std::array<int, 3>, int> latest_;
  std::map<std::pair<std::array<int, 3>, int>, int> places_;
};

}  // namespace

std::optional<type> type_named(std::string_view name) {
  if (name == "pred") return type{type::predicate};
  const int count = name.ends_with("x2") ? 2 : 1;
  if (count == 2) name.remove_suffix(2);
  constexpr std::pair<std::string_view, type> floats[] = {
      {"f16", {type::half, 16}}, {"bf16", {type::bfloat, 16}}, {"tf32", {type::tf32, 32}},
      {"f32", {type::real, 32}}, {"f64", {type::real, 64}},    {"e4m3", {type::e4m3, 8}},
      {"e5m2", {type::e5m2, 8}}};
  for (const auto& [text, known] : floats) {
    if (name == text && (count == 1 || known.bits <= 16)) return type{known.kind, known.bits, count};
  }
  unsigned bits = 0;
  const std::size_t kind = name.empty() ? name.npos : std::string_view("bus").find(name[0]);
  if (kind == name.npos || !read_whole(name.substr(1), bits) || !std::has_single_bit(bits) ||
      bits > (kind == 0 ? 128 : 64) || (count == 2 && bits != 16))
    return {};
  return type{static_cast<type::family>(kind), static_cast<int>(bits), count};
}

module_syntax parse_module(std::string_view text) { return parser(text, 1).read_module(); }

body parse_body(const function& of) { return parser(of.text, of.line).read_body(); }

}  // namespace upsweep::sim::ptx
