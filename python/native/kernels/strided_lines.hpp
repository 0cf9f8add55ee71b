// Lines whose items lie a fixed step apart, as nearly all do. Their kernels reckon one address for a line,
// and not one for each item.
#pragma once

#include <optional>

#include "lines.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

struct strided_lines {
  item_walk starts;
  index side_by_side;  // so many lines in a row start `starts.step()` apart
  index step;
  dtype type;

  // `x` is arranged as `shape`, with lines of that length, and is not empty.
  static std::optional<strided_lines> of(const view& x, const lines& shape, index length);

  UPSWEEP_INLINE index step_bytes() const { return step * starts.item_bytes(); }
  UPSWEEP_INLINE char* address(index line, index row) const {
    return starts.address(line) + row * step_bytes();
  }
};

// A scan or a reduction of such lines, which reads and writes what `any_items<T>` does. Totals are lines of
// one item.
template <class T, class Rule>
struct strided_job {
  using item = T;
  using value = typename Rule::value;
  using read_types = typename stored_types<T>::read;
  using written_types = typename stored_types<T>::written;

  Rule rule;
  strided_lines in;
  strided_lines out;
  index count;
  index length;
  bool is_exclusive;

  UPSWEEP_INLINE value value_of(const T& x) const { return rule.to_accumulator(x, item_place{}, *this); }
};

// An operator that takes far longer than moving its operands.
struct costly {};

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
