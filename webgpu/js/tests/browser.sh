#!/usr/bin/env bash
# browser.sh PAGE VERDICT [FLAG...]: opens the file in headless Chromium, and expects it to end so. The adapter
# is SwiftShader, unless there are flags for Chromium.
set -euo pipefail
page=$1
verdict=$2
shift 2
(($#)) || set -- --use-webgpu-adapter=swiftshader
work=$(mktemp -d)

# Without a debugging port, the browser would leave as soon as the page had loaded. As root it has no sandbox.
timeout 280 chromium-headless-shell --no-sandbox --user-data-dir="$work/profile" --remote-debugging-port=0 \
  --disable-background-networking --allow-file-access-from-files --enable-unsafe-webgpu \
  "$@" --enable-logging=stderr "file://$page" &>"$work/log" &
browser=$!
trap 'kill $browser 2>/dev/null; wait; rm -rf "$work" 2>/dev/null || true' EXIT

until grep -qs '"Finished: ' "$work/log"; do
  kill -0 $browser 2>/dev/null || { cat "$work/log"; echo "The browser ended before the page did."; exit 1; }
  sleep 0.2
done
sed -n 's/.*:CONSOLE[^"]*"//; T; s/", source: .*//; p' "$work/log"
grep -qF "\"Finished: $verdict" "$work/log"
