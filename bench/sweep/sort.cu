// The sweep's sorts of keys alone.
#include "sorts.hpp"

namespace bench {

void add_sort_families(family_list& families) {
  families.push_back(
      make_family<sorts<std::uint32_t, false>, tile<256, 68, 4>, tile<256, 188, 3>, tile<384, 188, 2>,
                  tile<384, 188, 2, true>>("onesweep of 4-byte keys", 4, sort_inputs(4)));
  families.push_back(make_family<sorts<std::uint64_t, false>, tile<256, 104, 4>, tile<256, 184, 3>,
                                 tile<384, 184, 2>, tile<384, 232, 2, true>, tile<512, 152, 2, true>>(
      "onesweep of 8-byte keys", 8, sort_inputs(8)));
}

}  // namespace bench
