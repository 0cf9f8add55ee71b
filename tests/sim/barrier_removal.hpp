// Between the library's kernels, whose barriers have been made removable, and the test that removes them.
#pragma once

#include <functional>
#include <vector>

bool keeps_barrier(const char* file, int line);

// Calls that between them pass every barrier of the device's kernels.
std::vector<std::function<void()>> calls_of_every_kernel();
