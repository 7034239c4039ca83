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
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      # The compiler that built host/assets/packs.wasm, which the check of its bytes needs anyway.
      - name: Install Rust
        run: |
          version=$(jq -r '.compiler | split(" ")[1]' host/assets/packs.json)
          rustup toolchain install "$version" --profile default --target wasm32-wasip2
          rustup default "$version"
      - uses: Swatinem/rust-cache@v2
      # The agents' tests run in a user namespace, which Ubuntu forbids by default.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - run: .ci/run cross

  portable:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-15, program: hookbox }
          - { os: windows-2025, program: hookbox.exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup update stable && rustup default stable
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --locked --package hookbox-sdk --package hookbox-packs
      - run: cargo build --locked
      - run: .ci/portable
        env:
          HOOKBOX: target/debug/${{ matrix.program }}
          PYTHON: python
