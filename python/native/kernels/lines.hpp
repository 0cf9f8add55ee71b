// The lines or segments of arrays of any strides, as a shape of the library's.
#pragma once

#include "call.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

inline constexpr int all_axes = -1;

struct path {
  int axis = all_axes;
  const view* offsets = nullptr;
  bool is_reversed = false;
  bool has_parts = false;  // a last axis, which `all_axes` leaves out
};

// Axes are taken in the order in which `lead` lies in memory. A reversed scan runs forwards over flipped
// arrays, so that one kernel serves both ways.
class lines {
 public:
  lines(const call& c, const view& lead, const path& along);

  // An array with the axes of `lead`, or its flat form, in the order of the scan.
  view arranged(const view& x) const;

  // Offsets are repeated for each slab of the axes before theirs, so segments have no such axis.
  index outer = 1;
  index length = 0;
  index inner = 1;
  const index* offsets = nullptr;
  index segments = 0;

  index size() const { return outer * length * inner; }
  index count() const { return (offsets != nullptr ? segments : outer) * inner; }

  template <class Job>
  void scan(const call& c, const Job& job) const {
    offsets == nullptr ? scan_whole(c, job) : scan_segments(c, job);
  }

  // Where whole lines are rows or are empty, and so need no kernels for columns.
  template <class Job>
  void scan_rows(const call& c, const Job& job) const {
    offsets == nullptr ? run(c, job, rows{count(), length}) : scan_segments(c, job);
  }

  // For a verb that has no segments, and so needs no kernels for them.
  template <class Job>
  void scan_whole(const call& c, const Job& job) const {
    run(c, job, axis{outer, length, inner});
  }

 private:
  template <class Job, class Shape>
  static void run(const call& c, const Job& job, const Shape& shape) {
    run_scan(c.who, c.verb, job, check_shape<plain_t<executor>>(c.verb, shape), direction<false>{});
  }

  template <class Job>
  void scan_segments(const call& c, const Job& job) const {
    run(c, job, by_offsets(offsets, segments, length, inner));
  }

  void cut_into_segments(const call& c, const view& given);

  bool is_reversed_;
  bool is_reordered_ = false;
  int inner_axes_;
  std::uint8_t order_[most_given_axes + 2];
};

// A broadcast item is copied once, unless there is `room` for all.
view walkable_copy(const call& c, const view& x, dtype type, void* room);

// `x` as a kernel of `T`s reads it, where its items count as converted to `meaning`. If they must move first,
// they go to `room`, or else to scratch.
template <class T>
view readable(const call& c, const view& x, dtype meaning, void* room = nullptr) {
  const bool skips_no_rounding =
      x.type == meaning || meaning == dtype_of<T> || is_integer(meaning) || x.item_bytes() == 1;
  const bool is_direct = any_items<T>::reads(x.type) && skips_no_rounding && item_walk::can_walk(x);
  return is_direct ? x : walkable_copy(c, x, meaning, room);
}

template <class T>
any_items<T> reader(const call& c, const view& x, dtype meaning, void* room = nullptr) {
  return any_items<T>::to_read(readable<T>(c, x, meaning, room));
}

// Calls produce(view) with `out`, or with scratch that is then copied there.
template <class Produce>
void write_where_it_lies(const call& c, const view& out, dtype meaning, bool is_possible,
                         const Produce& produce) {
  if (is_possible && have_same_bits(out.type, meaning) && item_walk::can_walk(out))
    return produce(out.as(meaning));
  const view results = c.scratch_like(out, meaning);
  produce(results);
  c.copy(results, out);
}

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
