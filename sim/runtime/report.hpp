// Tells the user, or upsweep-check, what the simulator found.
#pragma once

#include "runtime/finding.hpp"

namespace upsweep::sim::detail {

// Ends the program, unless all are suppressed or the user wants to go on.
void report(const std::vector<finding>& findings, const kernel_launch& launch);
// What stands for a launch where the calling host thread is at fault.
kernel_launch host_call();

// Names a construct that the simulator lacks, and ends the program.
[[noreturn]] void report_unsupported(site where, const kernel_launch& launch, const std::string& construct);

// Speaks only to upsweep-check.
void report_refused_launch(const kernel_launch& launch, const std::string& why);

}  // namespace upsweep::sim::detail
