// The onesweep passes that spread keys into buckets, and the count of their digits. Each works a key's bucket
// out again, so no bucket numbers are stored.
#pragma once

#include <upsweep/block/histogram.hpp>
#include <upsweep/device/radix_sort/bucket_map.hpp>
#include <upsweep/device/radix_sort/digit_counts.hpp>
#include <upsweep/device/radix_sort/onesweep.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Key>
struct bucket_order {
  key_order<Key> order;
  const bucket_map<typename key_order<Key>::bits_type>* map;
  int passes;
  word digit_mask =
      digit_values -
      1;  // a member, or the compiler keeps all digits unpacked from the counting to the ranking

  UPSWEEP_DEVICE word digit(word place, int pass) const {
    return place >> (32 - (passes - pass) * digit_bits) & (digit_values - 1);
  }
};

// A block's share is below 2^32 keys. The launch's shared memory holds `copies` counters for each digit.
template <int Threads, class Keys>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads)
    count_bucket_digits(Keys keys, length given_n, bucket_order<item_t<Keys>> buckets, int copies,
                        const sort_control* control, std::uint64_t* counts) {
  using key = item_t<Keys>;
  __shared__ equalizers curves;
  if (control->spreads == 0) return;
  const block_histogram<Threads, counters_of::lanes> digits{
      static_cast<word*>(backend::launch_shared_memory()), buckets.passes * digit_values, copies};
  digits.clear();
  const std::int64_t n = given_n.get();
  const std::int64_t share = divide_up<std::int64_t>(n, std::int64_t{gridDim.x} * Threads) * Threads;
  const std::int64_t first = smaller(blockIdx.x * share, n);
  const auto map = near_map<typename key_order<key>::bits_type>::template of<Threads>(*buckets.map, curves);
  for_each_item<Threads>(keys, first, smaller(first + share, n), [&](const key& one) {
    items<word, 1> place{map.line.place_of(buckets.order.unshifted_bits(one))};
    map.bend(place);
    UPSWEEP_UNROLL
    for (int back = 1; back <= 3; ++back)
      if (back < 3 || buckets.passes == 3)
        digits.add((buckets.passes - back) * digit_values +
                   (place[0] >> (32 - back * digit_bits)) % digit_values);
  });
  backend::sync_block();
  for (int bin = static_cast<int>(threadIdx.x); bin < digits.bins; bin += Threads)
    if (const std::uint64_t sum = digits.total(bin)) backend::add(counts + bin, sum);
}

// As key_digits. These cost more, so a thread keeps them.
template <class TileShape, class Key>
struct bucket_digits {
  static constexpr bool are_cheap = false;

  const bucket_order<Key>& buckets;
  int pass;
  items<word, (TileShape::items + 3) / 4> packed{};

  // The curves borrow the memory of the sorted keys.
  template <class Keys>
  UPSWEEP_DEVICE void find(const Keys& keys, const striped_tile<TileShape::items>& mine) {
    auto& curves = *static_cast<equalizers*>(backend::launch_shared_memory());
    const auto map =
        near_map<typename key_order<Key>::bits_type>::template of<TileShape::threads>(*buckets.map, curves);
    UPSWEEP_UNROLL
    for (int first = 0; first < TileShape::items; first += 4) {
      items<word, 4> places{};
      UPSWEEP_UNROLL
      for (int k = 0; k < 4; ++k)
        if (first + k < TileShape::items)
          places[k] = map.line.place_of(buckets.order.unshifted_bits(from_bytes<Key>(keys[first + k])));
      map.bend(places);
      UPSWEEP_UNROLL
      for (int k = 0; k < 4; ++k)
        if (first + k < TileShape::items) packed[first / 4] |= buckets.digit(places[k], pass) << k * 8;
    }
    if (mine.has(TileShape::items - 1)) return;
    UPSWEEP_UNROLL
    for (int k = 0; k < TileShape::items; ++k) packed[k / 4] |= (mine.has(k) ? 0 : of_padding()) << k % 4 * 8;
  }

  UPSWEEP_DEVICE word to_count(int k, const Key& /*key*/) const {
    return (packed[k / 4] >> k % 4 * 8) % digit_values;
  }
  UPSWEEP_DEVICE word to_rank(int k, const Key& /*key*/) const {
    return packed[k / 4] >> k % 4 * 8 & buckets.digit_mask;
  }
  static UPSWEEP_DEVICE word of_padding() { return digit_values - 1; }
  UPSWEEP_DEVICE word of(const Key& key) const {
    return buckets.digit(buckets.map->place_of(buckets.order.unshifted_bits(key)), pass);
  }
};

// The first pass writes the `odd` arrays, and the others take turns.
template <class TileShape, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(TileShape::threads, TileShape::resident)
    spread_tiles(Job job, onesweep_plan<Job> plan, onesweep_pass<typename Job::key> pass,
                 bucket_order<typename Job::key> buckets) {
  if (plan.control->spreads == 0) return;
  consume_sort_tile<TileShape>(job, plan, pass, {true, pass.number == 0, 1 + (pass.number & 1)},
                               bucket_digits<TileShape, typename Job::key>{buckets, pass.number});
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
