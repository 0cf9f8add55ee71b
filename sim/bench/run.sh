#!/usr/bin/env bash
# The simulator's benchmark. Usage: run.sh PATH/TO/upsweep-check
set -euo pipefail
check=${1:?usage: run.sh PATH/TO/upsweep-check}
here=$(dirname "$0")
TIMEFORMAT='built and run in %R s (processor: %U s user, %S s system)'

for route in source ptx; do
  echo "Unchecked, via $route"
  "$check" --via $route --unchecked "$here/kernels.cu"
  echo "Checked, via $route"
  "$check" --via $route --schedules 1 "$here/kernels.cu"
  echo "A small program under the default schedules, via $route"
  time "$check" --via $route "$here/small.cu"
done
