// Turns sites and kernels into what a user calls them: lines of their own files, and plain names.
#pragma once

#include "runtime/executable.hpp"
#include "runtime/sites.hpp"

namespace upsweep::sim::detail {

// Inlined calls included, innermost first.
std::vector<source_line> lines_of(site where);
// The compiler may copy a call, so two sites are compared by their places in the source.
bool is_same_call(site a, site b);

// The return addresses of the calling host thread.
std::vector<const void*> host_calls();

struct remark {
  source_line at;
  std::string text;

  bool operator==(const remark& other) const { return at.file == other.at.file && at.line == other.at.line; }
};

// The first remark has the text, and lies in the user's code if any does. The rest trace the calls around it.
std::vector<remark> place(site where, const std::vector<const void*>& on_host, const std::string& text,
                          bool prefers_host = false);

// As the user named it to upsweep-check, or else from the folder where the program started.
std::string shown_name(const std::string& file);
// Empty if the file is gone.
std::string text_of(const source_line& at);

std::string demangle(const std::string& symbol);
// Without its return type and parameters.
const std::string& kernel_name(const void* kernel);
// Also without the arguments of its template, if they are long.
std::string short_kernel_name(const void* kernel);

}  // namespace upsweep::sim::detail
