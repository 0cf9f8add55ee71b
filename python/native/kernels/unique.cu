// The verb `unique`, of all items or of neighbours.
#include "sorts.hpp"
#include "take.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

using run_types =
    type_list<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, half, bfloat16, float, double>;

template <class T>
struct a_nan {
  UPSWEEP_INLINE T operator()(index /*i*/) const { return convert<T>(from_bytes<float>(0x7fc00000U)); }
};

struct set_to_next {
  index* place;

  UPSWEEP_INLINE void operator()(index /*i*/, index found) const { *place = found + 1; }
};

// The items that the last run stands for past `end` go to its count.
struct write_count {
  const index* lengths;
  const index* runs;
  length end;
  index_items counts;

  UPSWEEP_INLINE void operator()(index run) const {
    counts.set(run, lengths[run] + (run + 1 == *runs ? end.capacity - end.get() : 0));
  }
};

struct write_run_number {
  const index* starts;
  const index* runs;
  index_items order;
  index_items inverse;

  UPSWEEP_INLINE void operator()(index i) const {
    index low = 0;
    for (index left = *runs; left > 1; left -= left / 2) low += starts[low + left / 2] <= i ? left / 2 : 0;
    inverse.set(order[i], low);
  }
};

// Sorted NaNs all come last and count as one, so the runs end with the first of them.
length end_of_runs(const call& c, const view& keys) {
  if (!is_float(keys.type)) return {keys.size()};
  const view end = c.scratch(dtype::int64, 1);
  with_type<half, bfloat16, float, double>(keys.type, [&](auto tag) {
    using T = type_in<decltype(tag)>;
    search_sorted(c.who, keys.items<const T>(), generate(a_nan<T>{}),
                  sink<index>(set_to_next{end.items<index>()}), keys.size(), 1);
  });
  return counted_by(end, keys.size());
}

// `lengths` may have no data.
void find_runs(const call& c, const view& keys, const length& end, const view& values, const view& lengths,
               index* count) {
  with_type(run_types{}, is_float(keys.type) ? keys.type : keys.as_bits().type, [&](auto tag) {
    using T = type_in<decltype(tag)>;
    const auto firsts = bounded(values.items<T>(), values.size());
    const auto over = [&](const auto& n) {
      if (lengths.data == nullptr) return upsweep::unique(c.who, keys.items<const T>(), firsts, count, n);
      run_lengths(c.who, keys.items<const T>(), firsts, bounded(lengths.items<index>(), lengths.size()),
                  count, n);
    };
    end.count == nullptr ? over(end.capacity)
                         : over(on_device(static_cast<const index*>(end.count), end.capacity));
  });
}

void unique(call& c) {
  const view& x = c.array();
  const auto size = c.option<index>();
  const bool sorts = c.option<bool>();
  const view& values = c.result();
  const view* const firsts = c.result_if(c.option<bool>());
  const view* const inverse = c.result_if(c.option<bool>());
  const view* const counts = c.result_if(c.option<bool>());
  const bool fills = c.option<bool>();
  const index n = x.size();
  const bool needs_order = firsts != nullptr || inverse != nullptr;

  view keys = c.packed(x, key_type_of(x.type));
  const view order = c.scratch(n >> 31 == 0 ? dtype::int32 : dtype::int64, needs_order ? n : 0);
  if (sorts) {
    const view sorted = keys.data == x.data ? c.scratch(keys.type, n) : keys;
    const lines line = rows_of(c, sorted, all_axes, nullptr);
    needs_order ? sort_with_places(c, keys, sorted, order, line, false)
                : sort_keys(c, keys, sorted, line, false);
    keys = sorted;
  }
  const length end = sorts ? end_of_runs(c, keys) : length{n};
  const bool counts_are_lengths =
      counts != nullptr && counts->type == dtype::int64 && !needs_order && end.count == nullptr;
  const view lengths = counts_are_lengths ? *counts
                                          : c.scratch(dtype::int64, needs_order         ? n
                                                                    : counts != nullptr ? smaller(size, n)
                                                                                        : 0);

  c.write(c.result(), dtype::int64, [&](const view& count) {
    auto* const runs = count.items<index>();
    const length kept = counted_by(count, size);
    write_keys(c, values, [&](const view& out) { find_runs(c, keys, end, out, lengths, runs); });
    if (fills) clear_from(c, kept, values);
    if (counts != nullptr && !counts_are_lengths)
      c.for_range({0}, kept, write_count{lengths.items<index>(), runs, end, index_items::of(*counts)});
    if (counts != nullptr && fills) clear_from(c, kept, *counts);
    if (!needs_order) return;

    const view starts = c.scratch(dtype::int64, n + 1);
    offsets(c.who, lengths.items<const index>(), starts.items<index>(), on_device(runs, n));
    if (firsts != nullptr)
      c.write(*firsts, order.type,
              [&](const view& out) { take_rows(c, order, {index_items::of(starts), 1, kept}, out); });
    if (inverse != nullptr)
      c.for_each(n, write_run_number{starts.items<index>(), runs, index_items::of(order),
                                     index_items::of(*inverse)});
  });
}

const verb_entry entry("unique", unique);

}  // namespace
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
