#include "ptx/builder.hpp"

#include <charconv>

#include "ptx/primitives.hpp"
#include "runtime/places.hpp"

namespace upsweep::sim::ptx {
namespace {

using flow = draft_instruction::flow;

constexpr u64 most_local_bytes = 512 << 10;

std::string quoted(std::string_view name) { return "'" + std::string(name) + "'"; }

}  // namespace

// ---- The function ----

void builder::lower(function_code& code) {
  body_ = parse_body(*source.is);
  scopes_.emplace_back();
  for (std::size_t i = 0; i < source.is->parameters.size(); ++i) {
    const declaration& parameter = source.is->parameters[i];
    if (!source.is->is_kernel) code.parameters.push_back(add_local(parameter));
    if (source.is->is_kernel)
      scopes_[0][parameter.name] = {&parameter, source.in, kernel.code->parameters[i].offset};
  }
  for (const declaration& result : source.is->results) code.results.push_back(add_local(result));

  const std::span<const statement> all = body_.statements;
  for (std::size_t i = 0; i < all.size(); ++i) {
    current_ = &all[i];
    lines_ = lines_at(all[i].location);
    if (all[i].is == statement::form::open_scope) open_scope(all.subspan(i + 1));
    if (all[i].is == statement::form::close_scope && scopes_.size() > 1) scopes_.pop_back();
    if (all[i].is == statement::form::declaration) declare(all[i].declared);
    if (all[i].is == statement::form::label)
      place_label(label_named({.is = operand::form::name, .name = all[i].name}));
    if (all[i].is == statement::form::instruction) lower_instruction(all[i]);
  }
  emit_return(*this);
  code.local_bytes = static_cast<u32>(round_up(local_bytes_, 16));
  order_blocks(draft_);
  assemble(std::move(draft_), kernel.constant(0, 8), code);
}

// A label may be used above its place.
void builder::open_scope(std::span<const statement> from) {
  if (scopes_.size() > 200) complain("braces are nested too deeply");
  scope& opened = scopes_.emplace_back();
  for (int depth = 0; const statement& next : from) {
    depth += (next.is == statement::form::open_scope) - (next.is == statement::form::close_scope);
    if (depth < 0) break;
    if (depth > 0 || (next.is != statement::form::label && next.is != statement::form::targets)) continue;
    if (!opened.try_emplace(next.name, symbol{.number = static_cast<u32>(new_label()), .label = &next})
             .second)
      throw malformed(next.line, quoted(next.name) + " is defined twice");
  }
}

local_place builder::add_local(const declaration& declared) {
  const u64 offset = round_up(local_bytes_, declared.alignment);
  local_bytes_ = offset + declared.bytes;
  if (local_bytes_ > most_local_bytes)
    throw malformed(declared.line, "the function has too much local memory");
  scopes_.back()[declared.name] = {&declared, nullptr, static_cast<u32>(offset)};
  return {static_cast<u32>(offset), static_cast<u32>(declared.bytes)};
}

void builder::declare(const declaration& declared) {
  if (const auto known = scopes_.back().find(declared.name);
      known != scopes_.back().end() && known->second.label)
    complain(quoted(declared.name) + " is defined twice");
  if (declared.where == space::local || declared.where == space::parameter) return void(add_local(declared));
  scopes_.back()[declared.name] = {&declared, source.in};
}

const std::vector<source_line>* builder::lines_at(int location) {
  const auto [known, is_new] = known_lines_.try_emplace(location);
  if (!is_new) return known->second;
  std::vector<source_line>& lines = kernel.code->lines.emplace_back();
  for (; location >= 0; location = body_.locations[location].caller) {
    const ptx::location& at = body_.locations[location];
    const auto [file, is_first] = files_.try_emplace(at.file, "?");
    const auto& named = source.in->syntax.files;
    if (is_first && named.contains(at.file)) file->second = shown_name(named.at(at.file));
    lines.push_back({file->second, at.line, at.column});
  }
  return known->second = &lines;
}

void builder::lower_instruction(const statement& next) {
  modifiers_ = next.modifiers;
  first_temporary_ = static_cast<u32>(draft_.register_bytes.size());
  if (next.guard && next.name == "bra") {
    operand condition = *next.guard;
    const bool wanted = !std::exchange(condition.is_negated, false);
    return jump_if(read(condition, pred), wanted, label_named(at(0)));
  }
  const int after = next.guard ? new_label() : -1;
  if (next.guard) jump_if(read(*next.guard, pred), false, after);
  const std::size_t start = draft_.instructions.size();
  try {
    constexpr std::array families{lower_control, lower_move,   lower_comparison, lower_conversion,
                                  lower_access,  lower_atomic, lower_collective, lower_copy,
                                  lower_matrix,  lower_float,  lower_integer,    lower_bits};
    if (std::ranges::none_of(families, [&](auto family) { return family(*this); }) || !modifiers_.empty())
      throw unsupported{};
  } catch (unsupported& lack) {
    draft_.instructions.resize(start);
    if (lack.construct.empty()) {
      lack.construct = "the instruction " + std::string(next.name);
      for (const std::string_view modifier : next.modifiers) lack.construct.append(".").append(modifier);
    }
    emit_refusal(*this, std::move(lack.construct));
  }
  if (next.guard) place_label(after);
}

// ---- The instruction ----

bool builder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

int builder::take_one_of(std::initializer_list<std::string_view> modifiers) {
  const auto found = std::ranges::find_first_of(modifiers_, modifiers);
  if (found == modifiers_.end()) return -1;
  const auto place = std::ranges::find(modifiers, *found) - modifiers.begin();
  modifiers_.erase(found);
  return static_cast<int>(place);
}

std::string_view builder::take_starting(std::string_view prefix) {
  const auto found =
      std::ranges::find_if(modifiers_, [&](std::string_view one) { return one.starts_with(prefix); });
  if (found == modifiers_.end()) return {};
  const std::string_view taken = *found;
  modifiers_.erase(found);
  return taken;
}

void builder::ignore_hints() {
  take_one_of({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  take("nc");
  while (!take_starting("L1::").empty() || !take_starting("L2::").empty()) {
  }
}

std::optional<type> builder::peek_type() const {
  for (const std::string_view modifier : modifiers_) {
    if (const auto named = type_named(modifier)) return named;
  }
  return {};
}

type builder::take_type() {
  const auto found =
      std::ranges::find_if(modifiers_, [](std::string_view one) { return type_named(one).has_value(); });
  const std::optional<type> named = peek_type();
  if (!named) throw unsupported{};
  modifiers_.erase(found);
  return *named;
}

space builder::take_space() {
  constexpr space spaces[] = {space::generic,   space::global,   space::constant, space::local,
                              space::shared,    space::shared,   space::shared,   space::parameter,
                              space::parameter, space::parameter};
  return spaces[1 + take_one_of({"global", "const", "local", "shared", "shared::cta", "shared::cluster",
                                 "param", "param::entry", "param::func"})];
}

const operand& builder::at(std::size_t place) const {
  if (place >= count()) complain("too few operands");
  return current_->operands[place];
}

std::span<const operand> builder::elements(std::size_t place) const {
  const operand& all = at(place);
  return all.is == operand::form::vector ? std::span(all.parts) : std::span(&all, 1);
}

u64 builder::number_at(std::size_t place) const {
  if (at(place).is != operand::form::integer) complain("expected a whole number");
  return at(place).bits;
}

void builder::complain(const std::string& why) const {
  throw malformed(current_->line, current_->name.empty() ? why : std::string(current_->name) + ": " + why);
}

// ---- Names ----

builder::symbol* builder::find(std::string_view name) {
  for (auto in = scopes_.rbegin(); in != scopes_.rend(); ++in) {
    if (const auto found = in->find(name); found != in->end()) return &found->second;
  }
  const defined<declaration> outer = kernel.whole.find_variable(source.in, name);
  return outer.is ? &(scopes_[0][name] = {outer.is, outer.in}) : nullptr;
}

std::optional<value> builder::find_register(std::string_view name) {
  if (const std::size_t dot = name.find('.');
      dot != std::string_view::npos && find_register(name.substr(0, dot)))
    throw unsupported{"a part of a register, as in " + std::string(name)};
  const std::size_t stem = name.find_last_not_of("0123456789") + 1;
  u64 number = ~u64{0};
  std::from_chars(name.data() + stem, name.data() + name.size(), number);
  for (auto in = scopes_.rbegin(); in != scopes_.rend(); ++in) {
    auto found = in->find(name);
    const bool is_numbered = found == in->end();
    if (is_numbered) found = in->find(name.substr(0, stem));
    const declaration* declared = found == in->end() ? nullptr : found->second.declared;
    if (!declared || declared->where != space::registers || (is_numbered && number >= declared->numbered))
      continue;
    if (declared->bytes != static_cast<std::size_t>(declared->of.bytes()) || !found->second.in)
      throw unsupported{"a register that is a vector or a parameter"};
    const int bytes = std::clamp(declared->of.bytes(), 4, 8);
    const auto [known, is_new] = found->second.registers.try_emplace(is_numbered ? number : ~u64{0});
    // One of 128 bits is two.
    for (int left = is_new ? declared->of.bytes() : 0; left > 0; left -= 8) {
      known->second = temporary(bytes).number - (left < declared->of.bytes());
      is_named_.back() = true;
    }
    return value{known->second, static_cast<u8>(declared->of.bytes() == 16 ? 16 : bytes)};
  }
  return {};
}

bool builder::is_register(const operand& name) {
  return name.is == operand::form::name && find_register(name.name);
}

bool builder::is_predicate(const operand& name) {
  const symbol* found = find(name.name);
  if (!found) found = find(name.name.substr(0, name.name.find_last_not_of("0123456789") + 1));
  return found && found->declared && found->declared->of.kind == type::predicate;
}

std::array<value, 2> builder::halves_of(const operand& whole) {
  const std::optional<value> found = find_register(whole.name);
  if (!found || found->bytes != 16) complain("expected a register of 128 bits");
  return {value{found->number, 8}, value{found->number + 1, 8}};
}

value builder::address_of(const operand& name, int bytes) {
  const symbol* found = find(name.name);
  if (!found || !found->declared) {
    const defined<function> callee = kernel.whole.find_function(source.in, name.name);
    if (!callee.is) complain(quoted(name.name) + " is not declared");
    return constant(reinterpret_cast<u64>(callee.is), bytes);
  }
  const declaration& declared = *found->declared;
  if (!found->in)
    return resize(local_address(*this, static_cast<u32>(found->number + name.bits)), bytes, false);
  if (declared.where == space::shared) return constant(kernel.shared_address(declared) + name.bits, bytes);
  if (declared.where == space::parameter)
    return constant(parameter_window + found->number + name.bits, bytes);
  if (declared.is_external) throw unsupported{"the variable " + quoted(declared.name) + ", which has no PTX"};
  if (bytes != 8) throw unsupported{"addresses of 32 bits in global or constant memory"};
  return constant(reinterpret_cast<u64>(kernel.whole.storage_of(*found->in, declared).start) + name.bits, 8);
}

int builder::label_named(const operand& name) {
  const symbol* found = find(name.name);
  if (!found || !found->label || found->label->is != statement::form::label)
    complain(quoted(name.name) + " is no label");
  return static_cast<int>(found->number);
}

std::vector<int> builder::targets_named(const operand& name) {
  const symbol* found = find(name.name);
  if (!found || !found->label) complain(quoted(name.name) + " is no list of labels");
  std::vector<int> labels;
  labels.reserve(found->label->operands.size());
  for (const operand& each : found->label->operands) labels.push_back(label_named(each));
  return labels;
}

local_place builder::parameter_named(const operand& name) {
  const symbol* found = find(name.name);
  if (!found || !found->declared || found->in)
    throw unsupported{"a call whose arguments are not in parameter space"};
  return {found->number, static_cast<u32>(found->declared->bytes)};
}

std::optional<u64> builder::kernel_argument_at(std::size_t place) {
  const auto& parts = at(place).parts;
  const symbol* found = parts.size() == 1 ? find(parts[0].name) : nullptr;
  if (!found || !found->in || found->declared->where != space::parameter) return {};
  return found->number + parts[0].bits;
}

address builder::read_address(std::size_t place, space in) {
  if (at(place).is != operand::form::address) complain("expected an address");
  if (at(place).parts.size() != 1) throw unsupported{};
  operand base = at(place).parts[0];
  const s64 offset = base.is == operand::form::name ? static_cast<s64>(std::exchange(base.bits, 0)) : 0;
  const symbol* named = is_register(base) ? nullptr : find(base.name);
  if (named && named->declared && in == space::generic) in = named->declared->where;
  // A function's own parameters, and those of its calls, lie in local memory.
  if (in == space::parameter && (named ? !named->in : !source.is->is_kernel)) in = space::local;
  return {in, read(base, in == space::shared || in == space::local ? b32 : b64), offset};
}

// ---- Values ----

value builder::temporary(int bytes) {
  draft_.register_bytes.push_back(static_cast<u8>(bytes));
  is_named_.push_back(false);
  return {static_cast<u32>(is_named_.size() - 1), static_cast<u8>(bytes)};
}

value builder::constant(u64 bits, int bytes) {
  return {kernel.constant(bits, bytes), static_cast<u8>(bytes), true};
}

value builder::launch_constant(u32 offset, type of, bool is_a_size) {
  return {kernel.launch_constant(offset, of, is_a_size), static_cast<u8>(std::max(of.bytes(), 4)), true};
}

value builder::carry() {
  if (carry_) return *carry_;
  carry_ = temporary(4);
  is_named_.back() = true;
  return *carry_;
}

value builder::read(const operand& from, type as) {
  if (as.bytes() > 8) throw unsupported{};
  const int bytes = std::max(as.bytes(), 4);
  if (from.is > operand::form::real) complain("expected a register or a number");
  if (from.is != operand::form::name) return constant(bits_of(from, as), bytes);
  std::optional<value> found = find_register(from.name);
  if (!found) found = read_special(*this, from.name);
  if (!found) return address_of(from, bytes);
  if (found->bytes > 8) complain(quoted(from.name) + " is too wide");
  if (from.bits != 0)
    found = found->bytes == 4 ? (*this)(add<u32>, *found, constant(from.bits))
                              : (*this)(add<u64>, *found, constant(from.bits, 8));
  const value sized = resize(*found, bytes, as.is_signed());
  return from.is_negated ? (*this)(bit_xor<u32>, sized, constant(~0U)) : sized;
}

value builder::extend(value narrow, type as) {
  const int bits = as.bits * as.count;
  if (bits >= 32) return narrow;
  if (!as.is_signed()) return (*this)(bit_and<u32>, narrow, constant((1U << bits) - 1));
  return (*this)(lanewise([](u32 x, u32 shift) { return static_cast<s32>(x << shift) >> shift; }), narrow,
                 constant(32 - bits));
}

value builder::resize(value from, int bytes, bool is_signed) {
  if (from.bytes == bytes) return from;
  if (bytes == 4) return (*this)(cast<u32, u64>, from);
  return (*this)(is_signed ? cast<s64, s32> : cast<u64, u32>, from);
}

value builder::target(const operand& to, int bytes) {
  const std::optional<value> found = find_register(to.name);
  return found && found->bytes == bytes ? *found : temporary(bytes);
}

void builder::write(const operand& to, value result, bool is_signed) {
  if (to.name == "_") return;
  const std::optional<value> found = to.is == operand::form::name ? find_register(to.name) : std::nullopt;
  if (!found || found->bytes > 8) complain("the result needs a register of at most 64 bits");
  move(*found, resize(result, found->bytes, is_signed));
}

void builder::write_second(value result) {
  if (!at(0).second.empty()) write({.is = operand::form::name, .name = at(0).second}, result);
}

// ---- Code ----

void builder::move(value to, value from) {
  if (!from.is_constant && from.number == to.number) return;
  // The instruction that made a temporary may as well put its result where it belongs.
  if (!from.is_constant && from.number >= first_temporary_ && !is_named_[from.number] &&
      !draft_.instructions.empty()) {
    std::vector<value>& made = draft_.instructions.back().results;
    if (made.size() == 1 && made[0].number == from.number && draft_.instructions.back().is_pure)
      return void(made[0] = to);
  }
  emit({.run = move_of(to.bytes), .results = {to}, .arguments = {from}, .is_move = true});
}

value builder::apply(const primitive& op, std::initializer_list<value> arguments, const void* detail) {
  for (std::size_t i = 0; i < op.argument_bytes.size(); ++i) {
    if (op.argument_bytes[i] != (i < arguments.size() ? arguments.begin()[i].bytes : 0)) throw unsupported{};
  }
  const value result = temporary(op.result_bytes);
  emit({.run = op.run, .results = {result}, .arguments = arguments, .detail = detail, .is_pure = true});
  return result;
}

void builder::emit(draft_instruction in) {
  in.lines = lines_;
  draft_.instructions.push_back(std::move(in));
}

void builder::place_label(int label) { emit({.number = label, .then = flow::label}); }

void builder::jump_if(value condition, bool wanted, int label) { emit(branch_on(condition, wanted, label)); }

}  // namespace upsweep::sim::ptx
