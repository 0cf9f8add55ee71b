#!/usr/bin/env bash
# install.sh FOLDER: packs the package, and installs it in a new project there, with the pages that test it.
set -euo pipefail
webgpu=$(realpath "$(dirname "$0")/../..")
PATH=$webgpu/../build/js-env/bin:$PATH
export npm_config_offline=true npm_config_audit=false npm_config_fund=false npm_config_loglevel=error

rm -rf "$1"
mkdir -p "$1/js"
cd "$1"
echo '{ "private": true, "type": "module" }' >package.json
npm pack "$webgpu/js"
npm install ./upsweep-*.tgz
[[ $(ls node_modules) == upsweep ]] || { echo "The package has dependencies."; exit 1; }
if grep -rlF "$webgpu" node_modules/upsweep; then echo "These files name the checkout."; exit 1; fi

cp -r "$webgpu/page" "$webgpu/example" .
cp -r "$webgpu/js/tests" js
# Where the pages look for the module.
ln -s ../node_modules/upsweep/dist js/dist
esbuild js/tests/main.js --bundle --log-level=warning --outfile=js/tests/bundle.js

# The manual's examples are checked with the rest.
awk '/^```/ { inside = /^```js/; next } inside' "$webgpu/../docs/javascript.md" >manual.js
grep -v '"imports"' "$webgpu/deno.json" >deno.json
deno check --quiet js/tests/types.ts manual.js
