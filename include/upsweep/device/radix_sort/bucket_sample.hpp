// Three small kernels that draw a sample of the keys, fit a bucket map to it, and judge whether buckets will
// pay.
#pragma once

#include <upsweep/block/block_range.hpp>
#include <upsweep/block/histogram.hpp>
#include <upsweep/core/scramble.hpp>
#include <upsweep/device/radix_sort/bucket_map.hpp>
#include <upsweep/device/radix_sort/layout.hpp>
#include <upsweep/warp/scan.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// A bucket that just fits a block of that `capacity` has 1.75 samples.
inline word sample_spacing(int capacity, std::int64_t n) {
  return static_cast<word>(larger<std::int64_t>(capacity * 4 / 7, n >> 20));
}

// Sample j comes from a scrambled place in the j-th stratum.
UPSWEEP_INLINE std::int64_t sampled_position(word j, word spacing) {
  return std::int64_t{j} * spacing + scramble(j) % spacing;
}

struct allowance {
  word used;
  word most;

  UPSWEEP_DEVICE bool runs_out() { return backend::add(&used, 1) >= most; }
};

// What the sample may show, for buckets to pay.
struct sample_verdict {
  allowance crowded;  // buckets with more samples than they should have
  allowance excess;   // those samples
  allowance repeats;  // of a key
};

template <class Bits>
struct bucket_sample {
  static constexpr int slots_each = 4;

  length n;
  word spacing;
  int spreads;      // the passes that would spread the keys
  int least_plain;  // with fewer plain passes to save, those are faster
  Bits* bits;
  std::uint64_t* slots;  // by a hash of the bucket: the sum of its samples' hashes, above their count
  sample_verdict* verdict;
  bucket_map<Bits>* map;
  std::uint64_t* digit_counts;  // [pass][digit], of the buckets' numbers
  sort_control* control;

  UPSWEEP_DEVICE word size() const { return static_cast<word>(n.get() / spacing); }
};

template <class Keys, class Bits>
struct draw_sample {
  Keys keys;
  key_order<item_t<Keys>> order;
  bucket_sample<Bits> sample;

  UPSWEEP_DEVICE void operator()(std::int64_t j) const {
    if (j >= sample.size()) return;
    const std::int64_t position = sampled_position(static_cast<word>(j), sample.spacing);
    sample.bits[j] = order.unshifted_bits(device_access{}.read(keys, position));
    for (int slot = 0; slot < sample.slots_each; ++slot) sample.slots[j * sample.slots_each + slot] = 0;
  }
};

// One block, with a thread for each cell.
template <class Bits>
class map_fitter {
 public:
  static constexpr int threads = equalizer::cells;

  struct storage {
    word counts[threads];
    equalizer coarse;
    typename block_range<threads, Bits>::storage ranges[2];
    word fullest;
  };

  UPSWEEP_DEVICE map_fitter(storage& shared, const bucket_sample<Bits>& sample)
      : shared_(shared), sample_(sample), size_(sample.size()) {}

  // `begin` is the first bit of the order.
  UPSWEEP_DEVICE void fit(int begin) const {
    if (size_ == 0) return;
    block_range<threads, Bits> all;
    Bits differ = 0;
    const Bits first = sample_.bits[0];
    for_each_sample([&](Bits bits) {
      all.add(bits);
      differ |= bits ^ first;
    });
    differ = upsweep::reduce(block<threads>{}, differ, bit_or{}) >> begin;
    int plain = 0;
    for (; differ != 0; differ >>= digit_bits) plain += differ % digit_values != 0;
    const int saved = plain - sample_.least_plain;
    if (saved < 0) return;

    all.join(shared_.ranges[0]);
    // Some keys lie beyond the sample's, and would crowd the first and the last bucket.
    const Bits margin = (all.greatest - all.least) >> larger(bit_width(size_) - 4, 4);
    auto line = key_line<Bits>::between(all.least - smaller(margin, all.least),
                                        all.greatest + smaller(margin, ~all.greatest));
    word count = count_cells([&](Bits bits) { return line.place_of(bits); });
    for (int round = 0; round < 3 && zoom(line, count); ++round)
      count = count_cells([&](Bits bits) { return line.place_of(bits); });

    const float mean = static_cast<float>(size_) / threads;
    const bool is_uneven = backend::block_any(static_cast<float>(count) > mean + 4.5F * sqrtf(mean) + 4);
    if (is_uneven && saved == 0) return;
    bucket_map<Bits>& map = *sample_.map;
    if (is_uneven) {
      map.curves.coarse.start_and_width[threadIdx.x] = shared_.coarse.start_and_width[threadIdx.x] =
          cell_for(count);
      count = count_cells([&](Bits bits) { return shared_.coarse(line.place_of(bits)); });
      map.curves.fine.start_and_width[threadIdx.x] = cell_for(count);
    }
    for (int bin = static_cast<int>(threadIdx.x); bin < sample_.spreads * digit_values; bin += threads)
      sample_.digit_counts[bin] = 0;
    if (threadIdx.x != 0) return;
    map.line = line;
    map.is_uneven = is_uneven;
    // Keys in crowded buckets take the plain passes as well, and repeated ones cost about three more.
    *sample_.verdict = {{0, size_ / 48 + 1},
                        {0, size_ * (1 + 4 * saved) / (5 * plain) + 1},
                        {0, saved >= 3 ? size_ : size_ / 2048 + 3}};
    sample_.control->spreads = sample_.spreads;
  }

 private:
  template <class Use>
  UPSWEEP_DEVICE void for_each_sample(const Use& use) const {
    in_batches<threads, 16>(
        static_cast<int>(size_), [&](int j) { return sample_.bits[j]; },
        [&](int /*j*/, Bits bits) { use(bits); });
  }

  // Returns the count of the thread's cell.
  template <class PlaceOf>
  UPSWEEP_DEVICE word count_cells(const PlaceOf& place_of) const {
    const block_histogram<threads, counters_of::lanes, threads> cells{shared_.counts};
    cells.clear();
    for_each_sample([&](Bits bits) { cells.add(equalizer::cell_of(place_of(bits))); });
    backend::sync_block();
    return shared_.counts[threadIdx.x];
  }

  // Outliers may leave most keys in a small part of one cell. The line then takes that part alone.
  UPSWEEP_DEVICE bool zoom(key_line<Bits>& line, word count) const {
    if (2 * count > size_) shared_.fullest = threadIdx.x;
    if (!backend::block_any(2 * count > size_)) return false;
    block_range<threads, Bits> most;
    const word fullest = shared_.fullest;
    for_each_sample([&](Bits bits) {
      if (equalizer::cell_of(line.place_of(bits)) == fullest) most.add(bits);
    });
    most.join(shared_.ranges[1]);
    if (most.greatest - most.least >= (line.high - line.low) / threads / 4) return false;
    line = key_line<Bits>::between(most.least, most.greatest);
    return true;
  }

  // A cell may hold more keys than its few samples say.
  static UPSWEEP_DEVICE word cell_for(word count) {
    const auto weights =
        upsweep::scan(block<threads>{}, count + static_cast<word>(sqrtf(static_cast<float>(count))) + 1);
    const auto start = static_cast<word>(std::uint64_t{weights.exclusive} * 0xffff / weights.total);
    const auto end = static_cast<word>(std::uint64_t{weights.inclusive} * 0xffff / weights.total);
    return start << 16 | (end - start);
  }

  storage& shared_;
  const bucket_sample<Bits>& sample_;
  word size_;
};

template <class Bits>
__global__ void UPSWEEP_LAUNCH_BOUNDS(equalizer::cells)
    fit_bucket_map(bucket_sample<Bits> sample, int begin) {
  __shared__ typename map_fitter<Bits>::storage storage;
  map_fitter<Bits>(storage, sample).fit(begin);
}

// A bucket that just fits a block has about two samples, so one with five is likely too large. Too many of
// those, or too many keys in them, call off the spreading.
template <class Bits>
struct judge_sample {
  bucket_sample<Bits> sample;

  UPSWEEP_DEVICE void operator()(std::int64_t j) const {
    const word size = sample.size();
    if (j >= size || backend::load_relaxed(&sample.control->spreads) == 0) return;
    const word bucket = bucket_at(sample.map->place_of(sample.bits[j]), sample.spreads);
    const word hash = scramble(static_cast<word>(sample.bits[j]) +
                               scramble(static_cast<word>(std::uint64_t{sample.bits[j]} >> 32)));
    const std::uint64_t own = std::uint64_t{hash} << 32 | 1;
    const std::uint64_t before =
        backend::add(&sample.slots[times_fraction(size * sample.slots_each, scramble(bucket))], own);
    const auto others = static_cast<word>(before);
    sample_verdict& verdict = *sample.verdict;
    if ((before == own && verdict.repeats.runs_out()) || (others >= 4 && verdict.excess.runs_out()) ||
        (others == 4 && verdict.crowded.runs_out()))
      backend::store_relaxed(&sample.control->spreads, 0);
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
