# chips.sh SM...: one file with device scans, sorts and collectives compiles for these chips, with no warning.
source "$(dirname "$0")/common.sh"
needs_nvcc

known=$("$NVCC" --list-gpu-code)
targets=()
for chip in "$@"; do
  grep -qx "sm_$chip" <<<"$known" || skip "this nvcc does not know sm_$chip"
  targets+=(-gencode "arch=compute_$chip,code=sm_$chip")
done
cat "$HERE/consumer/device_main.cu" - >all.cu <<'END'
void sort_keys(up::context& gpu, short* keys, int count) { up::sort(gpu, keys, keys, count); }
END
run 0 "$NVCC" -std=c++17 -I"$ROOT/include" -I"$HERE/consumer" --Werror=all-warnings "${targets[@]}" -c all.cu
[[ ! -s $scratch/output ]] || fail "the compiler had something to say"
