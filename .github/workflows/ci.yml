name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    # The oldest R that cur supports is this Debian's, and so is the roxygen2 that wrote man/.
    container: rust:1.95-bookworm
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - name: Trust the checkout, which belongs to the runner's user
        run: git config --global --add safe.directory '*'
      # tools/with-newest-r gets its R with it. .ci/run installs all else that it needs.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
