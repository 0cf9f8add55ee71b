// One access to memory by a thread, and the record that is kept of it.
#pragma once

#include "runtime/machine.hpp"

namespace upsweep::sim::detail {

enum class strength : std::uint8_t { plain, is_volatile, block_atomic, atomic };

struct memory_access {
  char* address;
  std::size_t bytes;
  site where;
  bool writes;
  strength kind = strength::plain;
  bool is_aggregate = false;  // may hold padding
  bool is_result = true;      // unlike an atomic store, which passes words, padding too, to other threads
};

// Who made an access and when. Time 0 means that there was none.
struct stamp {
  std::uint32_t time;
  std::uint32_t block_number : 31;
  std::uint32_t writes : 1;
  std::uint32_t where : site_bits;
  std::uint32_t rank : 10;
  std::uint32_t kind : 2;

  [[nodiscard]] strength how() const { return static_cast<strength>(kind); }
};

// Two reads are enough to expose most races, if they are the two that lie furthest apart. A plain write
// that a flag's write has replaced is kept among them.
using read_pair = std::array<stamp, 2>;

inline std::uint32_t short_number(const block& of) {
  return static_cast<std::uint32_t>(of.number) & 0x7fffffff;
}

// Makes the commonest sizes constants, which turns a loop or a call into a few instructions.
template <class F>
[[gnu::always_inline]] inline void with_size(std::size_t bytes, F use) {
  if (bytes == 4) return use(std::integral_constant<std::size_t, 4>{});
  if (bytes == 1) return use(std::integral_constant<std::size_t, 1>{});
  if (bytes == 2) return use(std::integral_constant<std::size_t, 2>{});
  if (bytes == 8) return use(std::integral_constant<std::size_t, 8>{});
  if (bytes == 16) return use(std::integral_constant<std::size_t, 16>{});
  use(bytes);
}

}  // namespace upsweep::sim::detail
