#include "ptx/program.hpp"

#include <bit>
#include <cstring>

#include "ptx/kernel_builder.hpp"
#include "ptx/small_floats.hpp"

namespace upsweep::sim::ptx {
namespace {

// A module's own definition comes first, since its static names may be another's too.
template <class T, class IsDefined>
defined<T> find(const std::deque<module>& modules, const module* user,
                std::map<std::string_view, T> module_syntax::* table, std::string_view name,
                IsDefined is_defined) {
  const auto look_in = [&](const module& one) {
    const auto found = (one.syntax.*table).find(name);
    return defined<T>{&one, found == (one.syntax.*table).end() ? nullptr : &found->second};
  };
  const defined<T> own = user ? look_in(*user) : defined<T>{};
  if (user && (!own.is || is_defined(*own.is))) return own;
  for (const module& other : modules) {
    if (const defined<T> found = look_in(other); found.is && is_defined(*found.is)) return found;
  }
  return own;
}

}  // namespace

u64 bits_of(const operand& number, type as) {
  if (as.kind == type::predicate) return number.bits != 0 ? ~u64{0} : 0;
  if (!as.is_float() || as.count > 1) return number.bits;
  if (number.is == operand::form::single && as.bits == 32) return number.bits;
  if (number.is == operand::form::integer && as.bits < 32) return number.bits;
  const double value =
      number.is == operand::form::single ? std::bit_cast<float>(static_cast<u32>(number.bits))
      : number.is == operand::form::real ? std::bit_cast<double>(number.bits)
                                         : static_cast<double>(static_cast<s64>(number.bits));
  if (as.bits < 32) return narrow(value, format_of(as), {});
  return as.bits == 64 ? std::bit_cast<u64>(value) : std::bit_cast<u32>(static_cast<float>(value));
}

defined<function> program::find_function(const module* user, std::string_view name) const {
  return find(modules_, user, &module_syntax::functions, name,
              [](const function& one) { return !one.text.empty(); });
}

defined<declaration> program::find_variable(const module* user, std::string_view name) const {
  return find(modules_, user, &module_syntax::variables, name,
              [](const declaration& one) { return !one.is_external; });
}

const kernel_code* program::kernel_named(std::string_view name) {
  const defined<function> found = find_function(nullptr, name);
  if (!found.is || !found.is->is_kernel) return nullptr;
  auto& built = kernels_[found.is];
  if (!built) built = build_kernel(*this, found);
  return built.get();
}

allocation* program::variable_named(std::string_view name) {
  const defined<declaration> found = find_variable(nullptr, name);
  return found.is ? &storage_of(*found.in, *found.is) : nullptr;
}

// A declaration is known by where its name lies in the text.
allocation& program::reserve(const module& in, const declaration& variable) {
  allocation*& made = variables_[{&in, variable.name.data()}];
  if (made) return *made;
  made = allocate(std::max<std::size_t>(variable.bytes, 1),
                  variable.is_managed ? cudaMemoryTypeManaged : cudaMemoryTypeDevice, 0);
  if (!made)
    throw malformed(variable.line, "the device has no room for '" + std::string(variable.name) + "'");
  made->name = detail::variable{0, 0, std::string(variable.name).c_str(), true}.name();
  made->is_constant = variable.where == space::constant;
  fill_memory(made->start, 0, made->bytes);
  if (!variable.initial.empty()) uninitialized_.emplace_back(&in, variable);
  return *made;
}

u64 program::initial_bits(const module& in, const declaration& variable, const operand& value) {
  if (value.is != operand::form::name) return bits_of(value, variable.of) >> value.shift;
  const void* address = find_function(&in, value.name).is;
  if (const defined<declaration> other = find_variable(&in, value.name); other.is)
    address = reserve(*other.in, *other.is).start;
  if (!address) throw malformed(variable.line, "'" + std::string(value.name) + "' is not declared");
  return (reinterpret_cast<u64>(address) + value.bits) >> value.shift;
}

allocation& program::storage_of(const module& in, const declaration& variable) {
  allocation& made = reserve(in, variable);
  // One variable may point to the next, for as long as a list goes.
  while (!uninitialized_.empty()) {
    const auto [owner, next] = std::move(uninitialized_.back());
    uninitialized_.pop_back();
    char* to = reserve(*owner, next).start;
    for (const operand& value : next.initial) {
      const u64 bits = initial_bits(*owner, next, value);
      std::memcpy(to, &bits, std::min(next.of.bytes(), 8));
      to += next.of.bytes();
    }
  }
  return made;
}

}  // namespace upsweep::sim::ptx
