// The state and the past of 512 aligned bytes. They take up to ten times the bytes' own room, so those of
// global memory are packed while no thread is near.
#pragma once

#include <array>
#include <memory>
#include <string>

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
    in_flight = 64,  // the target of an asynchronous copy, which nobody may use
  };

  char* base = nullptr;
  const block* owner = nullptr;  // of shared memory
  bool in_use = false;           // shared: by the block that is now in the owner's slot; global: not packed
  bool is_whole = false;         // lies within one allocation or shared variable
  bool is_written = false;
  // For shared memory: when it was last written, and when a read of it was last put off.
  std::uint32_t write_time = 0;
  std::uint32_t put_off_time = 0;
  std::vector<std::uint8_t> flags;
  // If the run may have changed the bytes: as it found them; while it is taken back, as it left them.
  std::unique_ptr<std::array<char, size>> other_bytes;

  // Each is empty, or has an entry for each grain of bytes, which is as coarse as the accesses so far allow.
  int grain_bits = 9;
  std::vector<stamp> writes;
  std::vector<read_pair> reads;

  void refine(int finer_bits);
  void pack();
  void unpack();

 private:
  std::string packed_;
  bool had_writes_ = false;
  bool had_reads_ = false;
};

}  // namespace upsweep::sim::detail
