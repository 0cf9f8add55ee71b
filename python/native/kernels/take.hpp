// Gathers by index.
#pragma once

#include "call.hpp"

namespace upsweep::python {
inline namespace UPSWEEP_BACKEND {

struct row_choice {
  index_items rows;
  index row_items = 1;
  // Rows of the result from this one on are zeros. It may be on the device.
  length count;
  // If not 0, the rows come in lines of so many, and an index counts from the start of its own line.
  index line = 0;
};

// Fills the packed `out` with rows of `x`, which is taken flat. An index out of range is clamped.
void take_rows(const call& c, const view& x, const row_choice& choice, const view& out);

// Sets the items of the packed `out` to zero, from `first` on.
void clear_from(const call& c, const length& first, const view& out);

}  // namespace UPSWEEP_BACKEND
}  // namespace upsweep::python
