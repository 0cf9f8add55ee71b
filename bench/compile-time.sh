#!/usr/bin/env bash
# Times nvcc on one float scan, with Upsweep and with CUB, and on an empty file. Each is the best of three.
set -euo pipefail
include=$(realpath "$(dirname "$0")/../include")
"$include/../scripts/install-cub.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

: >empty.cu
cat >upsweep.cu <<'END'
#include <upsweep/scan.hpp>
void scan(upsweep::context& gpu, const float* in, float* out, int n) { upsweep::inclusive_scan(gpu, in, out, n); }
END
cat >cub.cu <<'END'
#include <cub/device/device_scan.cuh>
void scan(void* scratch, size_t& bytes, const float* in, float* out, int n) {
  cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, n);
}
END

TIMEFORMAT=%R
for name in empty upsweep cub; do
  best=$(for _ in 1 2 3; do { time nvcc -O3 -std=c++17 -arch=sm_90 -I"$include" -I"$include/../build/cub/headers" -c $name.cu; } 2>&1; done | sort -n | sed -n 1p)
  printf '%-8s %s s\n' $name "$best"
done
