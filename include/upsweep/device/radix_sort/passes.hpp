// The onesweep passes of a long sort: which of them run, and the memory that each reads and writes.
#pragma once

#include <upsweep/core/sort_job.hpp>
#include <upsweep/device/radix_sort/layout.hpp>
#include <upsweep/device/tile/scheduler.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// Where a pass stands among those that run. Only the device knows which digits are the same in every key.
struct pass_turn {
  bool runs;
  bool is_first;
  int passes_after;

  // Some pass must move the keys to the output, and in place the first must not write there. Spread keys lie
  // in one of the two arrays, where the first must read.
  static UPSWEEP_DEVICE pass_turn of(int pass, const sort_control& control, bool is_in_place) {
    word running = 0;
    UPSWEEP_UNROLL
    for (int p = 0; p < 8; ++p)
      running |= word{(control.differ[p / 4] >> p % 4 * digit_bits) % digit_values != 0} << p;
    if (control.takes_buckets() && control.claims == 0) return {};
    if (running == 0) running = 1;
    const bool is_spread = control.spreads != 0;
    if ((is_in_place || is_spread) && (count_ones(running) + control.spreads) % 2 == 1)
      running |= running + 1;
    return {(running >> pass & 1) != 0, lowest_one(running) == pass && !is_spread,
            count_ones(running >> pass >> 1)};
  }
};

// The two arrays between which passes take turns. The last pass but one writes `odd`.
template <class T>
struct sort_buffers {
  T* odd;
  T* even;

  UPSWEEP_INLINE T* written_before(int passes) const { return passes % 2 == 1 ? odd : even; }
};

// Calls use(view) with the caller's view or else with a buffer, and compiles it once if both are arrays
// alike.
template <class View, class T, class Use>
UPSWEEP_DEVICE void with_either(bool takes_view, const View& view, T* buffer, const Use& use) {
  if constexpr (is_array<View> && std::is_same_v<item_t<View>, T>) {
    use(array<std::remove_pointer_t<decltype(view.data)>>{takes_view ? view.data : buffer, unknown_size});
  } else if (takes_view) {
    use(view);
  } else {
    use(array<T>{buffer, unknown_size});
  }
}

enum class onesweep_step : std::uint8_t { all, only_count, only_move };

template <class Job>
struct onesweep_plan {
  sort_buffers<typename Job::key> keys;
  sort_buffers<typename Job::value> values;
  sort_tiles tiles;
  sort_control* control;
  const std::uint64_t* counts;
  std::uint64_t* states;
  int prefetch_items;
  bool is_in_place;
  int earlier_passes;  // that used the same states
  tile_scheduler scheduler;
};

template <class Key>
struct onesweep_pass {
  int number;
  onesweep_step step;
  Key padding;
  // The same twice, or the compiler keeps every key's digit from the counting to the ranking, and spills
  // them.
  typename key_order<Key>::digit_order digit;
  typename key_order<Key>::digit_order digit_again;
};

// The memory of a long sort: the two arrays that passes write, and tables that start as zeros.
template <class Job>
class onesweep_memory {
 public:
  onesweep_memory(context& gpu, const char* verb, const Job& job, item_span items, std::int64_t segments,
                  std::int64_t tiles, bool is_in_place, int spreads = 0)
      : launches(most_passes(larger(1, job.order.passes()), is_in_place, spreads)),
        is_in_place_(is_in_place),
        spreads_(spreads),
        count_words_(count_words(job, segments)),
        table_bytes_(table_bytes(job, segments, tiles)),
        keys_(verb, job.keys_out, items, launches),
        values_(verb, job.values_out, Job::has_values ? items : item_span{}, launches),
        memory_(gpu.detail_scratch().plain(verb, keys_.bytes() + values_.bytes() + table_bytes_)) {
    require_success(verb, backend::zero(control(), table_bytes_, gpu.stream()));
  }

  static std::int64_t table_bytes(const Job& job, std::int64_t segments, std::int64_t tiles) {
    return (control_words + count_words(job, segments) + tiles * digit_values) * bytes_of<std::uint64_t>;
  }

  sort_control* control() const {
    return reinterpret_cast<sort_control*>(memory_.as<char>() + keys_.bytes() + values_.bytes());
  }
  std::uint64_t* counts() const { return reinterpret_cast<std::uint64_t*>(control()) + control_words; }

  onesweep_plan<Job> plan(const sort_tiles& tiles, int prefetch_items, bool draws_tickets) const {
    const tile_scheduler scheduler{draws_tickets ? &control()->ticket : nullptr};
    return {keys_.at(memory_.as<char>()),
            values_.at(memory_.as<char>() + keys_.bytes()),
            tiles,
            control(),
            counts(),
            counts() + count_words_,
            prefetch_items,
            is_in_place_,
            spreads_,
            scheduler};
  }

  const int launches;

 private:
  static constexpr int control_words = 16;

  static std::int64_t count_words(const Job& job, std::int64_t segments) {
    return segments * job.order.passes() * digit_values;
  }

  static int most_passes(int passes, bool is_in_place, int spreads) {
    return passes + ((is_in_place && passes % 2 == 1) || (spreads != 0 && (passes + spreads) % 2 == 1));
  }

  // The output serves as one of the two, if it can be read back.
  template <class T>
  struct two_arrays {
    template <class Out>
    two_arrays(const char* verb, [[maybe_unused]] const Out& out, item_span given, int passes)
        : items(given), copies(smaller(passes - 1, 2)) {
      checked_product(verb, "the scratch in bytes", items.count, 4 * sizeof(T));
      if constexpr (is_array<Out> && std::is_same_v<item_t<Out>, T>) {
        output = out.data;
        copies = smaller(copies, 1);
      }
    }

    std::size_t bytes() const { return divide_up<std::size_t>(copies * items.count * sizeof(T), 256) * 256; }

    sort_buffers<T> at(void* memory) const {
      T* const odd = copies > 0 ? static_cast<T*>(memory) - items.first : nullptr;
      return {odd, copies > 1 ? odd + items.count : output};
    }

    item_span items;
    int copies;
    T* output = nullptr;
  };

  bool is_in_place_;
  int spreads_;
  std::int64_t count_words_;
  std::size_t table_bytes_;
  two_arrays<typename Job::key> keys_;
  two_arrays<typename Job::value> values_;
  lease memory_;  // one for all, so that sorts with more tables and less data can reuse it
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
