# With -fno-exceptions everything compiles, and an error prints its message and aborts.
source "$(dirname "$0")/common.sh"

cat >main.cpp <<'END'
#include <upsweep/upsweep.hpp>
int main() {
  std::vector<float> items(100000, 1);
  upsweep::inclusive_scan(upsweep::host, items, items, items.size());
  upsweep::sort(upsweep::host, items, items, items.back() == 100000 ? -3 : 0);
}
END
"$CXX" -std=c++17 -fno-exceptions -I"$ROOT/include" main.cpp
run 134 ./a.out
printed '^upsweep: sort: n is -3, but cannot be negative$'

sim_compile -fno-exceptions -fsyntax-only -include cuda_runtime.h "$HERE/consumer/library.cu"
[[ -z $NVCC ]] || cuda_compile -Xcompiler -fno-exceptions -c "$HERE/consumer/library.cu"
