// The launches of a sort by buckets. The device decides which of them run, and the others exit at once.
#pragma once

#include <upsweep/device/radix_sort/bucket_finish.hpp>
#include <upsweep/device/radix_sort/bucket_passes.hpp>
#include <upsweep/device/radix_sort/bucket_sample.hpp>
#include <upsweep/device/radix_sort/launch_passes.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <class Tuning, class Job>
class bucket_sort {
  using key = typename Job::key;
  using bits_type = typename key_order<key>::bits_type;
  using plain_tiling = onesweep_tiling<Tuning, Job>;

  static constexpr bucket_policy policy_for(chip which) {
    return Tuning::buckets(which, bytes_of<key>, Job::value_bytes);
  }

  struct tiling : plain_tiling {
    static constexpr tiling_policy policy(chip which) { return policy_for(which).spread; }
  };

 public:
  // Narrow keys have no passes to save.
  static constexpr bool is_possible = bytes_of<key> >= 2 + policy_for(chip::h200).finish_passes;

  bucket_sort(context& gpu, const char* verb, const Job& job, const length& n)
      : gpu_(gpu),
        verb_(verb),
        job_(job),
        n_(n),
        policy_(policy_for(chip_of(gpu))),
        spreads_(n.capacity <= policy_.two_passes_to ? 2 : 3) {}

  bool may_pay() const {
    const int bytes = capacity() * (tiling::item_bytes + bytes_of<word>);
    const tile_fit tile = tiling::fit(policy_.spread.large);
    return n_.capacity >= policy_.from && job_.order.passes() >= spreads_ + policy_.finish_passes &&
           larger(bytes, tile.size() * tiling::item_bytes) <= spare_shared_bytes(gpu_);
  }

  void run(bool is_in_place) const {
    const row_sizes all{n_.capacity, n_.capacity};
    with_tile_shape<plain_tiling>(gpu_, all, [&](auto tile) {
      using plain = decltype(tile);
      const std::int64_t row_tiles = tiles_in_row<plain>(n_.capacity);
      const std::int64_t room = larger<std::int64_t>(n_.capacity / policy_.keys_per_claim, 1);
      const std::int64_t spread_tiles =
          divide_up<std::int64_t>(n_.capacity, tiling::fit(policy_.spread.large).size());
      const lease claimed = temporary<long_segment>(gpu_, verb_, room);
      const onesweep_memory<Job> memory(gpu_, verb_, job_, {0, n_.capacity}, room,
                                        larger(row_tiles + room, spread_tiles), is_in_place, spreads_);
      finish_after_spreading(memory, {memory.control(), claimed.as<long_segment>(), room, plain::size});
      const sort_tiles tiles{n_, n_.capacity, static_cast<unsigned>(row_tiles + room),
                             claimed.as<long_segment>()};
      onesweep<Tuning, plain>(gpu_, verb_, job_, memory, tiles, row_tiles + room, row_tiles);
    });
  }

 private:
  int capacity() const { return policy_.finish.items; }

  void finish_after_spreading(const onesweep_memory<Job>& memory, const tile_claims& claims) const {
    const word spacing = sample_spacing(capacity(), n_.capacity);
    const std::int64_t samples = n_.capacity / spacing;
    // A batch has a whole number of average buckets, with room for them to vary.
    const std::int64_t bucket = divide_up(n_.capacity, std::int64_t{1} << spreads_ * digit_bits);
    const auto stride = static_cast<int>(clamp<std::int64_t>(
        (capacity() * 15 / 16 - bucket / 4) / bucket * bucket, capacity() / 2, capacity()));
    const std::int64_t batches = divide_up<std::int64_t>(n_.capacity, stride);

    struct small_tables {
      bucket_map<bits_type> map;
      sample_verdict verdict;
      std::uint64_t digit_counts[3 * digit_values];
    };
    const lease small = temporary<small_tables>(gpu_, verb_, 1);
    const lease bits = temporary<bits_type>(gpu_, verb_, samples);
    const lease slots = temporary<std::uint64_t>(gpu_, verb_, samples * bucket_sample<bits_type>::slots_each);
    const lease spans = temporary<bucket_span>(gpu_, verb_, batches + 1);
    small_tables* const tables = small.as<small_tables>();
    const bucket_sample<bits_type> sample{n_,
                                          spacing,
                                          spreads_,
                                          spreads_ + policy_.finish_passes,
                                          bits.as<bits_type>(),
                                          slots.as<std::uint64_t>(),
                                          &tables->verdict,
                                          &tables->map,
                                          tables->digit_counts,
                                          memory.control()};
    for_each_index(gpu_, verb_, samples,
                   draw_sample<decltype(job_.keys), bits_type>{job_.keys, job_.order, sample});
    launch_blocks(gpu_, verb_, 1, {equalizer::cells}, fit_bucket_map<bits_type>, sample, job_.order.begin);
    for_each_index(gpu_, verb_, samples, judge_sample<bits_type>{sample});

    const auto spread_in = [&](auto tile) { spread<decltype(tile)>(memory, sample); };
    if (best_tile_size<tiling>(gpu_, {n_.capacity, n_.capacity}) == tile_size::huge) {
      with_tile_shape<tiling, tile_size::huge>(gpu_, {}, spread_in);
    } else {
      with_tile_shape<tiling, tile_size::large>(gpu_, {}, spread_in);
    }

    const onesweep_plan<Job> plan = plan_passes<Tuning>(gpu_, memory, {});
    const bucket_batches<Job> cut{plan.keys.written_before(spreads_),
                                  plan.values.written_before(spreads_),
                                  n_,
                                  stride,
                                  batches,
                                  spans.as<bucket_span>(),
                                  memory.control()};
    for_each_index(gpu_, verb_, batches + 1,
                   cut_batches<Job>{cut, job_.order, sample.map, capacity(), claims});
    with_chip(gpu_, [&](auto which) {
      constexpr block_policy block = policy_for(decltype(which)::value).finish;
      constexpr std::int64_t waves = 8;  // with one, the slowest block costs a tenth more
      constexpr int each = block.items / block.threads;
      launch_blocks(
          gpu_, verb_,
          smaller<std::int64_t>(batches, waves * block.resident * gpu_.detail_facts().multiprocessors),
          {block.threads, bucket_sorter<block.threads, each, Job>::launch_bytes(block.items), true},
          finish_buckets<block.threads, each, block.resident, Job>, job_, cut);
    });
  }

  template <class TileShape>
  void spread(const onesweep_memory<Job>& memory, const bucket_sample<bits_type>& sample) const {
    const std::int64_t tiles = tiles_in_row<TileShape>(n_.capacity);
    const bucket_order<key> buckets{job_.order, sample.map, spreads_};
    const std::int64_t blocks = counting_blocks(gpu_, tiles, TileShape::size);
    const int copies = counter_copies(gpu_, spreads_, n_.capacity / blocks);
    with_chip(gpu_, [&](auto which) {
      constexpr int threads = Tuning::digit_counting_threads(decltype(which)::value);
      launch_blocks(gpu_, verb_, blocks, {threads, spreads_ * digit_values * bytes_of<word> * copies, true},
                    count_bucket_digits<threads, decltype(job_.keys)>, job_.keys, n_, buckets, copies,
                    memory.control(), sample.digit_counts);
    });

    onesweep_plan<Job> plan =
        plan_passes<Tuning>(gpu_, memory, {n_, n_.capacity, static_cast<unsigned>(tiles), nullptr});
    plan.prefetch_items = policy_.spread.prefetch_bytes / tiling::item_bytes;
    plan.counts = sample.digit_counts;
    plan.earlier_passes = 0;
    const block_size block{TileShape::threads,
                           larger(TileShape::size * tiling::item_bytes, bytes_of<equalizers>), true};
    for (int pass = 0; pass < spreads_; ++pass)
      launch_pass(gpu_, verb_, plan, tiles, pass, [&](onesweep_step step) {
        launch_blocks(gpu_, verb_, tiles, block, spread_tiles<TileShape, Job>, job_, plan,
                      onesweep_pass<key>{pass, step, {}, {}, {}}, buckets);
      });
  }

  context& gpu_;
  const char* verb_;
  const Job& job_;
  length n_;
  bucket_policy policy_;
  int spreads_;
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
