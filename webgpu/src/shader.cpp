#include "shader.hpp"

#include <cctype>
#include <map>
#include <sstream>
#include <stdexcept>

namespace upsweep::webgpu::detail {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

std::string between(std::string_view text, const std::string& before, std::string_view after) {
  const std::size_t found = text.find(before);
  if (found == nowhere) throw std::logic_error("upsweep: a shader lacks '" + before + "'");
  const std::size_t begin = found + before.size();
  return std::string(text.substr(begin, text.find(after, begin) - begin));
}

// `number` is a literal, or the name of a constant that is declared as one.
std::uint32_t value_in(std::string_view source, const std::string& number) {
  return std::stoul(std::isdigit(number.front()) != 0 ? number
                                                      : between(source, "const " + number + " = ", ";"));
}

std::vector<std::string> lines_with(const std::string& text, std::string_view piece) {
  std::vector<std::string> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);)
    if (line.find(piece) != nowhere) found.push_back(line);
  return found;
}

std::string with_included_files(std::string text) {
  const std::string mark = "// include ";
  for (std::size_t at = text.find(mark); at != nowhere; at = text.find(mark, at)) {
    const std::string name = between(std::string_view(text).substr(at), mark, "\n");
    text.replace(at, mark.size() + name.size(), shader_file(name));
  }
  return text;
}

// wgpu adds a counter to each loop, after which a driver unrolls none, and arrays leave the registers.
// A marked loop reads `for (var i = FIRST; i < BOUND; i++) {  // unroll`, and ends at its own indentation.
std::string with_loops_unrolled(std::string text) {
  const std::string mark = "{  // unroll\n";
  for (std::size_t at = text.rfind(mark); at != nowhere; at = text.rfind(mark)) {
    const std::size_t begin = text.rfind('\n', at) + 1;
    const std::string head = text.substr(begin, at - begin);
    const std::string indent = head.substr(0, head.find("for"));
    const std::string close = "\n" + indent + "}\n";
    const std::size_t end = text.find(close, at) + close.size();
    const std::string rest = text.substr(at + mark.size(), end - at - mark.size());
    const std::string open = indent + "{ let " + between(head, "var ", " ") + " = ";

    std::string copies;
    const std::uint32_t bound = value_in(text, between(head, "< ", ";"));
    for (std::uint32_t i = value_in(text, between(head, "= ", ";")); i < bound; ++i)
      copies.append(open).append(std::to_string(i)).append("u;\n").append(rest);
    text.replace(begin, end - begin, copies);
  }
  return text;
}

}  // namespace

std::uint32_t constant(std::string_view name) {
  // Every call of a verb asks for many.
  static const auto constants = [] {
    std::map<std::string, std::uint32_t, std::less<>> all;
    for (const std::string& line : lines_with(std::string(shader_file("constants.wgsl")), "u;"))
      all[between(line, "const ", " ")] = std::stoul(between(line, "= ", ";"));
    return all;
  }();
  const auto found = constants.find(name);
  if (found == constants.end()) throw std::logic_error("upsweep: constants.wgsl lacks " + std::string(name));
  return found->second;
}

std::string number(const std::string& name, std::uint32_t value) {
  return "const " + name + " = " + std::to_string(value) + "u;\n";
}

std::string flag(const std::string& name, bool value) {
  return "const " + name + (value ? " = true;\n" : " = false;\n");
}

std::string include(const std::string& file) { return "// include " + file + "\n"; }

std::string expand(const std::string& source) { return with_loops_unrolled(with_included_files(source)); }

std::vector<binding> bindings_in(const std::string& source) {
  std::vector<binding> found;
  for (const std::string& line : lines_with(source, "@binding(")) {
    const std::string space = between(line, "var<", ">");
    found.push_back({between(line, "> ", ":"), value_in(source, between(line, "@binding(", ")")),
                     space == "uniform"   ? binding_kind::uniform
                     : space == "storage" ? binding_kind::input
                                          : binding_kind::output});
  }
  return found;
}

std::vector<std::string> job_fields_in(const std::string& source) {
  std::vector<std::string> names;
  const std::string members = between(source, "struct Grid {", "}") + between(source, "struct Job {", "}");
  for (const std::string& line : lines_with(members, ": u32,")) names.push_back(between(line, "  ", ":"));
  return names;
}

}  // namespace upsweep::webgpu::detail
