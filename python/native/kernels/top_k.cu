// The verb `top_k`.
#include "sorts.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {
namespace {

struct key_rows {
  view keys;
  index gap;  // between rows
};

// Rows of a slice, such as the last step's logits, are read where they lie.
key_rows key_rows_of(const call& c, const view& x, const lines& shape) {
  const view fewer = x.merged();
  const bool are_rows =
      fewer.axes.count() == 2 && fewer.axes[1].size == shape.length && fewer.axes[1].stride == 1;
  if (are_rows && shape.offsets == nullptr && key_type_of(x.type) == x.type)
    return {fewer, fewer.axes[0].stride - shape.length};
  return {c.packed(x, key_type_of(x.type)), 0};
}

// It would read as negative, and is clamped to the line anyway.
struct clamp_length {
  const std::uint64_t* given;
  index* out;

  UPSWEEP_INLINE void operator()(index i) const {
    out[i] = static_cast<index>(smaller(given[i], std::uint64_t{1} << 62));
  }
};

view packed_lengths(const call& c, const view& given) {
  view lengths = c.packed_indices(given);
  if (given.type != dtype::uint64) return lengths;
  const view clamped = c.scratch(dtype::int64, given.size());
  c.for_each(given.size(), clamp_length{lengths.items<std::uint64_t>(), clamped.items<index>()});
  return clamped;
}

template <class T>
T worst_key(dtype type, bool is_descending) {
  if constexpr (std::is_integral_v<T>) {
    if (type == dtype::boolean) return !is_descending;
    if (is_unsigned(type)) return is_descending ? 0 : -1;
    if (type == dtype::time) return static_cast<T>(minimum::identity<index>());
  }
  return is_descending ? maximum::identity<T>() : minimum::identity<T>();
}

void top_k(call& c) {
  const view& x = c.array();
  const view* const lengths = c.optional_array();
  const view* const offsets = c.optional_array();
  const auto k = c.option<index>();
  const auto axis = c.option<int>();
  const bool is_descending = c.option<bool>();
  const view& values = c.result();
  const view& indices = c.result();
  if (values.size() == 0) return;

  // With offsets, the results have an axis of segments before that of k.
  const auto results_in_rows = [&](const view& out) {
    return offsets == nullptr ? in_rows(out, axis) : in_rows(in_rows(out, axis), axis);
  };
  const lines shape = rows_of(c, x, axis, offsets);
  const key_rows given = key_rows_of(c, in_rows(x, axis), shape);
  const auto select = [&](const view& best, const view& places) {
    with_keys(given.keys.type, is_descending, [&](auto tag, sort_order order) {
      using T = type_in<decltype(tag)>;
      const auto in = view_of(given.keys.items<const T>());
      const auto out = view_of(best.items<T>());
      const top_k_job<plain_t<decltype(in)>, plain_t<decltype(out)>, index_items> job{
          in,
          out,
          index_items::of(places),
          key_order<T>::of(order),
          k,
          worst_key<T>(x.type, is_descending),
          given.gap};
      const auto over = [&](const auto& each) {
        run_top_k(c.who, c.verb, job, check_top_k_shape<plain_t<executor>>(c.verb, each));
      };
      if (lengths == nullptr && offsets == nullptr) return over(rows{shape.outer, shape.length});
      if (lengths == nullptr) return over(by_offsets(shape.offsets, shape.segments, shape.length));
      const view each_line =
          axis == all_axes ? values.sliced(0, 0, 1) : in_rows(x, axis).sliced(x.axes.count() - 1, 0, 1);
      const view counts =
          packed_lengths(c, lengths->with_new_axis(lengths->axes.count()).broadcast_as(each_line));
      with_type<std::int32_t, index>(counts.type, [&](auto length) {
        over(padded_rows(counts.items<const type_in<decltype(length)>>(), shape.outer, shape.length));
      });
    });
  };
  write_keys(c, results_in_rows(values), [&](const view& best) {
    c.write(results_in_rows(indices), indices.type, [&](const view& places) { select(best, places); });
  });
}

const verb_entry entry("top_k", top_k);

}  // namespace
}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
