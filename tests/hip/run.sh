#!/usr/bin/env bash
# Tests the HIP back end with no ROCm and no card. GPU_ARCH picks the chips. With EVERYTHING=1, it also builds the
# suite, the examples and the benchmark for them, which takes a long time.
set -euo pipefail
cd "$(dirname "$0")/../.."
scripts/install-packages.sh scripts/{build,test}-packages.txt sim/packages.txt tests/hip/packages.txt
scripts/install-environment.sh tests/hip

export GPU_ARCH=${GPU_ARCH:-gfx90a;gfx942;gfx950;gfx1100;gfx1201}
tools=build/hip-env/bin
targets=(hip-tests)
[[ -z ${EVERYTHING-} ]] || targets+=(gpu-programs upsweep-bench upsweep-sweep)

$tools/cmake --preset test-hip --log-level=WARNING >/dev/null
$tools/cmake --build build/test-hip -j "${JOBS:-$(nproc)}" --target "${targets[@]}"
$tools/ctest --test-dir build/test-hip/tests/hip -j "${JOBS:-$(nproc)}" --output-on-failure --no-tests=error
