#!/bin/bash
# Fails if a program's step is slower in this checkout than in another commit, by more than LIMIT
# (default 5%). Both run here, one after the other, since machines differ by more than that.
#
#   gate.sh origin/main python train.py --steps 200
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: gate.sh BASE PROGRAM [ARG...]" >&2 && exit 2; }
results=$PWD/gate-results
mkdir -p "$results"
rm -f "$results"/{base.wtr,change.wtr,changes.html}
base=$(mktemp -d)
git worktree add --quiet --detach "$base" "$1"
trap 'git worktree remove --force "$base"' EXIT

warptrace record -q -o "$results/base.wtr" --cwd "$base/$(git rev-parse --show-prefix)" -- "${@:2}" || {
  echo "The command fails in $1, so there is nothing to compare with." >&2
  exit 2
}
# If this one fails, diff says how, and fails too.
warptrace record -q -o "$results/change.wtr" -- "${@:2}" || true
warptrace diff "$results"/{base,change}.wtr --html "$results/changes.html" --fail-above "${LIMIT:-5%}"
