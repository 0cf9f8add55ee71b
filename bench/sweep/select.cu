// The sweep's compactions.
#include <upsweep/select.hpp>

#include "candidates.hpp"

namespace bench {

struct is_odd {
  template <class T>
  UPSWEEP_HOST_DEVICE bool operator()(T x) const {
    return x % 2 != 0;
  }
};

template <class T>
struct selections {
  up::buffer<T> in;
  up::buffer<T> out;
  up::buffer<int> count;

  selections(const up::context& gpu, const input& given)
      : in(make_keys<T>(gpu, static_cast<int>(given.items))), out(gpu, given.items), count(gpu, 1) {}

  template <class Context>
  void operator()(Context& gpu) {
    up::select(gpu, in, out, count, in.size(), is_odd{});
  }
};

// Runs of about 16.
inline up::buffer<int> keys_in_runs(up::context& gpu, std::int64_t n) {
  auto keys = tabulate<int>(gpu, n, [] __device__(std::int64_t i) { return random_bits(i) % 16 == 0; });
  up::inclusive_scan(gpu, keys, keys, n);
  return keys;
}

struct sums_by_key {
  up::buffer<int> keys;
  up::buffer<float> in;
  up::buffer<int> keys_out;
  up::buffer<float> out;
  up::buffer<int> count;

  sums_by_key(up::context& gpu, const input& given)
      : keys(keys_in_runs(gpu, given.items)),
        in(climbs<float>(gpu, given.items)),
        keys_out(gpu, given.items),
        out(gpu, given.items),
        count(gpu, 1) {}

  template <class Context>
  void operator()(Context& gpu) {
    up::reduce_by_key(gpu, keys, in, keys_out, out, count, in.size());
  }
};

void add_select_families(family_list& families) {
  families.insert(families.end(), {make_tiled_family<selections<std::uint32_t>>("select of 4 bytes", 4),
                                   make_tiled_family<sums_by_key>("reduce_by_key of 4 bytes", 4)});
}

}  // namespace bench
