// A user's operator shares a module with the library's shaders, where every declaration is seen everywhere.
#pragma once

#include <string>

namespace upsweep::webgpu::detail {

// Renames what `users` declares, `op` aside, where `ours` has that word too. A helper called `max` would
// otherwise replace WGSL's own in the library's code. Lines keep their numbers.
std::string with_names_apart(const std::string& users, const std::string& ours);

}  // namespace upsweep::webgpu::detail
