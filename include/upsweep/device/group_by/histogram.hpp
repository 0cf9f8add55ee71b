// Counting ids on a device. A block counts in shared memory: all groups if they fit, and otherwise those that
// a sample of its share shows. The rest go straight to global memory, where only a frequent id would queue.
#pragma once

#include <upsweep/block/histogram.hpp>
#include <upsweep/core/grouping_job.hpp>
#include <upsweep/core/scramble.hpp>
#include <upsweep/device/tile/dispatch.hpp>
#include <upsweep/device/tile/load_striped.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <int Threads, class Ids, class Counter>
class id_counter {
 public:
  // The launch's shared memory has `copies` counters for each of `bins`. If those are fewer than the groups,
  // they are a power of two, and the id that owns each follows.
  struct plan {
    Ids ids;
    length n;
    word groups;
    int bins;
    int copies;
    Counter* counts;
  };

  UPSWEEP_DEVICE explicit id_counter(const plan& given) : plan_(given) {}

  // A block's share is below 2^32 ids.
  UPSWEEP_DEVICE void consume() const {
    const std::int64_t n = plan_.n.get();
    const std::int64_t share = divide_up<std::int64_t>(n, std::int64_t{gridDim.x} * Threads) * Threads;
    const std::int64_t first = blockIdx.x * share;
    const std::int64_t end = smaller(first + share, n);
    if (first >= end) return;
    const bool has_all = static_cast<word>(plan_.bins) == plan_.groups;
    if (!has_all) elect_owners(first, end);
    bins_.clear();
    if (has_all) {
      for_each_item<Threads>(plan_.ids, first, end, [&](item_t<Ids> id) {
        if (const word group = group_of(id); group < plan_.groups) bins_.add(group);
      });
    } else {
      for_each_item<Threads>(plan_.ids, first, end, [&](item_t<Ids> id) {
        const word group = group_of(id);
        if (group == plan_.groups) return;
        if (owners()[bin_of(group)] == group) return bins_.add(bin_of(group));
        backend::add(plan_.counts + group, Counter{1});
      });
    }
    backend::sync_block();
    for (int bin = static_cast<int>(threadIdx.x); bin < plan_.bins; bin += Threads)
      if (const Counter sum = bins_.total(bin))
        backend::add(plan_.counts + (has_all ? bin : owners()[bin]), sum);
  }

 private:
  // The first to reach a bin owns it. Ids that a warp has drawn twice get a head start.
  UPSWEEP_DEVICE void elect_owners(std::int64_t first, std::int64_t end) const {
    for (int bin = static_cast<int>(threadIdx.x); bin < plan_.bins; bin += Threads)
      owners()[bin] = plan_.groups;
    bins_.clear();
    const auto stratum = static_cast<word>(divide_up<std::int64_t>(end - first, plan_.bins));
    const auto draw = [&](int j) {
      const std::int64_t position = first + std::int64_t{j} * stratum + scramble(j) % stratum;
      return group_of(device_access{}.read(plan_.ids, smaller(position, end - 1)));
    };
    const auto stand = [&](int /*j*/, word group) {
      if (backend::add(&bins_.mine(bin_of(group)), 1) == 0) owners()[bin_of(group)] = group;
    };
    if (const word group = draw(static_cast<int>(threadIdx.x) * (plan_.bins / Threads));
        count_ones(full_warp{}.peers(group)) > 1)
      stand(0, group);
    in_batches<Threads, 4>(plan_.bins, draw, stand);
    backend::sync_block();
  }

  UPSWEEP_DEVICE word group_of(item_t<Ids> id) const {
    return static_cast<word>(group_with(id, plan_.groups));
  }
  UPSWEEP_DEVICE word bin_of(word group) const { return group * 0x9e3779b1 >> 16 & (plan_.bins - 1); }
  UPSWEEP_DEVICE word* owners() const { return bins_.counters + plan_.bins; }

  const plan& plan_;
  block_histogram<Threads, counters_of::lanes> bins_{static_cast<word*>(backend::launch_shared_memory()),
                                                     plan_.bins, plan_.copies};
};

template <int Threads, class Ids, class Counter>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads)
    count_ids(typename id_counter<Threads, Ids, Counter>::plan plan) {
  id_counter<Threads, Ids, Counter>(plan).consume();
}

template <class Tuning, class Job, class Counter>
void count_into(context& gpu, const char* verb, const Job& job, Counter* counts) {
  require_success(verb, backend::zero(counts, job.groups * sizeof(Counter), gpu.stream()));
  with_chip(gpu, [&](auto which) {
    constexpr histogram_policy policy = Tuning::histogram(decltype(which)::value);
    const std::int64_t n = job.n.capacity;
    const std::int64_t blocks = larger(smaller<std::int64_t>(divide_up<std::int64_t>(n, policy.least_share),
                                                             gpu.detail_facts().multiprocessors),
                                       divide_up(n, std::int64_t{1} << 31));
    // Counters take as long to clear and to read as ids do to count.
    const auto room = static_cast<int>(clamp<std::int64_t>(
        n / larger<std::int64_t>(blocks, 1), 4 * policy.threads, spare_shared_bytes(gpu) / bytes_of<word>));
    const bool has_all = job.groups <= room;
    const int bins = has_all ? static_cast<int>(job.groups) : power_of_two_down(room / 2);
    const int copies = has_all ? smaller(power_of_two_down(room / bins), 32) : 1;
    using ids = decltype(job.ids);
    const typename id_counter<policy.threads, ids, Counter>::plan plan{
        job.ids, job.n, static_cast<word>(job.groups), bins, copies, counts};
    launch_blocks(gpu, verb, blocks, {policy.threads, bins * (has_all ? copies : 2) * bytes_of<word>, true},
                  count_ids<policy.threads, ids, Counter>, plan);
  });
}

template <class Counts>
struct write_counts {
  const std::uint64_t* counted;
  Counts counts;

  UPSWEEP_DEVICE void operator()(std::int64_t group) const {
    write_converted(device_access{}, counts, group, counted[group]);
  }
};

template <class Context, class Job, if_context<Context> = true>
void run_histogram(Context& gpu, const char* verb, const Job& job) {
  using counts_type = decltype(job.counts);
  using count = unless_void<item_t<counts_type>, char>;
  if (job.groups == 0) return;
  if constexpr (is_array<counts_type> && (sizeof(count) == 4 || sizeof(count) == 8)) {
    using counter = std::conditional_t<sizeof(count) == 4, word, std::uint64_t>;
    count_into<typename Context::tuning>(gpu, verb, job, reinterpret_cast<counter*>(job.counts.data));
  } else {
    const lease counted = temporary<std::uint64_t>(gpu, verb, job.groups);
    count_into<typename Context::tuning>(gpu, verb, job, counted.as<std::uint64_t>());
    for_each_index(gpu, verb, job.groups, write_counts<counts_type>{counted.as<std::uint64_t>(), job.counts});
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
