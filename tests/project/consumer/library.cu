// A user's library, which is built several times under other names.
#include <upsweep/scan.hpp>

float SUM_OF_ONES(int n) {
  upsweep::context gpu;
  upsweep::buffer<float> data(gpu, std::vector<float>(n, 1));
  upsweep::inclusive_scan(gpu, data, data, n);
  return data.to_host().back();
}
