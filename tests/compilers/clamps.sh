#!/usr/bin/env bash
# clamps.sh NVDISASM [SOURCE]: ptxas 13.0 folds a test such as `clamp(x, 0, n) == x` into the clamp's own
# instruction, and gets it wrong. Neither the simulator nor the PTX shows that, so look in the machine code.
set -euo pipefail
cd "$(dirname "$0")/../.."
nvcc=$(PATH=$PATH:/usr/local/cuda/bin command -v nvcc) || { echo "Skipped the clamps: there is no nvcc."; exit; }

"$nvcc" -std=c++17 -arch=sm_90 -Iinclude -cubin "${2-tests/support/every_verb.cu}" -o build/clamps.cubin
clamps=$("$1" build/clamps.cubin | grep -F VIMNMX.RELU)
if grep -E 'RELU +R[0-9]+, P' <<<"$clamps"; then
  echo "These clamps also set a predicate. Compare the value that goes into the clamp, and not its result." >&2
  exit 1
fi
echo "None of $(wc -l <<<"$clamps") clamps sets a predicate."
