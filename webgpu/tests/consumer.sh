#!/usr/bin/env bash
# consumer.sh BUILD WGPU_PREFIX: installs that build, and uses it as the manual shows, and wrongly.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/prefix" >/dev/null
awk '/^```/ { inside = /^```cpp/; next } inside' "$here/../../docs/webgpu.md" >"$work/examples.cpp"
cmake -S "$here/consumer" -B "$work" -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix;$2" >/dev/null
cmake --build "$work" -j 1
"$work/consumer"

wgpu_include=$2/include
must_not_compile() {
  local errors
  errors=$(c++ -std=c++20 -fsyntax-only -I"$work/prefix/include" -I"$wgpu_include" -x c++ - 2>&1 <<END | grep 'error:' || true
#include <upsweep/webgpu.hpp>
namespace up = upsweep;
void f(up::webgpu::context& gpu, up::webgpu::array<float> a) { $1; }
END
  )
  [[ $errors == *"upsweep: $2"* && $errors != *$'\n'* ]] || { echo "$1 gave: $errors"; exit 1; }
}
must_not_compile 'up::webgpu::array<double> wide' 'on WebGPU, items are'
must_not_compile 'up::exclusive_scan(gpu, a, a, 1, up::webgpu::wgsl{})' 'your own operator has no known identity'
must_not_compile 'up::inclusive_scan(gpu, a, a, 1, up::bit_or{})' 'WebGPU cannot run this operator'
must_not_compile 'up::inclusive_scan(gpu, a, a, up::rows{1, 1})' 'on WebGPU, a shape is'
must_not_compile 'up::sort(gpu, a, a, up::on_device(a, 1))' 'on WebGPU, a count is'
must_not_compile 'up::inclusive_scan(gpu, a, a, up::by_flags(a, 1))' 'on WebGPU, flags are'
