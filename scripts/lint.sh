#!/usr/bin/env bash
# lint.sh [--format] [FILE...]: checks the given files, or all of them, with shellcheck, clang-format,
# clang-tidy, ruff, mypy, Biome and TypeScript. --format rewrites their layout instead. JOBS says how many files
# to check at once.
set -euo pipefail
scripts=$(dirname "$(realpath "$0")")
root=$(dirname "$scripts")

only_format=false
if [[ ${1-} == --format ]]; then
  only_format=true
  shift
fi

files=()
for given in "$@"; do
  [[ -f $given ]] || { echo "lint.sh: $given is not a file" >&2; exit 2; }
  files+=("$(realpath --relative-to="$root" -- "$given")")
done
cd "$root"
if (($# == 0)); then
  listed=$(git -c core.quotePath=false ls-files --cached --others --exclude-standard)
  mapfile -t files <<<"$listed"
fi

cpp=()
shell=()
python=()
js=()
for file in "${files[@]}"; do
  [[ -f $file ]] || continue
  case $file in
    *.cpp | *.cu | *.hip | *.hpp | *.h) cpp+=("$file") ;;
    *.py | *.pyi) python+=("$file") ;;
    *.js | *.ts) js+=("$PWD/$file") ;;
    *.sh | .ci/run) shell+=("$file") ;;
  esac
done

tools=build/python-env/bin
[[ ${#python[@]} == 0 && ${cpp[*]} != *python/* ]] || scripts/install-python.sh
js_tools=$PWD/build/js-env/bin
((${#js[@]} == 0)) || scripts/install-environment.sh webgpu/js

if $only_format; then
  ((${#js[@]} == 0)) || (cd webgpu && "$js_tools/biome" check --write --linter-enabled=false "${js[@]}")
  ((${#python[@]} == 0)) || $tools/ruff format --quiet --no-cache "${python[@]}"
  ((${#cpp[@]} == 0)) || clang-format-22 -i "${cpp[@]}"
  exit
fi

# A finding in a header comes once for each file that includes it.
drop_repeats() { awk '/: (error|warning): / { repeat = seen[$0]++ } !repeat'; }

failed=()
if ((${#shell[@]})); then
  shellcheck --external-sources --source-path=SCRIPTDIR --shell=bash "${shell[@]}" || failed+=(shellcheck)
fi
if ((${#python[@]})); then
  $tools/ruff format --quiet --no-cache --check "${python[@]}" || failed+=("ruff format (make format mends it)")
  $tools/ruff check --quiet --no-cache "${python[@]}" || failed+=(ruff)
  $tools/mypy --no-error-summary || failed+=(mypy)
fi
if ((${#js[@]})); then
  (cd webgpu && "$js_tools/biome" check --error-on-warnings "${js[@]}") || failed+=(Biome)
  (cd webgpu && "$js_tools/deno" check --quiet --config deno.json js/src page example) || failed+=(TypeScript)
fi
if ((${#cpp[@]})); then
  [[ -f build/default/compile_commands.json ]] || cmake --preset default >/dev/null
  [[ ${cpp[*]} != *webgpu/* ]] || scripts/install-environment.sh webgpu
  [[ ${cpp[*]} != *bench/* ]] || scripts/install-cub.sh
  clang-format-22 --dry-run --Werror "${cpp[@]}" || failed+=("clang-format (make format mends it)")
  printf '%s\0' "${cpp[@]}" | xargs -0 -n 1 -P "${JOBS:-$(nproc)}" "$scripts/tidy-file.sh" | drop_repeats ||
    failed+=(clang-tidy)
fi

if ((${#failed[@]})); then
  printf 'Failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
echo "No findings in ${#cpp[@]} C++ files, ${#python[@]} Python files, ${#js[@]} JavaScript files and ${#shell[@]} scripts."
