# Shared libraries that each use Upsweep work side by side, because the dynamic linker cannot swap their kernels.
source "$(dirname "$0")/common.sh"
needs_nvcc

quickly=()
if "$NVCC" --help | grep Ofast-compile >/dev/null; then quickly=(--Ofast-compile=max); fi

# Unoptimized, so that no function is inlined out of sight.
cuda_compile -std=c++17 -Xcompiler -fPIC,-O0 "${quickly[@]}" -c "$ROOT/tests/support/every_verb.cu" -o all.o
readelf --wide --syms all.o | awk '$5 != "LOCAL" && $6 == "DEFAULT" && $7 != "UND" { print $8 }' >exported
grep -q upsweep exported || fail "no symbol of Upsweep's is exported, so this check sees nothing"

# Whatever can reach a launch, by any chain of calls, is local or hidden.
objdump --disassemble --reloc all.o | awk '
  /^[0-9a-f]+ <.*>:$/ { caller = substr($2, 2, length($2) - 3) }
  /R_X86_64/ { sub(/[-+]0x[0-9a-f]+$/, "", $3); callers[$3] = callers[$3] " " caller }
  END {
    queue[count = 1] = "cudaLaunchKernel"
    for (next_one = 1; next_one <= count; ++next_one)
      for (k = split(callers[queue[next_one]], found, " "); k > 0; --k)
        if (!seen[found[k]]++) print queue[++count] = found[k]
  }' >launching
grep -q inclusive_scan launching || fail "no scan leads to a launch, so this check sees nothing"
if grep -Fxf exported launching | grep upsweep | c++filt | cut -c 1-200 | grep .; then fail "those are exported"; fi

for library in first second; do
  cuda_compile -shared -Xcompiler -fPIC -DSUM_OF_ONES=sum_in_$library "$HERE/consumer/library.cu" -o lib$library.so
done
cat >main.cpp <<'END'
float sum_in_first(int n);
float sum_in_second(int n);
int main() { return sum_in_first(100000) == 100000 && sum_in_second(100000) == 100000 ? 0 : 1; }
END
"$CXX" main.cpp -L. -lfirst -lsecond -Wl,-rpath,"$PWD"
if has_gpu; then run 0 ./a.out; fi

# Two back ends may share only what is the same in both, which leaves out all that knows of a runtime.
sim_compile -include cuda_runtime.h -c "$HERE/consumer/library.cu" -DSUM_OF_ONES=sum_in_simulator -o simulated.o
for object in all simulated; do nm --defined-only --extern-only --format=just-symbols $object.o >$object.symbols; done
if grep -Fxf all.symbols simulated.symbols | c++filt | grep -E 'upsweep::.*(cudaError|CUstream|tile_states)'; then
  fail "both back ends define those"
fi
