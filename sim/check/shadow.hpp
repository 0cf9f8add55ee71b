// What one run of a kernel knows about each byte that it touches. Nothing here outlives the run until it
// is committed, so a run can be taken back and tried again.
#pragma once

#include <cstdlib>
#include <deque>
#include <memory>
#include <set>
#include <unordered_map>

#include "check/chunk.hpp"
#include "check/footprint.hpp"
#include "runtime/allocations.hpp"

namespace upsweep::sim::detail {

// Reads cannot race in an allocation that nothing writes, so a run first keeps no history of a warp's reads.
// If a write comes after all, the run starts again with that allocation among these.
struct watched_reads {
  std::set<const allocation*> allocations;
  bool everywhere = false;
};

// The reads of an allocation that have no history.
struct unwatched_reads {
  bool is_allowed = false;
  site where = no_site;  // of the first
  std::unique_ptr<std::uint64_t[], void (*)(void*)> bits{nullptr, std::free};
  std::size_t first = ~std::size_t{0};
  std::size_t end = 0;

  // For an `offset` that is a multiple of `bytes`, which are at most 16.
  void add_aligned(std::size_t offset, std::size_t bytes) {
    bits[offset / 64] |= ((std::uint64_t{1} << bytes) - 1) << offset % 64;
    first = std::min(first, offset);
    end = std::max(end, offset + bytes);
  }
  void add(std::size_t offset, std::size_t bytes) {
    for_each_word(offset, bytes, [&](std::size_t word, std::uint64_t mask) { bits[word] |= mask; });
    first = std::min(first, offset);
    end = std::max(end, offset + bytes);
  }
};

class shadow {
 public:
  shadow(const kernel_launch& launch, const watched_reads& watched) : launch_(launch), watched_(watched) {}

  // The chunk's flags and histories last until the next call.
  [[gnu::always_inline]] chunk& chunk_at(const char* address, const block& user) {
    const std::uintptr_t number = reinterpret_cast<std::uintptr_t>(address) / chunk::size;
    const std::uintptr_t wanted = number / chunks_of_a_table;
    auto& [key, table] = recent_[wanted % recent_.size()];
    if (key != wanted || !table) std::tie(key, table) = std::pair(wanted, &tables_[wanted]);
    chunk*& found = (*table)[number % chunks_of_a_table];
    if (!found) found = &add_chunk(address, user);
    if (!found->in_use) put_in_use(*found);
    return *found;
  }
  // Before the run first changes a chunk of global memory.
  void save(chunk& in);
  // Before it first writes one. Returns an allocation whose reads should have been watched, or null.
  const allocation* begin_writing(chunk& in);
  unwatched_reads& reads_of(const allocation& source);

  void block_started(block& started);
  // Makes the block's shared memory unwritten again.
  void block_ended(const block& ended);

  // Takes back the run's writes to global memory, or, called again, puts them back.
  void swap_versions();
  // Keeps the run's writes for later launches.
  footprint commit();
  // In the order in which they were first touched.
  [[nodiscard]] const std::vector<chunk*>& global_chunks() const { return global_; }
  void put_in_use(chunk& idle);

  std::uint64_t accesses = 0;

 private:
  static constexpr std::size_t chunks_of_a_table = 512;
  using chunk_table = std::array<chunk*, chunks_of_a_table>;

  chunk& add_chunk(const char* address, const block& user);
  void map_shared(chunk& fresh) const;
  void add_unwatched_reads(footprint& touched) const;

  const kernel_launch& launch_;
  const watched_reads& watched_;
  std::deque<chunk> chunks_;
  std::unordered_map<std::uintptr_t, chunk_table> tables_;
  std::array<std::pair<std::uintptr_t, chunk_table*>, 509> recent_{};
  std::vector<chunk*> global_;
  std::vector<std::vector<chunk*>> in_use_by_slot_;
  std::deque<chunk*> unpacked_;  // oldest first
  std::uint64_t unpackings_ = 0;
  std::unordered_map<const allocation*, unwatched_reads> unwatched_;
};

// Such as "byte 12 of shared 'tile' (128 bytes)".
std::string describe(const char* address, const block& user, const kernel_launch& launch);
// The same for memory that is not shared.
std::string describe_global(const void* address);

}  // namespace upsweep::sim::detail
