#include "ptx/addresses.hpp"

#include <fmt/core.h>

#include <bit>

#include "check/checker.hpp"
#include "runtime/atomics.hpp"
#include "runtime/lasting.hpp"

namespace upsweep::sim::ptx {
namespace {

using pattern = located::pattern;

// A range of a kernel's addresses that lies in one piece.
struct region {
  u64 first = 0;
  u64 bytes = 0;
  char* host = nullptr;
  allocation* of = nullptr;
  u32 lane_stride = 0;
  bool is_private = false;
  u8 uses = 0;
};

struct region_table {
  std::vector<region> all;  // the allocations that this run has used
  std::unordered_map<const allocation*, u32> places;
};

region_table* regions = nullptr;

region shared_region(const block& owner, u64 first) {
  return {first, owner.shared.bytes, owner.shared.start};
}
region local_region(const context& c, u64 first) {
  return {first, c.local_stride, c.state->local, nullptr, c.local_stride, true};
}

// An empty one if the address is near no allocation.
[[gnu::noinline]] region find_region(const instruction& in, const context& c, u64 address, use how) {
  const u64 window = address >> 32 << 32;
  if (window == shared_window) return shared_region(c.parent(), window);
  if (window == local_window) return local_region(c, window);
  if (window == parameter_window) {
    const std::vector<char>& arguments = active->launch.arguments;
    return {window, how == use::reads ? arguments.size() : 0, const_cast<char*>(arguments.data()), nullptr, 0,
            true};
  }
  allocation* near = allocation_near(std::bit_cast<const void*>(address));
  if (!near) return {};
  const auto [known, is_new] = regions->places.try_emplace(near, regions->all.size());
  const bool is_usable = !near->freed && near->is_reached_by(active->launch.device);
  if (is_new)
    regions->all.push_back(
        {reinterpret_cast<u64>(near->start), is_usable ? near->bytes : 0, near->start, near});
  in.region = known->second;
  regions->all[in.region].uses |= static_cast<u8>(how);
  return regions->all[in.region];
}

[[gnu::always_inline]] inline region region_at(const instruction& in, const context& c, u64 address,
                                               use how) {
  if (in.region < regions->all.size()) {
    region& last = regions->all[in.region];
    if (address - last.first < last.bytes) {
      last.uses |= static_cast<u8>(how);
      return last;
    }
  }
  return find_region(in, c, address, how);
}

void stop_at(const instruction& in, const context& c, int lane, const std::string& place, std::size_t bytes,
             use how) {
  const thread& self = c.arrive(lane, c.site_of(in));
  finding found =
      finding_by(self, fault::out_of_bounds, self.where,
                 fmt::format("thread {} {} {} {} {}", self.rank, how == use::reads ? "reads" : "writes",
                             bytes, bytes == 1 ? "byte" : "bytes", place));
  found.help = "check the pointer and the index";
  active->stop(std::move(found));
}

// False unless all lie aligned within the region.
template <class Word>
[[gnu::always_inline]] inline bool locate_within(const region& in, const context& c, const Word* bases,
                                                 Word added, std::size_t bytes, located& found) {
  const Word first = bases[lowest(c.active)];
  alignas(64) Word filled[warp_lanes];
  if (c.active != ~0U) {
    std::fill_n(filled, warp_lanes, first);
    blend(filled, bases, c.active);
    bases = filled;
  }
  const Word* steps = strides<Word>[std::countr_zero(bytes)].data();
  Word spread = 0;
  Word unevenness = 0;
  for (int lane = 0; lane < warp_lanes; ++lane) {
    spread |= bases[lane] - first;
    unevenness |= (bases[lane] - first) ^ steps[lane];
  }
  const Word shift = added - static_cast<Word>(in.first);
  const u64 start = static_cast<Word>(first + shift);
  const u64 span = spread == 0 ? bytes : bytes * warp_lanes;
  if (in.bytes < bytes || ((spread | (first + added)) & (bytes - 1)) != 0) return false;
  found.within = in.of;
  found.checked = in.is_private ? 0 : c.active;
  if ((spread == 0 || unevenness == 0) && in.lane_stride == 0) {
    found.is = spread == 0 ? pattern::uniform : pattern::contiguous;
    found.base = in.host + start;
    // Blocks take turns at random, which hides from the processor that they go through memory in order.
    for (std::size_t line = 0; in.of && line < span; line += 64) __builtin_prefetch(found.base + 8192 + line);
    return start < in.bytes && span <= in.bytes - start;
  }
  // An offset that is out of range sets the top bit of itself, or of its distance to the last.
  const auto last = static_cast<Word>(std::min<u64>(in.bytes - bytes, ~u32{0}));
  Word signs = 0;
  for (int lane = 0; lane < warp_lanes; ++lane) {
    const Word offset = bases[lane] + shift;
    signs |= offset | (last - offset);
    found.offsets[lane] = static_cast<u32>(offset) + strides<u32>[0][lane] * in.lane_stride;
  }
  found.is = pattern::indexed;
  found.base = in.host;
  return signs >> (8 * sizeof(Word) - 1) == 0;
}

[[gnu::noinline]] void locate_scattered(const instruction& in, const context& c, space in_space, slot base,
                                        std::size_t bytes, use how, located& found) {
  found.is = pattern::scattered;
  found.within = nullptr;
  std::fill_n(found.addresses, warp_lanes, nullptr);
  found.checked = 0;
  for_each_lane(c.active, [&](int lane) {
    const auto [at, is_private] =
        locate_one(in, c, lane, in_space, address_in(c, in_space, base, lane) + in.number, bytes, how);
    found.addresses[lane] = at;
    found.checked |= u32{!is_private} << lane;
    if (!c.checks || reinterpret_cast<u64>(at) % bytes == 0) return;
    const thread& self = c.arrive(lane, c.site_of(in));
    const std::string what = fmt::format("{} bytes", bytes);
    is_private ? report_misaligned(self, "a local variable", bytes, what.c_str())
               : check_alignment(self, at, bytes, what.c_str());
    // The run goes on, and the checks take only aligned accesses.
    found.checked &= ~(1U << lane);
  });
}

// Whether these bytes of an allocation might not have been written. Few that have hold the dirty pattern.
bool may_be_unwritten(const allocation& source, const char* first, std::size_t bytes) {
  if (bytes < 4) return *first == dirty_byte_at(first) && !source.is_written(first);
  for (const char* at = first; at < first + bytes; at += 4) {
    if (*reinterpret_cast<const u32*>(at) == dirty_word && !source.is_written(at)) return true;
  }
  return false;
}

// Returns the lanes that need the whole check all the same.
u32 note_unwatched(const context& c, located& found, site where, std::size_t bytes) {
  const allocation& source = *found.within;
  u64 digest = reinterpret_cast<u64>(found.base) + c.active + static_cast<u64>(found.is);
  u32 mixed = 0;
  for (int lane = 0; lane < warp_lanes && found.is == pattern::indexed; ++lane)
    mixed += found.offsets[lane] * (2 * lane + 1);
  unwatched_reads* reads = c.checks->unwatched(source, where, digest + mixed);
  if (!reads) return c.active;
  if (found.is != pattern::indexed) {
    const std::size_t span = found.is == pattern::uniform ? bytes : bytes * warp_lanes;
    reads->add(found.base - source.start, span);
    bool is_written = true;
    for_each_word(found.base - source.start, span,
                  [&](std::size_t word, u64 mask) { is_written &= (source.written[word] & mask) == mask; });
    if (is_written) return 0;
  }
  found.spell_out(bytes);
  u32 doubtful = 0;
  with_size(bytes, [&](auto size) {
    const char* last = nullptr;
    for_each_lane(c.active, [&](int lane) {
      const char* at = found.addresses[lane];
      if (found.is == pattern::indexed && std::exchange(last, at) != at)
        reads->add_aligned(at - source.start, size);
      doubtful |= u32{may_be_unwritten(source, at, size)} << lane;
    });
  });
  return doubtful;
}

}  // namespace

void begin_regions() {
  regions = &lasting<region_table>();
  regions->all.clear();
  regions->places.clear();
}

std::vector<allocation_use> used_allocations() {
  std::vector<allocation_use> used;
  used.reserve(regions->all.size());
  for (const region& each : regions->all)
    used.push_back({each.of, (each.uses & 1) != 0, (each.uses & 2) != 0});
  return used;
}

located_one locate_one(const instruction& in, const context& c, int lane, space in_space, u64 address,
                       std::size_t bytes, use how) {
  if (in_space == space::shared) address = shared_window + static_cast<u32>(address);
  if (in_space == space::local) address = local_window + static_cast<u32>(address);
  region found = region_at(in, c, address, how);
  if (found.first == shared_window) {
    const u32 rank = static_cast<u32>(address) >> cluster_shift;
    const std::vector<block*>& cluster = c.parent().cluster;
    if (rank > 0 && rank <= cluster.size())
      found = shared_region(*cluster[rank - 1], address >> cluster_shift << cluster_shift);
  }
  const u64 offset = address - found.first;
  if (offset <= found.bytes && bytes <= found.bytes - offset && found.host)
    return {found.host + offset + std::size_t{found.lane_stride} * lane, found.is_private};
  char* at = std::bit_cast<char*>(address);
  if (found.of && found.of->written && allocation_near(at + bytes - 1) == found.of &&
      bytes <= found.of->bytes + margin_bytes)
    return {at, false};
  if (found.first == local_window) stop_at(in, c, lane, "outside its local memory", bytes, how);
  if (found.first == parameter_window)
    stop_at(in, c, lane, how == use::reads ? "outside the kernel's parameters" : "of the kernel's parameters",
            bytes, how);
  if (address >> 32 == shared_window >> 32)
    stop_at(in, c, lane, "far outside the shared memory of its block or cluster", bytes, how);
  active->stop(explain_bad_access(c.owner->lanes[lane], {at, bytes, c.site_of(in), how != use::reads}));
  __builtin_unreachable();
}

void locate(const instruction& in, const context& c, space in_space, slot base, std::size_t bytes, use how,
            located& found) {
  if (in_space == space::shared || in_space == space::local) {
    const region own = in_space == space::shared ? shared_region(c.parent(), 0) : local_region(c, 0);
    if (locate_within(own, c, c.at<u32>(base), static_cast<u32>(in.number), bytes, found)) return;
  } else {
    const u64* bases = c.at<u64>(base);
    const region first = region_at(in, c, bases[lowest(c.active)] + in.number, how);
    if (locate_within(first, c, bases, static_cast<u64>(in.number), bytes, found)) return;
  }
  locate_scattered(in, c, in_space, base, bytes, how, found);
}

void located::spell_out(std::size_t bytes) {
  if (is == pattern::scattered) return;
  if (is == pattern::indexed) {
    for (int lane = 0; lane < warp_lanes; ++lane) addresses[lane] = base + offsets[lane];
    return;
  }
  const std::size_t step = is == pattern::uniform ? 0 : bytes;
  for (int lane = 0; lane < warp_lanes; ++lane) addresses[lane] = base + lane * step;
}

void check_read(const instruction& in, const context& c, located& found, std::size_t bytes,
                std::size_t element_bytes) {
  if (found.checked == 0) return;
  const site where = c.site_of(in);
  u32 lanes = found.within ? note_unwatched(c, found, where, bytes) : found.checked;
  if (lanes == 0) return;
  found.spell_out(bytes);
  // A history holds two reads, and the lanes that lie furthest apart make the best two.
  if (found.is == pattern::uniform) lanes = (lanes & -lanes) | std::bit_floor(lanes);
  if (in.unread == 0 || element_bytes == bytes)
    return c.checks->lanes_access(*c.owner, lanes, found.addresses, {nullptr, bytes, where, false}, nullptr);
  // nvcc widens loads over elements that the source never reads.
  for (std::size_t element = 0; element * element_bytes < bytes; ++element) {
    if (in.unread >> element & 1) continue;
    std::array<char*, warp_lanes> each{};
    for_each_lane(lanes, [&](int lane) { each[lane] = found.addresses[lane] + element * element_bytes; });
    c.checks->lanes_access(*c.owner, lanes, each.data(), {nullptr, element_bytes, where, false}, nullptr);
  }
}

void check_and_write(const instruction& in, const context& c, located& found, std::size_t bytes,
                     bool is_aggregate, const char* values) {
  found.spell_out(bytes);
  c.checks->lanes_access(*c.owner, found.checked, found.addresses,
                         {nullptr, bytes, c.site_of(in), true, strength::plain, is_aggregate}, values);
  for_each_lane(c.active & ~found.checked,
                [&](int lane) { std::memcpy(found.addresses[lane], values + lane * bytes, bytes); });
}

}  // namespace upsweep::sim::ptx
