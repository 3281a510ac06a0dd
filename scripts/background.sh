# shellcheck shell=bash
# Chores that run beside others, on what CPU time those leave. Sourced by the other scripts.

declare -A BACKGROUND_JOBS=()

# in_background NICENESS NAME COMMAND...
in_background() {
  mkdir -p build
  set -m # a process group of its own, so that all of it can be ended
  (renice -n "$1" -p $BASHPID >/dev/null || true; "${@:3}") </dev/null >"build/$2.log" 2>&1 &
  set +m
  BACKGROUND_JOBS[$2]=$!
  trap end_background_jobs EXIT
}

# finish NAME: waits for it, shows what it printed, and fails if it did.
finish() {
  local status=0
  wait "${BACKGROUND_JOBS[$1]}" || status=$?
  unset "BACKGROUND_JOBS[$1]"
  cat "build/$1.log"
  return "$status"
}

end_background_jobs() {
  local job
  for job in "${BACKGROUND_JOBS[@]}"; do kill -- "-$job" 2>/dev/null || true; done
}
