// The workload and the inputs of the sweep's sorts.
#pragma once

#include <upsweep/sort.hpp>

#include "candidates.hpp"

namespace bench {

template <class Key, bool HasValues>
struct sorts {
  up::buffer<Key> keys;
  up::buffer<int> values;
  up::buffer<int> values_out;
  up::buffer<Key> out;

  sorts(const up::context& gpu, const input& given)
      : keys(make_keys<Key>(gpu, static_cast<int>(given.items), static_cast<keys_are>(given.kind))),
        values(places(gpu, HasValues ? static_cast<int>(given.items) : 0, 1 << 30)),
        values_out(gpu, values.size()),
        out(gpu, given.items) {}

  template <class Context>
  void operator()(Context& gpu) {
    if constexpr (HasValues) {
      up::sort_pairs(gpu, keys, values, out, values_out, keys.size());
    } else {
      up::sort(gpu, keys, out, keys.size());
    }
  }
};

inline std::vector<input> sort_inputs(int item_bytes) {
  std::vector<input> inputs = sizes({19, 23, 25, 27, 30}, item_bytes);
  const std::int64_t most = inputs.back().items;
  inputs.push_back({"sorted", most, static_cast<int>(keys_are::sorted)});
  inputs.push_back({"16 values", most, static_cast<int>(keys_are::few)});
  return inputs;
}

}  // namespace bench
