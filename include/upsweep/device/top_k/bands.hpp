// A block writes one band of a row's results: the entries between two thresholds, which a sample gives.
//
// It counts the entries before its band, so it needs nothing from other bands. A band with too many entries
// is cut by an exact search, and the last band goes on until it has the k-th. So a sample that misses costs
// time alone. Where rows are few, several blocks share a band's reading, and none waits: the last one goes
// on.
#pragma once

#include <upsweep/device/top_k/lists.hpp>
#include <upsweep/device/top_k/sort_entries.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// One word sums the arrivals of a band's parts and two of their counts, which have so many bits.
inline constexpr int band_tally_bits = 28;

// How a row, or its list, is shared out.
struct row_bands {
  sample_plan sample;
  // One block takes it all, since a sample would save too little. The padding of a bool would be copied
  // through memory.
  int is_whole;
  int count;
  int samples_each;
  int parts;  // blocks that read for each band
  word part_size;
};

struct band_limits {
  int bands;
  int parts;
  int room;  // for entries on chip
  word least_part;
  sample_policy sampling;

  UPSWEEP_INLINE row_bands share_out(word size, word wanted) const {
    const sample_plan sample = sample_plan::of(size, wanted, sampling);
    if (wanted > 1 && size <= static_cast<word>(room) &&
        1.2F * sample.most_passing() >= static_cast<float>(size))
      return {sample, true, 1, sample.count, 1, size};
    const int needed = wanted == 1 ? 1 : smaller(divide_up(sample.rank, sample.band_samples(room)), bands);
    const int each = divide_up(sample.rank, needed);
    const word part_size = divide_up(divide_up<word>(size, parts), least_part) * least_part;
    return {sample,   false, divide_up(sample.rank, each), each, static_cast<int>(divide_up(size, part_size)),
            part_size};
  }
};

template <class Bits>
struct band_plan {
  row_class rows;
  row_lists<Bits> lists;
  band_limits limits;
  row_bands expected;  // which saves working it out where a row has that size
  unsigned rows_at_once;
  // Where a band's parts meet.
  std::uint64_t* counters;  // [row][band][2]
  entry<Bits>* gathered;    // [row][band][room]
};

template <int Threads, class Job>
struct band_agent {
  using bits_type = typename Job::bits_type;
  using entry_type = entry<bits_type>;
  using sorter_type = entry_sorter<Threads, bits_type>;

  // Of the entries before a range, and in it.
  struct tally {
    word before;
    word within;
  };

  struct storage {
    typename sorter_type::storage sorting;
    threshold_search<bits_type> search;
    row_bands bands;
    tally own;
    tally all;
    word first_slot;
  };

  storage& shared;
  const Job& job;
  const band_plan<bits_type>& plan;
  row_span row;
  list_source<entry_type> list;  // empty where the row itself is read
  int band;
  int part;
  row_source<decltype(Job::keys)> keys{job.keys, job.order, row.start, static_cast<word>(row.length)};
  word size = list.size != 0 ? list.size : keys.size;
  word wanted = static_cast<word>(smaller(job.k, row.length));
  word room = plan.limits.room;
  sorter_type sorter{shared.sorting, backend::launch_shared_memory(), plan.limits.room};

  UPSWEEP_DEVICE void consume() const {
    if (row.length < job.k && part == 0)
      for (std::int64_t rank = row.length + band * Threads + threadIdx.x; rank < job.k;
           rank += plan.limits.bands * Threads)
        job.write_missing(device_access{}, row, rank);
    if (wanted == 0) return;
    if (threadIdx.x == 0)
      shared.bands = size == plan.expected.sample.size ? plan.expected : plan.limits.share_out(size, wanted);
    backend::sync_block();
    const row_bands& bands = shared.bands;
    if (band >= bands.count || part >= bands.parts) return;

    int low_rank = band * bands.samples_each;
    int end_rank = wanted == 1 ? bands.sample.count : low_rank + bands.samples_each;
    entry_type low = entry_type::before_all();
    for (bool is_shared = bands.parts > 1;; is_shared = false) {
      const entry_type end = find_band(low_rank, end_rank, low);
      if (write_band(low, end, is_shared) || band + 1 < bands.count) return;
      low = end;
      low_rank = 0;
      end_rank *= 2;
    }
  }

 private:
  UPSWEEP_DEVICE entry_type at(word i) const { return list.size != 0 ? list.at(i) : keys.at(i); }

  template <class Use>
  UPSWEEP_DEVICE auto with_source(const Use& use) const {
    return list.size != 0 ? use(list) : use(keys);
  }

  // Returns the threshold at `end_rank` of the sample, and sets `low` to that at `low_rank` unless that is 0.
  // Neighbouring bands search alike for the one that they share.
  UPSWEEP_DEVICE entry_type find_band(int low_rank, int end_rank, entry_type& low) const {
    const row_bands& bands = shared.bands;
    entry_type end = keys.end();
    const int first = low_rank == 0;
    const int last = end_rank < bands.sample.count;
    if (first > last) return end;
    const drawn_sample<Threads, bits_type> drawn(bands.sample.count, sorter.entries, [&](word j) {
      return with_source(
          [&](const auto& source) { return bands.sample.draw(j, [&](word i) { return source.at(i); }); });
    });
    UPSWEEP_KEEP_ROLLED
    for (int side = first; side <= last; ++side) {
      const entry_type found =
          drawn.threshold(side == 0 ? low_rank : end_rank, sample_plan::slack(bands.samples_each), keys.end(),
                          sorter.spare, shared.search);
      if (side == 0) low = found;
      if (side == 1) end = found;
    }
    return end;
  }

  // Writes the results in [low, end), as many at a time as there is room for. Says whether the block is done.
  UPSWEEP_DEVICE bool write_band(entry_type low, const entry_type& end, bool is_shared) const {
    for (entry_type stop = end;; is_shared = false) {
      const word begin = is_shared ? part * shared.bands.part_size : 0;
      tally found =
          gather(low, stop, begin, is_shared ? smaller(size - begin, shared.bands.part_size) : size);
      if ((is_shared && !merge(found)) || found.before >= wanted) return true;
      if (found.within > room) {
        stop = find_threshold<Threads, bits_type>(
            {low, stop, smaller(wanted - found.before, room / 2), room, keys.size, false}, size,
            [&](word i) { return at(i); }, sorter.spare, shared.search);
        continue;
      }
      write_results(found, stop);
      if (found.before + found.within >= wanted) return true;
      backend::sync_block();
      if (!(stop < end)) return false;
      low = stop;
      stop = end;
    }
  }

  // Takes the entries in [low, end) from `count` items, and ends with a barrier. A k of 1 is a reduction, and
  // takes the least of each warp.
  UPSWEEP_DEVICE tally gather(const entry_type& low, const entry_type& end, word begin, word count) const {
    if (threadIdx.x == 0)
      shared.own = {0, shared.bands.is_whole ? size : wanted == 1 ? Threads / warp_width : 0};
    backend::sync_block();
    with_source([&](const auto& source) {
      if (shared.bands.is_whole) return sorter.load(size, [&](int i) { return source.at(i); });
      if (wanted == 1) {
        const entry_type least = least_of_warp<Threads>(source, begin, begin + count);
        if (full_warp{}.rank() == 0) sorter.entries[threadIdx.x / warp_width] = least;
        return;
      }
      const bool has_low = entry_type::before_all() < low;
      word before = 0;
      source.template for_each_chunk<Threads>(begin, begin + count, [&](const auto& chunk) {
        word mask = chunk.before(end);
        if (mask == 0) return;
        if (has_low) {
          const word earlier = chunk.before(low);
          before += count_ones(earlier);
          mask &= ~earlier;
        }
        append_entries(source, chunk, mask, sorter.entries,
                       backend::add(&shared.own.within, count_ones(mask)), room);
      });
      if (before != 0) backend::add(&shared.own.before, before);
    });
    backend::sync_block();
    return shared.own;
  }

  // Each part hands in its entries. The last to arrive gets them all and returns true, after a barrier.
  UPSWEEP_DEVICE bool merge(tally& found) const {
    const unsigned meeting = blockIdx.x / plan.limits.parts;
    std::uint64_t* const counters = plan.counters + 2 * meeting;
    entry_type* const gathered = plan.gathered + std::int64_t{meeting} * room;
    if (threadIdx.x == 0) shared.first_slot = static_cast<word>(backend::add(counters, found.within));
    backend::sync_block();
    for (word i = threadIdx.x; i < found.within && shared.first_slot + i < room; i += Threads)
      gathered[shared.first_slot + i] = sorter.entries[i];
    backend::sync_block();

    bool is_last = false;
    if (threadIdx.x == 0) {
      constexpr int bits = band_tally_bits;
      const std::uint64_t own = (std::uint64_t{1} << bits | found.before) << bits | found.within;
      const std::uint64_t sum = arrive([&] { return backend::add(counters + 1, own); }) + own;
      is_last = static_cast<int>(sum >> 2 * bits) == shared.bands.parts;
      if (is_last) {
        shared.all = {static_cast<word>(sum >> bits) % (1 << bits), static_cast<word>(sum) % (1 << bits)};
        counters[0] = counters[1] = 0;
      }
    }
    if (!backend::block_any(is_last)) return false;
    found = shared.all;
    sorter.load(smaller(found.within, room), [&](int i) { return gathered[i]; });
    backend::sync_block();
    return true;
  }

  UPSWEEP_DEVICE void write_results(const tally& found, const entry_type& end) const {
    const auto write = [&](int rank, const entry_type& one) {
      job.write(device_access{}, row, found.before + rank, one.bits(), one.index);
    };
    if (wanted > 1) {
      sorter.sort(static_cast<int>(found.within),
                  static_cast<int>(smaller(wanted - found.before, found.within)), end, keys.size, write);
    } else if (threadIdx.x < warp_width) {
      const entry_type least =
          least_of_warp<warp_width>(list_source<entry_type>{sorter.entries, found.within}, 0, found.within);
      if (threadIdx.x == 0) write(0, least);
    }
  }
};

template <int Threads, int Resident, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads, Resident)
    write_bands(Job job, band_plan<typename Job::bits_type> plan) {
  __shared__ typename band_agent<Threads, Job>::storage storage;
  const unsigned blocks_each = plan.limits.bands * plan.limits.parts;
  const unsigned first = blocks_each == 1 ? blockIdx.x : blockIdx.x / blocks_each;
  const unsigned number = blockIdx.x - first * blocks_each;
  const auto band = static_cast<int>(plan.limits.bands == 1 ? 0 : number / plan.limits.parts);
  UPSWEEP_KEEP_ROLLED
  for (std::int64_t i = first; i < plan.rows.size(); i += plan.rows_at_once) {
    if (i != first) backend::sync_block();
    band_agent<Threads, Job>{storage,
                             job,
                             plan,
                             plan.rows.span(i),
                             plan.lists.finished(i),
                             band,
                             static_cast<int>(number) - band * plan.limits.parts}
        .consume();
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
