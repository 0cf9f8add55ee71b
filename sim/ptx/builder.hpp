// Lowers one function. A PTX instruction with many modifiers becomes several simple ones, so few handlers
// serve all.
#pragma once

#include <initializer_list>
#include <span>

#include "ptx/draft.hpp"
#include "ptx/kernel_builder.hpp"

namespace upsweep::sim::ptx {

// The instruction is beyond the simulator. That is an error only for a thread that reaches it.
struct unsupported {
  std::string construct{};  // by default, the instruction
};

// A handler that works out each lane's result from that lane's arguments.
struct primitive {
  handler run;
  u8 result_bytes;
  std::array<u8, 4> argument_bytes;
};

inline constexpr type b32{type::untyped, 32};
inline constexpr type b64{type::untyped, 64};
inline constexpr type pred{type::predicate};

// A register that holds addresses, and what to add to them. Shared and local ones are narrow.
struct address {
  space in;
  value base;
  s64 offset;
};

class builder {
 public:
  builder(kernel_builder& kernel, defined<function> source) : kernel(kernel), source(source) {}
  void lower(function_code& code);

  // ---- The instruction that is being lowered. A modifier that is never taken makes it unsupported. ----

  [[nodiscard]] std::string_view name() const { return current_->name; }
  [[nodiscard]] bool has(std::string_view modifier) const {
    return std::ranges::count(modifiers_, modifier) > 0;
  }
  bool take(std::string_view modifier);
  // The place of the one that it has, or -1.
  int take_one_of(std::initializer_list<std::string_view> modifiers);
  // The first that starts so, or nothing.
  std::string_view take_starting(std::string_view prefix);
  // For hints to the caches.
  void ignore_hints();
  // The first that is left.
  type take_type();
  [[nodiscard]] std::optional<type> peek_type() const;
  space take_space();
  [[nodiscard]] std::size_t count() const { return current_->operands.size(); }
  [[nodiscard]] const operand& at(std::size_t place) const;
  // The parts of a vector, or else the operand alone.
  [[nodiscard]] std::span<const operand> elements(std::size_t place) const;
  [[nodiscard]] u64 number_at(std::size_t place) const;
  [[noreturn]] void complain(const std::string& why) const;

  // ---- Values ----

  // Above a value of fewer than 32 bits may lie anything.
  value read(const operand& from, type as);
  value read(std::size_t place, type as) { return read(at(place), as); }
  // Extends such a value, as its type says.
  value read_extended(std::size_t place, type as) { return extend(read(place, as), as); }
  value extend(value narrow, type as);
  value resize(value from, int bytes, bool is_signed);
  // This uses up a temporary.
  void write(const operand& to, value result, bool is_signed = false);
  void write(value result, bool is_signed = false) { write(at(0), result, is_signed); }
  // The predicate after the `|` of the first operand, if there is one.
  void write_second(value result);
  // The two halves of a register of 128 bits.
  std::array<value, 2> halves_of(const operand& whole);
  // The register itself if it has this size, and else a new one, which `write` must then be given.
  value target(const operand& to, int bytes);
  value temporary(int bytes);
  value constant(u64 bits, int bytes = 4);
  value launch_constant(u32 offset, type of, bool is_a_size = true);
  value carry();
  address read_address(std::size_t place, space in);
  // The offset of `[parameter + offset]` among a kernel's arguments.
  std::optional<u64> kernel_argument_at(std::size_t place);
  local_place parameter_named(const operand& name);
  bool is_register(const operand& name);
  bool is_predicate(const operand& name);

  // ---- Code ----

  value apply(const primitive& op, std::initializer_list<value> arguments, const void* detail = nullptr);
  template <class... Values>
  value operator()(const primitive& op, Values... arguments) {
    return apply(op, {arguments...});
  }
  void emit(draft_instruction in);
  void move(value to, value from);
  int new_label() { return draft_.labels++; }
  void place_label(int label);
  int label_named(const operand& name);
  std::vector<int> targets_named(const operand& name);
  void jump_if(value condition, bool wanted, int label);

  kernel_builder& kernel;
  const defined<function> source;

 private:
  struct symbol {
    const declaration* declared = nullptr;
    const module* in = nullptr;
    u32 number = 0;  // an offset, or a label
    const statement* label = nullptr;
    std::map<u64, u32> registers;  // by their number, as they are met
  };
  using scope = std::map<std::string_view, symbol>;

  void open_scope(std::span<const statement> from);
  void declare(const declaration& declared);
  local_place add_local(const declaration& declared);
  symbol* find(std::string_view name);
  std::optional<value> find_register(std::string_view name);
  value address_of(const operand& name, int bytes);
  void lower_instruction(const statement& next);
  const std::vector<source_line>* lines_at(int location);

  body body_;
  draft draft_;
  std::vector<scope> scopes_;
  const statement* current_ = nullptr;
  std::vector<std::string_view> modifiers_;
  const std::vector<source_line>* lines_ = nullptr;
  std::map<int, const std::vector<source_line>*> known_lines_;
  std::map<int, std::string> files_;
  u64 local_bytes_ = 0;
  u32 first_temporary_ = 0;  // of this instruction
  std::vector<bool> is_named_;
  std::optional<value> carry_;
};

// Each returns false for an instruction that is not of its family.
bool lower_control(builder& b);
bool lower_move(builder& b);
bool lower_comparison(builder& b);
bool lower_conversion(builder& b);
bool lower_float(builder& b);
bool lower_integer(builder& b);
bool lower_bits(builder& b);
bool lower_access(builder& b);
bool lower_atomic(builder& b);
bool lower_collective(builder& b);
bool lower_copy(builder& b);
bool lower_matrix(builder& b);

// None unless the name is that of a special register.
std::optional<value> read_special(builder& b, std::string_view name);
value local_address(builder& b, u32 offset);
void emit_return(builder& b);
// All live lanes wait for each other, as before a matrix instruction.
void emit_warp_meeting(builder& b);
bool is_exit(const instruction& in);
// Forgets those of the last run.
void begin_copies();
void emit_refusal(builder& b, std::string construct);
draft_instruction branch_on(value condition, bool wanted, int label);

}  // namespace upsweep::sim::ptx
