#!/bin/sh
# Builds the Rust library, with $1 as cargo's target folder. Makevars runs it from src/.
set -eu

target=$1
PATH="$PATH:$HOME/.cargo/bin"
set -- --release --locked --lib --manifest-path ../Cargo.toml --target-dir "$target"

# A tarball brings its crates, and is built as CRAN and clusters require: with no network, in two
# jobs, and writing nothing in the user's home. From git, cargo fetches them.
if [ -f vendor.tar.xz ]; then
  export CARGO_HOME="$target/cargo-home"
  trap 'rm -rf "$CARGO_HOME"' EXIT
  mkdir -p "$CARGO_HOME"
  tar -xJf vendor.tar.xz -C "$CARGO_HOME"
  # A path in this file starts from the folder above the one that it is in.
  cat >"$CARGO_HOME/config.toml" <<END
source.crates-io.replace-with = "bundled"
source.bundled.directory = "cargo-home/vendor"
END
  # As an argument, it outranks a mirror that is configured in a folder above this one.
  set -- "$@" --offline --jobs 2 --config "$CARGO_HOME/config.toml"
fi

rustc --version
echo cargo build "$@"
cargo build "$@"
