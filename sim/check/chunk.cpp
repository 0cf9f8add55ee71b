#include "check/chunk.hpp"

#include <lz4.h>

#include <cstring>

namespace upsweep::sim::detail {
namespace {

constexpr std::size_t most_bytes = chunk::size * (1 + sizeof(stamp) + sizeof(read_pair));

template <class Entry>
void refine_plane(std::vector<Entry>& plane, int times_bits) {
  std::vector<Entry> finer(plane.size() << times_bits);
  for (std::size_t i = 0; i < finer.size(); ++i) finer[i] = plane[i >> times_bits];
  plane = std::move(finer);
}

// Neighbouring entries mostly differ by one thread, so their differences repeat.
template <class Entry>
char* put_differences(std::vector<Entry>& plane, char* to) {
  constexpr std::size_t step = sizeof(Entry);
  const std::size_t bytes = plane.size() * step;
  const auto* from = reinterpret_cast<const char*>(plane.data());
  if (bytes == 0) return to;
  std::memcpy(to, from, step);
  for (std::size_t i = step; i < bytes; i += 4) {
    std::uint32_t words[2];
    std::memcpy(&words[0], from + i - step, 4);
    std::memcpy(&words[1], from + i, 4);
    words[1] -= words[0];
    std::memcpy(to + i, &words[1], 4);
  }
  std::vector<Entry>().swap(plane);
  return to + bytes;
}

template <class Entry>
const char* take_differences(std::vector<Entry>& plane, std::size_t entries, const char* from) {
  plane.resize(entries);
  std::array<std::uint32_t, sizeof(Entry) / 4> sum{};
  for (Entry& entry : plane) {
    decltype(sum) difference;
    std::memcpy(difference.data(), from, sizeof entry);
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += difference[i];
    std::memcpy(static_cast<void*>(&entry), sum.data(), sizeof entry);
    from += sizeof entry;
  }
  return from;
}

std::array<char, most_bytes> plain;

}  // namespace

void chunk::refine(int finer_bits) {
  refine_plane(writes, grain_bits - finer_bits);
  refine_plane(reads, grain_bits - finer_bits);
  grain_bits = finer_bits;
}

void chunk::pack() {
  static std::array<char, LZ4_COMPRESSBOUND(most_bytes)> small;
  had_writes_ = !writes.empty();
  had_reads_ = !reads.empty();
  std::memcpy(plain.data(), flags.data(), size);
  std::vector<std::uint8_t>().swap(flags);
  const char* end = put_differences(reads, put_differences(writes, plain.data() + size));
  packed_.assign(small.data(), LZ4_compress_default(plain.data(), small.data(),
                                                    static_cast<int>(end - plain.data()), small.size()));
}

void chunk::unpack() {
  LZ4_decompress_safe(packed_.data(), plain.data(), static_cast<int>(packed_.size()), plain.size());
  std::string().swap(packed_);
  flags.resize(size);
  std::memcpy(flags.data(), plain.data(), size);
  const std::size_t grains = size >> grain_bits;
  take_differences(reads, had_reads_ ? grains : 0,
                   take_differences(writes, had_writes_ ? grains : 0, plain.data() + size));
}

}  // namespace upsweep::sim::detail
