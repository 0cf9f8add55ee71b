#include "check/shadow.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "runtime/route.hpp"

namespace upsweep::sim::detail {
namespace {

constexpr std::uint8_t usable = chunk::readable | chunk::writable;
constexpr std::size_t usual_unpacked_chunks = 1024;
// Packing a chunk and unpacking it take about as long as checking this many accesses.
constexpr std::uint64_t accesses_to_an_unpacking = 100;

// Calls `visit(offset in the chunk, count)` for the part of a range that lies in the chunk.
template <class F>
void with_overlap(const chunk& in, std::uintptr_t start, std::size_t bytes, F visit) {
  const auto base = reinterpret_cast<std::uintptr_t>(in.base);
  const std::uintptr_t first = std::max(start, base);
  const std::uintptr_t end = std::min(start + bytes, base + chunk::size);
  if (first < end) visit(first - base, end - first);
}

void set_flags(chunk& in, std::uintptr_t start, std::size_t bytes, std::uint8_t flags) {
  with_overlap(in, start, bytes,
               [&](std::size_t at, std::size_t count) { std::memset(&in.flags[at], flags, count); });
}

void map_variables(chunk& fresh, const variable_list& list, std::uintptr_t origin, std::uint8_t flags) {
  const std::uintptr_t first = std::max(reinterpret_cast<std::uintptr_t>(fresh.base), origin) - origin;
  for (auto v = list.from(first); v != list.all().end() && v->start < first + chunk::size; ++v) {
    set_flags(fresh, origin + v->start, v->bytes,
              v->is_users ? flags : usable | chunk::defined | chunk::untracked);
  }
}

// Calls `visit(allocation, offset in the chunk, offset in the allocation, count)`.
template <class F>
void for_each_allocation(const chunk& in, F visit) {
  for (allocation* live : allocations_within(in.base, chunk::size)) {
    with_overlap(
        in, reinterpret_cast<std::uintptr_t>(live->start), live->bytes,
        [&](std::size_t at, std::size_t count) { visit(*live, at, in.base + at - live->start, count); });
  }
}

bool is_all_dirty(const char* first, std::size_t bytes) {
  return std::all_of(first, first + bytes, [](const char& byte) { return byte == dirty_byte_at(&byte); });
}

void map_allocation(chunk& fresh, const allocation& live, std::size_t at, std::size_t offset,
                    std::size_t count) {
  const std::uint8_t rights = live.is_constant ? std::uint8_t{chunk::readable} : usable;
  fresh.is_whole = count == chunk::size && !live.is_constant;
  // Among many words that were written unseen, one will hold the dirty pattern by chance.
  const bool is_written =
      !live.written || (live.has_unchecked_writes && !is_all_dirty(fresh.base + at, count));
  std::memset(&fresh.flags[at], is_written ? rights | chunk::defined : rights, count);
  if (is_written) return;
  for_each_word(offset, count, [&](std::size_t word, std::uint64_t mask) {
    std::uint8_t* flags = &fresh.flags[at + word * 64 - offset];
    const std::uint64_t bits = live.written[word] & mask;
    if (bits == ~std::uint64_t{0}) return void(std::memset(flags, rights | chunk::defined, 64));
    for_each_lane(bits, [&](int i) { flags[i] |= chunk::defined; });
  });
}

void map_global(chunk& fresh, int device) {
  for_each_allocation(fresh,
                      [&](const allocation& live, std::size_t at, std::size_t offset, std::size_t count) {
                        if (live.is_reached_by(device)) map_allocation(fresh, live, at, offset, count);
                      });
  if (fresh.is_whole) return;
  // A chunk may straddle the end of a segment, or the border between constants and variables.
  const image_part first = route::part_of_image(fresh.base);
  const image_part last = route::part_of_image(fresh.base + chunk::size - 1);
  if (first == image_part::variables || last == image_part::variables) {
    map_variables(fresh, route::global_variables(), 0, usable | chunk::defined);
  } else if (first == image_part::constants || last == image_part::constants) {
    fresh.flags.assign(chunk::size, chunk::readable | chunk::defined | chunk::untracked);
  }
}

bool is_own(std::uint8_t flags) {
  return (flags & (chunk::writable | chunk::in_flight)) != 0 && !(flags & chunk::untracked);
}

const block* owner_of(const char* address, const block& user) {
  const auto found = std::find_if(user.cluster.begin(), user.cluster.end(),
                                  [&](const block* member) { return member->shared.holds(address); });
  return found == user.cluster.end() ? nullptr : *found;
}

// A bit for each of 64 bytes, set where they have the flag.
std::uint64_t bytes_with(const std::uint8_t* flags, std::uint8_t flag) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < 64; i += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, flags + i, 8);
    // The product gathers the lowest bit of each byte in the top byte.
    bits |= (eight >> __builtin_ctz(flag) & 0x0101010101010101) * 0x0102040810204080 >> 56 << i;
  }
  return bits;
}

void keep_writes(chunk& touched) {
  for_each_allocation(touched, [&](allocation& live, std::size_t at, std::size_t offset, std::size_t count) {
    live.known_hash.reset();
    if (!live.written) return;
    for (std::size_t i = 0; i < count; i += 64) {
      const std::uint64_t stand_ins = bytes_with(&touched.flags[at + i], chunk::stand_in);
      for_each_lane(stand_ins,
                    [&](int k) { touched.base[at + i + k] = dirty_byte_at(touched.base + at + i + k); });
      live.written[(offset + i) / 64] = bytes_with(&touched.flags[at + i], chunk::defined) & ~stand_ins;
    }
  });
}

// Gathers histories, which must come in the order of their addresses, by their sites.
class touch_gatherer {
 public:
  void add(const chunk& in) {
    const std::size_t grain = std::size_t{1} << in.grain_bits;
    const auto add_plane = [&](std::size_t grains, auto stamp_at) {
      for (std::size_t first = 0, end = 0; first < grains; first = end) {
        const stamp& made = stamp_at(first);
        const auto is_alike = [&](const stamp& other) { return key_of(other) == key_of(made); };
        for (end = first + 1; end < grains && is_alike(stamp_at(end));) ++end;
        if (made.time != 0) pieces_.push_back({first * grain, (end - first) * grain, key_of(made)});
      }
    };
    add_plane(in.writes.size(), [&](std::size_t i) -> const stamp& { return in.writes[i]; });
    // One read of a byte is enough.
    add_plane(in.reads.size(),
              [&](std::size_t i) -> const stamp& { return in.reads[i][in.reads[i][0].time == 0]; });
    if (!in.writes.empty() && !in.reads.empty())
      std::sort(pieces_.begin(), pieces_.end(), [](auto& a, auto& b) { return a.offset < b.offset; });
    for (const piece& next : pieces_) sets_[next.key].add_range(in.base + next.offset, next.bytes);
    pieces_.clear();
  }

  footprint take() {
    footprint all;
    for (auto& [key, bytes] : sets_)
      all.push_back({(key & 2) != 0, (key & 1) != 0, std::move(bytes), sites().addresses(key >> 2)});
    return all;
  }

 private:
  static std::uint32_t key_of(const stamp& made) {
    return made.time == 0 ? ~0U : made.where << 2 | made.writes << 1 | (made.how() != strength::plain);
  }
  struct piece {
    std::size_t offset, bytes;
    std::uint32_t key;
  };
  std::vector<piece> pieces_;
  std::map<std::uint32_t, byte_set> sets_;
};

std::string place_in(std::ptrdiff_t offset, const std::string& what, std::size_t bytes) {
  return fmt::format("byte {} of {} ({} bytes)", offset, what, bytes);
}

}  // namespace

chunk& shadow::add_chunk(const char* address, const block& user) {
  char* base = const_cast<char*>(address) - reinterpret_cast<std::uintptr_t>(address) % chunk::size;
  chunk* found = &chunks_.emplace_back();
  found->base = base;
  found->flags.resize(chunk::size);
  found->owner = owner_of(address, user);
  if (found->owner) {
    map_shared(*found);
    return *found;
  }
  map_global(*found, launch_.device);
  if (found->is_whole || std::any_of(found->flags.begin(), found->flags.end(), is_own))
    global_.push_back(found);
  return *found;
}

void shadow::map_shared(chunk& fresh) const {
  const shared_memory& memory = fresh.owner->shared;
  map_variables(fresh, route::shared_variables(), reinterpret_cast<std::uintptr_t>(memory.start), usable);
  set_flags(fresh, reinterpret_cast<std::uintptr_t>(memory.dynamic) + launch_.shared_bytes,
            most_shared_bytes - launch_.shared_bytes, 0);
}

void shadow::put_in_use(chunk& idle) {
  idle.in_use = true;
  if (idle.owner) return in_use_by_slot_[idle.owner->slot].push_back(&idle);
  if (!idle.is_whole) return;
  unpacked_.push_back(&idle);
  if (idle.flags.empty()) {
    idle.unpack();
    // A kernel that keeps coming back gets more room.
    if (unpackings_ * accesses_to_an_unpacking > accesses) return;
    ++unpackings_;
  }
  if (unpacked_.size() <= usual_unpacked_chunks) return;
  unpacked_.front()->pack();
  unpacked_.front()->in_use = false;
  unpacked_.pop_front();
}

// A chunk lies within one page, so all of it can be read if any of it can.
void shadow::save(chunk& in) {
  if (in.owner || in.other_bytes) return;
  in.other_bytes = std::make_unique<std::array<char, chunk::size>>();
  std::memcpy(in.other_bytes->data(), in.base, chunk::size);
}

const allocation* shadow::begin_writing(chunk& in) {
  in.is_written = true;
  if (in.owner) return nullptr;
  save(in);
  for (const allocation* target : allocations_within(in.base, chunk::size)) {
    unwatched_reads& reads = unwatched_[target];
    if (reads.end != 0) return target;
    reads.is_allowed = false;
  }
  return nullptr;
}

unwatched_reads& shadow::reads_of(const allocation& source) {
  const auto [entry, is_new] = unwatched_.try_emplace(&source);
  unwatched_reads& reads = entry->second;
  if (!is_new || watched_.everywhere || watched_.allocations.count(&source) != 0 || !source.written)
    return reads;
  reads.bits.reset(static_cast<std::uint64_t*>(std::calloc(source.bytes / 64 + 1, 8)));
  reads.is_allowed = reads.bits != nullptr;
  return reads;
}

void shadow::block_started(block& started) {
  in_use_by_slot_.resize(std::max<std::size_t>(in_use_by_slot_.size(), started.slot + 1));
  // `block_ended` keeps it so.
  if (std::exchange(started.shared.is_dirty, true)) return;
  for (const variable& shared : route::shared_variables().all()) {
    if (shared.is_users) make_dirty(started.shared.start + shared.start, shared.bytes);
  }
}

void shadow::block_ended(const block& ended) {
  for (chunk* used : in_use_by_slot_[ended.slot]) {
    used->in_use = false;
    if (!used->is_whole) used->is_whole = std::all_of(used->flags.begin(), used->flags.end(), is_own);
    if (used->is_whole) {
      used->flags.assign(chunk::size, usable);
      make_dirty(used->base, chunk::size);
      continue;
    }
    for (std::size_t i = 0; i < chunk::size; ++i) {
      if (!is_own(used->flags[i])) continue;
      used->flags[i] = usable;
      used->base[i] = dirty_byte_at(used->base + i);
    }
  }
  in_use_by_slot_[ended.slot].clear();
}

void shadow::swap_versions() {
  for (chunk* touched : global_) {
    if (!touched->other_bytes) continue;
    auto& other = *touched->other_bytes;
    if (touched->is_whole) {
      std::swap_ranges(other.begin(), other.end(), touched->base);
      continue;
    }
    for (std::size_t i = 0; i < chunk::size; ++i) {
      if (is_own(touched->flags[i])) std::swap(touched->base[i], other[i]);
    }
  }
}

footprint shadow::commit() {
  std::sort(global_.begin(), global_.end(), [](const chunk* a, const chunk* b) { return a->base < b->base; });
  touch_gatherer gathered;
  for (chunk* touched : global_) {
    if (touched->flags.empty()) touched->unpack();
    if (touched->other_bytes) keep_writes(*touched);
    gathered.add(*touched);
    *touched = {};
  }
  footprint touched = gathered.take();
  add_unwatched_reads(touched);
  return touched;
}

void shadow::add_unwatched_reads(footprint& touched) const {
  for (const auto& [source, reads] : unwatched_) {
    if (reads.end == 0) continue;
    touch& added = touched.emplace_back();
    added.code = sites().addresses(reads.where);
    for (std::size_t word = reads.first / 64; word * 64 < reads.end; ++word)
      added.bytes.add_words(reinterpret_cast<std::uintptr_t>(source->start) / 64 + word, 1, reads.bits[word]);
  }
}

std::string describe(const char* address, const block& user, const kernel_launch& launch) {
  const block* owner = owner_of(address, user);
  if (!owner) {
    const allocation* near = allocation_near(address);
    if (!near || near->is_reached_by(launch.device)) return describe_global(address);
    return fmt::format("memory of device {}, from device {}", near->device, launch.device);
  }
  const variable& near = *route::shared_variables().nearest(address - owner->shared.start);
  const char* start = owner->shared.start + near.start;
  const std::string whose = owner == &user ? "" : fmt::format("block {}'s ", owner->number);
  if (start == owner->shared.dynamic)
    return place_in(address - start, whose + "dynamic shared memory", launch.shared_bytes);
  return place_in(address - start, whose + "shared '" + near.name() + "'", near.bytes);
}

std::string describe_global(const void* address) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  if (const allocation* near = allocation_near(address)) {
    return place_in(static_cast<const char*>(address) - near->start,
                    !near->name.empty() ? "'" + near->name + "'"
                    : near->freed       ? "a freed allocation"
                                        : "an allocation",
                    near->bytes);
  }
  if (route::part_of_image(address) == image_part::constants) return "a constant";
  if (route::part_of_image(address) == image_part::variables) {
    const variable& near = *route::global_variables().nearest(number);
    return place_in(static_cast<std::ptrdiff_t>(number - near.start), "'" + near.name() + "'", near.bytes);
  }
  if (number < (1 << 20)) return fmt::format("byte {} from a null pointer", number);
  return "memory that is not the device's";
}

}  // namespace upsweep::sim::detail
