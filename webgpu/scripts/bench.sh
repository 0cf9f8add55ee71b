#!/usr/bin/env bash
# bench.sh [OPTIONS]: builds and runs the benchmark, and CUB's sort beside it where there is an NVIDIA card.
set -euo pipefail
cd "$(dirname "$0")/../.."

make --no-print-directory configure-webgpu
cmake --build --preset webgpu --target upsweep-webgpu-bench
build/webgpu/bin/upsweep-webgpu-bench "$@"

if command -v nvcc >/dev/null && nvidia-smi -L &>/dev/null; then
  scripts/install-cub.sh
  nvcc -O2 -arch=native -I build/cub/headers webgpu/bench/cub_sort.cu -o build/webgpu/bin/cub_sort
  build/webgpu/bin/cub_sort
else
  echo "CUB is left out, because it needs nvcc and an NVIDIA card."
fi
