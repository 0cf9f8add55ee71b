#!/usr/bin/env bash
# tidy-file.sh FILE: runs clang-tidy on one file, named from the project's root, with the flags that suit it.
set -euo pipefail
file=$1
build=build/default

# What g++ is told need not all make sense to clang, which also finds deprecated calls inside libstdc++.
tidy=(clang-tidy-22 --quiet --allow-no-checks --extra-arg=-Qunused-arguments --extra-arg=-Wno-deprecated-declarations
  --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-pragma-once-outside-header "$file")
common=(-std=c++17 -I"$PWD/include")

# Some files are built by nvcc too, whose flags clang cannot read.
database=$(mktemp -d)
trap 'rm -r "$database"' EXIT
jq --arg file "$PWD/$file" 'map(select(.file == $file and (.command | test("nvcc ") | not)))' \
  $build/compile_commands.json >"$database/compile_commands.json"

is_built_as_cpp() { jq --exit-status 'length > 0' "$database/compile_commands.json" >/dev/null; }

# Fails, and says so, where there is none.
find_toolkit() {
  local nvcc
  nvcc=$(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' $build/CMakeCache.txt)
  if [[ ! -x $nvcc ]]; then
    echo "$file: skipped by clang-tidy, because it needs the CUDA toolkit"
    return 1
  fi
  toolkit=$(dirname "$(dirname "$(realpath "$nvcc")")")
}

as_cuda() {
  find_toolkit || return 0
  "${tidy[@]}" -- -x cuda "$1" --cuda-path="$toolkit" --cuda-gpu-arch=sm_90 -nocudalib \
    -Wno-unknown-cuda-version -isystem "$toolkit/include/cccl" "${common[@]}"
}

as_ptx_route() {
  find_toolkit || return 0
  "${tidy[@]}" -- -x c++ "${common[@]}" -std=c++20 -march=x86-64-v3 -Isim -Isim/include -isystem "$toolkit/include" \
    -DUPSWEEP_TOOLKIT_MAJOR=13 -DUPSWEEP_TOOLKIT_MINOR=0
}

as_hip() {
  "${tidy[@]}" -- -x hip "$1" --rocm-path=/usr --offload-arch=gfx942 -nogpulib "${common[@]}" "${@:2}"
}

needs_cuda() {
  [[ $file == tests/ptx/programs/* ]] || { [[ $file == *.cu ]] && grep -qE '<<<|#include <(cub|thrust)/' "$file"; }
}

# The kernels are read as the host builds them, but for the files that only a device has.
as_python_module() {
  local folders
  mapfile -t folders < <(build/python-env/bin/python -c \
    'import nanobind, sysconfig as s
print(nanobind.include_dir(), s.get_path("include"), s.get_path("purelib") + "/jaxlib/include", sep="\n")')
  [[ $file != */device* && $file != */recurrent_strips.hpp ]] || common+=(-DUPSWEEP_SIMULATOR -I"$PWD/sim/include")
  "${tidy[@]}" -- -x c++ "${common[@]}" "${folders[@]/#/-isystem}" -Ipython/native -fopenmp-simd -DUPSWEEP_VERSION='""' \
    -DUPSWEEP_PYTHON_HAS_DEVICE=1 -DUPSWEEP_PYTHON_USES_AVX2=1
}

check() {
  if [[ $file == */mpi.hpp || $file == */mpi/* || $file == */ranks/* ]]; then
    local folders
    read -ra folders < <(mpicxx --showme:incdirs)
    common+=("${folders[@]/#/-isystem}" -DOMPI_SKIP_MPICXX)
  fi

  [[ $file != tests/sim/*.hpp ]] || common+=(-DUPSWEEP_CHECK='""')
  # Cooperative groups look for nvcc before they offer clusters.
  [[ $file != tests/ptx/* ]] || common+=(-D_CG_CLUSTER_INTRINSICS_AVAILABLE -Wno-constant-conversion)
  [[ $file != bench/* ]] || common+=(-I"$PWD/build/cub/headers")

  if [[ $file == tests/hip/old_headers.hpp ]]; then
    as_hip --offload-device-only
  elif [[ $file == */backend/hip.hpp || $file == tests/hip/* || $file == */peer_rocprim.hpp ]]; then
    as_hip --offload-host-only -include tests/hip/old_headers.hpp
  elif [[ $file == python/* ]]; then
    as_python_module
  elif [[ $file == sim/ptx/* || $file == sim/cudart/* ]]; then
    as_ptx_route
  elif ! needs_cuda && is_built_as_cpp; then
    "${tidy[@]}" -p "$database"
  elif [[ $file == include/upsweep/backend/cuda.hpp ]]; then
    as_cuda --cuda-device-only
  elif needs_cuda || [[ $file == bench/* ]]; then
    as_cuda --cuda-host-only
  elif [[ $file == webgpu/* ]]; then
    "${tidy[@]}" -- -x c++ "${common[@]}" -I"$PWD/webgpu/include" -isystem build/webgpu-env/include
  else
    [[ $file != *.cu ]] || common+=(-include cuda_runtime.h)
    "${tidy[@]}" -- -x c++ -DUPSWEEP_SIMULATOR "${common[@]}" -I"$PWD/sim/include" -I"$PWD/sim" \
      -I$build/sim/Release
  fi
}

# Files are checked side by side, so each report is printed in one piece.
status=0
report=$(check 2>&1) || status=1
grep -vE '^([0-9]+ (warning|error).* generated.*)?$' <<<"$report" || true
exit $status
