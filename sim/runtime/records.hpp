// What a program tells the upsweep-check that started it: a JSON object on each line of a file.
#pragma once

#include <upsweep_sim/settings.hpp>

#include <nlohmann/json_fwd.hpp>

#include "runtime/machine.hpp"

namespace upsweep::sim::detail {

// Otherwise nothing is recorded.
bool is_under_upsweep_check();

bool has_read_input();
void record(const nlohmann::ordered_json& entry);
void record_launch(const kernel_launch& launch, bool was_checked, const cost& counted);
// Now and then. Returns false once upsweep-check's time is up.
bool record_progress(const kernel_launch& launch, bool is_checked, std::uint64_t blocks_done,
                     std::uint64_t blocks);

}  // namespace upsweep::sim::detail
