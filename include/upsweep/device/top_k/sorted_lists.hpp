// A k too large for bands: the radix sort orders each list, by index and then by key.
#pragma once

#include <upsweep/device/radix_sort/dispatch.hpp>
#include <upsweep/device/top_k/lists.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// [list][room]. Indices are as wide as keys, so that both sorts are the same kernels.
template <class Bits>
struct split_lists {
  Bits* bits;
  Bits* indices;
  std::int64_t room;
};

// From a list, or where there are none from the whole piece. Spare slots sort last.
template <class Keys>
struct split_entry {
  narrowing<Keys> plan;
  split_lists<typename narrowing<Keys>::bits_type> to;

  UPSWEEP_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t list = i / to.room;
    const auto slot = static_cast<word>(i - list * to.room);
    auto one = row_source<Keys>::entry_type::after_all();
    const auto take = [&](const auto& source) {
      if (slot < source.size) one = source.at(slot);
    };
    if (list < plan.cuts.lists())
      plan.lists.states != nullptr ? take(plan.lists.finished(list)) : take(plan.source(list));
    to.bits[i] = one.bits();
    to.indices[i] = one.index;
  }
};

// Writes the j-th of one sorted list. Its rank adds the entries that come before it in the row's other
// pieces.
template <class Job>
struct write_sorted_entry {
  Job job;
  row_cuts cuts;
  split_lists<typename Job::bits_type> from;

  UPSWEEP_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t list = i / job.k;
    const std::int64_t j = i - list * job.k;
    if (list >= cuts.lists()) return;
    const unsigned piece = static_cast<unsigned>(list) % cuts.pieces;
    const row_span row = cuts.rows.span(static_cast<unsigned>(list) / cuts.pieces);
    if (piece == 0 && j >= row.length) job.write_missing(device_access{}, row, j);
    if (j >= cuts.piece(list).length) return;
    const auto bits = from.bits[list * from.room + j];
    std::int64_t rank = j;
    for (std::int64_t other = list - piece; other < list - piece + cuts.pieces; ++other) {
      if (other == list) continue;
      std::int64_t low = 0;
      for (std::int64_t high = smaller(job.k, cuts.piece(other).length); low < high;) {
        const std::int64_t middle = (low + high) / 2;
        const auto theirs = from.bits[other * from.room + middle];
        const bool is_before = other < list ? theirs <= bits : theirs < bits;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
      }
      rank += low;
    }
    const auto index = static_cast<std::int64_t>(from.indices[list * from.room + j]);
    if (rank < job.k)
      job.write(device_access{}, row, rank, bits, (std::int64_t{piece} << cuts.piece_bits) + index);
  }
};

template <class Tuning, class Bits>
void sort_lists_by(context& gpu, const char* verb, Bits* keys, Bits* values, int width, std::int64_t lists,
                   std::int64_t room) {
  const auto job = make_sort(view_of(keys), view_of(values), view_of(keys), view_of(values),
                             key_order<Bits>::of(ascending.bits(0, width)));
  sort_rows<Tuning>(gpu, verb, job, lists, {room}, true);
}

template <class Tuning, class Job, class Keys>
void write_sorted_lists(context& gpu, const char* verb, const Job& job, const narrowing<Keys>& plan) {
  using bits_type = typename Job::bits_type;
  const std::int64_t lists = plan.cuts.rows.most_rows * plan.cuts.pieces;
  const std::int64_t room = plan.lists.room;
  const lease memory = temporary<bits_type>(gpu, verb, 2 * lists * room);
  const split_lists<bits_type> split{memory.as<bits_type>(), memory.as<bits_type>() + lists * room, room};
  for_each_index(gpu, verb, lists * room, split_entry<Keys>{plan, split});
  if (plan.lists.states != nullptr) {
    const int index_bits = smaller(bit_width(plan.cuts.rows.longest - 1), plan.cuts.piece_bits);
    sort_lists_by<Tuning>(gpu, verb, split.indices, split.bits, index_bits, lists, room);
  }
  sort_lists_by<Tuning>(gpu, verb, split.bits, split.indices, job.order.width, lists, room);
  for_each_index(gpu, verb, lists * job.k, write_sorted_entry<Job>{job, plan.cuts, split});
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
