# shellcheck shell=bash
# Sourced by the scripts beside it. Everything that they fetch or build, apart from system
# packages and Rust itself, goes under .tools/ and target/.
#
# A script that has done these steps sets CUR_SKIP_SETUP or CUR_SKIP_INSTALL for those that it runs.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
library=${CUR_LIBRARY:-$root/.tools/library}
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
  [[ -z ${CUR_SKIP_INSTALL:-} ]] || return 0
  say "Building cur (the first build takes a few minutes)"
  quietly R CMD INSTALL --preclean --clean --library="$library" .
}

# Points cur at the NVRTC that tools/setup fetched, unless the user has chosen another.
use_nvrtc() {
  CUR_NVRTC=${CUR_NVRTC:-$(tools/ptx --nvrtc)}
  export CUR_NVRTC
}

# One folder of compiled kernels for every test, example and vignette, apart from the user's own.
use_test_cache() {
  export CUR_TEST_CACHE_DIR=${CUR_TEST_CACHE_DIR:-$root/.tools/kernel-cache}
  export CUR_CACHE_DIR=$CUR_TEST_CACHE_DIR
}

# Uses the installed cur, away from the checkout.
# shellcheck disable=SC2016 # The dollar sign is R's.
try_installed() (
  cd /
  Rscript -e '
    library(cur, lib.loc = commandArgs(TRUE))
    stopifnot(identical(to_host(to_device(1:10)), 1:10))
    stopifnot(abs(black_scholes(100, 100, 1, 0.05, 0.2)$call - 10.450583572185565) < 1e-10)
  ' "$library"
)

failed_checks=()

# Runs one check of several, so that one run shows every failure. The subshell is not part of a
# condition, where bash would ignore errors inside it.
check() {
  say "$1"
  local start=$SECONDS
  set +e
  (
    set -e
    "${@:2}"
  )
  local status=$?
  set -e
  echo "-- $1: $((SECONDS - start)) s"
  ((status == 0)) || failed_checks+=("$1")
}

report_checks() {
  ((${#failed_checks[@]} == 0)) || die "" "${failed_checks[@]/#/FAILED: }"
}
