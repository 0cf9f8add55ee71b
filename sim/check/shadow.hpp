// What one run of a kernel knows about each byte that it touches. Nothing here outlives the run until it
// is committed, so a run can be taken back and tried again.
#pragma once

#include <array>
#include <deque>
#include <string>
#include <unordered_map>

#include "check/access.hpp"

namespace upsweep::sim::detail {

struct chunk {
  static constexpr std::size_t size = 512;
  enum flag : std::uint8_t {
    readable = 1,
    writable = 2,
    defined = 4,     // written, or holding a stand-in value
    stand_in = 8,    // never written
    output = 16,     // holds a result that the host may see
    untracked = 32,  // constants and the compiler's own variables
  };

  char* base = nullptr;
  const block* owner = nullptr;  // of shared memory
  bool in_use = false;           // by the block that is now in the owner's slot
  std::array<std::uint8_t, size> flags{};
  // The bytes as the run found them; while the run is taken back, as it left them.
  std::array<char, size> other_bytes{};
  // One for each grain of bytes, which is as coarse as the accesses so far allow.
  int grain_bits = 9;
  std::vector<history> histories;
};

class shadow {
 public:
  explicit shadow(const kernel_launch& launch)
      : dynamic_shared_bytes_(launch.shared_bytes), device_(launch.device) {}

  chunk& chunk_at(const char* address, const block& user) {
    const std::uintptr_t number = reinterpret_cast<std::uintptr_t>(address) / chunk::size;
    chunk*& recent = recent_[(number ^ number >> 10) % recent_.size()];
    if (!recent || static_cast<std::size_t>(address - recent->base) >= chunk::size)
      recent = &find_or_add(address, user);
    if (recent->owner && !recent->in_use) put_in_use(*recent);
    return *recent;
  }

  void block_started(const block& started);
  // Makes the block's shared memory unwritten again.
  void block_ended(const block& ended);

  // Takes back the run's writes to global memory, or, called again, puts them back.
  void swap_versions();
  // Keeps the run's writes for later launches.
  void commit();
  [[nodiscard]] const std::vector<chunk*>& global_chunks() const { return global_; }

  // Such as "byte 12 of shared 'tile' (128 bytes)".
  [[nodiscard]] std::string describe(const char* address, const block& user) const;

 private:
  chunk& find_or_add(const char* address, const block& user);
  void put_in_use(chunk& shared);
  void map_shared(chunk& fresh) const;

  std::size_t dynamic_shared_bytes_;
  int device_;
  std::deque<chunk> chunks_;
  std::unordered_map<const char*, chunk*> by_base_;
  std::array<chunk*, 1024> recent_{};
  std::vector<chunk*> global_;
  std::vector<std::vector<chunk*>> in_use_by_slot_;
};

// The same as `describe`, for memory that is not shared.
std::string describe_global(const void* address);

}  // namespace upsweep::sim::detail
