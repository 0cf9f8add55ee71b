// The sweep's sorts of pairs.
#include "sorts.hpp"

namespace bench {

void add_pair_sort_families(family_list& families) {
  families.push_back(
      make_family<sorts<std::uint32_t, true>, tile<256, 104, 4>, tile<256, 232, 3, true>, tile<384, 248, 2>,
                  tile<384, 248, 2, true>, tile<512, 184, 2, true>, tile<512, 376, 1, true>>(
          "onesweep of 4-byte keys with 4-byte values", 8, sort_inputs(8)));
  families.push_back(make_family<sorts<std::uint64_t, true>, tile<256, 84, 4>, tile<256, 228, 3, true>,
                                 tile<384, 228, 2, true>, tile<384, 252, 2, true>, tile<512, 180, 2, true>>(
      "onesweep of 8-byte keys with 4-byte values", 12, sort_inputs(12)));
}

}  // namespace bench
