#include "runtime/selection.hpp"

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "runtime/fail.hpp"
#include "runtime/lasting.hpp"
#include "runtime/patterns.hpp"
#include "runtime/places.hpp"

namespace upsweep::sim::detail {
namespace {

struct selection {
  selection() try {
    if (const char* text = std::getenv("UPSWEEP_SIM_KERNEL"); text && *text) kernels.emplace(text);
    if (const char* file = std::getenv("UPSWEEP_SIM_SUPPRESS"); file && *file)
      suppressions = read_suppressions(file);
  } catch (const std::runtime_error& error) {
    fail(wrong_call, error.what());
  }

  std::optional<pattern> kernels;
  std::vector<suppression> suppressions;
  std::uint64_t most_launches = number_from_environment("UPSWEEP_SIM_LAUNCHES");
  bool keeps_going = number_from_environment("UPSWEEP_SIM_KEEP_GOING") != 0;
  std::unordered_map<const void*, std::uint64_t> launches;
};

}  // namespace

bool selects_launch(const void* kernel) {
  auto& chosen = lasting<selection>();
  if (chosen.most_launches > 0 && chosen.launches[kernel]++ >= chosen.most_launches) return false;
  return !chosen.kernels || chosen.kernels->is_in(kernel_name(kernel));
}

bool checks_every_launch() { return lasting<selection>().most_launches == 0; }

bool keeps_going() { return lasting<selection>().keeps_going; }

bool goes_past_findings() { return keeps_going() || !lasting<selection>().suppressions.empty(); }

bool is_suppressed(fault kind, const std::vector<std::string>& names) {
  // Thrust's `unique` works in place with no fence between one tile's reads and the next one's writes.
  if (kind == fault::global_race && !names.empty() &&
      names[0].find("cuda_cub::__unique") != std::string::npos)
    return true;
  const auto& all = lasting<selection>().suppressions;
  return std::any_of(all.begin(), all.end(), [&](const suppression& rule) {
    return rule.kind.value_or(kind) == kind &&
           std::any_of(names.begin(), names.end(),
                       [&](const std::string& name) { return rule.name.is_in(name); });
  });
}

}  // namespace upsweep::sim::detail
