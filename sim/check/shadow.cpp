#include "check/shadow.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "check/variables.hpp"
#include "runtime/allocations.hpp"

namespace upsweep::sim::detail {
namespace {

constexpr std::uint8_t usable = chunk::readable | chunk::writable;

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
  for (const allocation* live : allocations_within(in.base, chunk::size)) {
    with_overlap(
        in, reinterpret_cast<std::uintptr_t>(live->start), live->bytes,
        [&](std::size_t at, std::size_t count) { visit(*live, at, in.base + at - live->start, count); });
  }
}

void map_global(chunk& fresh, int device) {
  for_each_allocation(fresh,
                      [&](const allocation& live, std::size_t at, std::size_t offset, std::size_t count) {
                        if (!live.is_reached_by(device)) return;
                        std::memset(&fresh.flags[at], live.written ? usable : usable | chunk::defined, count);
                        if (!live.written) return;
                        for (std::size_t i = 0; i < count; ++i)
                          fresh.flags[at + i] |= live.written[offset + i] * chunk::defined;
                      });
  // A chunk may straddle the end of a segment, or the border between constants and variables.
  const image_part first = part_of_image(fresh.base);
  const image_part last = part_of_image(fresh.base + chunk::size - 1);
  if (first == image_part::variables || last == image_part::variables) {
    map_variables(fresh, global_variables(), 0, usable | chunk::defined);
  } else if (first == image_part::constants || last == image_part::constants) {
    fresh.flags.fill(chunk::readable | chunk::defined | chunk::untracked);
  }
}

bool is_own(std::uint8_t flags) { return (flags & (chunk::writable | chunk::untracked)) == chunk::writable; }

std::string place_in(std::ptrdiff_t offset, const std::string& what, std::size_t bytes) {
  return fmt::format("byte {} of {} ({} bytes)", offset, what, bytes);
}

}  // namespace

chunk& shadow::find_or_add(const char* address, const block& user) {
  char* base = const_cast<char*>(address) - reinterpret_cast<std::uintptr_t>(address) % chunk::size;
  chunk*& found = by_base_[base];
  if (found) return *found;
  found = &chunks_.emplace_back();
  found->base = base;
  if (static_cast<std::size_t>(address - user.shared.variables) < shared_segment_bytes()) {
    found->owner = &user;
    map_shared(*found);
    return *found;
  }
  map_global(*found, device_);
  // A chunk lies within one page, so all of it can be read if any of it can.
  if (std::any_of(found->flags.begin(), found->flags.end(), is_own)) {
    std::memcpy(found->other_bytes.data(), base, chunk::size);
    global_.push_back(found);
  }
  return *found;
}

void shadow::map_shared(chunk& fresh) const {
  const shared_memory& memory = fresh.owner->shared;
  map_variables(fresh, shared_variables(), reinterpret_cast<std::uintptr_t>(memory.variables), usable);
  set_flags(fresh, reinterpret_cast<std::uintptr_t>(memory.dynamic) + dynamic_shared_bytes_,
            most_dynamic_shared_bytes - dynamic_shared_bytes_, 0);
}

void shadow::put_in_use(chunk& shared) {
  shared.in_use = true;
  in_use_by_slot_[shared.owner->slot].push_back(&shared);
}

void shadow::block_started(const block& started) {
  const auto slot = static_cast<std::size_t>(started.slot);
  in_use_by_slot_.resize(std::max(in_use_by_slot_.size(), slot + 1));
  // Each slot is dirtied once; `block_ended` keeps it so.
  static auto& is_dirty = *new std::vector<bool>;
  is_dirty.resize(std::max(is_dirty.size(), slot + 1));
  if (is_dirty[slot]) return;
  is_dirty[slot] = true;
  for (const variable& shared : shared_variables().all()) {
    if (shared.is_users) make_dirty(started.shared.variables + shared.start, shared.bytes);
  }
}

void shadow::block_ended(const block& ended) {
  for (chunk* used : in_use_by_slot_[ended.slot]) {
    used->in_use = false;
    if (std::all_of(used->flags.begin(), used->flags.end(), is_own)) {
      used->flags.fill(usable);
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
    for (std::size_t i = 0; i < chunk::size; ++i) {
      if (is_own(touched->flags[i])) std::swap(touched->base[i], touched->other_bytes[i]);
    }
  }
}

void shadow::commit() {
  for (chunk* touched : global_) {
    for_each_allocation(
        *touched, [&](const allocation& live, std::size_t at, std::size_t offset, std::size_t count) {
          if (!live.written) return;
          for (std::size_t i = 0; i < count; ++i) {
            const std::uint8_t flags = touched->flags[at + i];
            if (flags & chunk::stand_in) touched->base[at + i] = dirty_byte_at(touched->base + at + i);
            live.written[offset + i] = (flags & (chunk::defined | chunk::stand_in)) == chunk::defined;
          }
        });
  }
}

std::string shadow::describe(const char* address, const block& user) const {
  const auto offset = static_cast<std::uintptr_t>(address - user.shared.variables);
  if (offset >= shared_segment_bytes()) {
    const allocation* near = allocation_near(address);
    if (!near || near->is_reached_by(device_)) return describe_global(address);
    return fmt::format("memory of device {}, from device {}", near->device, device_);
  }
  const variable& near = *shared_variables().nearest(offset);
  const char* start = user.shared.variables + near.start;
  if (start == user.shared.dynamic)
    return place_in(address - start, "dynamic shared memory", dynamic_shared_bytes_);
  return place_in(address - start, "shared '" + near.name() + "'", near.bytes);
}

std::string describe_global(const void* address) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  if (const allocation* near = allocation_near(address)) {
    return place_in(static_cast<const char*>(address) - near->start,
                    near->freed ? "a freed allocation" : "an allocation", near->bytes);
  }
  if (part_of_image(address) == image_part::constants) return "a constant";
  if (part_of_image(address) == image_part::variables) {
    const variable& near = *global_variables().nearest(number);
    return place_in(static_cast<std::ptrdiff_t>(number - near.start), "'" + near.name() + "'", near.bytes);
  }
  if (number < (1 << 20)) return fmt::format("byte {} from a null pointer", number);
  return "memory that is not the device's";
}

}  // namespace upsweep::sim::detail
