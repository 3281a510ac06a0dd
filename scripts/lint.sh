#!/usr/bin/env bash
# Every formatter and linter, with warnings as errors. Run it as ./dev lint [--fix].
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

# The style is that of this version. Older ones also spend most of their time in system headers.
LLVM=22
RUFF=0.16

files() {
  local file
  git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    [[ ! -e $file ]] || echo "$file"
  done
}

# Debian has no Ruff.
find_ruff() {
  local folder=${XDG_CACHE_HOME:-$HOME/.cache}/warptrace/ruff-$RUFF
  if [[ ! -x $folder/bin/ruff ]] && command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$folder" -c conda-forge "ruff=$RUFF" >&2
  elif [[ ! -x $folder/bin/ruff ]]; then
    need_packages python3-venv
    /usr/bin/python3 -m venv "$folder"
    "$folder/bin/pip" install -q "ruff==$RUFF.*" >&2
  fi
  echo "$folder/bin/ruff"
}

need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" git shellcheck mypy
need_windows_toolchain
need_node_modules
if ! command -v "clang-tidy-$LLVM" "clang-format-$LLVM" >/dev/null; then
  need_packages "clang-tidy-$LLVM" "clang-format-$LLVM" || {
    echo "This distribution has no LLVM $LLVM. Add LLVM's own apt repository, and try again." >&2
    exit 1
  }
fi
ruff=$(find_ruff)
[[ ${1:-} != --install ]] || exit 0
export RUFF_CACHE_DIR=build/ruff
mapfile -t cpp < <(files '*.cpp' '*.h' '*.cu')
mapfile -t web < <(files '*.ts' '*.js' '*.css')
mapfile -t shell < <(files '*.sh' dev .ci/run)

if [[ ${1:-} == --fix ]]; then
  "clang-format-$LLVM" -i "${cpp[@]}"
  "$ruff" check -q --fix-only .
  "$ruff" format -q .
  npx prettier --log-level warn --write "${web[@]}"
fi

# Clang cannot read GCC's precompiled headers, and it needs a command for each source.
cmake --preset default -B build/lint -DWARPTRACE_TESTS=ON -DWARPTRACE_{PRECOMPILE,COLLECTOR_UNITY}=OFF >/dev/null
ln -sfn windows-deps build/windows-lint-deps
cmake --preset windows -B build/windows-lint -DWARPTRACE_{PRECOMPILE,UNITY,COLLECTOR_UNITY}=OFF >/dev/null

status=0
"clang-format-$LLVM" --dry-run --Werror "${cpp[@]}" || status=1
shellcheck "${shell[@]}" || status=1
"$ruff" check -q . || status=1
"$ruff" format -q --check . || status=1
/usr/bin/mypy python bench scripts || status=1
npx prettier --log-level warn --check "${web[@]}" || status=1
npx eslint --max-warnings 0 . || status=1
npx tsc -p web || status=1
python3 scripts/check_layers.py || status=1
if git grep -n --untracked '[.>]detach();' -- src tests/standin ':!*/linux/*'; then
  echo "That loses threads on Windows: use start_background_thread." >&2
  status=1
fi
python3 scripts/tidy.py "clang-tidy-$LLVM" "${cpp[@]}" || status=1
[[ $status != 0 ]] || echo "lint: clean"
exit $status
