// PTX as it is written. Names are views of the module's text.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace upsweep::sim::ptx {

// The text is not PTX.
struct malformed : std::runtime_error {
  malformed(int line, const std::string& why)
      : runtime_error("line " + std::to_string(line) + " of its PTX: " + why) {}
};

struct type {
  enum family : std::uint8_t {
    untyped,
    unsigned_integer,
    signed_integer,
    predicate,
    real,
    half,
    bfloat,
    tf32,
    e4m3,
    e5m2
  };
  family kind = untyped;
  int bits = 32;  // of one element
  int count = 1;  // as in f16x2

  [[nodiscard]] int bytes() const { return (bits * count + 7) / 8; }
  [[nodiscard]] bool is_signed() const { return kind == signed_integer; }
  [[nodiscard]] bool is_float() const { return kind >= real; }
  bool operator==(const type&) const = default;
};

std::optional<type> type_named(std::string_view name);

struct operand {
  enum class form : std::uint8_t { name, integer, single, real, address, vector, list };
  form is = form::integer;
  std::string_view name;
  std::uint64_t bits = 0;  // of a number, or the offset from a name
  bool is_negated = false;
  std::string_view second;  // the predicate in `%r1|%p1`
  std::vector<operand> parts;
  int shift = 0;  // of an address that is stored byte by byte
};

enum class space : std::uint8_t { generic, global, constant, shared, local, parameter, registers };

struct declaration {
  space where = space::registers;
  type of;
  std::string_view name;
  std::size_t alignment = 1;
  std::size_t bytes = 0;
  std::size_t numbered = 0;  // as in %r<12>
  bool is_external = false;
  bool is_managed = false;
  std::vector<operand> initial;
  int line = 0;
};

// A line of the source, and the call that was inlined there.
struct location {
  int file = 0;
  int line = 0;
  int column = 0;
  int caller = -1;  // a place in the body's locations
};

struct statement {
  enum class form : std::uint8_t { instruction, label, targets, declaration, open_scope, close_scope };
  form is = form::instruction;
  std::string_view name;
  std::vector<std::string_view> modifiers;
  std::optional<operand> guard;
  std::vector<operand> operands;
  declaration declared;
  int location = -1;
  int line = 0;
};

struct body {
  std::vector<statement> statements;
  std::vector<location> locations;
};

struct function {
  std::string_view name;
  bool is_kernel = false;
  std::vector<declaration> results;
  std::vector<declaration> parameters;
  std::map<std::string_view, std::array<unsigned, 3>> directives;  // such as .maxntid
  std::string_view text;  // of its body; empty if it is only declared
  int line = 0;           // where that starts
};

struct module_syntax {
  std::map<std::string_view, declaration> variables;
  std::map<std::string_view, function> functions;
  std::map<int, std::string> files;
};

// Passes over the functions' bodies, since a program launches few of its kernels.
module_syntax parse_module(std::string_view text);
body parse_body(const function& of);

}  // namespace upsweep::sim::ptx
