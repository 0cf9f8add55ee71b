// A stable sort of a few thousand keys by one block, in about the time of one radix pass, however wide they
// are.
//
// A counting sort by a key's place between the least and the greatest puts about one key in each bin, where
// they count each other. If a bin is crowded, the bins are fitted to the counts for a second round. If one is
// crowded still, radix passes take over. Only places move until the end.
#pragma once

#include <upsweep/block/block_range.hpp>
#include <upsweep/device/radix_sort/bucket_map.hpp>
#include <upsweep/device/radix_sort/segment_batch.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

template <int Threads, int Items, class Job, class Keys, class Values>
class block_sorter {
  using key = typename Job::key;
  using value = typename Job::value;
  using bits_type = typename key_order<key>::bits_type;
  using range_type = block_range<Threads, bits_type>;
  using place = std::uint16_t;
  static constexpr int thread_words = 8;  // of counters, which have 16 bits
  static constexpr int bin_bits = log2_up(2 * thread_words * Threads);
  static constexpr int place_bits = log2_up(Threads * Items);
  static constexpr word last_place = (1 << place_bits) - 1;
  static constexpr int mark_bits = 32 - 2 * place_bits;
  static constexpr word most_turns = 31;
  static constexpr int window = 4;

 public:
  static constexpr int capacity = Threads * Items;
  // Places are not held, since they are known.
  static constexpr int held_value_bytes = are_places<Values> ? 0 : Job::value_bytes;
  static_assert(place_bits <= 13 && 1 << bin_bits == 2 * thread_words * Threads);

  struct storage {
    alignas(16) typename digit_rank<Threads>::storage counters;
    typename range_type::storage range;
  };

  // For up to `count` items. A thread may store one key past the last.
  static UPSWEEP_INLINE int room_for(int count) {
    return smaller(divide_up(count, 2 * Threads) * 2 * Threads, int{capacity});
  }
  static int launch_bytes(int room) {
    return room * (bytes_of<key> + held_value_bytes + bytes_of<word>)+window * bytes_of<word>;
  }

  UPSWEEP_DEVICE block_sorter(storage& shared, int room, const Job& job, std::int64_t first, int count)
      : shared_(shared), room_(room), job_(job), first_(first), count_(count) {}

  // All items are read before any is written. on_loaded() is a good time to prefetch.
  template <class OnLoaded>
  UPSWEEP_DEVICE void sort(const Keys& keys_in, const Values& values_in, const OnLoaded& on_loaded) {
    const range_type range = load(keys_in, values_in);
    const bits_type spread = (range.greatest - range.least) >> job_.order.begin;
    bool marks_tell = spread < 1 << smaller(bin_bits + mark_bits - 1, 26);
    bool is_binned = false;
    bits_type differ = 0;
    UPSWEEP_KEEP_ROLLED
    for (int round = 0;; ++round) {
      is_binned =
          spread >= digit_values && count_bins(marks_tell || round == 1 ? most_turns : most_turns / 2);
      if (!is_binned && round == 0) differ = bits_above(range.least);
      // Two radix passes cost no more than another round.
      if (!is_binned &&
          (round == 1 || differ == 0 || bit_width(differ) - lowest_one(differ) <= 2 * digit_bits))
        break;
      start_bins();
      if (is_binned) break;
      fit_bins();
      marks_tell = false;
    }
    on_loaded();
    if (is_binned) {
      list_by_bin();
      rank_in_bins(marks_tell);
    } else {
      sort_by_digits(range.least, differ);
    }
  }

 private:
  template <class Use>
  UPSWEEP_DEVICE void for_each_own(const Use& use) const {
    UPSWEEP_UNROLL
    for (int k = 0; k < Items; ++k) {
      const bool is_there = k * Threads < count_ - thread();
      if (k % 4 == 0 && !is_there) break;
      if (is_there) use(k, k * Threads + thread());
    }
  }

  UPSWEEP_DEVICE void write(int rank, word j) const {
    write_converted(device_access{}, job_.keys_out, first_ + rank, keys()[j]);
    if constexpr (held_value_bytes != 0) {
      write_converted(device_access{}, job_.values_out, first_ + rank, values()[j]);
    } else if constexpr (Job::has_values) {
      write_converted(device_access{}, job_.values_out, first_ + rank, static_cast<value>(j));
    }
  }

  // Leaves the keys in shared memory, the values on their way there, and the counters clear.
  UPSWEEP_DEVICE range_type load(const Keys& keys_in, [[maybe_unused]] const Values& values_in) {
    items<bits_type, Items> bits;
    UPSWEEP_UNROLL
    for (int k = 0; k < Items; ++k)
      bits[k] = from_bytes<bits_type>(
          device_access{}.read(keys_in, first_ + smaller<unsigned>(k * Threads + threadIdx.x, count_ - 1)));
    if constexpr (held_value_bytes != 0)
      for_each_own(
          [&](int /*k*/, int j) { request_item<sizeof(value)>(values()[j], values_in, first_ + j); });
    own_counters() = {};
    range_type range;
    UPSWEEP_UNROLL
    for (int k = 0; k < Items; ++k) {
      if (k % 2 == 0 && k * Threads >= count_ - thread()) break;
      keys()[k * Threads + thread()] = from_bytes<key>(bits[k]);
      bits[k] = job_.order.unshifted_bits(from_bytes<key>(bits[k]));
      range.add(bits[k]);
    }
    range.join(shared_.range);
    const auto line = key_line<bits_type>::between(range.least, range.greatest);
    UPSWEEP_UNROLL
    for (int k = 0; k < Items; ++k) spots_[k] = line.place_of_inner(bits[k]);
    return range;
  }

  // Each key notes its turn in its bin. Says whether all turns are below `limit`. Ends with a barrier.
  UPSWEEP_DEVICE bool count_bins(word limit) {
    word last_turn = 0;
    for_each_own([&](int k, int /*j*/) {
      const word shift = (bin_of(k) & 1) * 16;
      const word before = backend::add(&shared_.counters[bin_of(k) / 2], word{1} << shift);
      const word turn = smaller<word>(static_cast<place>(before >> shift), word{most_turns});
      last_turn = larger(last_turn, turn);
      spots_[k] = (spots_[k] & ~most_turns) | turn;
    });
    return !backend::block_any(last_turn >= limit);
  }

  // Each bin gets a stretch of the line as long as its share of the keys. Its first key is a pivot, whose
  // equals spread over half of that stretch by their places, since a crowd is often one key.
  UPSWEEP_DEVICE void fit_bins() {
    for_each_own([&](int k, int j) {
      if ((spots_[k] & most_turns) == 0) marks()[start_of(bin_of(k))] = j;
    });
    backend::sync_block();
    const int shift = 32 - bit_width(count_);
    const word place_step = 0x7fffffff / static_cast<word>(count_);
    for_each_own([&](int k, int j) {
      const word start = start_of(bin_of(k));
      const word end = bin_of(k) + 1 == 1 << bin_bits ? count_ : start_of(bin_of(k) + 1);
      const bits_type pivot = bits_at(marks()[start]);
      const word side = bits_at(j) == pivot ? j * place_step : bits_at(j) < pivot ? 0 : word{1} << 31;
      spots_[k] = (start << shift) + times_fraction(within_bin(k) / 2 + side, (end - start) << shift);
    });
    backend::sync_block();
    own_counters() = {};
    backend::sync_block();
  }

  // A key's mark has its bin's start, the next bits of its spot, and its place. Marks ascend from bin to bin.
  UPSWEEP_DEVICE void list_by_bin() const {
    for_each_own([&](int k, int j) {
      const word start = start_of(bin_of(k));
      const word next_bits = within_bin(k) >> place_bits & ~last_place;
      marks()[start + (spots_[k] & most_turns)] = start << (32 - place_bits) | next_bits | j;
    });
    if (thread() < window) marks()[count_ + thread()] = ~word{0};
    if constexpr (held_value_bytes != 0) backend::wait_for_copies();
    backend::sync_block();
  }

  // Turns counts into starts, two to a word.
  UPSWEEP_DEVICE void start_bins() const {
    own_words own = own_counters();
    word sum = 0;
    UPSWEEP_UNROLL
    for (word& pair : own.at) {
      const word through = (pair + sum) * 0x10001;
      pair = through - pair;
      sum = through >> 16;
    }
    const word before = upsweep::exclusive_scan(block<Threads>{}, sum);
    UPSWEEP_UNROLL
    for (word& pair : own.at) pair += before * 0x10001;
    own_counters() = own;
    backend::sync_block();
  }

  // Unless `marks_tell`, keys may differ whose marks differ only in their places.
  UPSWEEP_DEVICE void rank_in_bins(bool marks_tell) const {
    UPSWEEP_UNROLL_TWICE
    for (int slot = thread(); slot < count_; slot += Threads) {
      const word own = marks()[slot];
      const word start = own >> (32 - place_bits);
      word rank = start;
      word nearest = ~word{0};
      word other = 0;
      const auto compare = [&](word i) {
        other = marks()[i];
        rank += other < own;
        nearest = smaller(nearest, (other ^ own) - 1);
      };
      UPSWEEP_UNROLL
      for (int i = 0; i < window; ++i) compare(start + i);
      // A later mark of the bin may be less than this one.
      UPSWEEP_KEEP_ROLLED
      for (word i = start + window; (other ^ own) >> (32 - place_bits) == 0 && i < static_cast<word>(count_);
           ++i)
        compare(i);
      if (nearest < last_place && !marks_tell) rank = exact_rank(start, own & last_place);
      write(static_cast<int>(rank), own & last_place);
    }
  }

  UPSWEEP_DEVICE word exact_rank(word start, word own) const {
    const bits_type bits = bits_at(own);
    word rank = start;
    UPSWEEP_KEEP_ROLLED
    for (word i = start; i < static_cast<word>(count_) && marks()[i] >> (32 - place_bits) == start; ++i) {
      const word other = marks()[i] & last_place;
      rank += bits_at(other) < bits || (bits_at(other) == bits && other < own);
    }
    return rank;
  }

  // Those that are set in any key's distance from the least.
  UPSWEEP_DEVICE bits_type bits_above(bits_type least) const {
    bits_type own = 0;
    UPSWEEP_UNROLL_BY_4
    for (int j = thread(); j < count_; j += Threads) own |= bits_at(j) - least;
    return upsweep::reduce(block<Threads>{}, own, bit_or{});
  }

  // Repeated keys are few, so the first two digits of wide ones mostly tell them apart.
  UPSWEEP_DEVICE void sort_by_digits(bits_type least, bits_type differ) const {
    struct {
      place* order;
      place* spare;
    } memory{reinterpret_cast<place*>(marks()), reinterpret_cast<place*>(marks()) + room_};
    UPSWEEP_KEEP_ROLLED
    for (int j = thread(); j < count_; j += Threads) memory.order[j] = static_cast<place>(j);
    if constexpr (held_value_bytes != 0) backend::wait_for_copies();
    backend::sync_block();
    const int begin = differ == 0 ? 0 : lowest_one(differ);
    const int end = bit_width(differ);
    UPSWEEP_KEEP_ROLLED
    for (int from = end - begin > 4 * digit_bits ? end - 2 * digit_bits : begin;; from = begin) {
      UPSWEEP_KEEP_ROLLED
      for (int shift = from; shift < end; shift += digit_bits)
        if ((differ >> shift) % digit_values != 0)
          sort_places(digit_rank<Threads>(shared_.counters), memory, count_,
                      [&](int j) { return static_cast<word>((bits_at(j) - least) >> shift) % digit_values; });
      if (from == begin) break;
      bool falls = false;
      UPSWEEP_KEEP_ROLLED
      for (int slot = thread() + 1; slot < count_; slot += Threads)
        falls |= bits_at(memory.order[slot]) < bits_at(memory.order[slot - 1]);
      if (!backend::block_any(falls)) break;
    }
    UPSWEEP_UNROLL_TWICE
    for (int slot = thread(); slot < count_; slot += Threads) write(slot, memory.order[slot]);
  }

  struct alignas(16) own_words {
    word at[thread_words];
  };

  UPSWEEP_DEVICE own_words& own_counters() const {
    return reinterpret_cast<own_words*>(shared_.counters)[threadIdx.x];
  }
  UPSWEEP_DEVICE word bin_of(int k) const { return spots_[k] >> (32 - bin_bits); }
  UPSWEEP_DEVICE word within_bin(int k) const { return (spots_[k] & ~most_turns) << bin_bits; }
  UPSWEEP_DEVICE word start_of(word bin) const {
    return reinterpret_cast<const place*>(shared_.counters)[bin];
  }
  UPSWEEP_DEVICE bits_type bits_at(word j) const { return job_.order.unshifted_bits(keys()[j]); }
  static UPSWEEP_DEVICE int thread() { return static_cast<int>(threadIdx.x); }
  static UPSWEEP_DEVICE word* marks() { return static_cast<word*>(backend::launch_shared_memory()); }
  UPSWEEP_DEVICE key* keys() const { return reinterpret_cast<key*>(marks() + room_ + window); }
  UPSWEEP_DEVICE value* values() const { return reinterpret_cast<value*>(keys() + room_); }

  storage& shared_;
  int room_;
  const Job& job_;
  std::int64_t first_;
  int count_;
  items<word, Items> spots_{};  // on the line, above the turns
};

template <int Threads, int Items, class Job>
using row_sorter = block_sorter<Threads, Items, Job, decltype(Job::keys), decltype(Job::values)>;

// Rows, or the segments that have claimed a place. One type serves both, to compile one kernel.
struct sorter_rows {
  length row;
  std::int64_t count;
  tile_claims claims{};

  UPSWEEP_DEVICE std::int64_t size() const {
    if (claims.control == nullptr) return count;
    return claims.control->has_wrong_offsets != 0 ? 0
                                                  : static_cast<std::int64_t>(claims.control->claims >> 32);
  }
  UPSWEEP_DEVICE item_span operator[](std::int64_t i) const {
    if (claims.control == nullptr) return {i * row.capacity, row.get()};
    return {claims.claimed[i].start, claims.claimed[i].length};
  }
};

template <int Threads, int Items, int Resident, class Job>
__global__ void UPSWEEP_LAUNCH_BOUNDS(Threads, Resident) sort_each_row(Job job, sorter_rows rows, int room) {
  __shared__ typename row_sorter<Threads, Items, Job>::storage storage;
  UPSWEEP_KEEP_ROLLED
  for (std::int64_t i = blockIdx.x; i < rows.size(); i += gridDim.x) {
    if (const item_span own = rows[i]; own.count > 0)
      row_sorter<Threads, Items, Job>(storage, room, job, own.first, static_cast<int>(own.count))
          .sort(job.keys, job.values, [] {});
    backend::sync_block();
  }
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
