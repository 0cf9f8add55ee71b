// Variables that have a gap around each, so that a byte in none of them is out of bounds.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace upsweep::sim::detail {

struct variable {
  std::uintptr_t start;  // for a shared variable, an offset into a block's storage
  std::size_t bytes;
  const char* symbol;
  bool is_users;  // not a guard of the compiler's, nor the simulator's own

  [[nodiscard]] std::string name() const;
};

class variable_list {
 public:
  explicit variable_list(std::vector<variable> in_any_order = {});

  [[nodiscard]] const std::vector<variable>& all() const { return sorted_; }
  // The first variable that ends after this address.
  [[nodiscard]] std::vector<variable>::const_iterator from(std::uintptr_t address) const;
  // The user's variable that holds the address or lies closest to it; null if there is none.
  [[nodiscard]] const variable* nearest(std::uintptr_t address) const;

 private:
  std::vector<variable> sorted_;
};

enum class image_part : std::uint8_t { none, constants, variables };

}  // namespace upsweep::sim::detail
