# Builds and tests an archive on each system. A tag such as v1.2.3 also makes a draft release of them.
name: release

on:
  push:
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - target: x86_64-unknown-linux-musl
            runner: ubuntu-24.04
          - target: aarch64-unknown-linux-musl
            runner: ubuntu-24.04-arm
          - target: x86_64-apple-darwin
            runner: macos-15-intel
          - target: aarch64-apple-darwin
            runner: macos-15
          - target: x86_64-pc-windows-msvc
            runner: windows-2025
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - name: Keep line ends as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - name: Install musl's compiler
        if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -qq --no-install-recommends musl-dev
      - name: Test
        run: cargo test --locked
      - name: Build the archive
        run: python release/build.py --target "$TARGET"

      - name: Serve the archive
        run: |
          python -m http.server --bind 127.0.0.1 --directory dist 8123 >"$RUNNER_TEMP/server.log" 2>&1 &
          curl --fail --silent --show-error --retry 10 --retry-connrefused http://127.0.0.1:8123/
      - name: Install it as a user's job would
        uses: ./
        with:
          url: http://127.0.0.1:8123
          cache: "false"
      - name: Run its demo
        working-directory: ${{ runner.temp }}
        run: tfinit demo
      - name: Run it on Alpine
        if: runner.os == 'Linux'
        run: docker run --rm --network none --volume "$(command -v tfinit):/tfinit:ro" alpine:3 /tfinit version

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Check that the archives are whole, and of the tag's version
        run: sha256sum --check "tfinit-${GITHUB_REF_NAME#v}"-{x86_64,aarch64}-*.sha256
      - name: Make a draft release
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./tfinit-*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
