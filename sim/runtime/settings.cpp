// Reads the settings from the environment.
#include <upsweep_sim/settings.hpp>

#include <charconv>
#include <cstring>

#include "runtime/fail.hpp"
#include "runtime/selection.hpp"

namespace upsweep::sim {
namespace {

template <class T>
T from_environment(const char* name, T otherwise) {
  const char* text = std::getenv(name);
  if (!text || !*text) return otherwise;
  const char* end = text + std::strlen(text);
  T value{};
  const auto parsed = std::from_chars(text, end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end || *text == '-') {
    detail::fail(detail::wrong_call,
                 std::string(name) + " is '" + text + "', but must be a whole number from 0");
  }
  return value;
}

}  // namespace

std::uint64_t detail::number_from_environment(const char* name) {
  return from_environment<std::uint64_t>(name, 0);
}

settings detail::settings_from_environment() {
  settings chosen;
  chosen.lanes = from_environment("UPSWEEP_SIM_LANES", chosen.lanes);
  chosen.seed = from_environment("UPSWEEP_SIM_SEED", chosen.seed);
  chosen.resident = from_environment("UPSWEEP_SIM_RESIDENT", chosen.resident);
  chosen.shared_kb = from_environment("UPSWEEP_SIM_SHARED_KB", chosen.shared_kb);
  chosen.devices = from_environment("UPSWEEP_SIM_DEVICES", chosen.devices);
  chosen.pools = from_environment("UPSWEEP_SIM_POOLS", 1) != 0;
  chosen.unfair = from_environment("UPSWEEP_SIM_UNFAIR", 0) != 0;
  chosen.out_of_order = from_environment("UPSWEEP_SIM_OUT_OF_ORDER", 0) != 0;
  chosen.unchecked = from_environment("UPSWEEP_SIM_UNCHECKED", 0) != 0;
  return chosen;
}

settings& current_settings() {
  static settings chosen = detail::settings_from_environment();
  return chosen;
}

int lanes() {
  const int count = current_settings().lanes;
  if (count != 32 && count != 64) {
    detail::fail(detail::wrong_call, "lanes is " + std::to_string(count) + ", but must be 32 or 64");
  }
  return count;
}

}  // namespace upsweep::sim
