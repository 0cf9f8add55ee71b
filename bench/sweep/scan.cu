// The sweep's scans and reductions.
#include "candidates.hpp"

namespace bench {

template <class T, bool Reduces = false>
struct sums {
  up::buffer<T> in;
  up::buffer<T> out;

  sums(const up::context& gpu, const input& given)
      : in(climbs<T>(gpu, given.items)), out(gpu, Reduces ? 1 : given.items) {}

  template <class Context>
  void operator()(Context& gpu) {
    if constexpr (Reduces) {
      up::reduce(gpu, in, out, in.size());
    } else {
      up::inclusive_scan(gpu, in, out, in.size());
    }
  }
};

template <class T>
struct compositions {
  up::buffer<step<T>> in;
  up::buffer<step<T>> out;

  compositions(const up::context& gpu, const input& given)
      : in(steps<T>(gpu, given.items)), out(gpu, given.items) {}

  template <class Context>
  void operator()(Context& gpu) {
    up::inclusive_scan(gpu, in, out, in.size(), compose{});
  }
};

void add_scan_families(family_list& families) {
  families.insert(families.end(), {make_tiled_family<sums<std::int8_t>>("scan of 1 byte", 1),
                                   make_tiled_family<sums<float>>("scan of 4 bytes", 4),
                                   make_tiled_family<sums<double>>("scan of 8 bytes", 8),
                                   make_tiled_family<compositions<double>>("scan of 16 bytes", 16),
                                   make_tiled_family<sums<float, true>>("reduce of 4 bytes", 4)});
}

up::detail::card card_at_hand() {
  const up::context gpu;
  return {up::detail::chip_of(gpu), gpu.detail_facts().multiprocessors,
          gpu.detail_facts().shared_bytes_per_multiprocessor};
}

}  // namespace bench
