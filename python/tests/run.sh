#!/usr/bin/env bash
# run.sh [PYTEST OPTIONS]: builds the package from a git URL as a user would, and tests the wheel. With no GPU, it
# builds only the host's kernels, unless EVERYTHING=1. Then it tests the device's side on the simulator.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD
scripts/install-packages.sh scripts/build-packages.txt
scripts/install-python.sh
python=$root/build/python-env/bin/python
export CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)}
unset PYTHONPATH
# Many tests start a new Python, and each would compile PyTorch or JAX again.
unset PYTHONDONTWRITEBYTECODE
scratch=$(mktemp -d --suffix=" é")
trap 'rm -rf "$scratch"' EXIT

with_cuda=OFF
if [[ -n ${EVERYTHING-} ]] || nvidia-smi -L &>/dev/null; then with_cuda=ON; fi

scripts/snapshot.sh "$scratch/upsweep.git"
url=$("$python" -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).as_uri())' "$scratch/upsweep.git")
rm -rf build/wheel
SECONDS=0
"$python" -m pip wheel --quiet --no-deps --no-cache-dir --wheel-dir build/wheel \
  --config-settings cmake.define.UPSWEEP_CUDA=$with_cuda "git+$url"
echo "Built $(ls build/wheel) in $SECONDS s, with CUDA $with_cuda"

# It must need only NumPy, and nothing of the checkout.
"$python" -m venv --without-pip "$scratch/clean"
"$python" -m uv pip install --quiet --python "$scratch/clean" build/wheel/*.whl
(cd "$scratch" && clean/bin/python -c 'import upsweep; assert upsweep.cumsum([3, 1, 4]).tolist() == [3, 4, 8]')

"$python" -m uv pip install --quiet --python "$python" --reinstall --no-deps build/wheel/*.whl
pytest=(-m pytest --quiet -p no:cacheprovider)
"$python" "${pytest[@]}" --numprocesses 2 "$@"

scripts/install-packages.sh sim/packages.txt
cmake -S python -B build/python-simulator -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
  -DUPSWEEP_PYTHON_SIMULATOR=ON -DPython_EXECUTABLE="$python" -Dnanobind_DIR="$("$python" -m nanobind --cmake_dir)"
cmake --build build/python-simulator --target python-on-simulator
PYTHONHOME=$("$python" -c 'import sys; print(sys.base_prefix)') \
PYTHONPATH=$("$python" -c 'import site; print(site.getsitepackages()[0])') \
  build/python-simulator/python-on-simulator "${pytest[@]}" -k simulator "$@"
