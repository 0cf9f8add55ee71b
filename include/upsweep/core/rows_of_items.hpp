// Inputs seen as rows of neighbouring items, which may be read in another order than they lie.
#pragma once

#include <upsweep/core/views.hpp>

namespace upsweep::detail {

// Row r is row order[r] of `in`. Only a walk down columns can read it.
template <class In, class Index>
struct gathered_rows {
  using value_type = item_t<In>;

  In in;
  const Index* order;
};

template <class X>
inline constexpr bool is_gathered = false;
template <class In, class Index>
inline constexpr bool is_gathered<gathered_rows<In, Index>> = true;

// Column c of a row is item stored_row(view, row) * inner + c of stored_items(view).
template <class View>
UPSWEEP_INLINE const auto& stored_items(const View& view) {
  if constexpr (is_gathered<View>) {
    return view.in;
  } else {
    return view;
  }
}

template <class View>
UPSWEEP_INLINE std::int64_t stored_row([[maybe_unused]] const View& view, std::int64_t row) {
  if constexpr (is_gathered<View>) {
    return static_cast<std::int64_t>(view.order[row]);
  } else {
    return row;
  }
}

}  // namespace upsweep::detail
