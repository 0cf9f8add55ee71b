// The sweep's sorts of keys alone.
#include "sorts.hpp"

namespace bench {

void add_sort_families(family_list& families) {
  families.push_back(
      make_family<sorts<std::uint32_t, false>, tile<256, 68, 4>, tile<256, 68, 3>, tile<256, 188, 3>,
                  tile<384, 188, 2>, tile<256, 188, 3, true>, tile<384, 188, 2, true>, tile<512, 140, 2>>(
          "onesweep of 4-byte keys", 4, sort_inputs(4)));
  families.push_back(
      make_family<sorts<std::uint64_t, false>, tile<256, 104, 4>, tile<256, 104, 3>, tile<256, 184, 3>,
                  tile<256, 216, 3>, tile<256, 216, 3, true>, tile<384, 184, 2>, tile<384, 216, 2>,
                  tile<384, 216, 2, true>, tile<384, 232, 2, true>, tile<512, 152, 2>,
                  tile<512, 152, 2, true>, tile<256, 344, 2>, tile<256, 344, 2, true>,
                  tile<512, 344, 1, true>>("onesweep of 8-byte keys", 8, sort_inputs(8)));
}

}  // namespace bench
