#!/usr/bin/env bash
# Builds dist/: the module, the same as a plain script, and its types. Both hold the text of the shaders.
set -euo pipefail
cd "$(dirname "$0")"
../../scripts/install-environment.sh webgpu/js
PATH=$PWD/../../build/js-env/bin:$PATH

shaders=$(cd ../shaders && node -p 'JSON.stringify(Object.fromEntries(
  fs.globSync("**/*.wgsl").sort().map((name) => [name, fs.readFileSync(name, "utf8")])))')
bundle() { esbuild src/index.ts --bundle --target=es2023 --log-level=warning --define:SHADER_FILES="$shaders" "$@"; }

rm -rf dist
bundle --format=esm --outfile=dist/upsweep.js
bundle --format=iife --global-name=upsweep --outfile=dist/upsweep.global.js
(cd src && deno transpile --quiet --config ../../deno.json --declaration --outdir ../dist/types ./*.ts)
# These lines hold the path of the checkout.
sed -i.old '/<amd-module/d' dist/types/*.d.ts
rm dist/types/*.{js,old}
