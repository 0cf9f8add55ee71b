#!/usr/bin/env bash
# Puts the CUB that bench/requirements.txt pins in build/cub, unless it is there. The toolkit's own is older.
set -euo pipefail
cd "$(dirname "$0")/.."
list=bench/requirements.txt

cmp -s $list build/cub/requirements.txt && exit 0
scripts/install-packages.sh python/packages.txt
echo "Installing the packages in $list"
python3 -m venv --clear build/cub
build/cub/bin/pip install --quiet --no-deps --no-compile --target build/cub/wheel --requirement $list
ln -s wheel/cuda/cccl/headers/include build/cub/headers
cp $list build/cub
