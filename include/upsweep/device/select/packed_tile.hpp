// Where a warp keeps many numbers, it packs them in shared memory while its tile waits for earlier ones. They
// then leave in whole lines, which memory takes much faster than scattered parts of them.
#pragma once

#include <upsweep/core/compaction_job.hpp>
#include <upsweep/device/select/held_items.hpp>
#include <upsweep/device/tile/flags.hpp>
#include <upsweep/device/tile/store.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// How many of a warp tile's entries fit in an output, from a `start` of -1 or more.
template <class Out>
UPSWEEP_DEVICE int room_in(const bounded_view<Out>& out, std::int64_t start) {
  return static_cast<int>(clamp<std::int64_t>(smaller(out.capacity, largest_size - 1) - start, 0, 1 << 30));
}

// The heads of runs so far, and the position of the last.
struct run_tally {
  std::int64_t count;
  std::int64_t last;
};

// Writes the number make(rank) to out[start + rank] for the ranks in [begin, end), in aligned groups of 32.
template <class Out, class Make>
UPSWEEP_DEVICE void send_ranks(const bounded_view<Out>& out, std::int64_t start, int begin, int end,
                               const Make& make) {
  constexpr int batch = 8;
  end = smaller(end, room_in(out, start));
  if (end <= begin) return;
  UPSWEEP_KEEP_ROLLED
  for (int first = -static_cast<int>(start & (warp_width - 1)); first < end; first += batch * warp_width) {
    const int mine = first + full_warp{}.rank();
    items<decltype(make(0)), batch> made;
    UPSWEEP_UNROLL
    for (int k = 0; k < batch; ++k) made[k] = make(clamp(mine + k * warp_width, begin, end - 1));
    UPSWEEP_UNROLL
    for (int k = 0; k < batch; ++k) {
      const int rank = mine + k * warp_width;
      write_if<true>(rank >= begin && rank < end, out.out, start, rank, [&] { return made[k]; });
    }
  }
}

// The `count` kept items move to the front of their shared tile. For runs, the places of the heads follow
// them.
template <class Job, class TileShape>
struct packed_tile {
  using warp_tile_type = warp_tile_place<TileShape, false>;
  using held_type = held_items<typename Job::in_type, warp_tile_type>;
  using item = typename held_type::item;
  using place = std::uint16_t;
  static constexpr bool has_places = Job::gives == compacted::runs;
  static constexpr bool is_possible =
      held_type::is_plain && Job::gives != compacted::places && (has_places || !Job::writes_others);

  const held_type& held;
  int count;

  UPSWEEP_DEVICE bool suits() const {
    return is_possible && count > 0 && !tile_flags<TileShape>::are_few(count) &&
           (!has_places ||
            count * bytes_of<place> < (warp_width * TileShape::items - count) * bytes_of<item>);
  }

  UPSWEEP_DEVICE void pack(const tile_flags<TileShape>& marks) const {
    if constexpr (is_possible) {
      marks.pack([&](int j) { return held.at(j); }, [&](int rank, item x) { held.memory()[rank] = x; });
      if constexpr (has_places)
        marks.pack([](int j) { return static_cast<place>(j); },
                   [&](int rank, place j) { places()[rank] = j; });
    }
  }

  UPSWEEP_DEVICE void send(const Job& job, const warp_tile_type& warp_tile, const run_tally& before,
                           bool spares_unmoved) const {
    if constexpr (is_possible) {
      send_ranks(job.kept, before.count, 0, count - (spares_unmoved && count == warp_tile.count),
                 [&](int rank) { return held.at(rank); });
      if constexpr (has_places) {
        const place* const heads = places();
        send_ranks(job.others, before.count - 1, 1, count,
                   [&](int rank) { return heads[rank] - heads[rank - 1]; });
        if (full_warp{}.rank() == 0 && !warp_tile.opens_row)
          write_converted(device_access{}, job.others, before.count - 1,
                          warp_tile.origin + heads[0] - before.last);
      }
    }
  }

 private:
  UPSWEEP_DEVICE place* places() const {
    char* const end = reinterpret_cast<char*>(held.memory() + count);
    return reinterpret_cast<place*>(end +
                                    (sizeof(item) == 1 ? reinterpret_cast<std::uintptr_t>(end) % 2 : 0));
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
