# shellcheck shell=bash
# Sourced by the scripts beside it. Everything that they fetch or build, apart from system
# packages and Rust itself, goes under .tools/ and target/.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
library=$root/.tools/library
mkdir -p "$library"

export PATH="$root/.tools/venv/bin:$HOME/.cargo/bin:$PATH"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
export R_LIBS=$library${R_LIBS:+:$R_LIBS}
export LANG=${LANG:-C.UTF-8}

say() { printf '\n== %s\n' "$*"; }

die() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || die "$output" "Failed: $*"
}

install_cur() {
  say "Building cur (the first build takes a few minutes)"
  quietly R CMD INSTALL --preclean --clean --library="$library" .
}

# Points cur at the NVRTC that tools/setup fetched, unless the user has chosen another.
use_nvrtc() {
  CUR_NVRTC=${CUR_NVRTC:-$(tools/ptx --nvrtc)}
  export CUR_NVRTC
}

failed_checks=()

# Runs one check of several, so that one run shows every failure. The subshell is not part of a
# condition, where bash would ignore errors inside it.
check() {
  say "$1"
  set +e
  (
    set -e
    "${@:2}"
  )
  local status=$?
  set -e
  ((status == 0)) || failed_checks+=("$1")
}

report_checks() {
  ((${#failed_checks[@]} == 0)) || die "" "${failed_checks[@]/#/FAILED: }"
}
