// Address space from the operating system.
#pragma once

#include <sys/mman.h>

#include <cstddef>

namespace upsweep::sim::detail {

inline constexpr std::size_t page_bytes = 4096;

// Zeroed, and takes memory only where it is touched; null if there is none.
inline char* map_pages(std::size_t bytes) {
  void* pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages == MAP_FAILED ? nullptr : static_cast<char*>(pages);
}

}  // namespace upsweep::sim::detail
