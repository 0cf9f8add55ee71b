// What the sweep tries: for each family and size of item, some tiles on some inputs.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <upsweep/tuning/policy.hpp>
#include <vector>

namespace bench {

using upsweep::detail::tile_policy;

inline constexpr int prefetch_choices[] = {0, 2 << 20, 4 << 20, 8 << 20};

struct input {
  std::string name;
  std::int64_t items;
  int kind = 0;  // of keys
};

// Makes an input, and then gives the microseconds of any tile with any of the prefetch_choices, by their
// numbers. It throws if the bits are not those of the first call.
using timer = std::function<double(int tile, int prefetch)>;

struct family {
  std::string name;  // of the policy, and the items
  int item_bytes;    // that a tile holds of each
  std::vector<tile_policy> tiles;
  std::vector<input> inputs;
  std::function<timer(const input&)> prepare;
};

using family_list = std::vector<family>;

void add_scan_families(family_list& families);
void add_select_families(family_list& families);
void add_sort_families(family_list& families);
void add_pair_sort_families(family_list& families);

upsweep::detail::card card_at_hand();

// Inputs of just under 2^log bytes.
inline std::vector<input> sizes(std::initializer_list<int> logs, int item_bytes) {
  std::vector<input> inputs;
  for (const int log : logs) {
    const std::string name =
        log < 20 ? std::to_string(1 << (log - 10)) + " KiB" : std::to_string(1 << (log - 20)) + " MiB";
    inputs.push_back({name, (std::int64_t{1} << log) / item_bytes - 3});
  }
  return inputs;
}

}  // namespace bench
