// The verbs over arrays of any stride and type. Python has checked the arguments, and made the outputs.
#pragma once

#include "workspace.hpp"

namespace upsweep::python {

// With no axis, the items are taken flat.
struct path {
  std::optional<int> axis;
  const view* offsets = nullptr;
  bool is_reversed = false;
};

// Totals have the shape of `x`, with one item for each line or segment along the axis.
void scan(const workspace& work, const view& x, const view& out, operation op, dtype meaning, outputs gives,
          const path& along, const handover& ends);
void linear_recurrence(const workspace& work, const view& a, const view& b, const view& out,
                       const path& along);
void cdf(const workspace& work, const view& weights, const view& out, int axis);
void offsets(const workspace& work, const view& counts, const view& out);

// A compaction takes two steps, between which Python makes an output of the right size.
struct marks {
  const std::uint8_t* mask;
  std::int64_t size;
  std::int64_t count;
};

marks mark_nonzero(const workspace& work, const view& x);
marks mark_runs(const workspace& work, const view& x);
void select(const workspace& work, const view& x, const marks& kept, const view& out);
void nonzero(const workspace& work, const marks& kept, const view& out);
void run_lengths(const workspace& work, const marks& heads, const view& out);
void group_by(const workspace& work, const view& ids, std::int64_t pad, const view& order, const view& starts,
              const view& block_ids);

void sort(const workspace& work, const view& x, const view& out, std::optional<int> axis, bool descending);
void argsort(const workspace& work, const view& x, const view& out, std::optional<int> axis, bool descending);
void top_k(const workspace& work, const view& x, const view& values, const view& indices, const path& along,
           const view* lengths, bool descending);

}  // namespace upsweep::python
