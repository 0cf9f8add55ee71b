#include "verbs.hpp"

namespace upsweep::python {
namespace {

using index = std::int64_t;

lines lines_of(const view& x, std::optional<int> axis) {
  if (!axis) return {1, x.size(), 1};
  return {x.size_of_axes(0, *axis), x.shape[*axis], x.size_of_axes(*axis + 1, x.dimensions())};
}

view with_last(const view& x, std::optional<int> axis) { return axis ? x.with_last(*axis) : x; }

// The lines of with_last(x, axis).
lines rows_of(const view& x, std::optional<int> axis) {
  const lines all = lines_of(x, axis);
  return {all.outer * all.inner, all.length, 1};
}

// Segments exist only in a flat array, so with offsets the axis goes last and the rows are laid end to end.
view arranged(const view& x, const path& along) {
  return along.offsets != nullptr ? with_last(x, along.axis) : x;
}

// Calls run(lines). With offsets, it then waits to hear of wrong ones.
template <class Run>
void run_along(const workspace& work, const view& x, const path& along, const Run& run) {
  lines shape = lines_of(x, along.axis);
  shape.is_reversed = along.is_reversed;
  if (along.offsets == nullptr) return run(shape);

  const index rows = shape.outer * shape.inner;
  const auto* const given = items_of<index>(work.read(*along.offsets, dtype::int64));
  const lines row{1, shape.length, 1, given, along.offsets->size() - 1, along.is_reversed};
  shape = row;
  if (rows != 1) {
    auto* const repeated = items_of<index>(work.scratch(dtype::int64, rows * row.segments + 1));
    work.kernels().repeat_offsets(row, rows, repeated);
    shape = {1, rows * row.length, 1, repeated, rows * row.segments, along.is_reversed};
  }
  run(shape);
  work.kernels().finish();
}

bool are_same_items(const view& x, const view& out) {
  const bool lie_alike =
      (x.is_packed() && out.is_packed()) || (x.shape == out.shape && x.strides == out.strides);
  return x.data == out.data && lie_alike && have_same_bits(x.type, out.type);
}

// Converting each item where it lies is slower than a pass through scratch, but whoever scans in place wants
// to save memory.
bool converts_in_place(const view& x, const view& out, operation op, dtype meaning) {
  return are_same_items(x, out) && have_same_bits(x.type, meaning) &&
         !workspace::serves_as(out, scanned_as(meaning, op)) && x.dimensions() <= most_axes_in_place;
}

}  // namespace

void scan(const workspace& work, const view& x, const view& out, operation op, dtype meaning, outputs gives,
          const path& along, const handover& ends) {
  if (along.offsets != nullptr && along.axis && *along.axis != x.dimensions() - 1)
    return scan(work, arranged(x, along), arranged(out, along), op, meaning, gives,
                {x.dimensions() - 1, along.offsets, along.is_reversed}, ends);
  const dtype type = scanned_as(meaning, op);
  const bool clashes = out.may_overlap(x) && !are_same_items(x, out);
  const bool is_plain = gives == outputs::inclusive && along.offsets == nullptr && !along.is_reversed;
  if (is_plain && converts_in_place(x, out, op, meaning)) {
    view items = x;
    items.type = meaning;  // which decides whether a sign is extended
    const packed combined{nullptr, accumulator_of(meaning)};
    return work.kernels().scan(
        {op, meaning, combined, combined, lines_of(x, along.axis), gives, ends, &items});
  }
  run_along(work, x, along, [&](const lines& shape) {
    work.write(out, meaning, type, clashes, [&](packed results) {
      // A scan works in place, so items that must move anyway go straight to its output.
      const packed in = x.is_packed() && is_read_directly(x.type, type, op)
                            ? packed{x.data, x.type}
                            : work.read(x, meaning, type, gives == outputs::totals ? nullptr : results.data);
      work.kernels().scan({op, meaning, in, results, shape, gives, ends});
    });
  });
}

void linear_recurrence(const workspace& work, const view& a, const view& b, const view& out,
                       const path& along) {
  const dtype type = is_float(out.type) ? accumulator_of(out.type) : dtype::int64;
  run_along(work, b, along, [&](const lines& shape) {
    work.write(arranged(out, along), type, [&](packed results) {
      work.kernels().linear_recurrence(work.read(arranged(a, along), type, type),
                                       work.read(arranged(b, along), type, type, results.data), results,
                                       shape);
    });
  });
}

void cdf(const workspace& work, const view& weights, const view& out, int axis) {
  const dtype type = accumulator_of(out.type);
  work.write(with_last(out, axis), type, [&](packed results) {
    work.kernels().cdf(work.read(with_last(weights, axis), type, type, results.data), results,
                       rows_of(weights, axis));
  });
}

void offsets(const workspace& work, const view& counts, const view& out) {
  const packed in = work.read(counts, counts.type == dtype::int32 ? dtype::int32 : dtype::int64);
  work.kernels().offsets(in, static_cast<index*>(out.data), counts.size());
}

marks mark_nonzero(const workspace& work, const view& x) {
  const dtype type = facts(x.type).bytes == 1 ? x.type : dtype::boolean;
  const auto* const mask = items_of<std::uint8_t>(work.read(x, type));
  return {mask, x.size(), work.kernels().count_set(mask, x.size())};
}

marks mark_runs(const workspace& work, const view& x) {
  auto* const heads = items_of<std::uint8_t>(work.scratch(dtype::uint8, x.size()));
  work.kernels().mark_runs(work.read(x, x.type), x.size(), heads);
  return {heads, x.size(), work.kernels().count_set(heads, x.size())};
}

void select(const workspace& work, const view& x, const marks& kept, const view& out) {
  if (kept.count > 0) work.kernels().select(work.read(x, x.type), kept.mask, kept.size, out.data, kept.count);
}

void nonzero(const workspace& work, const marks& kept, const view& out) {
  if (kept.count > 0) work.kernels().nonzero(kept.mask, kept.size, static_cast<index*>(out.data), kept.count);
}

void run_lengths(const workspace& work, const marks& heads, const view& out) {
  const packed starts = work.scratch(dtype::int64, heads.count);
  nonzero(work, heads, view_of(starts, heads.count, out.device));
  work.kernels().run_lengths(items_of<index>(starts), heads.count, heads.size, static_cast<index*>(out.data));
}

// An unsigned id that reads as negative is out of range either way.
void group_by(const workspace& work, const view& ids, std::int64_t pad, const view& order, const view& starts,
              const view& block_ids) {
  const packed in = work.read(ids, is_integer(ids.type) ? accumulator_of(ids.type) : dtype::int32);
  work.kernels().group_by(in, ids.size(), starts.size() - 1, pad, static_cast<index*>(order.data),
                          static_cast<index*>(starts.data), static_cast<index*>(block_ids.data));
}

void sort(const workspace& work, const view& x, const view& out, std::optional<int> axis, bool descending) {
  const dtype type = sorted_as(x.type);
  work.write(with_last(out, axis), type, [&](packed results) {
    work.kernels().sort(work.read(with_last(x, axis), type, type, results.data), results.data,
                        rows_of(x, axis), descending);
  });
}

void argsort(const workspace& work, const view& x, const view& out, std::optional<int> axis,
             bool descending) {
  work.write(with_last(out, axis), dtype::int64, [&](packed results) {
    work.kernels().argsort(work.read(with_last(x, axis), sorted_as(x.type)), items_of<index>(results),
                           rows_of(x, axis), descending);
  });
}

// With offsets, the outputs have an axis of segments before that of k.
void top_k(const workspace& work, const view& x, const view& values, const view& indices, const path& along,
           const view* lengths, bool descending) {
  const dtype type = sorted_as(x.type);
  const int axis = along.axis.value_or(0);
  const auto in_rows = [&](const view& out) {
    return arranged(out.with_last(axis), {axis, along.offsets, false});
  };
  std::optional<packed> counts;
  if (lengths != nullptr) {
    const bool is_read_as_it_is = lengths->type == dtype::int32 || lengths->type == dtype::uint64;
    counts = work.read(*lengths, is_read_as_it_is ? lengths->type : dtype::int64);
  }
  run_along(work, x, along, [&](const lines& shape) {
    work.write(in_rows(values), type, [&](packed keys) {
      work.write(in_rows(indices), dtype::int64, [&](packed places) {
        work.kernels().top_k(work.read(with_last(x, along.axis), type), keys.data, items_of<index>(places),
                             shape, counts, in_rows(values).shape.back(), descending);
      });
    });
  });
}

}  // namespace upsweep::python
