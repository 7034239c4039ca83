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
          # .ci/install clones the checkout.
          fetch-depth: 0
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
      - run: .ci/run
