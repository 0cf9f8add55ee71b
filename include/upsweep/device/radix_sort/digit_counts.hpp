// The first kernel of a long sort: how many keys of each segment have each digit, for all passes at once.
#pragma once

#include <upsweep/block/block_tree.hpp>
#include <upsweep/block/histogram.hpp>
#include <upsweep/core/sort_order.hpp>
#include <upsweep/device/radix_sort/passes.hpp>
#include <upsweep/device/tile/load_striped.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

struct counting_plan {
  sort_tiles tiles;
  unsigned row_tiles;  // of all rows
  int tile_size;
  int copies;  // of each bin, so that lanes seldom meet on a bank; a power of two
  sort_control* control;
  std::uint64_t* counts;  // [segment][pass][digit]
};

// `spread` has the keys if they were spread into buckets.
template <int Threads, class Keys>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads)
    count_digits(Keys keys, item_t<Keys>* spread, key_order<item_t<Keys>> order, counting_plan plan) {
  using key = item_t<Keys>;
  using bits_type = typename key_order<key>::bits_type;
  const int thread = static_cast<int>(threadIdx.x);
  const int bin_count = order.passes() * digit_values;
  const block_histogram<Threads, counters_of::lanes> digits{
      static_cast<word*>(backend::launch_shared_memory()), bin_count, plan.copies};
  bits_type differ = 0;

  const unsigned tiles =
      plan.tiles.are_claimed(*plan.control) ? static_cast<unsigned>(plan.control->claims) : plan.row_tiles;
  const unsigned tiles_each = divide_up<unsigned>(tiles, gridDim.x);
  const unsigned end_tile = smaller((blockIdx.x + 1) * tiles_each, tiles);
  for (unsigned tile = blockIdx.x * tiles_each; tile < end_tile;) {
    const tile_place place = plan.tiles.locate(tile, *plan.control);
    const std::int64_t skipped = std::int64_t{place.index} * plan.tile_size;
    const std::int64_t count =
        smaller(place.row_length - skipped, std::int64_t{end_tile - tile} * plan.tile_size);
    if (count <= 0) break;
    tile += static_cast<unsigned>(divide_up<std::int64_t>(count, plan.tile_size));

    digits.clear();
    with_either(plan.control->spreads == 0, keys, spread, [&](const auto& in) {
      const bits_type first_bits = order.bits_of(device_access{}.read(in, place.row_start));
      for_each_item<Threads>(
          in, place.row_start + skipped, place.row_start + skipped + count, [&](const key& one) {
            const bits_type bits = order.bits_of(one);
            differ |= bits ^ first_bits;
            UPSWEEP_UNROLL
            for (int pass = 0; pass < bytes_of<key>; ++pass)
              if (pass * digit_values < bin_count)
                digits.add(pass * digit_values + static_cast<word>(bits >> pass * digit_bits) % digit_values);
          });
    });
    backend::sync_block();

    for (int bin = thread; bin < bin_count; bin += Threads)
      if (const std::uint64_t sum = digits.total(bin))
        backend::add(plan.counts + place.row * bin_count + bin, sum);
    backend::sync_block();
  }

  const auto words =
      to_words(reduce_members(block_team<Threads>{}, differ, prefix<bits_type, true>{0}, bit_or{}));
  for (int w = 0; w < words_of<bits_type>; ++w)
    if (thread == 0) backend::set_bits(&plan.control->differ[w], words.at[w]);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
