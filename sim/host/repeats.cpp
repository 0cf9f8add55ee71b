#include "host/repeats.hpp"

#include <cstring>
#include <map>
#include <string_view>
#include <utility>

#include "runtime/allocations.hpp"
#include "runtime/lasting.hpp"

namespace upsweep::sim::detail {
namespace {

// Hashing this many bytes takes no longer than a step of the scheduler.
constexpr std::size_t bytes_of_a_step = 256;
constexpr std::size_t most_launches = 4096;

struct memory_seen {
  char* start;
  std::size_t bytes;
  std::size_t before = 0;  // hashes
  std::size_t after = 0;
  std::vector<char> result;  // if those differ
};

struct known_launch {
  std::vector<memory_seen> memory;
  std::optional<cost> counted;  // once `memory` has its hashes
  std::uint64_t misses = 0;
};

struct memory_of_launches {
  std::map<std::string, known_launch> by_arguments;
  std::size_t kept_bytes = 0;
};

std::string key_of(const kernel_launch& launch) {
  std::string key(launch.arguments.begin(), launch.arguments.end());
  const auto add = [&](const auto&... values) {
    (key.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  };
  add(reinterpret_cast<std::uintptr_t>(launch.kernel), launch.grid, launch.block, launch.cluster,
      launch.shared_bytes, launch.device);
  return key;
}

// Null once it has been freed.
allocation* allocation_of(const memory_seen& seen) {
  allocation* found = allocation_near(seen.start);
  return found && !found->freed && found->start == seen.start && found->bytes == seen.bytes ? found : nullptr;
}

std::size_t hash_of(allocation& live) {
  // The host may have written any other kind.
  if (!live.known_hash || live.type != cudaMemoryTypeDevice)
    live.known_hash = std::hash<std::string_view>{}({live.start, live.bytes});
  return *live.known_hash;
}

outcome replay(const known_launch& known) {
  outcome result;
  result.is_complete = true;
  result.counted = known.counted.value_or(cost{});
  result.used.emplace();
  for (const memory_seen& seen : known.memory) {
    if (seen.result.empty()) continue;
    allocation* target = allocation_of(seen);
    std::memcpy(seen.start, seen.result.data(), seen.bytes);
    target->known_hash = seen.after;
    result.used->push_back({target, false, true});
  }
  return result;
}

void forget_result(known_launch& known) {
  known.counted.reset();
  for (memory_seen& seen : known.memory)
    lasting<memory_of_launches>().kept_bytes -= std::exchange(seen.result, {}).size();
}

// Results take at most as much room again as the device's memory.
void keep_result(known_launch& known, const outcome& result) {
  std::size_t& kept_bytes = lasting<memory_of_launches>().kept_bytes;
  for (memory_seen& seen : known.memory) {
    seen.after = hash_of(*allocation_of(seen));
    if (seen.after == seen.before) continue;
    if (kept_bytes + seen.bytes > bytes_in_use()) return forget_result(known);
    seen.result.assign(seen.start, seen.start + seen.bytes);
    kept_bytes += seen.bytes;
  }
  known.counted = result.counted;
}

// None if the launch does more than change memory, or is quicker than a look at that.
std::optional<std::vector<memory_seen>> memory_of(const outcome& result) {
  if (!result.used || !result.is_complete || !result.printed.empty() || result.uses_heap) return {};
  std::vector<memory_seen> memory;
  std::size_t bytes = 0;
  for (const allocation_use& use : *result.used) {
    memory.push_back({use.of->start, use.of->bytes, 0, 0, {}});
    bytes += use.of->bytes;
  }
  if (bytes > bytes_of_a_step * result.steps || !std::all_of(memory.begin(), memory.end(), allocation_of))
    return {};
  return memory;
}

known_launch& entry_for(const std::string& key) {
  auto& all = lasting<memory_of_launches>();
  if (all.by_arguments.size() == most_launches && all.by_arguments.count(key) == 0) all = {};
  return all.by_arguments[key];
}

}  // namespace

void remember_checked(const kernel_launch& launch, const outcome& result) {
  auto memory = memory_of(result);
  if (!memory) return;
  known_launch& known = entry_for(key_of(launch));
  forget_result(known);
  known = {std::move(*memory), {}, 1};
  // A launch that writes nothing that it reads would change nothing if it ran again.
  const auto is_updated = [](const allocation_use& use) { return use.is_read && use.is_written; };
  if (!result.used || std::any_of(result.used->begin(), result.used->end(), is_updated)) return;
  for (memory_seen& seen : known.memory) seen.before = seen.after = hash_of(*allocation_of(seen));
  known.counted = result.counted;
}

outcome run_unchecked(const kernel_launch& launch, const settings& chosen, std::uint64_t seed) {
  auto& all = lasting<memory_of_launches>();
  const std::string key = key_of(launch);
  const auto entry = all.by_arguments.find(key);
  known_launch* known = entry == all.by_arguments.end() ? nullptr : &entry->second;
  // A launch whose memory keeps changing is looked at ever more rarely.
  const bool looks = known && std::all_of(known->memory.begin(), known->memory.end(), allocation_of) &&
                     (known->counted || (known->misses & (known->misses - 1)) == 0);
  if (looks) {
    bool is_same = known->counted.has_value();
    for (memory_seen& seen : known->memory) {
      const std::size_t now = hash_of(*allocation_of(seen));
      is_same &= std::exchange(seen.before, now) == now;
    }
    if (is_same) return replay(*known);
  }
  if (known) forget_result(*known);

  outcome result = run_launch(launch, chosen, seed, nullptr);
  for (const allocation_use& use : result.used.value_or(std::vector<allocation_use>{})) {
    if (use.is_written) use.of->known_hash.reset();
  }
  auto memory = memory_of(result);
  if (!memory) return result;
  known = &entry_for(key);
  const auto is_known = [&](const memory_seen& one) {
    return std::any_of(known->memory.begin(), known->memory.end(),
                       [&](const memory_seen& other) { return other.start == one.start; });
  };
  if (!looks || !std::all_of(memory->begin(), memory->end(), is_known)) {
    known->memory = std::move(*memory);
  } else if ((known->misses & (known->misses - 1)) == 0) {
    keep_result(*known, result);
  }
  ++known->misses;
  return result;
}

}  // namespace upsweep::sim::detail
