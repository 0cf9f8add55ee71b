# After `make install`, a project finds the package, and upsweep-check finds its own parts.
source "$(dirname "$0")/consumer.sh"

make -C "$ROOT" install PREFIX="$PWD/plain"
build_consumer host on_host -DCMAKE_PREFIX_PATH="$PWD/plain"
run 0 host/on_host
rm -r plain

prefix="$PWD/my café tools"
make -C "$ROOT" install PREFIX="$prefix" JOBS=1
if grep -rF "$ROOT" "$prefix/lib/cmake"; then fail "the package points back into the checkout"; fi

build_consumer sim on_device -DCMAKE_PREFIX_PATH="$prefix"
run 0 sim/on_device
run 0 "$prefix/bin/upsweep-check" --unchecked "my project/device_main.cu" "my project/host_sums.cpp"

if [[ -n $NVCC ]]; then
  build_consumer cuda on_device -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CUDA_COMPILER="$NVCC"
  if has_gpu; then run 0 cuda/on_device; fi
  run 0 "$prefix/bin/upsweep-check" --via ptx "$ROOT/sim/bench/small.cu"
fi
