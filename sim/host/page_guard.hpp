// Catches the host at pinned or managed memory that unfinished work uses, by protecting its pages.
#pragma once

#include "check/footprint.hpp"

namespace upsweep::sim::detail {

struct guarded_pages {
  bool is_written;  // so the host may not even read
  std::uintptr_t first;
  std::uintptr_t end;
};

std::vector<guarded_pages> pages_of(const footprint& touched);

// Gets the first byte of an access, and the calls that led to it. Returns whether it was at fault.
using access_check = bool (*)(const char* byte, bool writes, std::vector<const void*> calls);

// In place of any earlier guard. A page is opened at its first access.
void guard_pages(std::vector<guarded_pages> pages, access_check check);
void lift_guard();

}  // namespace upsweep::sim::detail
