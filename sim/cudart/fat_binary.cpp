#include "cudart/fat_binary.hpp"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace upsweep::sim::cudart {
namespace {

constexpr std::uint32_t newest_chip = 90;

struct container_header {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t bytes;  // of the entries that follow
};

struct entry_header {
  enum : std::uint16_t { ptx = 1, packed_by_lz4 = 0x2000, packed_by_zstd = 0x8000 };

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t padded_bytes;
  std::uint32_t packed_bytes;
  std::uint32_t unknown[2];
  std::uint32_t chip;
  std::uint32_t name[2];
  std::uint64_t flags;
  std::uint64_t unused;
  std::uint64_t unpacked_bytes;
};

void require(bool holds) {
  if (!holds)
    throw std::runtime_error("its embedded code is damaged, or in a form that the simulator does not know");
}

std::string text_of(const entry_header& entry, const char* payload) {
  if (!(entry.flags & (entry_header::packed_by_lz4 | entry_header::packed_by_zstd)))
    return {payload, entry.padded_bytes};
  require(entry.packed_bytes <= entry.padded_bytes && entry.unpacked_bytes >> 31 == 0);
  std::string text(entry.unpacked_bytes, '\0');
  const std::size_t made =
      entry.flags & entry_header::packed_by_zstd
          ? ZSTD_decompress(text.data(), text.size(), payload, entry.packed_bytes)
          : LZ4_decompress_safe(payload, text.data(), static_cast<int>(entry.packed_bytes),
                                static_cast<int>(text.size()));
  require(made == text.size());
  return text;
}

}  // namespace

embedded_ptx ptx_in(const void* fat_binary) {
  container_header container{};
  std::memcpy(&container, fat_binary, sizeof container);
  require(container.magic == 0xba55ed50);
  const char* entries = static_cast<const char*>(fat_binary) + container.header_bytes;
  entry_header best{};
  const char* payload = nullptr;
  for (std::uint64_t at = 0; at < container.bytes;) {
    const std::uint64_t left = container.bytes - at;
    entry_header entry{};
    require(left >= sizeof entry);
    std::memcpy(&entry, entries + at, sizeof entry);
    require(entry.header_bytes >= sizeof entry && entry.header_bytes <= left &&
            entry.padded_bytes <= left - entry.header_bytes);
    if (entry.kind == entry_header::ptx && entry.chip <= newest_chip && entry.chip >= best.chip) {
      best = entry;
      payload = entries + at + entry.header_bytes;
    }
    at += entry.header_bytes + entry.padded_bytes;
  }
  if (!payload) return {};
  std::string text = text_of(best, payload);
  text.erase(text.find_last_not_of('\0') + 1);
  return {std::move(text), static_cast<int>(best.chip)};
}

}  // namespace upsweep::sim::cudart
