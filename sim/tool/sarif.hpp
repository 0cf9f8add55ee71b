// Findings in SARIF 2.1.0, which code hosts show beside the lines.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tool/options.hpp"

namespace upsweep::tool {

// Throws unless the file can be written, and is none that the check reads.
void prepare_sarif(const options& chosen);
// `result` is what --json prints.
void write_sarif(const std::string& file, const nlohmann::ordered_json& result);

}  // namespace upsweep::tool
