#include "runtime/allocations.hpp"

#include <sys/mman.h>

#include <cstring>
#include <deque>
#include <map>

#include "runtime/byte_set.hpp"
#include "runtime/lasting.hpp"
#include "runtime/pages.hpp"

namespace upsweep::sim::detail {
namespace {

// The addresses of this many freed allocations stay out of use, so that a late access is recognized.
constexpr std::size_t quarantine_length = 256;

struct heap {
  std::map<const char*, allocation> by_start;
  std::deque<const char*> quarantine;
  std::size_t in_use = 0;
};

heap& device_heap() { return lasting<heap>(); }

// A mapping holds a margin, the allocation's bytes, another margin, and the bits of what is written.
std::size_t bits_offset(std::size_t bytes) {
  return 2 * margin_bytes + (bytes + page_bytes - 1) / page_bytes * page_bytes;
}
std::size_t mapping_bytes(std::size_t bytes) { return bits_offset(bytes) + bytes / 8 + 16; }

// 64 bits of a bitmap, from any place.
std::uint64_t bits_from(const std::uint64_t* bitmap, std::size_t first) {
  const std::uint64_t* word = bitmap + first / 64;
  return first % 64 == 0 ? word[0] : word[0] >> first % 64 | word[1] << (64 - first % 64);
}

bool is_near(const allocation& candidate, const char* address) {
  const std::size_t reach = candidate.written ? margin_bytes : 0;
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

allocation* allocate(std::size_t bytes, cudaMemoryType type, int device) {
  heap& all = device_heap();
  if (bytes > cudaDeviceProp{}.totalGlobalMem - all.in_use) return nullptr;
  char* mapping = map_pages(mapping_bytes(bytes));
  if (!mapping) return nullptr;
  char* start = mapping + margin_bytes;
  if (bytes >= 4 * margin_bytes) madvise(start, bytes, MADV_HUGEPAGE);
  make_dirty(start, bytes);
  all.in_use += bytes;
  return &(all.by_start[start] = {start, bytes, type,
                                  reinterpret_cast<std::uint64_t*>(mapping + bits_offset(bytes)), device});
}

void register_host_memory(void* start, std::size_t bytes) {
  device_heap().by_start[static_cast<char*>(start)] = {static_cast<char*>(start), bytes, cudaMemoryTypeHost};
}

bool release(void* start) {
  heap& all = device_heap();
  const auto found = all.by_start.find(static_cast<char*>(start));
  if (found == all.by_start.end() || found->second.freed) return false;
  allocation& freed = found->second;
  if (freed.is_of_graph) return true;
  if (!freed.written) {
    all.by_start.erase(found);
    return true;
  }
  freed.freed = true;
  all.in_use -= freed.bytes;
  madvise(freed.start - margin_bytes, mapping_bytes(freed.bytes), MADV_DONTNEED);
  all.quarantine.push_back(freed.start);
  if (all.quarantine.size() > quarantine_length) {
    const allocation oldest = all.by_start.extract(all.quarantine.front()).mapped();
    munmap(oldest.start - margin_bytes, mapping_bytes(oldest.bytes));
    all.quarantine.pop_front();
  }
  return true;
}

std::size_t bytes_in_use() { return device_heap().in_use; }

std::vector<allocation*> allocations_within(const char* start, std::size_t bytes) {
  auto& all = device_heap().by_start;
  std::vector<allocation*> found;
  for (auto next = std::make_reverse_iterator(all.lower_bound(start + bytes)); next != all.rend(); ++next) {
    allocation& candidate = next->second;
    if (candidate.start + candidate.bytes <= start) break;
    if (!candidate.freed) found.push_back(&candidate);
  }
  return found;
}

std::vector<allocation*> live_allocations() {
  std::vector<allocation*> found;
  for (auto& [start, candidate] : device_heap().by_start) {
    if (!candidate.freed) found.push_back(&candidate);
  }
  return found;
}

allocation* allocation_near(const void* address) {
  auto& all = device_heap().by_start;
  const auto* byte = static_cast<const char*>(address);
  const auto after = all.upper_bound(byte);
  if (after != all.begin() && is_near(std::prev(after)->second, byte)) return &std::prev(after)->second;
  return after != all.end() && is_near(after->second, byte) ? &after->second : nullptr;
}

void mark_written(allocation& owner, std::size_t offset, std::size_t bytes) {
  owner.known_hash.reset();
  if (!owner.written) return;
  for_each_word(offset, bytes, [&](std::size_t word, std::uint64_t mask) { owner.written[word] |= mask; });
}

void fill_memory(void* to, int byte, std::size_t bytes) {
  std::memset(to, byte, bytes);
  if (allocation* owner = allocation_near(to))
    mark_written(*owner, static_cast<char*>(to) - owner->start, bytes);
}

void copy_memory(void* to, const void* from, std::size_t bytes) {
  std::memmove(to, from, bytes);
  allocation* target = allocation_near(to);
  if (!target) return;
  const std::size_t offset = static_cast<char*>(to) - target->start;
  const allocation* source = allocation_near(from);
  if (!source || !source->written || !target->written) return mark_written(*target, offset, bytes);
  target->known_hash.reset();
  // The checks do not see the host's writes either.
  target->has_unchecked_writes |= source->has_unchecked_writes || source->type != cudaMemoryTypeDevice;
  std::size_t next = static_cast<const char*>(from) - source->start;
  for_each_word(offset, bytes, [&](std::size_t word, std::uint64_t mask) {
    const std::uint64_t bits = bits_from(source->written, next) << __builtin_ctzll(mask);
    target->written[word] = (target->written[word] & ~mask) | (bits & mask);
    next += __builtin_popcountll(mask);
  });
}

}  // namespace upsweep::sim::detail
