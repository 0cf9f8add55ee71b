#include "check/variables.hpp"

#include <algorithm>

#include "runtime/places.hpp"

namespace upsweep::sim::detail {

std::string variable::name() const {
  const std::string full = demangle(symbol);
  const std::size_t scope_end = full.rfind("::");
  return scope_end == std::string::npos ? full : full.substr(scope_end + 2);
}

variable_list::variable_list(std::vector<variable> in_any_order) : sorted_(std::move(in_any_order)) {
  std::sort(sorted_.begin(), sorted_.end(),
            [](const variable& a, const variable& b) { return a.start < b.start; });
}

std::vector<variable>::const_iterator variable_list::from(std::uintptr_t address) const {
  return std::partition_point(sorted_.begin(), sorted_.end(),
                              [&](const variable& v) { return v.start + v.bytes <= address; });
}

const variable* variable_list::nearest(std::uintptr_t address) const {
  const auto is_users = [](const variable& v) { return v.is_users; };
  const auto after = std::find_if(from(address), sorted_.end(), is_users);
  const auto before = std::find_if(std::make_reverse_iterator(from(address)), sorted_.rend(), is_users);
  if (after == sorted_.end()) return before == sorted_.rend() ? nullptr : &*before;
  if (before == sorted_.rend() || after->start <= address) return &*after;
  return after->start - address < address - (before->start + before->bytes) ? &*after : &*before;
}

}  // namespace upsweep::sim::detail
