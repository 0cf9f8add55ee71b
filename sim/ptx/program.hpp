// The PTX modules that were linked together, with their variables and kernels, which are made when first
// needed.
#pragma once

#include "ptx/code.hpp"
#include "runtime/allocations.hpp"

namespace upsweep::sim::ptx {

struct module {
  explicit module(std::string ptx) : text(std::move(ptx)), syntax(parse_module(text)) {}
  module(const module&) = delete;

  const std::string text;
  const module_syntax syntax;
};

template <class T>
struct defined {
  const module* in = nullptr;
  const T* is = nullptr;
};

// All of these throw `malformed`.
class program {
 public:
  void add(std::string ptx) { modules_.emplace_back(std::move(ptx)); }

  // Null if no module defines it.
  const kernel_code* kernel_named(std::string_view name);
  allocation* variable_named(std::string_view name);

  // The definition that a module's code means by a name; failing that, its own declaration.
  [[nodiscard]] defined<function> find_function(const module* user, std::string_view name) const;
  [[nodiscard]] defined<declaration> find_variable(const module* user, std::string_view name) const;
  // Of a variable in global or constant memory.
  allocation& storage_of(const module& in, const declaration& variable);
  [[nodiscard]] const std::deque<module>& modules() const { return modules_; }

 private:
  allocation& reserve(const module& in, const declaration& variable);
  u64 initial_bits(const module& in, const declaration& variable, const operand& value);

  std::deque<module> modules_;
  std::map<std::pair<const module*, const char*>, allocation*> variables_;
  std::vector<std::pair<const module*, declaration>> uninitialized_;
  std::map<const function*, std::unique_ptr<kernel_code>> kernels_;
};

// The bits of a number, as a value of this type.
u64 bits_of(const operand& number, type as);

}  // namespace upsweep::sim::ptx
