#include "runtime/allocations.hpp"

#include <sys/mman.h>

#include <cstring>
#include <deque>
#include <map>

#include "runtime/stacks.hpp"

namespace upsweep::sim::detail {
namespace {

// An allocation's mapping holds a margin, its bytes, another margin, and its flags.
constexpr std::size_t margin = std::size_t{1} << 20;
// The addresses of this many freed allocations stay out of use, so that a late access is recognized.
constexpr std::size_t quarantine_length = 256;

struct heap {
  std::map<const char*, allocation> by_start;
  std::deque<const char*> quarantine;
  std::size_t in_use = 0;
};

heap& device_heap() {
  static auto& only = *new heap;
  return only;
}

std::size_t mapping_bytes(std::size_t bytes) { return 2 * (margin + bytes); }

bool is_near(const allocation& candidate, const char* address) {
  const std::size_t reach = candidate.written ? margin : 0;
  return address >= candidate.start - reach && address < candidate.start + candidate.bytes + reach;
}

}  // namespace

void make_dirty(char* start, std::size_t bytes) {
  const char* end = start + bytes;
  for (; start < end && reinterpret_cast<std::uintptr_t>(start) % 4 != 0; ++start)
    *start = dirty_byte_at(start);
  for (; end - start >= 4; start += 4) std::memcpy(start, &dirty_word, 4);
  for (; start < end; ++start) *start = dirty_byte_at(start);
}

char* allocate(std::size_t bytes, cudaMemoryType type, int device) {
  heap& all = device_heap();
  if (bytes > cudaDeviceProp{}.totalGlobalMem - all.in_use) return nullptr;
  char* mapping = map_pages(mapping_bytes(bytes));
  if (!mapping) return nullptr;
  char* start = mapping + margin;
  make_dirty(start, bytes);
  all.by_start[start] = {start, bytes, type, reinterpret_cast<std::uint8_t*>(start + bytes + margin), device};
  all.in_use += bytes;
  return start;
}

void register_host_memory(void* start, std::size_t bytes) {
  device_heap().by_start[static_cast<char*>(start)] = {static_cast<char*>(start), bytes, cudaMemoryTypeHost};
}

bool release(void* start) {
  heap& all = device_heap();
  const auto found = all.by_start.find(static_cast<char*>(start));
  if (found == all.by_start.end() || found->second.freed) return false;
  allocation& freed = found->second;
  if (!freed.written) {
    all.by_start.erase(found);
    return true;
  }
  freed.freed = true;
  all.in_use -= freed.bytes;
  madvise(freed.start - margin, mapping_bytes(freed.bytes), MADV_DONTNEED);
  all.quarantine.push_back(freed.start);
  if (all.quarantine.size() > quarantine_length) {
    const allocation oldest = all.by_start.extract(all.quarantine.front()).mapped();
    munmap(oldest.start - margin, mapping_bytes(oldest.bytes));
    all.quarantine.pop_front();
  }
  return true;
}

std::size_t bytes_in_use() { return device_heap().in_use; }

std::vector<const allocation*> allocations_within(const char* start, std::size_t bytes) {
  const auto& all = device_heap().by_start;
  std::vector<const allocation*> found;
  for (auto next = std::make_reverse_iterator(all.lower_bound(start + bytes)); next != all.rend(); ++next) {
    const allocation& candidate = next->second;
    if (candidate.start + candidate.bytes <= start) break;
    if (!candidate.freed) found.push_back(&candidate);
  }
  return found;
}

const allocation* allocation_near(const void* address) {
  const auto& all = device_heap().by_start;
  const auto* byte = static_cast<const char*>(address);
  const auto after = all.upper_bound(byte);
  if (after != all.begin() && is_near(std::prev(after)->second, byte)) return &std::prev(after)->second;
  return after != all.end() && is_near(after->second, byte) ? &after->second : nullptr;
}

}  // namespace upsweep::sim::detail
