// Which kernels a top_k takes, and their sizes. Of four routes it picks the one that a model
// of the chip says is fastest. So routes change where they cost the same, and the time has no step in k.
#pragma once

#include <upsweep/device/top_k/bands.hpp>
#include <upsweep/device/top_k/tournament.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

struct band_launch {
  bool is_small;
  band_limits limits;
  row_bands expected;
  float micros;
};

struct top_k_plan {
  top_k_route route;
  band_launch bands;
  word list_room;
  word spacing;  // of deep samples, or 0
  float micros;
};

// The launch provides for `most` rows, where the host does not know how many there are.
struct row_count {
  std::int64_t likely;
  std::int64_t most = likely;
};

// Its times are fitted to an H200's, and are good to about a quarter.
struct top_k_planner {
  top_k_policy policy;
  card at_hand;
  std::int64_t k;
  int key_bytes;
  int key_width;  // in bits
  int entry_bytes;

  // For rows, or lists, of up to `size` items.
  band_launch bands_for(std::int64_t size, int item_bytes, row_count rows) const {
    const auto in = [&](block_policy block) {
      return bands_in(block, static_cast<word>(size), item_bytes, rows);
    };
    band_launch best = in(policy.large);
    const auto consider = [&](block_policy block) {
      if (const band_launch other = in(block); other.micros < best.micros) best = other;
    };
    // Where multiprocessors would idle, they share the ordering too: 2,048 of one row of 131,072 take 12.9
    // us, and not 14.8.
    if (best.limits.parts > 1 && best.limits.bands == 1) {
      band_launch narrow = in({policy.large.threads, policy.large.items / 2, policy.large.resident});
      narrow.micros = smaller(narrow.micros, best.micros);
      if (rows.most * narrow.limits.bands * best.limits.parts <= at_hand.multiprocessors) return narrow;
    }
    if (best.limits.bands > 1) consider({policy.large.threads, policy.most_room, 1});
    if (best.limits.bands == 1 && size <= policy.small_length) consider(policy.small);
    return best;
  }

  sample_policy list_sampling() const { return {policy.large.threads, policy.most_samples, policy.margin}; }

  top_k_plan plan_for(std::int64_t longest, row_count rows, bool may_be_direct = true) const {
    const auto size =
        static_cast<word>(clamp<std::int64_t>(longest, 1, std::int64_t{1} << policy.piece_bits));
    const auto count = static_cast<float>(rows.likely);
    const band_launch on_rows = bands_for(size, key_bytes, rows);
    const top_k_plan direct{top_k_route::direct, on_rows, 0, 0, on_rows.micros};

    const sample_plan sample = sample_plan::of(size, wanted(size), list_sampling(), policy.sample_spacing);
    const word spacing =
        k > 1 && sample.count * sample.depth > policy.most_samples ? policy.sample_spacing : 0;
    // A reduction lists one entry for each warp of each part.
    const std::int64_t parts = ((size - 1) >> part_bits(rows.likely * longest)) + 1;
    const std::int64_t passing = k == 1 ? parts * (policy.narrowing.threads / warp_width)
                                        : static_cast<std::int64_t>(sample.most_passing()) + 1;
    const auto room =
        static_cast<word>(smaller<std::int64_t>(larger<std::int64_t>(passing, wanted(size) + 1), size));
    const float narrowing = (longest >= policy.shared_from && k > 1 ? 28.0F : 7.0F) +
                            count * (static_cast<float>(longest * key_bytes) / policy.device_bytes_per_us +
                                     static_cast<float>(room) / 120e3F + 0.015F);
    const band_launch on_lists = bands_for(room, entry_bytes, rows);
    const top_k_plan listed{top_k_route::listed, on_lists, room, spacing, narrowing + on_lists.micros};

    top_k_plan sorted{top_k_route::sorted,
                      {},
                      room,
                      spacing,
                      narrowing + 15 + sort_micros(count, room, key_width + bit_width(size - 1))};
    // A whole row comes in the order of its indices, which saves the narrowing and one sort.
    if (const float whole = sort_micros(count, size, key_width); whole < sorted.micros && room >= size / 8)
      sorted = {top_k_route::sorted, {}, size, 0, whole};

    if (longest > size) return sorted;
    const top_k_plan held{top_k_route::tournament, {}, 0, 0, tournament_micros(count, size)};
    const bool may_be_held = may_be_direct && size <= static_cast<word>(policy.tournament_length);
    if (policy.route != top_k_route::best) {
      if (may_be_held) return held;
      return policy.route == top_k_route::sorted                    ? sorted
             : may_be_direct && policy.route == top_k_route::direct ? direct
                                                                    : listed;
    }
    const auto faster = [](const top_k_plan& a, const top_k_plan& b) { return a.micros <= b.micros ? a : b; };
    return faster(faster(may_be_held ? held : listed, may_be_direct ? direct : listed),
                  faster(listed, sorted));
  }

  // Of the parts in which so many items are narrowed. They are smaller where that gives every multiprocessor
  // some.
  int part_bits(std::int64_t items) const {
    const std::int64_t most = policy.narrowing.items * 4 / key_bytes;
    const std::int64_t spread = items / at_hand.multiprocessors / policy.narrowing.resident;
    return smaller(highest_one(clamp(spread, most / 32, most)), policy.piece_bits);
  }

 private:
  word wanted(word size) const { return static_cast<word>(smaller<std::int64_t>(k, size)); }

  band_launch bands_in(block_policy block, word size, int item_bytes, row_count rows) const {
    const bool is_small = block.threads != policy.large.threads;
    const int bytes_each = entry_bytes + entry_spare_bytes;
    const int most_bytes =
        smaller(block.items * (8 + entry_spare_bytes), at_hand.shared_bytes - declared_shared_bytes);
    const int most = most_bytes / bytes_each / 32 * 32;
    const sample_policy sampling{block.threads, smaller(policy.most_samples, power_of_two_down(most)),
                                 policy.margin};
    // A part is at least one chunk for each thread.
    band_limits limits{1 << 30, 1, most, static_cast<word>(block.threads * 64 / key_bytes), sampling};
    const row_bands alone = limits.share_out(size, wanted(size));
    const float passing = k == 1           ? 0
                          : alone.is_whole ? static_cast<float>(size)
                                           : alone.sample.most_passing();
    limits.bands = alone.count;
    if (!is_small && size < 1 << band_tally_bits) {
      const int blocks = smaller(block.resident * at_hand.multiprocessors, int{scratch_pool::counter_words});
      limits.parts =
          static_cast<int>(clamp<std::int64_t>(blocks / limits.bands / rows.most, 1, policy.most_parts));
      limits.parts = limits.share_out(size, wanted(size)).parts;
    }
    // A shorter row may keep more of its samples, but sees no more items. The select's counters take the room
    // of three entries a thread, which also holds a reduction's.
    const int least_room = larger(k == 1 ? 0 : alone.sample.count * alone.sample.depth, 3 * block.threads);
    const auto needed =
        static_cast<int>(smaller(alone.is_whole ? passing : 1.25F * passing, static_cast<float>(most)));
    limits.room = divide_up(larger(needed, least_room), 32) * 32;

    band_launch launch{is_small, limits, limits.share_out(size, wanted(size)), 0};
    const int resident = clamp(at_hand.shared_bytes / (limits.room * bytes_each + 2048), 1, block.resident);
    launch.micros =
        band_micros(launch, static_cast<float>(rows.likely), 1.0F * size * item_bytes, passing, resident);
    return launch;
  }

  // Each band reads all of a row's `bytes`, and orders its share of those `passing`.
  float band_micros(const band_launch& launch, float rows, float bytes, float passing, int resident) const {
    const band_limits& limits = launch.limits;
    const float bands = rows * static_cast<float>(limits.bands);
    const float entries = passing / static_cast<float>(limits.bands);
    const float load = bands / static_cast<float>(at_hand.multiprocessors);
    const float waves = ceilf(load / static_cast<float>(resident));
    const float block_rate =
        policy.block_bytes_per_us * (launch.is_small ? 0.125F : static_cast<float>(limits.parts));
    // Where even one sample's items do not fit, a band reads again for each search.
    const float overflow = larger(entries / static_cast<float>(limits.room), 1.0F);
    const float reading =
        overflow * overflow * bytes * larger(waves / block_rate, bands / policy.device_bytes_per_us);
    const float results = smaller(static_cast<float>(k), entries);
    const float sampling = limits.bands == 1 ? 0 : 2 + static_cast<float>(launch.expected.sample.count) / 500;
    const float latency = 6 + sampling + entries / (launch.is_small ? 130.0F : 1000.0F);
    return reading + larger(waves * latency, load * (launch.is_small ? 0.33F + entries / 1400 + results / 450
                                                                     : (latency + entries / 1500) / 2));
  }

  // A lane's items are read again for each win after its first, and past 1,024 items the nearest cache has
  // lost them.
  float tournament_micros(float rows, word size) const {
    const int lane_bits = tournament_lane_bits(size);
    const auto items = static_cast<float>(size);
    const auto rounds = static_cast<float>(wanted(size));
    const float again = rounds * (rounds - 1) / (rounds + 52);
    const float items_read = items + 0.45F * again * larger(items - 1024, 0.0F);
    const float reading =
        rows * items_read * static_cast<float>(larger(key_bytes, 4)) / policy.device_bytes_per_us;
    const float load =
        rows * static_cast<float>(1 << lane_bits) / static_cast<float>(32 * at_hand.multiprocessors);
    const float each = 0.025F + (lane_bits == 5 ? 0.0053F * rounds + 0.0093F * again : 0.022F * rounds);
    return 1.5F + larger(items_read / 400 + rounds / 6, reading + load * each);
  }

  float sort_micros(float rows, word items, int bits) const {
    const float bytes = rows * static_cast<float>(items) * (entry_bytes > 8 ? 32.0F : 16.0F);
    return static_cast<float>(divide_up(bits, digit_bits) + 2) *
           (6.5F + bytes / (0.6F * policy.device_bytes_per_us));
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
