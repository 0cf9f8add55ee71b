#!/usr/bin/env bash
# Compiles every verb with the other CUDA compilers that the docs name, with no warning, and reads nvcc's code.
set -euo pipefail
cd "$(dirname "$0")/../.."
scripts/install-packages.sh scripts/build-packages.txt tests/compilers/packages.txt
scripts/install-environment.sh tests/compilers

toolkit=build/compilers-env
common=(-std=c++17 -Iinclude -c tests/support/every_verb.cu)

$toolkit/bin/nvcc -arch=sm_90 --Werror=all-warnings "${common[@]}" -o build/by_old_nvcc.o &
by_nvcc=$!
tests/compilers/clamps.sh $toolkit/bin/nvdisasm &
clamps=$!
status=0
clang++-22 --cuda-path=$toolkit/targets/x86_64-linux --ptxas-path=$toolkit/bin/ptxas -B $toolkit/bin \
  --cuda-gpu-arch=sm_90 -O2 -Wall -Wextra -Werror "${common[@]}" -o build/by_clang.o || status=1
wait $by_nvcc || status=1
wait $clamps || status=1
((status == 0)) && echo "nvcc 12.4 and clang 22 both compile every verb."
