// What the user has asked to have checked and to be told. It comes from the environment.
#pragma once

#include <upsweep_sim/settings.hpp>

#include <string>
#include <vector>

#include "runtime/kinds.hpp"

namespace upsweep::sim::detail {

// The settings before the program changed any.
settings settings_from_environment();
// Zero if the variable is not set.
std::uint64_t number_from_environment(const char* name);

// Counts one more launch of the kernel, and says whether to check it.
bool selects_launch(const void* kernel);
bool checks_every_launch();

bool keeps_going();
// Or may, because the finding is suppressed.
bool goes_past_findings();
// `names` are the finding's kernels, and its places as FILE:LINE.
bool is_suppressed(fault kind, const std::vector<std::string>& names);

}  // namespace upsweep::sim::detail
